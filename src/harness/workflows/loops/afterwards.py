"""What is left once a loop is complete: to merge the session's edits, and only then its outside actions."""

from __future__ import annotations

from pathlib import Path

from harness.agents import limits
from harness.door import ledger
from harness.engine.state import lookup
from harness.model.records import DELIVERY, Mission, MissionState, Task, TaskState
from harness.project import Project
from harness.system.errors import Refused
from harness.system.git import Repo
from harness.system.record import Json
from harness.system.store import Store
from harness.system.text import count, one_line
from harness.workflows.plans import loop_contract, outside

NEXT = "Next: "
SHIP = "To merge them, type: /harness:ship"


def actions(store: Store, mission: Mission) -> dict[str, Json]:
    """Those of its contract, by key."""
    loop = loop_contract.of_plan(store, lookup.current_plan(store, mission)) if mission.has_plan else None
    return {each["key"]: each for each in loop.terms.get("outside_actions", [])} if loop else {}


def state_of(project: Project, mission: Mission, key: str) -> str:
    """The ledger's word on it. A key is used once, so an earlier loop may have taken it."""
    if (action := ledger.current(project, key)) is None:
        return "not asked for"
    return (
        f"done before {mission.id} began" if action.state == "done" and action.began < mission.created else action.state
    )


def steps(project: Project, mission: Mission) -> list[str]:
    if mission.is_loop and mission.state in (MissionState.BUDGET_EXHAUSTED, MissionState.STOPPED):
        return _way_back(project, mission)
    if mission.state != MissionState.COMPLETE:
        return []
    if mission.is_branch:
        return [line for loop in _carried(project, mission) for line in steps(project, loop) if line.startswith(NEXT)]
    named = actions(project.store, mission)
    states = {key: state_of(project, mission, key) for key in named}
    used = [f"{key} was {state}. To act again, use a new key." for key, state in states.items() if "before" in state]
    left = [key for key, state in states.items() if not state.startswith("done")]
    due = [f"{NEXT}{outside.command(named[key])}" for key in left]
    if due and not project.store.all(Task, mission.id, state=TaskState.MERGED):
        due = []  # the person dropped all of it
    obstacle = unmerged(project, mission) or (_absent(project, mission) if due else "")
    if obstacle and due:
        return [*used, obstacle, f"Still to do after that: {', '.join(left)}."]
    return used + ([obstacle] if obstacle else due)


def before_ref(mission: Mission) -> str:
    return f"refs/harness/{mission.id}/before"


def _way_back(project: Project, mission: Mission) -> list[str]:
    """For a session's loop that ended without passing."""
    loop = loop_contract.of_plan(project.store, lookup.current_plan(project.store, mission))
    if loop is None or not project.store.events(mission.id, "", "approval"):
        return []
    return [
        "Harness has undone none of its edits.",
        f"Rollback: {one_line(loop.terms['rollback'], 2000)}",
        f"The files as they were: {before_ref(mission)}",
    ]


def owner(project: Project, key: str) -> Mission | None:
    """The latest loop whose contract has this action."""
    return next((each for each in project.store.all(Mission)[::-1] if key in actions(project.store, each)), None)


def refuse_early(project: Project, mission: Mission, key: str) -> None:
    """Refuse an outside action that would publish a commit without the mission's work."""
    if state_of(project, mission, key).startswith("done"):
        return
    if mission.is_open:
        raise Refused(f"{key} comes last, and {mission.id} is not complete.\nSee: harness status {mission.id}")
    if mission.state == MissionState.COMPLETE and (obstacle := unmerged(project, mission) or _absent(project, mission)):
        raise Refused(f"{key} would not have the work of {mission.id}.\n{obstacle}")


class _Edits:
    """What the session changed, up to the files that the acceptance commands passed."""

    def __init__(self, project: Project, mission: Mission) -> None:
        self.repo, self.before = project.repo, mission.base
        self.after, self.tip = project.store.all(Task, mission.id)[0].commit, project.config.tip(project.repo)
        self.names = set(self.repo.changed(self.before, self.after))
        if not self.names:  # they were made before this version of the contract was frozen
            earlier = self.repo.changed(self.fork(self.before, self.tip), self.after)
            self.names = set(earlier).difference(limits.forbidden(mission.limits, earlier))

    def fork(self, one: str, other: str) -> str:
        return self.repo.attempt("merge-base", one, other).stdout.strip() or other

    def between(self, old: str, new: str) -> set[str]:
        return self.names.intersection(self.repo.changed(old, new))

    def missing_from(self, commit: str) -> bool:
        """Review may have reworded them, so a commit that has changed those files since counts as having them."""
        return bool(self.between(self.after, commit)) and not self.between(self.fork(self.before, commit), commit)

    def only_in(self, checkout: Repo) -> bool:
        head = checkout.git("rev-parse", "HEAD")
        return bool(self.between(self.fork(self.tip, head), head) & self.between(self.tip, head))


def unmerged(project: Project, mission: Mission) -> str:
    """What to tell the person if the session's edits are not on the protected branch. Empty if they are."""
    if not mission.is_loop or not Path(mission.source).is_dir():
        return ""
    edits, checkout = _Edits(project, mission), project.repo.at(Path(mission.source))
    if not edits.between(edits.after, edits.tip):
        return ""
    dirty = edits.names & {line[3:] for line in checkout.names("status", "--porcelain", "-uall", "--no-renames")}
    if dirty:
        return f"Its edits to {count(len(dirty), 'file')} are uncommitted. {SHIP}"
    if edits.missing_from(edits.tip) or edits.only_in(checkout):
        return f"Its edits have not merged into {project.config.branch}. {SHIP}"
    return ""


def _absent(project: Project, mission: Mission) -> str:
    """What to tell a person whose checkout, where an action would run, lacks the work. Empty if it has it."""
    repo, branch = project.repo, project.config.branch
    if mission.is_loop:
        absent = _Edits(project, mission).missing_from("HEAD")
    else:
        tasks = project.store.all(Task, mission.id, id=DELIVERY) or project.store.all(Task, mission.id)
        merges = "".join(f"{task.merged}\n" for task in tasks if task.merged)
        absent = bool(repo.attempt("rev-list", "-1", "^HEAD", "--stdin", stdin=merges).stdout)
    pull = " && git pull" if project.config.pull_requests else ""
    return f"This checkout lacks its work. Before an outside action, run: git switch {branch}{pull}" if absent else ""


def _carried(project: Project, change: Mission) -> list[Mission]:
    """The loops with outside actions whose edits the protected branch lacked before this change."""
    store, here = project.store, str(project.repo.root)
    loops = [each for each in store.all(Mission, source=here, state=MissionState.COMPLETE) if actions(store, each)]
    return [each for each in loops if _Edits(project, each).missing_from(change.base)]
