"""What the store holds about a mission."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from harness.model.role import Role
from harness.model.spec import Spec
from harness.system.record import Json, Record, StrEnum
from harness.system.text import count


class MissionKind(StrEnum):
    PLAN = "plan"
    BRANCH = "branch"  # one existing change, with no plan and no worker
    LOOP = "loop"  # the session's own work
    JUDGEMENT = "judgement"  # a commit that reviewers judge, and that nobody repairs or merges


class MissionState(StrEnum):
    AWAITING_APPROVAL = "awaiting_approval"
    RUNNING = "running"
    PAUSED = "paused"
    COMPLETE = "complete"
    STOPPED = "stopped"
    BLOCKED = "blocked"
    BUDGET_EXHAUSTED = "budget_exhausted"


class TaskState(StrEnum):
    WAITING = "waiting"
    READY = "ready"
    CLAIMED = "claimed"
    IN_PROGRESS = "in_progress"
    SUBMITTED = "submitted"
    CHECKING = "checking"
    IN_REVIEW = "in_review"
    APPROVED = "approved"
    MERGED = "merged"
    REJECTED = "rejected"
    HELD = "held"
    FAILED = "failed"
    BLOCKED = "blocked"
    DROPPED = "dropped"


class HoldKind(StrEnum):
    NONE = ""  # it is not held, but waits for a need that a person took off the branch
    DECISION = "decision"
    FAULT = "fault"  # try again once it is fixed
    CHECKOUT = "checkout"  # the user's edits are in the way
    MERGE = "merge"  # its pull request is ready
    REMOVED = "removed"  # it had merged


class Stage(StrEnum):
    """A task that harness adds to a plan, and that no worker has to build."""

    NONE = ""  # an ordinary task
    DELIVERY = "delivery"
    MILESTONE = "milestone"
    TRIAL = "trial"
    FIRST_SLICE = "pilot"  # of a fan-out. People call it a pilot; in the code that word names only the agent
    GATHER = "gather"
    ASK = "ask"


class TaskKind(StrEnum):
    BUILD = "build"  # a worker submits a commit
    RESEARCH = "research"  # a researcher submits results, and it is `merged` once they are verified
    CHECKPOINT = "checkpoint"  # a first slice, gather or ask, which has neither an agent nor a commit
    DELIVERY = "delivery"  # a delivery, milestone or trial, whose commit is a whole branch


class AgentState(StrEnum):
    RESERVED = "reserved"
    WORKING = "working"
    DELIVERED = "delivered"
    LOST = "lost"


OPEN = (MissionState.AWAITING_APPROVAL, MissionState.RUNNING, MissionState.PAUSED)
STARTABLE = (TaskState.READY, TaskState.REJECTED)
WORKING = (TaskState.CLAIMED, TaskState.IN_PROGRESS)
JUDGING = (TaskState.SUBMITTED, TaskState.CHECKING, TaskState.IN_REVIEW)
HANDED_IN = (*JUDGING, TaskState.APPROVED)  # it goes on towards the branch with no worker and no person
UNDER_WAY = (*WORKING, *HANDED_IN)
DONE = (TaskState.MERGED, TaskState.DROPPED)
OVER = (*DONE, TaskState.FAILED, TaskState.BLOCKED)
LandingJob = Literal["door", "push", "watch"]  # the last two are for a pull request
# How an agent is known to be alive: "host" by Claude Code's list, "child" by a lock, "hand" and "remote" not at all.
Runs = Literal["host", "child", "hand", "remote"]

DELIVERY = "delivery"  # the id of the stage that brings a mission's own branch to the protected one
# Who works on a read-only task, who checks its results, and the name of that check.
RESEARCHER, VERIFIER, VERIFICATION = "researcher", "verifier", "verification"
# How the reason begins when a task, or a mission, has stopped getting anywhere before its repairs were spent.
TASK_STALLED, MISSION_STALLED = "Two rounds in a row failed in the same way", "No progress on"


@dataclass(frozen=True)
class Amendment:
    """A new plan that awaits approval, and the ids of the tasks that it touches."""

    hash: str
    added: list[str]
    changed: list[str]
    removed: list[str]
    frozen: list[str]  # all that wait until a person decides


@dataclass(frozen=True)
class Iteration:
    """A change that is made with the person present."""

    pauses: list[str]
    trivial: bool
    new_plan: bool = False  # the person has not approved the plan as it now reads


@dataclass(frozen=True)
class Limits:
    """What a mission's agents may use. None is no limit, and an empty list allows nothing."""

    tools: list[str] | None = None
    network: list[str] | None = None
    write: list[str] | None = None

    def __bool__(self) -> bool:
        return self != Limits()


