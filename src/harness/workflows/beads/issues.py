"""Read a Beads export. Each line is an issue, with many fields that only Beads needs."""

from __future__ import annotations

import json
import re
from datetime import datetime, timezone

from harness.system.documents.parsing import decode, schema
from harness.system.errors import BadInput
from harness.system.record import Json
from harness.system.text import one_line

_TEXTS = ("title", "description", "design", "notes", "acceptance_criteria", "status", "issue_type", "updated_at")
_WRITE_ONE = "Write the file again with: bd export -o FILE"


def read(source: bytes, name: str) -> dict[str, Json]:
    """The issues by id, as they were written."""
    issues: dict[str, Json] = {}
    # Not splitlines, which also splits at characters that JSON leaves raw inside a string.
    for number, line in enumerate(decode(source, name).split("\n"), 1):
        if not line.strip():
            continue
        issue = _parse(line, f"{name}:{number}")
        if issue.get("_type", "issue") != "issue" or ("id" not in issue and "_schema" in issue):
            continue
        if problem := _fault(issue):
            raise BadInput(f"{name}:{number}: {problem} {_WRITE_ONE}")
        # A merge of two branches can leave two versions of an issue.
        earlier = issues.get(issue["id"], {})
        if (issue.get("updated_at") or "") >= (earlier.get("updated_at") or ""):
            issues[issue["id"]] = issue
    return issues


def deferred_until(issue: Json) -> datetime | None:
    """Raises ValueError if `defer_until` is not a time."""
    if not (written := issue.get("defer_until")):
        return None
    # Python 3.10 reads neither Go's nanoseconds nor its Z.
    moment = datetime.fromisoformat(re.sub(r"\.\d+", "", str(written)).replace("Z", "+00:00"))
    return moment if moment.tzinfo else moment.replace(tzinfo=timezone.utc)


def _parse(line: str, place: str) -> Json:
    if line.startswith(("<<<<<<<", "=======", ">>>>>>>")):
        raise BadInput(f"{place}: This is a merge conflict marker. {_WRITE_ONE}")
    try:
        issue = json.loads(line)
    except (ValueError, RecursionError):
        issue = None
    if not isinstance(issue, dict):
        raise BadInput(f"{place}: A Beads export has one JSON object on each line, and this is none. {_WRITE_ONE}")
    return issue


def _fault(issue: Json) -> str:
    name, edges = issue.get("id"), issue.get("dependencies") or []
    if not isinstance(name, str) or not re.search(schema("plan")["$defs"]["id"]["pattern"], name):
        return f"'{one_line(str(name), 80)}' cannot be a task's id."
    if wrong := [key for key in _TEXTS if not isinstance(issue.get(key) or "", str)]:
        return f"The {wrong[0]} of {name} is not text."
    if not isinstance(issue.get("priority") or 0, int):
        return f"The priority of {name} is not a whole number."
    try:
        deferred_until(issue)
    except ValueError:
        return f"The defer_until of {name} is not a time."
    if not isinstance(edges, list) or not all(
        isinstance(edge, dict) and isinstance(edge.get("depends_on_id"), str) for edge in edges
    ):
        return f"A dependency of {name} has no depends_on_id."
    return ""
