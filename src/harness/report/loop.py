"""What a loop adds to a plan as the person sees it."""

from __future__ import annotations

from harness.agents import limits
from harness.model.records import RESEARCHER, VERIFIER, Stage, Task
from harness.model.spec import Spec
from harness.project import Project
from harness.system.record import Json
from harness.system.text import count, one_line
from harness.workflows.plans import fanout, loop_contract

MAX_ITEMS_SHOWN = 100


def terms(project: Project, content: Json) -> list[str]:
    loop = loop_contract.of_plan(project.store, content)
    accept = [f"The whole must pass: {one_line(line, 2000)}" for line in content.get("accept", [])]
    given = limits.of_plan(content)
    lines = [*(loop_contract.describe(loop) if loop else accept), *limits.describe(given)]
    most = project.config.budgets.repairs + 1
    if loop and content["tasks"] and loop.terms["budgets"]["rounds"] > most:
        cause = f"the config has `budgets.repairs: {most - 1}`"
        lines.append(f"A task gets {count(most, 'round')}, fewer than the contract asks for: {cause}.")
    if apart := processes(project, content):
        lines += [apart, *(f"Warning: {text}" for text in [limits.obstacle(given)] if text)]
    return lines


def processes(project: Project, content: Json) -> str:
    """Which agents cannot be subagents under its limits, if any."""
    given = limits.of_plan(content)
    roles = [
        f"{role}s"
        for writes in sorted({"output" not in task for task in content["tasks"]}, reverse=True)
        for role in (["worker"] if writes else [RESEARCHER, VERIFIER])
        if limits.need_a_process(given, writes=writes) and not project.config.role(role).command
    ]
    how = "as separate `claude -p` processes, which your session does not show and which need `claude` signed in"
    return f"To hold these limits, harness starts its {', '.join(roles)} {how}." if roles else ""


def as_written(content: Json, tasks: list[Task]) -> list[Task]:
    """Each fan-out and human gate as the one task that the plan has for it."""
    real = {task.id: task for task in tasks}
    shown = [
        Task(
            id=entry["id"], title=one_line(entry["title"], 500), needs=entry.get("needs", []), spec=Spec.of_entry(entry)
        )
        if entry.keys() & {"each", "ask"}
        else real[entry["id"]]
        for entry in content["tasks"]
    ]
    return shown + [task for task in tasks if task.stage == Stage.MILESTONE]


def size(content: Json) -> str:
    """How many tasks agents will work on."""
    return count(sum(len(task.get("each", {}).get("items", [""])) for task in content["tasks"]), "task")


def _named(items: list[str]) -> str:
    names = ", ".join(one_line(item, 100) for item in items[:MAX_ITEMS_SHOWN])
    more = len(items) - MAX_ITEMS_SHOWN
    return f"{names}, and {more} more: harness plan --export yaml" if more > 0 else names


def of_task(spec: Spec) -> dict[str, str]:
    items, tried = spec.each.get("items", []), fanout.first_slice_size(spec.each)
    return {
        "for each": f"{count(len(items), 'item')}: {_named(items)}" if items else "",
        "pilot": f"{tried} of them run first" if tried else "",
        "read-only, with results of": ", ".join(spec.output.get("properties", [])),
        "shares": ", ".join(spec.shares),
        "asks you first": spec.ask,
    }
