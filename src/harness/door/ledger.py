"""The ledger of outside actions: each is recorded before it runs, and none is repeated on a guess."""

from __future__ import annotations

import shlex
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from harness.door import journal
from harness.project import Project
from harness.system.errors import Refused, Waiting
from harness.system.locks import is_held, lock
from harness.system.record import Record
from harness.system.store import Store
from harness.system.text import digest, one_line

ATTEMPTS_PER_APPROVAL = 3
# One that "failed" did not happen. A push that Claude Code puts to the person in a dialog is "asked", in place of
# "requested" and "approved".
State = Literal["requested", "approved", "asked", "running", "done", "failed", "unknown"]
# Whether the action happened, or None where that cannot be told.
Lookup = Callable[["Action"], bool | None]


@dataclass(kw_only=True)
class Action(Record):
    """Something done outside the repository, at most once. Its id is a key that is unique in the repository."""

    what: str  # as shown to the person who approves it
    terms: str = ""  # whatever else an approval is bound to
    about: str = ""  # the mission whose receipt lists it
    lookup: str = ""  # for `harness act`: the command that tells whether it happened, and where it runs
    folder: str = ""
    state: State = "requested"
    detail: str = ""
    by: str = ""  # who approved it
    shown: bool = False  # whether code, rather than a model, has shown it to the person
    session: str = ""  # the one that asked, whose Stop hook shows it
    again: str = ""  # the command line that asks for it, where that can be shown
    attempts: int = 0
    allowed: int = 0  # the number of attempts that approvals have covered
    began: float = 0.0
    by_session: bool = False  # the session runs it, and only its result comes here

    @property
    def hash(self) -> str:
        return digest(self.what, self.terms, self.lookup, self.folder)

    def describe(self) -> str:
        if self.by_session:
            return f"It publishes to {self.terms}"
        facts = {"in": self.folder, "on": self.terms, "lookup": self.lookup}
        return "\n".join([f"  {self.what}", *(f"  {name}: {value}" for name, value in facts.items() if value)])


class NotDone(Refused):
    """The action failed in a way that proves it had no effect."""


def perform(project: Project, wanted: Action, run: Callable[[], str], look: Lookup) -> Action:
    """Do `wanted` unless it is done. It is approved if it names who approved it, in `by`.

    `run` returns a note on its success, or raises NotDone. Any other Refused leaves the result to `look`.
    """
    store = project.store
    earlier = next((action for action in entries(project) if action.id == wanted.id), None)
    if earlier and reconcile(project, earlier, look).state == "unknown":
        raise _blocked(store.fresh(earlier))
    with ExitStack() as alive:
        with store.transaction():
            action = _admit(project, wanted)
            if action.state == "approved":
                action.attempts, action.began = action.attempts + 1, time.time()
                # The command inherits the lock, so that it counts as running even if it outlives harness.
                alive.enter_context(lock(_lock_file(project, action), inherited=True))
                _move(store, action, "running")
        if action.state == "done":
            return action
        if action.state != "running":
            raise Waiting(
                f"{action.id} needs a person's approval.\n{action.describe()}\n"
                f"They run `harness approve {action.id}`, or type /harness:approve {action.id}. Then run this again."
            )
        # A commit to the write-ahead log survives a crash of harness, but not yet one of the machine.
        store.db.execute("PRAGMA wal_checkpoint(FULL)")
        try:
            return _move(store, action, "done", run())
        except NotDone as error:
            _move(store, action, "failed", str(error))
            raise
        except Refused as error:
            _move(store, action, "unknown", str(error))
        except KeyboardInterrupt:
            _move(store, action, "unknown", "It was interrupted.")
            raise KeyboardInterrupt(f"Now {_blocked(action)}") from None
    action = reconcile(project, action, look)
    if action.state == "failed":
        raise NotDone(f"{action.id} did not happen. {action.detail}")
    if action.state != "done":
        raise _blocked(action)
    return action


def put_to_person(project: Project, wanted: Action, *, in_dialog: bool) -> Action:
    """Record a push that the session will make itself. It is approved only if the person has said yes to all of it."""
    store = project.store
    with store.transaction():
        known = store.get(Action, wanted.id)
        kept = ("approved",) if in_dialog else ("approved", "requested")
        if known and known.hash == wanted.hash and known.state in kept:
            return known
        wanted.by_session, wanted.attempts = True, known.attempts if known else 0
        return _move(store, wanted, "asked" if in_dialog else "requested")


def confirm(project: Project, action: Action, look: Lookup) -> Action:
    """Record the result of such a push. Until it has happened, it stays as it is."""
    if not action.by_session or action.state not in ("asked", "approved") or not look(action):
        return action
    action.by, action.attempts = action.by or "the person, in Claude Code's dialog", action.attempts + 1
    return _move(project.store, action, "done")


