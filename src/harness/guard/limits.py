"""How much the guard will read. Each limit is far above real use, and past it the call is refused."""

from harness.system.errors import Refused

MAX_BYTES = 8_000_000
MAX_CODE_BYTES = 500_000  # what is left without the bodies of heredocs
MAX_NESTING = 64
MAX_STEPS = 20_000  # commands, counting each turn of a loop
MAX_SECONDS = 3  # of processor time, for one parse or one walk
MAX_QUESTIONS = 500  # put to git about one working tree


class TooComplex(Refused):
    def __init__(self, fact: str) -> None:
        super().__init__(
            f"the guard cannot judge this command, because it {fact}.\n"
            "Split it into smaller commands, and put long text in files with the Write tool."
        )
