"""Catch afterwards what no parser can see: a script that moved the protected branch during an agent's turn.

At a turn's first tool call, hooks/triage.sh notes where the branch stands. Nothing is ever moved back.
"""

from __future__ import annotations

import time
from dataclasses import dataclass
from pathlib import Path

from harness.door import upstream
from harness.door.branch import Landing
from harness.guard import policy
from harness.guard.strays import Stray
from harness.model.records import Mission
from harness.project import Project
from harness.system.git import Repo

_PUSHED = "update by push"


@dataclass(frozen=True)
class _Entry:
    """One line of a reflog."""

    commit: str
    at: float
    how: str


def marker(project: Project, agent: str) -> Path:
    """The file that notes where the branch stood when a turn began. `agent` is a session's or a subagent's id."""
    return project.repo.common / policy.TURNS / Path(agent).name


def prompt(project: Project, session: str) -> str:
    """The host's id for the prompt that the session is answering, if it is known."""
    try:
        return marker(project, session).read_text().split()[1]
    except (OSError, IndexError):
        return ""


def end(project: Project, agent: str, own_work_in: Path | None = None) -> None:
    """Record the moves of this turn that nothing explains.

    A background agent runs for long, while the person goes on committing. For one, pass its folder, and only
    moves that take in the commit checked out there count.
    """
    noted = marker(project, agent)
    try:
        start, began = noted.read_text().split()[0], noted.stat().st_mtime
        noted.unlink()
    except (OSError, IndexError):
        return
    repo = project.repo
    if policy.pause(str(repo.common)):
        return
    for stray in (*_local(project, start), *_pushed(project, start, began)):
        if (own_work_in is None or _takes_in(repo.at(own_work_in), stray)) and not project.store.get(Stray, stray.id):
            project.store.put(stray)
            project.store.log("stray", branch=stray.branch, old=stray.old, new=stray.new, how=stray.how)


def _takes_in(theirs: Repo, stray: Stray) -> bool:
    head = theirs.branch() != stray.branch and theirs.resolve("HEAD")
    return bool(head and theirs.contains(stray.new, head) and not theirs.contains(stray.old, head))


def _reflog(repo: Repo, ref: str) -> list[_Entry]:
    """The newest first."""
    options = ("--walk-reflogs", "-1000", "--date=unix", "--no-show-signature", "--format=%H %gd %gs")
    rows = (line.split(" ", 2) for line in repo.attempt("log", *options, ref, "--").stdout.splitlines())
    return [_Entry(commit, float(when.rpartition("{")[2][:-1]), how) for commit, when, how in rows]


def _remote_refs(project: Project) -> list[str]:
    return project.repo.git("for-each-ref", "--format=%(refname)", f"refs/remotes/*/{project.config.branch}").split()


def _stray(branch: str, old: str, new: str, how: str) -> Stray:
    return Stray(id=f"{branch} {old} {new}", branch=branch, old=old, new=new, how=how, at=time.time())


def _local(project: Project, start: str) -> list[Stray]:
    repo, branch = project.repo, project.config.branch
    tip = repo.resolve(f"refs/heads/{branch}")
    if tip in (start, None):
        return []
    log = _reflog(repo, f"refs/heads/{branch}")
    since = next((log[:at] for at, entry in enumerate(log) if entry.commit == start), [])
    since = since if since and since[0].commit == tip else [_Entry(str(tip), 0, "")]
    olds = [entry.commit for entry in since[1:]] + [start]
    landed, fetched = _landed(project), _fetched(project)
    return [
        _stray(branch, old, entry.commit, entry.how)
        for old, entry in reversed(list(zip(olds, since, strict=True)))
        if entry.commit not in (old, *landed, *fetched) and not _is_catching_up(repo, old, entry.commit, fetched)
    ]


def _landed(project: Project) -> set[str]:
    store = project.store
    events = (event for mission in store.all(Mission) for event in store.events(mission.id, kind="landed"))
    return {event.data["new"] for event in events} | {landing.new for landing in store.all(Landing)}


def _fetched(project: Project) -> list[str]:
    """Where the remotes' branch has stood, other than by a push from here."""
    found = []
    for ref in _remote_refs(project):
        if log := _reflog(project.repo, ref):
            found += [entry.commit for entry in log if entry.how != _PUSHED][:20]
        else:
            found.append(project.repo.git("rev-parse", ref))
    return found


def _is_catching_up(repo: Repo, old: str, new: str, fetched: list[str]) -> bool:
    """A pull, by merge or by rebase: it brings no change but upstream's, and drops none."""
    differing = repo.attempt("rev-list", "--no-merges", "--cherry-pick", f"{old}...{new}", "--not", *fetched)
    if not fetched or differing.returncode or differing.stdout or repo.contains(old, new):
        return False
    merges = repo.git("log", "--merges", "--no-show-signature", "--format=%T %P", new, "--not", old, *fetched)
    return all(upstream.is_clean_merge(repo, *line.split()) for line in merges.splitlines())


def _pushed(project: Project, start: str, began: float) -> list[Stray]:
    """Pushes of work that the local branch does not hold. Where it does, its own move is what counts."""
    found = []
    for ref in _remote_refs(project):
        # A reflog's own times are whole seconds, which cannot tell a push just before the turn from one in it.
        file = project.repo.common / "logs" / ref
        log = [] if file.exists() and file.stat().st_mtime < began else _reflog(project.repo, ref)
        for entry, old in zip(log, [*(entry.commit for entry in log[1:]), start], strict=False):
            is_new = entry.how == _PUSHED and entry.at >= int(began)
            held_by = (start, f"refs/heads/{project.config.branch}")
            if is_new and not any(project.repo.contains(commit, entry.commit) for commit in held_by):
                found.append(_stray(ref.removeprefix("refs/remotes/"), old, entry.commit, "push"))
    return found
