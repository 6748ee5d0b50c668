"""Before a tool runs: hold the caller to its role, then let the guard decide.

The guard runs on every git command in a repository. So the engine is loaded only for calls that concern a mission.
"""

from __future__ import annotations

import json
import os
import sys

from harness.guard import effects, tools
from harness.guard.checkout import Checkout
from harness.system.errors import HarnessError, Refused


def main() -> int:
    status = _answer()
    if "harness.project" not in sys.modules:
        # No store is open, so there is nothing to close, and Python's own clean-up is a tenth of the guard's time.
        sys.stdout.flush()
        os._exit(status)
    return status


def _answer() -> int:
    event = json.loads(sys.stdin.buffer.read().decode(errors="replace"))
    try:
        found = tools.effects_of(event)
        rewritten = _roles(event, found) if _concerns_roles(event, found) else None
        refusal = found.refusal()
        answer = _put_to_the_person(event, found) if refusal else {}
        if refusal and not answer:
            if found.hazards[0].kind == "rule" and _roles_in_force(event):
                from harness.hooks.permission_request import note_refusal  # noqa: PLC0415 - loads the engine

                note_refusal(event, refusal)
            raise Refused(refusal)
        answer = answer or _in_place_of_a_question(event)
    except HarnessError as error:
        print(f"{error.label}: {error}", file=sys.stderr)
        return 2
    if rewritten is not None:
        answer["updatedInput"] = rewritten
    if answer:
        print(json.dumps({"hookSpecificOutput": {"hookEventName": "PreToolUse", **answer}}))
    return 0


def _put_to_the_person(event: dict[str, object], found: effects.Effects) -> dict[str, object]:
    """A push may go ahead after all, with their yes."""
    if any(hazard.kind not in ("push", "tag") for hazard in found.hazards):
        return {}
    from harness.hooks import pushing  # noqa: PLC0415 - loads the engine

    return pushing.answer(event, found) or {}


def _in_place_of_a_question(event: dict[str, object]) -> dict[str, object]:
    """In `dontAsk` mode no permission question follows. The user's `ask` and `deny` rules outrank this yes."""
    if event.get("permission_mode") != "dontAsk" or not _roles_in_force(event):
        return {}
    from harness.hooks.permission_request import is_allowed  # noqa: PLC0415 - loads the engine

    return {"permissionDecision": "allow"} if is_allowed(event) else {}


def _roles(event: dict[str, object], found: effects.Effects) -> dict[str, object] | None:
    from harness.hooks import roles  # noqa: PLC0415 - loads the engine

    return roles.before_tool(event, found)


def _concerns_roles(event: dict[str, object], found: effects.Effects) -> bool:
    if event.get("tool_name") in ("Agent", "Task") or any(command.name == "harness" for command in found.commands):
        return True
    if _is_marked(event, ".learning"):  # it writes one file, and runs only what reads
        return True
    return bool(found.writes or found.mutated_trees or _may_review(event)) and _roles_in_force(event)


def _may_review(event: dict[str, object]) -> bool:
    """A reviewer is also limited in what it runs, since a program can write where no parser sees."""
    return event.get("agent_type") not in (None, "harness:worker", "harness:lead")


def _roles_in_force(event: dict[str, object]) -> bool:
    if os.environ.get("HARNESS_TOKEN") or str(event.get("agent_type")).startswith("harness:"):
        return True
    return _is_marked(event, "")


def _is_marked(event: dict[str, object], suffix: str) -> bool:
    folders = (event.get("cwd"), os.environ.get("CLAUDE_PROJECT_DIR"))
    checkouts = (Checkout.around(folder) for folder in folders if isinstance(folder, str))
    marker = f"harness/sessions/{event.get('session_id')}{suffix}"
    return any(checkout and os.path.isfile(os.path.join(checkout.common, marker)) for checkout in checkouts)
