"""The parts and the shape that every brief has."""

from __future__ import annotations

from collections.abc import Iterable

from harness.engine.state import criteria
from harness.model.records import Mission, Task
from harness.system.store import Store
from harness.system.text import OWN_HEADINGS, at_most

# Claude Code cuts a command's output at 30,000 characters, so no part may crowd out the others.
PART_SIZE = 6000
DETAIL_SIZE = 4500  # of the findings in one part, which has other lines too
INPUTS = "Results that it builds on"
JUDGED = "Results to verify"
_WHOLE = ("Mission", "Task", "Criteria", OWN_HEADINGS, INPUTS, JUDGED, "Your results")  # paged already, or never cut


def task_parts(store: Store, mission: Mission, task: Task) -> dict[str, str]:
    spec = task.spec
    lines = [
        f"{name}. {item.text}" + (f" (proved by a test named {item.test})" if item.test is not None else "")
        for name, item in criteria.named(store, task).items()
    ]
    if spec.covers:
        lines.append("A plain number is the contract's. Call each criterion what it is called here.")
    facts = {
        "Kind": (spec.kind or spec.change_kind) if mission.is_plan and not task.read_only else "",
        "Item": spec.item,
        "Paths": ", ".join(spec.paths),
        "Existing tests that it may change": ", ".join(spec.changes_tests),
        "Verify": spec.verify,
    }
    return {
        "Mission": f"{mission.title}\n{mission.goal}".strip() if mission.is_plan else "",
        "Task": f"{spec.description}\n{bullets(f'{k}: {v}' for k, v in facts.items() if v)}".strip(),
        "Criteria": "\n".join(lines),
    }


def bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)


def first(lines: list[str], most: int) -> str:
    """A list of at most that many, which says how many it leaves out."""
    return bullets(at_most(lines, most))


def cut(text: str, size: int, hint: str) -> str:
    return text if len(text) <= size else f"{text[:size]}\n[{len(text) - size} more characters; {hint}]"


def hand_in(command: str, form: str, *, program: bool) -> str:
    """How an answer of this form reaches harness: an agent runs the command, and a program prints it."""
    if program:
        return f"Print it as YAML or JSON, and nothing else:\n\n{form}"
    return f"{command} <<'EOF'\n{form}EOF"


def page(task: Task, title: str, parts: dict[str, str]) -> str:
    """A brief whose long parts are cut, since the task's status has the rest."""
    hint = f"see: harness status {task.ref}"
    shortened = {name: cut(text, PART_SIZE, hint) for name, text in parts.items() if name not in _WHOLE}
    return whole_page(title, parts | shortened)


def whole_page(title: str, parts: dict[str, str]) -> str:
    """Markdown, with a heading for each part that is not empty."""
    bodies = (text if name == OWN_HEADINGS else f"## {name}\n{text}" for name, text in parts.items() if text)
    return "\n\n".join([f"# {title}", *bodies])
