"""Expected errors. Each says what was refused, the fact observed and the command that moves on."""

FULL_DISK = "The disk is full, or cannot be written. No repair was spent.\nMake room, then run: harness resume"
DAMAGED = "The run state is damaged ({}). No commit is lost.\nRebuild it: harness doctor --recover"


class HarnessError(Exception):
    status = 1
    label = "Refused"


class Refused(HarnessError):
    """A rule says no, or the work failed."""


class BadInput(HarnessError):
    """The input or the set-up is wrong, and nothing was changed."""

    status = 2
    label = "Error"


class Waiting(HarnessError):
    """Only a person can move this on."""

    status = 3
    label = "Waiting"