def current(project: Project, key: str) -> Action | None:
    """The entry, once an attempt that died before it recorded a result is marked as unknown."""
    with project.store.transaction():
        action, copy = project.store.get(Action, key), journal.read(project.store, key)
        if copy and copy["attempts"] > (action.attempts if action else 0):
            project.store.put(action := Action(**copy))
        if action and action.state == "running" and not is_held(_lock_file(project, action)):
            _move(project.store, action, "unknown", "It was cut off before its result was recorded.")
        return action


def entries(project: Project) -> list[Action]:
    keys = dict.fromkeys([*(action.id for action in project.store.all(Action)), *journal.keys(project.store)])
    return [action for key in keys if (action := current(project, key))]


def reconcile(project: Project, action: Action, look: Lookup) -> Action:
    """Ask the outside world about an unknown result. An inconclusive answer changes nothing."""
    if action.state != "unknown":
        return action
    # While a process of the attempt lives on, what has not happened still may.
    lingering, happened = is_held(_lock_file(project, action)), look(action)
    if happened is None or (lingering and not happened):
        return action
    with project.store.transaction():
        now = project.store.fresh(action)
        if (now.state, now.attempts) != ("unknown", action.attempts):
            return now
        found = f"{now.detail} A lookup found that it {'happened' if happened else 'did not happen'}."
        return _move(project.store, now, "done" if happened else "failed", found)


def resolve(project: Project, key: str, by: str, *, happened: bool) -> Action:
    with project.store.transaction():
        action = current(project, key)
        if action is None or action.state not in ("unknown", "running"):
            raise Refused(f"the result of {one_line(key)} is not in doubt.\nSee the ledger: harness act")
        found = f"{by} found that it {'happened' if happened else 'did not happen'}."
        return _move(project.store, action, "done" if happened else "failed", found)


def undone(project: Project, action: Action, reason: str) -> None:
    """The outside world accepted the action, and has since reported that it gave it up."""
    _move(project.store, action, "failed", reason)


def approve(store: Store, action: Action, by: str) -> str:
    """The person's yes, which counts only for what they were shown."""
    with store.transaction():
        action = store.fresh(action)
        if action.state != "requested":
            raise Refused(f"{action.id} is {action.state}, so it awaits no approval.\nSee: harness act {action.id}")
        if action.shown:
            _grant(store, action, by)
            return f"Approved {action.id}.\n{action.describe()}\n{_how_to_go_on(action)}"
        action.shown = True
        store.put(action)
    raise Refused(f"you have not seen {action.id} as it is now.\n{action.describe()}\nApprove again if it is right.")


def _how_to_go_on(action: Action) -> str:
    if not action.again:
        return "Run the command that asked for it again."
    move = "" if Path(action.folder) == Path.cwd() else f"cd {shlex.quote(action.folder)} && "
    return f"Go on with: {move}{action.again}"


def show(store: Store, session: str) -> list[Action]:
    """The session's requests that the person has not seen. The caller puts each before them."""
    with store.transaction():
        found = store.all(Action, state="requested", session=session, shown=False)
        for action in found:
            store.put(replace(action, shown=True))
    return found


def _admit(project: Project, wanted: Action) -> Action:
    store = project.store
    action = store.get(Action, wanted.id)
    if action and action.state == "done":
        if action.what != wanted.what:
            raise Refused(f"the key {action.id} was used for: {action.what}\nGive this action a key of its own.")
        return action
    # A new key does not make it a new action.
    for other in store.all(Action):
        if other.state in ("running", "unknown") and (other.id == wanted.id or other.what == wanted.what):
            raise _blocked(current(project, other.id) or other)
    by = wanted.by
    if action is None or action.hash != wanted.hash:
        # Whoever was shown the earlier request has not seen this one.
        wanted.shown, wanted.attempts, wanted.by = wanted.shown and not action, action.attempts if action else 0, ""
        action = _move(store, wanted, "requested")
    if by:
        return _grant(store, action, by)
    if action.state == "failed":
        _move(store, action, "approved" if action.attempts < action.allowed else "requested")
    return action


def _grant(store: Store, action: Action, by: str) -> Action:
    action.by, action.allowed = by, action.attempts + ATTEMPTS_PER_APPROVAL
    return _move(store, action, "approved")


def _move(store: Store, action: Action, state: State, detail: str = "") -> Action:
    action.state, action.detail = state, detail
    with store.transaction():
        if state not in ("requested", "asked", "approved"):
            journal.write(store, vars(action))
        store.put(action)
        facts = {"key": action.id, "what": action.what, "state": state, "by": action.by, "hash": action.hash}
        store.log("action", action.about, **facts, attempt=action.attempts, detail=detail)
    return action


def _blocked(action: Action) -> Waiting | Refused:
    if action.state == "running":
        return Refused(f"{action.id} is running now.\nSee how it ends: harness act {action.id}")
    return Waiting(
        f"nobody knows whether {action.id} happened, so it will not run again. {action.detail}\n{action.describe()}\n"
        f"A person finds out, then runs one of:\n  harness act {action.id} --happened\n"
        f"  harness act {action.id} --did-not-happen"
    )


def _lock_file(project: Project, action: Action) -> Path:
    return project.repo.lock_file("action", digest(action.id), str(action.attempts))
