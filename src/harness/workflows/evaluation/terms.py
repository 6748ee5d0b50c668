"""What a stage is evaluated against: frozen with the plan, and shared out among its tasks and stages."""

from __future__ import annotations

import os
from pathlib import Path

from harness.model.records import DELIVERY, Mission, Task
from harness.system.documents.parsing import Document, read_bytes
from harness.system.reach import reachable
from harness.system.record import Json
from harness.system.store import Store
from harness.workflows.evaluation import contract, rubric

GATE = "evaluation"
ROLE = "evaluator"
WIRED = "Every new part is reached from the production entry point, and none is a stub."
_READERS = {"contract": contract.read, "rubric": rubric.read}


def read(root: Path, files: dict[str, Path]) -> Json:
    """The `contract` and the `rubric`, or whichever of them `files` names."""
    return {
        kind: _READERS[kind](read_bytes(path), os.path.relpath(path.resolve(), root)) for kind, path in files.items()
    }


def freeze_into(document: Document, root: Path) -> None:
    """Copy the files' content into the plan, so that its hash covers them and no later edit counts."""
    plan, files = document.data, {}
    for kind in _READERS.keys() & plan.keys():
        places = [folder / plan[kind] for folder in (Path(document.name).parent, (root / document.name).parent, root)]
        if not (found := next(filter(os.path.isfile, places), None)):
            document.fail((kind,), f"There is no file {plan[kind]}. Give its path from the repository's root.")
        files[kind] = found
    frozen = read(root, files)
    plan |= {kind: content["file"] for kind, content in frozen.items()} | ({"frozen": frozen} if frozen else {})
    known = agreed(plan)
    for key in ("tasks", "milestones"):
        for number, entry in enumerate(plan.get(key, [])):
            if unknown := [name for name in entry.get("covers", []) if name not in known]:
                fix = f"Use a list of: {', '.join(known)}." if known else "Name the contract under `contract`."
                document.fail((key, number, "covers"), f"There is no criterion '{unknown[0]}'. {fix}")


def agreed(plan: Json) -> dict[str, str]:
    """The contract's criteria by number."""
    return dict(plan.get("frozen", {}).get("contract", {}).get("criteria", {}))


def of_whole(frozen: Json) -> Json:
    return {**frozen, "criteria": {**frozen.get("contract", {}).get("criteria", {}), rubric.WIRED: WIRED}}


def of_milestone(plan: Json, milestone: Json) -> Json:
    """Its own criteria, or else those of the tasks that lead to it. The rubric waits for the whole."""
    entries = {entry["id"]: entry for entry in (*plan["tasks"], *plan["milestones"])}
    sources = [milestone]
    if not (milestone.get("covers") or milestone.get("criteria")):
        names = reachable(milestone["needs"], lambda name: entries[name].get("needs", []))
        sources = [entry for name, entry in entries.items() if name in names]
    covered = {number for entry in sources for number in entry.get("covers", [])}
    criteria = {number: text for number, text in agreed(plan).items() if number in covered}
    for entry in sources:
        criteria |= {f"{entry['id']}.{n}": item["text"] for n, item in enumerate(entry.get("criteria", []), 1)}
    context = {kind: content for kind, content in plan.get("frozen", {}).items() if kind == "contract"}
    return {**context, "criteria": criteria or {milestone["id"]: milestone["title"]}}


def for_builder(store: Store, mission: Mission) -> str:
    """What the whole will be held to, for the brief of someone who builds a part."""
    last = store.get(Task, DELIVERY, mission.id)
    if last is None or not last.is_stage or not (whole := last.spec.terms):
        return ""
    parts = ["An evaluator will use the running product and hold it to this. Build only your own task's share."]
    if "contract" in whole:
        parts.append(contract.quoted(whole["contract"]["text"]))
    if "rubric" in whole:
        parts.append(f"It also scores, from 1 to 5:\n{rubric.describe(whole['rubric'])}")
    return "\n\n".join(parts)
