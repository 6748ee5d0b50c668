"""Numbers as people read them. What is not known says so."""

from __future__ import annotations

from datetime import datetime

from harness.agents.spend import Spend
from harness.engine.state.clock import Wait

UNKNOWN = "unknown"


def duration(seconds: float) -> str:
    if seconds < 59.5:
        return f"{seconds:.1f}s" if seconds < 9.95 else f"{seconds:.0f}s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes}m {rest:02}s" if minutes < 60 else f"{minutes // 60}h {minutes % 60:02}m"


def waited(wait: Wait) -> str:
    if wait.seconds is None:
        return UNKNOWN
    return duration(wait.seconds) + ("" if wait.is_over else " so far")


def dollars(amount: float | None) -> str:
    if amount is None:
        return UNKNOWN
    return "<$0.01" if 0 < amount < 0.005 else f"${amount:,.2f}"


def tokens(number: int | None) -> str:
    if number is None:
        return UNKNOWN
    return f"{number / 1e6:.1f}M" if number >= 999_500 else f"{number / 1e3:.0f}k" if number >= 10_000 else str(number)


def spent(amount: float | None, partial: bool) -> str:
    """An amount in dollars. `partial` says that some agent's cost is not known."""
    return f"{dollars(amount)} + {UNKNOWN}" if partial and amount is not None else dollars(amount)


def cost(spend: Spend) -> str:
    """The best single figure, or nothing."""
    if spend.dollars is not None:
        return spent(spend.dollars, spend.partial)
    return "" if spend.tokens is None else f"{tokens(spend.tokens)} tokens"


def share(part: int, whole: int) -> str:
    return f"{part}/{whole} ({part / whole:.0%})" if whole else "-"


def moment(at: float) -> str:
    return datetime.fromtimestamp(at).astimezone().strftime("%Y-%m-%d %H:%M %Z")


def clock(at: float) -> str:
    return datetime.fromtimestamp(at).strftime("%H:%M:%S")


def words(name: str) -> str:
    return name.replace("_", " ")


def table(rows: list[list[str]]) -> list[str]:
    """Rows of cells as lines, in columns."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
