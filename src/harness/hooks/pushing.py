"""PreToolUse, for a push of the protected branch or a tag: put it to the person, and push only what they saw."""

from __future__ import annotations

import os
import re
import shlex
from pathlib import Path

from harness.door import ledger, pushes
from harness.engine.state import ownership
from harness.guard import tools
from harness.guard.effects import Effects
from harness.guard.identity import with_token
from harness.guard.permits.denial import Denied
from harness.guard.permits.user_rules import UserRules
from harness.guard.shell.command import Command
from harness.hooks.events import caller_of, project_if_valid
from harness.project import Project
from harness.system import claude_settings
from harness.system.errors import Refused, Waiting
from harness.system.git import Repo
from harness.system.record import Json
from harness.system.remote import NO_PROMPT
from harness.system.text import plain

# In the other modes the person has said that they want no dialogs, so they answer with /harness:approve.
_MODES_THAT_ASK = ("default", "manual", "acceptEdits", "plan")
_UPSTREAM = {"-u", "--set-upstream"}
_CHOOSING = {"--tags", "--follow-tags", "--no-follow-tags"}
_KEPT = {"--atomic", "-q", "--quiet", "-v", "--verbose", "--progress", "--porcelain"}
# What may share a call with the push, since it cannot change what there is to push.
_LOOKING = {"cd", "pwd", "echo", "head", "tail", "cat", "grep", "true"}
_LOOKING_GIT = {"status", "log", "show", "diff", "rev-parse", "ls-remote"}


def answer(event: Json, effects: Effects) -> Json | None:
    """The hook's answer, with the call rewritten. None where the guard's refusal stands."""
    project = project_if_valid(event)
    if project is None or event.get("agent_id") or os.environ.get("HARNESS_TOKEN") or event["tool_name"] != "Bash":
        return None
    caller, command = caller_of(project, event), _lone_push(effects)
    if command is None or caller.kind != "session" or caller.identity is None:
        return None
    repo, arguments = _place(command)
    options = {word for word in arguments if word.startswith("-")}
    if repo.common != project.repo.common or options - _UPSTREAM - _CHOOSING - _KEPT:
        return None
    if (remote := _remote(repo, arguments)) not in repo.git("remote").split():
        return None
    _obey_deny_rules(project, command)
    push = pushes.dry_run(repo, remote, [word for word in arguments if word not in _UPSTREAM | _KEPT])
    if not push.updates:
        raise Refused(f"there is nothing to push: {remote} has all of this already.\nTell the person so.")
    pinned = [*command.argv[: command.argv.index("push") + 1], *sorted(options & _KEPT), *push.argv[2:]]
    if (script := _with_pinned(event, command, pinned)) is None:
        return None
    if options & _UPSTREAM:
        script += _following(repo, push)
    if not pushes.needs_a_yes(project, push):
        only_tags = all(hazard.kind == "tag" for hazard in effects.hazards)  # which it turns out not to take along
        return {"updatedInput": {**event["tool_input"], "command": script}} if only_tags else None
    action = pushes.as_action(project, push)
    action.session, action.again = caller.session, str(command)
    action.folder = command.cwd or action.folder
    recorded = with_token(f"harness act {action.id}", caller.identity.token)
    rewritten = {"updatedInput": {**event["tool_input"], "command": f"{script}\n{recorded}"}}
    state = ledger.put_to_person(project, action, in_dialog=_has_dialog(project, event)).state
    if state == "approved":
        return rewritten
    question = plain(f"This publishes to {action.terms}")
    if state == "asked":
        return rewritten | {"permissionDecision": "ask", "permissionDecisionReason": question}
    raise Waiting(f"{question}\nIt needs the person's yes. End your turn: they type /harness:approve {action.id}")


def _has_dialog(project: Project, event: Json) -> bool:
    """A mission's lead must not wait at one, and has its questions answered by harness."""
    if os.environ.get("CLAUDE_CODE_SESSION_ATTENDED") == "0" or event.get("permission_mode") not in _MODES_THAT_ASK:
        return False
    return not any(mission.is_running for mission in ownership.led(project, event["session_id"]))


def _lone_push(effects: Effects) -> Command | None:
    others = [
        each
        for each in effects.commands
        if each.name not in _LOOKING and not (each.name == "git" and _LOOKING_GIT & set(each.argv[1:2]))
    ]
    if len(others) != 1 or effects.writes:
        return None
    (command,) = others
    words = command.argv[3:] if command.argv[1:2] == ["-C"] else command.argv[1:]
    is_plain = command.argv[0] == "git" and words[:1] == ["push"] and not command.fed and command.cwd
    return command if is_plain and not command.env.keys() - NO_PROMPT.keys() else None


def _place(command: Command) -> tuple[Repo, list[str]]:
    """Where the push runs, and its arguments."""
    folder, start = (command.argv[2], 4) if command.argv[1] == "-C" else (".", 2)
    return Repo.find(Path(command.path(folder) or "/")), command.argv[start:]


def _remote(repo: Repo, arguments: list[str]) -> str:
    keys = (f"branch.{repo.branch()}.pushRemote", "remote.pushDefault", f"branch.{repo.branch()}.remote")
    named = [word for word in arguments if not word.startswith("-")]
    return next(filter(None, named or (repo.attempt("config", key).stdout.strip() for key in keys)), "origin")


def _obey_deny_rules(project: Project, command: Command) -> None:
    """Claude Code matches them against the rewritten call, which they may no longer fit."""
    try:
        UserRules(claude_settings.held_back(project.repo)["deny"], []).check_command(command.argv)
    except Denied as denial:
        raise Refused(f"{denial.reason}\nLeave the push to them.") from None


def _with_pinned(event: Json, command: Command, pinned: list[str]) -> str | None:
    """The script with `pinned` in place of its push. It is read again, in case the text matched elsewhere."""
    written = r"\s+".join(f"[\"']?{re.escape(word)}[\"']?" for word in command.argv)
    script = re.sub(written, lambda _: shlex.join(pinned), event["tool_input"]["command"], count=1)
    again = _lone_push(tools.effects_of({**event, "tool_input": {"command": script}}))
    return script if again and again.argv == pinned else None


def _following(repo: Repo, push: pushes.Push) -> str:
    """What `-u` would have done, which it does not for a commit's id."""
    lines = []
    for update in push.updates:
        source = f"refs/heads/{repo.branch()}" if update.source == "HEAD" else update.source
        if source.startswith("refs/heads/") and update.ref.startswith("refs/heads/"):
            theirs = f"--set-upstream-to={push.remote}/{update.ref.removeprefix('refs/heads/')}"
            lines.append(shlex.join(["git", "branch", "--quiet", theirs, source.removeprefix("refs/heads/")]))
    return "".join(f"\n{line}" for line in lines)
