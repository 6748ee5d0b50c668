"""Bind a plan to its loop's contract, and refuse one that could not be trusted with nobody there."""

from __future__ import annotations

from collections import defaultdict

from harness.agents import limits
from harness.model.records import RESEARCHER, VERIFIER, Task
from harness.model.spec import Spec
from harness.project import Project
from harness.system.documents.diagnosis import Place, suggestion
from harness.system.documents.parsing import Document
from harness.system.record import Json
from harness.workflows.plans import fanout, loop_contract, outside, own_config, plan_warnings

MAX_TASKS = {"verifier": 1, "agents": 8}


def vet(document: Document, project: Project | None) -> None:
    """Without a `project`, only what the file alone can show."""
    plan = document.data
    globs = project and any("glob" in task.get("each", {}) for task in plan["tasks"])
    fanout.resolve(document, project.repo.files(project.config.tip(project.repo)) if project and globs else None)
    limits.check(document)
    for number, task in enumerate(plan["tasks"]):
        outside.refuse(document, ("tasks", number, "verify"), task.get("verify", ""))
        _check_output(document, number, task)
    if project and "loop" in plan:
        _bind(document, project)
    _check_spread(document)
    if project:
        own_config.check(document, project)
        _check_verifiers(document, project)
        _check_limits(document, project)


def _writers(plan: Json) -> list[tuple[int, Json]]:
    return [(number, task) for number, task in enumerate(plan["tasks"]) if "output" not in task]


def _bind(document: Document, project: Project) -> None:
    plan = document.data
    if (loop := loop_contract.find(project.store, plan["loop"])) is None:
        document.fail(("loop",), "No contract of this name is frozen. Freeze it first: harness loop FILE")
    terms, plan["loop"] = loop.terms, loop.id
    if terms["shape"] in loop_contract.IN_SESSION:
        document.fail(("loop",), f"Its shape is {terms['shape']}, which has no plan. Go on with: harness loop")
    size = sum(len(task.get("each", {}).get("items", [""])) for task in plan["tasks"])
    if size > MAX_TASKS.get(terms["shape"], size):
        problem = f"This is {size} tasks, and `shape: {terms['shape']}` has at most {MAX_TASKS[terms['shape']]}."
        document.fail(("tasks",), f"{problem} Plan less, or freeze a contract that says why it takes more.")
    given = {"limits": terms["limits"], "budgets": loop_contract.budgets(terms)}
    if commands := loop_contract.commands(terms):
        if not _writers(plan):
            problem = "Every task is read-only, so the contract's `run` commands would have nothing to judge."
            document.fail(("loop",), f"{problem} Freeze it with acceptance in words, which the verifier applies.")
        given["accept"] = commands
    for key, value in given.items():
        if plan.setdefault(key, value) != value:
            document.fail((key,), "The contract sets this. Remove it here, or freeze a new contract.")
    tasks = {task["id"]: task for task in plan["tasks"]}
    keys = [action["key"] for action in terms.get("outside_actions", [])]
    for gate in (gate for gate in terms.get("human_gates", []) if gate["before"] not in keys):
        if gate["before"] not in tasks:
            document.fail(("tasks",), f"The contract has a human gate before '{gate['before']}'. Add that task.")
        tasks[gate["before"]]["ask"] = gate["ask"]


def _check_output(document: Document, number: int, task: Json) -> None:
    place = ("tasks", number)
    if "output" not in task:
        if "unique" in task:
            document.fail((*place, "unique"), "Only a read-only task has results. Give it an `output`, or remove this.")
        return
    for key in sorted(task.keys() & {"verify", "changes_tests", "covers", "shares"}):
        document.fail((*place, key), "A task with an `output` changes nothing, so this does not apply. Remove it.")
    fields = list(task["output"].get("properties", {}))
    if task["output"]["type"] != "object" or not fields:
        document.fail((*place, "output"), "Describe one result: `type: object`, with its fields under `properties`.")
    _check_schema(document, (*place, "output"), task["output"])
    for name in task.get("unique", []):
        if name not in fields:
            document.fail((*place, "unique"), f"The output has no field '{name}'. {suggestion(name, fields)}")


def _check_schema(document: Document, place: Place, rules: Json) -> None:
    """What no result could ever meet."""
    if "enum" in rules and rules["type"] != "string":
        document.fail((*place, "enum"), "Use `enum` with `type: string`. For numbers, give `minimum` and `maximum`.")
    fields = rules.get("properties", {})
    for name in rules.get("required", []):
        if name not in fields:
            document.fail((*place, "required"), f"There is no property '{name}'. {suggestion(name, list(fields))}")
    for name, inner in fields.items():
        _check_schema(document, (*place, "properties", name), inner)
    if "items" in rules:
        _check_schema(document, (*place, "items"), rules["items"])


def _check_spread(document: Document) -> None:
    plan = document.data
    if not any(task.keys() & {"each", "ask", "shares"} for task in plan["tasks"]):
        return
    entries = [*fanout.spread(plan)["tasks"], *plan.get("milestones", [])]
    numbers = {task["id"]: number for number, task in enumerate(plan["tasks"])}
    seen: set[str] = set()
    sharing: dict[str, int] = defaultdict(int)
    for bit, entry in enumerate(entries):
        if entry["id"] in seen:
            place = ("tasks", numbers.get(entry["id"], 0), "id")
            document.fail(place, f"Harness uses the id '{entry['id']}' for a task that it adds. Choose another.")
        seen.add(entry["id"])
        for name in entry.get("shares", []):
            sharing[name] |= 1 << bit
    tasks = [
        Task(id=entry["id"], title="", needs=entry.get("needs", []), spec=Spec.of_entry(entry)) for entry in entries
    ]
    apart = plan_warnings.kept_apart(tasks) if sharing else []
    for bit, entry in enumerate(entries):
        for name in entry.get("shares", []):
            if rivals := sharing[name] & ~apart[bit]:
                document.fail(
                    ("tasks", numbers[entry.get("fan", entry["id"])], "shares"),
                    f"{entry['id']} and {entries[rivals.bit_length() - 1]['id']} may write to {name} at once, and no "
                    "workspace isolates that. Give them the same `lock`, or order them with `needs`.",
                )


def _check_verifiers(document: Document, project: Project) -> None:
    plan = document.data
    for number, line in enumerate(plan.get("accept", [])):
        outside.refuse(document, ("accept", number), line)
    if own_config.planned(project, plan).gates or plan.keys() & {"frozen", "milestones", "accept"}:
        return
    for number, task in _writers(plan):
        if not task.get("verify", "").strip():
            document.fail(
                ("tasks", number),
                f"{task['id']} has no independent verifier: the config has no gate, so only its author would judge "
                "it. Give it a `verify` command, or commit a gate in .harness/config.yaml.",
            )


def _check_limits(document: Document, project: Project) -> None:
    plan = document.data
    given, writers = plan.get("limits", {}), _writers(plan)
    if writers and given.get("write") == []:
        document.fail(
            ("tasks", writers[0][0]), "The limits allow no writes. Give this task an `output`, or widen them."
        )
    roles = ["worker"] if writers else []
    if len(writers) < len(plan["tasks"]):
        roles += [RESEARCHER, VERIFIER]
    for name in roles if given.keys() & {"tools", "network"} else []:
        if project.config.role(name).command:
            problem = f"A program plays {name} here, and only Claude Code can be held to limits on tools and network."
            document.fail(("limits",), f"{problem} Keep only `write`, or remove roles.{name}.command.")
