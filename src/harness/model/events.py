"""What can happen to a task. `transitions.after` says where each event takes it."""

from __future__ import annotations

from dataclasses import dataclass

from harness.model.records import HoldKind, TaskState


@dataclass(frozen=True)
class Started:
    """Its worker has begun."""


@dataclass(frozen=True)
class Submitted:
    commit: str


@dataclass(frozen=True)
class Passed:
    """It may go to the door."""


@dataclass(frozen=True)
class Merged:
    commit: str
    reason: str


@dataclass(frozen=True)
class Finished:
    """It is done, and has nothing for the door."""

    reason: str


@dataclass(frozen=True)
class SentBack:
    """It needs a worker again. That spends no repair."""

    reason: str


@dataclass(frozen=True)
class Deferred:
    """It waits for its needs again."""

    reason: str


@dataclass(frozen=True)
class RoundEnded:
    """A round of the session's own loop left it `ready` for the next tick, `rejected` or `failed`."""

    state: TaskState
    reason: str


@dataclass(frozen=True)
class Faulted:
    """Something that is not the worker's fault. It goes to `retry`, or to a person once that is futile."""

    kind: str  # its first word is a key of FAULT_BOUNDS
    reason: str
    retry: TaskState


@dataclass(frozen=True)
class Held:
    """It waits for a person, and then goes `back` to that state."""

    kind: HoldKind
    reason: str
    back: TaskState
    findings: tuple[str, ...] = ()
    results: tuple[str, ...] = ()


@dataclass(frozen=True)
class Released:
    """It goes on from where it was held."""


Event = Started | Submitted | Passed | Merged | Finished | SentBack | Deferred | RoundEnded | Faulted | Held | Released
