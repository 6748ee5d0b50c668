"""Read what Claude Code wrote down: what each answer used, and how a conversation ended."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from harness.agents import prices
from harness.config.settings import Config
from harness.system.places import claude_home
from harness.system.record import Json

# The format is Claude Code's own, and most lines are of other kinds.
UNREADABLE = (ValueError, LookupError, TypeError, AttributeError, RecursionError)


@dataclass(frozen=True)
class Answer:
    id: str  # one answer takes a line for each of its blocks, and the last has its final usage
    model: str
    tokens: int
    dollars: float
    priced: bool  # or else `dollars` is only assumed
    at: float


class Ending(NamedTuple):
    error: Json  # the API's, if that was its last word
    denied: list[str]  # the calls that lacked a permission


def home() -> Path:
    return claude_home() / "projects"


def of_subagents(main: Path) -> Iterator[Path]:
    return (main.with_suffix("") / "subagents").rglob("agent-*.jsonl")


def launching_call(file: Path) -> str:
    """The id of the Agent call that started a subagent."""
    with suppress(OSError, *UNREADABLE):
        return str(json.loads(file.with_suffix(".meta.json").read_bytes())["toolUseId"])
    return ""


def moment(entry: Json) -> float:
    return datetime.fromisoformat(entry["timestamp"].replace("Z", "+00:00")).timestamp()


def answers(config: Config, file: Path, offset: int) -> tuple[list[Answer], int]:
    """Those after `offset`, and the offset to go on from. A line that is still being written is left for then."""
    found = []
    with suppress(OSError), file.open("rb") as lines:
        lines.seek(offset)
        for line in lines:
            if not line.endswith(b"\n"):
                break
            offset += len(line)
            with suppress(*UNREADABLE):
                if b'"usage"' in line and (entry := json.loads(line))["type"] == "assistant":
                    found.append(_answer(config, entry))
    return [answer for answer in found if answer.tokens], offset


def _answer(config: Config, entry: Json) -> Answer:
    message = entry["message"]
    model, usage = message["model"], message["usage"]
    tokens = sum(usage.get(kind) or 0 for kind in prices.KINDS)
    priced = prices.known(config, model) is not None and usage.get("speed") != "fast"
    dollars = prices.dollars(prices.assumed(config, model), usage)
    return Answer(message["id"], model, tokens, dollars, priced, moment(entry))


def was_woken(file: Path) -> bool:
    """Whether the last turn began with a notification, and not with something that a person typed."""
    origin = ""
    with suppress(OSError), file.open("rb") as lines:
        for line in lines:
            with suppress(*UNREADABLE):
                if b'"turnOrigin"' in line:
                    origin = json.loads(line)["turnOrigin"]
    return origin == "task_notification"


def ending(file: Path) -> Ending:
    error: Json = {}
    calls: Json = {}
    denied = []
    with suppress(OSError), file.open("rb") as lines:
        for line in lines:
            with suppress(*UNREADABLE):
                entry = json.loads(line)
                blocks = entry["message"]["content"]
                if entry["type"] == "assistant":
                    error = entry if entry.get("isApiErrorMessage") else {}
                    calls |= {b["id"]: b["input"].get("command", b["name"]) for b in blocks if b["type"] == "tool_use"}
                # A hook's refusal is the guard's, and no permission would lift it.
                elif (how := entry["permissionDecision"])["decision"] == "reject" and how["source"] != "hook":
                    denied += [str(calls[block["tool_use_id"]]) for block in blocks]
    return Ending(error, denied)
