"""A loop's contract: validated, frozen under the hash of its content, and put into words."""

from __future__ import annotations

import json
import time
from dataclasses import dataclass

from harness.agents import limits
from harness.system.documents.parsing import Document, parse
from harness.system.record import Json, Record
from harness.system.store import Store
from harness.system.text import digest, one_line
from harness.workflows.plans import outside

IN_SESSION = ("turn", "goal", "recurring")  # the session does the work itself, and commands judge it
MAX_ATTEMPTS = 51
STALL_RULE = "It stops sooner if two rounds in a row fail in the same way."


@dataclass(kw_only=True)
class Loop(Record):
    """Its id is NAME@HASH, so whatever names it is bound to its content."""

    name: str
    terms: Json
    frozen: float


def read(source: bytes, name: str) -> Json:
    document = parse(source, name, "loop")
    terms = document.data
    terms.setdefault("non_goals", [])
    terms["acceptance"] = [{"text": item} if isinstance(item, str) else item for item in terms["acceptance"]]
    _check_shape(document)
    _check_gates(document)
    limits.check(document)
    return terms


def _check_shape(document: Document) -> None:
    terms = document.data
    shape, rounds = terms["shape"], terms["budgets"]["rounds"]
    if (shape == "recurring") != ("every" in terms):
        document.fail(("every",), "Give `every` with `shape: recurring`, and with no other shape.")
    if shape == "turn" and rounds > 1:
        document.fail(("budgets", "rounds"), "A turn is one round. For more, use `shape: goal`.")
    if shape != "recurring" and rounds > MAX_ATTEMPTS:
        document.fail(("budgets", "rounds"), f"One piece of work gets at most {MAX_ATTEMPTS} rounds. Split it.")
    if shape not in IN_SESSION:
        return
    for number, item in enumerate(terms["acceptance"]):
        if "run" not in item:
            problem = "Only the session that did the work would judge this, so it has no independent verifier."
            document.fail(("acceptance", number), f"{problem} Give it a `run` command, or use `shape: verifier`.")
    for key in sorted(terms["budgets"].keys() & {"agents", "workers"}):
        document.fail(
            ("budgets", key), "Harness counts this for agents that it starts. Remove it, or use `shape: verifier`."
        )
    for key in sorted(terms["limits"].keys() - {"write"}):
        problem = "A session that is running cannot be given this limit."
        document.fail(("limits", key), f"{problem} Remove it, or use `shape: verifier`, whose agent starts under it.")


def _check_gates(document: Document) -> None:
    terms = document.data
    gated = [gate["before"] for gate in terms.get("human_gates", [])]
    keys = [action["key"] for action in terms.get("outside_actions", [])]
    for number, key in enumerate(keys):
        if key not in gated:
            fix = f"Add to `human_gates`: {{before: {key}, ask: ...}}"
            document.fail(("outside_actions", number), f"This outside action has no human gate. {fix}")
        outside.refuse(
            document, ("outside_actions", number, "lookup"), terms["outside_actions"][number].get("lookup", "")
        )
    for number, name in enumerate(gated):
        if name not in keys and terms["shape"] in IN_SESSION:
            document.fail(("human_gates", number, "before"), "Name the key of one of the `outside_actions`.")
    for number, item in enumerate(terms["acceptance"]):
        outside.refuse(document, ("acceptance", number, "run"), item.get("run", ""))


def freeze(store: Store, terms: Json) -> Loop:
    name = terms["name"]
    loop = Loop(id=f"{name}@{digest(json.dumps(terms, sort_keys=True))}", name=name, terms=terms, frozen=time.time())
    store.put(loop)
    return loop


def find(store: Store, name: str) -> Loop | None:
    """NAME alone is the one that was frozen last."""
    return store.get(Loop, name) or max(store.all(Loop, name=name), key=lambda loop: loop.frozen, default=None)


def of_plan(store: Store, plan: Json) -> Loop | None:
    return store.get(Loop, plan["loop"]) if "loop" in plan else None


def budgets(terms: Json) -> Json:
    """As a plan writes them."""
    own = dict(terms["budgets"])
    repairs = own.pop("rounds") - 1
    return own | {"repairs": repairs}


def commands(terms: Json) -> list[str]:
    return [item["run"] for item in terms["acceptance"] if "run" in item]


def for_agents(terms: Json) -> str:
    """The part that whoever works or verifies has to know."""
    parts = {
        "Objective": [terms["objective"]],
        "Not wanted": terms["non_goals"],
        "Inputs": terms["inputs"],
        "Accepted when": [
            item["text"] + (f" (`{item['run']}`)" if "run" in item else "") for item in terms["acceptance"]
        ],
        "Give up when": terms["stop"],
        **{kind.title(): terms["facts"][kind] for kind in ("confirmed", "inferred", "unknown")},
    }
    return "\n".join(f"{label}: {one_line(line, 4100)}" for label, lines in parts.items() for line in lines)


def describe(loop: Loop) -> list[str]:
    """All of it, for the person who approves."""
    terms = loop.terms
    lines = [
        f"Shape: {terms['shape']}{' every ' + terms['every'] if 'every' in terms else ''}. {terms['why']}",
        *for_agents(terms).splitlines(),
        f"Budgets: {', '.join(f'{name} {amount}' for name, amount in terms['budgets'].items())}",
        *([STALL_RULE] if terms["shape"] not in ("turn", "recurring") else []),
        *(f"Human gate before {gate['before']}: {gate['ask']}" for gate in terms.get("human_gates", [])),
        *(f"Outside action: {outside.command(action)}" for action in terms.get("outside_actions", [])),
        f"Rollback: {terms['rollback']}",
    ]
    return [f"Contract {loop.id}", *(f"  {one_line(line, 4200)}" for line in lines)]