@dataclass(kw_only=True)
class Mission(Record):
    title: str
    goal: str = ""
    kind: MissionKind = MissionKind.PLAN
    state: MissionState = MissionState.AWAITING_APPROVAL
    reason: str = ""  # while it is running, why nothing drives it
    target: str  # the branch that its tasks land on
    base: str = ""  # the target's tip when the mission was planned
    seen: str = ""  # its tip when the merged tasks were last known to be on it
    created: float
    hash: str = ""  # of the plan; approval binds to it
    source: str = ""  # the plan's file, or the change's branch
    shown: bool = True  # whether code, rather than a model, has shown the plan to the person
    lands: bool = True  # False for a branch that is only reviewed
    home: str = ""  # a checkout that `merge -m` took off the protected branch, to put back
    amendment: Amendment | None = None
    iteration: Iteration | None = None
    limits: Limits = field(default_factory=Limits)
    allow: list[str] = field(default_factory=list)  # what its plan lets agents run, besides the config's `allow`
    owner: str = ""  # the session that the Stop hook keeps going
    nudged: int = 0  # the last event at the time when the Stop hook blocked
    wakings: int = 0  # of its lead, since a turn last ended well

    @property
    def is_plan(self) -> bool:
        return self.kind == MissionKind.PLAN

    @property
    def is_branch(self) -> bool:
        return self.kind == MissionKind.BRANCH

    @property
    def is_loop(self) -> bool:
        return self.kind == MissionKind.LOOP

    @property
    def is_open(self) -> bool:
        return self.state in OPEN

    @property
    def is_running(self) -> bool:
        return self.state == MissionState.RUNNING

    @property
    def state_in_words(self) -> str:
        if self.state == MissionState.BUDGET_EXHAUSTED and self.reason.startswith(MISSION_STALLED):
            return "stalled"
        return self.state.replace("_", " ")

    @property
    def frozen(self) -> list[str]:
        return self.amendment.frozen if self.amendment else []

    def __post_init__(self) -> None:
        if self.kind == MissionKind.BRANCH and not self.lands and not self.source:
            self.kind = MissionKind.JUDGEMENT  # an evaluation, as 0.1.0 stored it

    @property
    def has_plan(self) -> bool:
        return self.kind in (MissionKind.PLAN, MissionKind.LOOP)


def merged_of(tasks: list[Task]) -> str:
    """As in "2 of 3". The stages that harness adds to a plan are not counted."""
    built = [task for task in tasks if not task.is_stage] or tasks
    return f"{sum(task.is_merged for task in built)} of {len(built)}"


def progress(mission: Mission, tasks: list[Task]) -> str:
    if mission.is_loop:
        return f"{count(tasks[0].attempts, 'round')} run"
    return f"{merged_of(tasks)} {achievement(mission, tasks)}"


def achievement(mission: Mission, tasks: list[Task]) -> str:
    """What to call the tasks whose state is `merged`. The word itself is kept for work on the protected branch."""
    if mission.is_loop:
        return "passed"
    if all(task.read_only or task.is_stage for task in tasks) and any(task.read_only for task in tasks):
        return "verified"
    undelivered = any(task.stage == Stage.DELIVERY and not task.is_merged for task in tasks)
    if undelivered and any(task.merged for task in tasks):
        return "built, not delivered"
    return "merged"


def task_state_in_words(mission: Mission, task: Task) -> str:
    if task.is_merged and task.read_only:
        return "verified"
    if task.is_merged and (mission.is_loop or task.kind == TaskKind.CHECKPOINT):
        return "passed"
    return "stalled" if task.has_stalled else task.state.replace("_", " ")


@dataclass
class Pull:
    """How far a task's pull request has come."""

    number: int = 0
    url: str = ""
    branch: str = ""
    commit: str = ""
    head: str = ""  # what was pushed for `commit`
    round: int | None = None
    base: str = ""  # the tip that the door's gates passed `round` on
    job: LandingJob = "door"  # what is next for `round`
    dirty: int | None = None  # the last round that went back to the door for a conflict


