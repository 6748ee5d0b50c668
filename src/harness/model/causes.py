"""Why an agent ended with nothing delivered, or why a task was set back."""

from __future__ import annotations

from harness.system.record import StrEnum


class Cause(StrEnum):
    OWN = "own"  # the agent's own failure, which spends a repair
    INTERRUPTED = "interrupted"  # harness or a person ended it, at no cost

    # These pause the mission, and count against no bound of the task's.
    LIMIT = "limit"  # a rate limit, or an allowance that is spent. `harness run` ends the pause by itself
    ACCOUNT = "account"  # no sign-in, no credit, no such model
    SIGNING = "signing"  # git cannot sign a worker's commits
    CAP = "cap"  # the mission's own budget

    # Faults: each is tried again within a bound of its own, and then waits for a person.
    TRANSIENT = "transient"  # an outage, or any other error of the API. The next try follows a back-off
    SETUP = "setup"
    START = "start"
    PERMISSION = "permission"
    REVIEW = "review"  # a reviewer ended without a report
    CONFLICT = "conflict"
    MOVED = "moved"  # the branch moved while the door was judging
    MESSAGE = "message"  # the repository refused the commit message
    REMOTE = "remote"
    RUNNER = "runner"  # a CI runner was lost
