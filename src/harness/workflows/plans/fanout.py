"""Turn a task that is written once into one for each item, with the stages that pace and join them."""

from __future__ import annotations

import re
import shlex

from harness.model.records import Stage
from harness.system.documents.parsing import Document
from harness.system.globs import are_patterns, matching
from harness.system.record import Json
from harness.system.text import count, digest, one_line

LARGE = 20  # a fan-out of more items than this always tries a first slice
FIRST_SLICE = 5
MAX_ID = 36  # leaves room for what a copy adds to it
MAX_TASKS = 20000


def resolve(document: Document, files: list[str] | None) -> None:
    """Put each glob's matches among `files` under `items`, so that the plan's hash covers them."""
    for number, task in enumerate(document.data["tasks"]):
        if ("each" in task or "ask" in task) and len(task["id"]) > MAX_ID:
            document.fail(("tasks", number, "id"), f"With `each` or `ask`, use at most {MAX_ID} characters.")
        if "each" in task:
            _resolve(document, ("tasks", number, "each"), task["each"], files)
    if (total := sum(len(task.get("each", {}).get("items", [""])) for task in document.data["tasks"])) > MAX_TASKS:
        document.fail(("tasks",), f"This fans out to {total} tasks. The limit is {MAX_TASKS}.")


def _resolve(document: Document, place: tuple[str, int, str], each: Json, files: list[str] | None) -> None:
    if not each.keys() & {"glob", "items"}:
        document.fail(place, "Give `items` or a `glob`.")
    if "glob" in each and "max" not in each:
        document.fail(place, "This fan-out is unbounded. Add `max`: the most files that the glob may match.")
    if "items" not in each and files is not None:
        if not are_patterns(*each["glob"]):
            document.fail((*place, "glob"), "This is not a pattern. Write it as in .gitignore, with '/'.")
        each["items"] = matching(each["glob"], files)
        if not each["items"]:
            document.fail((*place, "glob"), "This matches no file that is committed on the protected branch.")
    if "items" in each:
        each["items"] = list(dict.fromkeys(each["items"]))
        if (size := len(each["items"])) > each.get("max", size):
            document.fail((*place, "max"), f"There are {size} items. Narrow the fan-out, or raise this.")
        if size > LARGE and each.get("pilot", 0) > size // 2:
            document.fail((*place, "pilot"), f"A pilot is a slice. Give at most half of the {size} items.")


def spread(plan: Json) -> Json:
    """The plan with the tasks that really run. Those that no agent works on have a `stage`."""
    tasks = []
    for task in plan["tasks"]:
        if "ask" in task:
            gate = _stage(f"{task['id']}.ask", Stage.ASK, task["ask"], task.get("needs", []))
            gate["question"] = task["ask"]
            task = {key: value for key, value in task.items() if key != "ask"}
            task["needs"] = [*gate["needs"], gate["id"]]
            tasks.append(gate)
        tasks += _copies(task) if "each" in task else [task]
    return plan | {"tasks": tasks}


def first_slice_size(each: Json) -> int:
    size = len(each.get("items", []))
    wanted: int = each.get("pilot", FIRST_SLICE if size > LARGE else 0)
    return wanted if wanted < size else 0


def _copies(task: Json) -> list[Json]:
    name, items = task["id"], task["each"].get("items", [])
    # The first few of a sorted list are alike. This order is mixed, and a larger slice keeps the smaller one.
    tried = set(sorted(items, key=digest)[: first_slice_size(task["each"])])
    first, rest = ([_copy(task, item) for item in items if (item in tried) == early] for early in (True, False))
    stages = []
    if first:
        title = f"Pilot of {name}: {len(first)} of {count(len(items), 'item')}"
        stages = [_stage(f"{name}.pilot", Stage.FIRST_SLICE, title, [copy["id"] for copy in first]) | {"fan": name}]
        for copy in rest:
            copy["needs"] = [*copy.get("needs", []), stages[0]["id"]]
    needs = [copy["id"] for copy in (*first, *rest)] or task.get("needs", [])
    gather = _stage(name, Stage.GATHER, f"Gather {name}: {count(len(items), 'item')}", needs)
    return [*first, *stages, *rest, gather | ({"unique": task.get("unique", [])} if "output" in task else {})]


def _stage(name: str, stage: Stage, title: str, needs: list[str]) -> Json:
    return {"id": name, "title": title, "needs": needs, "stage": stage, "kind": "chore"}


def _copy(task: Json, item: str) -> Json:
    def filled(text: str) -> str:
        return text.replace("{item}", item)

    # Named for its item rather than its place, so that an amendment cannot give a finished copy another item.
    hint = "-".join(re.findall(r"[A-Za-z0-9]+", item.rpartition("/")[2]))[:16].rstrip("-")
    copy = {key: value for key, value in task.items() if key != "each"} | {"fan": task["id"], "item": item}
    copy["id"] = f"{task['id']}.{hint or 'item'}-{digest(item)[:10]}"
    copy["title"] = one_line(filled(task["title"]) if "{item}" in task["title"] else f"{task['title']}: {item}", 500)
    if "description" in task:
        copy["description"] = filled(task["description"])
    if "criteria" in task:
        copy["criteria"] = [{key: filled(text) for key, text in each.items()} for each in task["criteria"]]
    if "changes_tests" in task:
        copy["changes_tests"] = [filled(test) for test in task["changes_tests"]]
    if "paths" in task:
        literal = re.sub(r"([\\\[\]*?!#])", r"\\\1", item)
        copy["paths"] = [pattern.replace("{item}", literal) for pattern in task["paths"]]
    if "verify" in task:
        copy["verify"] = _in_shell(task["verify"], item)
    return copy


def _in_shell(line: str, item: str) -> str:
    """An item that the shell could read as code goes in as a variable, quoted to suit the place where it stands."""
    if shlex.quote(item) == item:
        return line.replace("{item}", item)

    def fill(match: re.Match[str]) -> str:
        forms = {"'": "'\"$ITEM\"'", '"': "${ITEM}", "{": '"$ITEM"'}
        return match[0].replace("{item}", forms.get(match[0][0], ""))

    return f"ITEM={shlex.quote(item)}; " + re.sub(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*"|\{item\}""", fill, line)