@dataclass(frozen=True, kw_only=True)
class Hold:
    """Why a task was set aside, and where it goes on from."""

    kind: HoldKind = HoldKind.NONE
    back: TaskState
    reason: str = ""  # that it had in that state, if it waits
    findings: tuple[str, ...] = ()  # the ids of those that a yes would clear
    results: tuple[str, ...] = ()  # the first of those that a human gate rests on
    there_at: str = ""  # if it was reverted: the last tip with its work
    reverted_at: str = ""  # and the first without


@dataclass(kw_only=True)
class Task(Record):
    title: str
    state: TaskState = TaskState.WAITING
    reason: str = ""
    needs: list[str] = field(default_factory=list)
    spec: Spec = field(default_factory=Spec)
    stage: Stage = Stage.NONE
    rank: int = 1  # the length of the longest chain of tasks that starts here
    attempts: int = 0
    spent: int = 0  # attempts that failed through the worker's own fault
    spent_by_gate: dict[str, int] = field(default_factory=dict)
    repairs: int | None = None  # the plan's own bound, where it has one
    granted: int = 0  # repairs that a person added
    faults: dict[str, int] = field(default_factory=dict)
    failure: str = ""  # a digest of the last round's failure
    commit: str = ""  # the newest work, submitted or not
    unsaved: str = ""  # a snapshot of what a worker that was cut short had not committed
    round: int = 0  # how many times it was submitted
    since: int = 0  # the rounds up to this one judged it before an amendment
    reviews: dict[str, Role] = field(default_factory=dict)  # gates that await a reviewer, and the role of each
    hold: Hold | None = None
    waived: dict[str, str] = field(default_factory=dict)  # finding id -> why it no longer blocks
    scaffold: str = ""  # for a delivery, the commit in which the mission's scaffold merged
    merged: str = ""
    removed: str = ""  # the commit that had merged it, until it is back on the branch that a person took it off
    pull: Pull = field(default_factory=Pull)

    def held_for(self, *kinds: HoldKind) -> bool:
        return self.hold is not None and self.hold.kind in kinds

    @property
    def progress(self) -> TaskState:
        """Its state, or the one that it is held at."""
        return self.hold.back if self.hold and self.state == TaskState.HELD else self.state

    @property
    def next_job(self) -> LandingJob:
        """What an approved task waits for."""
        return self.pull.job if self.pull.round == self.round else "door"

    @property
    def kind(self) -> TaskKind:
        if self.stage in (Stage.FIRST_SLICE, Stage.GATHER, Stage.ASK):
            return TaskKind.CHECKPOINT
        if self.stage:
            return TaskKind.DELIVERY
        return TaskKind.RESEARCH if self.spec.output else TaskKind.BUILD

    @property
    def is_stage(self) -> bool:
        return self.stage != Stage.NONE

    @property
    def is_merged(self) -> bool:
        return self.state == TaskState.MERGED

    @property
    def is_done(self) -> bool:
        return self.state in DONE

    @property
    def has_stalled(self) -> bool:
        return self.state == TaskState.FAILED and self.reason.startswith(TASK_STALLED)

    @property
    def read_only(self) -> bool:
        return self.kind == TaskKind.RESEARCH

    @property
    def role(self) -> str:
        return RESEARCHER if self.read_only else "worker"

    @property
    def ref(self) -> str:
        """The name that is right whichever missions are open."""
        return f"{self.mission}/{self.id}"


@dataclass(kw_only=True)
class Round(Record):
    """One submitted commit, and what the gates said of it."""

    commit: str
    base: str = ""  # the tip that it was judged against
    head: str = ""  # the commit merged with that tip
    reports: dict[str, Json] = field(default_factory=dict)
    bindings: dict[str, str] = field(default_factory=dict)  # agent gate -> the diff that its verdict is about
    config: str = ""  # a digest of the protected branch's config when it was last checked
    gates: dict[str, str] = field(default_factory=dict)  # a digest of each gate as it was then
    cleared: dict[str, str] = field(default_factory=dict)  # held finding id -> who answered it, and how


@dataclass(kw_only=True)
class Agent(Record):
    """One start of a worker or a reviewer. While it is `reserved` or `working`, it holds its job."""

    task: str
    role: str
    gate: str = ""  # empty for a worker
    round: int = 0
    attempt: int = 0
    state: AgentState = AgentState.RESERVED
    gone: bool = False  # its process has ended, so its workspace can go
    runs: Runs
    session: str = ""
    host_id: str = ""
    launcher: str = ""  # the subagent that started it, if any
    call: str = ""  # the Agent tool call that started it

    @property
    def active(self) -> bool:
        return self.state in (AgentState.RESERVED, AgentState.WORKING)
