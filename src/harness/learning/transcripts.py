"""Find Claude Code's transcripts of a mission, and digest them to where the agents struggled."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from glob import escape
from pathlib import Path
from typing import Any, NamedTuple

from harness.agents import transcript as host
from harness.engine.state.history import History
from harness.system.record import Json
from harness.system.text import count, one_line

MAX_TRANSCRIPTS = 20
MAX_BYTES = 2_000_000  # from the end of each
MAX_LINES = 8  # of each kind, for one agent
LINGER_SECONDS = 120
# Where harness's own output turns to what went wrong. A commit's summary and the gates that passed come before it.
_VERDICT = re.compile(r"^(?:(?:failed|held|error) +\S|Refused: )", re.MULTILINE)


class Transcript(NamedTuple):
    name: str
    blocks: list[Json]  # text, tool_use and tool_result, each with the `role` of its message

    @property
    def texts(self) -> Iterator[str]:
        return _strings(self.blocks)


def of_mission(history: History) -> list[Transcript]:
    """The leading session's, then those of the agents whose tasks took the most attempts."""
    home = host.home()
    children = {event.data.get("agent"): event.data.get("session_id") for event in history.of_kind("usage")}
    sessions = filter(None, [history.mission.owner, *(agent.session for agent in history.agents)])
    wanted = {f"*/{escape(session)}.jsonl": "the leading session" for session in sessions}
    for story in sorted(history.stories.values(), key=lambda story: -story.task.attempts):
        for agent in story.agents:
            name = f"{agent.task} {agent.role}, attempt {agent.attempt}"
            if agent.host_id:
                wanted[f"*/*/subagents/agent-{escape(agent.host_id)}.jsonl"] = name
            elif children.get(agent.id):
                wanted[f"*/{escape(str(children[agent.id]))}.jsonl"] = name
    files = [(name, file) for pattern, name in wanted.items() for file in home.glob(pattern)]
    # The session may have done other work, before and since.
    period = (history.mission.created, history.period[1] + LINGER_SECONDS)
    return [Transcript(name, list(_blocks(file, period))) for name, file in files[:MAX_TRANSCRIPTS]]


def _blocks(file: Path, period: tuple[float, float]) -> Iterator[Json]:
    with suppress(OSError), file.open("rb") as lines:
        lines.seek(max(0, file.stat().st_size - MAX_BYTES))
        for line in lines:
            # The format is Claude Code's own, and a line may be cut short or of a kind that has no message.
            with suppress(*host.UNREADABLE):
                entry = json.loads(line)
                at = host.moment(entry)
                content = entry["message"]["content"]
                if period[0] <= at <= period[1] and not entry.get("isMeta"):
                    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
                    yield from [{**block, "role": entry["type"]} for block in blocks]


def _strings(data: Any) -> Iterator[str]:
    if isinstance(data, str):
        yield data
    elif isinstance(data, dict | list):
        for value in data.values() if isinstance(data, dict) else data:
            yield from _strings(value)


def digest(transcript: Transcript, redact: Callable[[str], str]) -> list[str]:
    """Text is redacted before it is cut, so that no half of a secret is left."""

    def short(text: str, size: int = 200) -> str:
        return one_line(redact(text), size)

    uses = [block for block in transcript.blocks if block.get("type") == "tool_use"]
    calls = {block.get("id"): _call(block) for block in uses}
    errors = [block for block in transcript.blocks if block.get("is_error")]
    failed = Counter(
        (calls.get(block.get("tool_use_id"), "a call"), _from_verdict(redact(_text(block.get("content")))))
        for block in errors
    )
    said = [block for block in transcript.blocks if block.get("type") == "text" and block.get("text")]
    # The first is its prompt, and those in tags are the host's own.
    told = [block["text"] for block in said if block["role"] == "user" and not block["text"].startswith("<")]
    # Different edits to one file are ordinary work.
    alike = Counter((_call(block), str((block.get("input") or {}).get("old_string"))) for block in uses)
    repeated = [(call, times) for (call, _), times in alike.most_common(3) if times > 3]
    return [
        f"{transcript.name}: {count(len(calls), 'tool call')}, {len(errors)} failed",
        *(
            f"  failed{f' {times} times' if times > 1 else ''}: {short(call, 120)} -> {short(error, 400)}"
            for (call, error), times in failed.most_common(MAX_LINES)
        ),
        *(f"  {times} times: {short(call, 120)}" for call, times in repeated),
        *(f"  was told: {short(text)}" for text in told[-MAX_LINES:] if "Run: harness " not in text),
        *[f"  ended with: {short(block['text'], 300)}" for block in said if block["role"] == "assistant"][-1:],
    ]


def _from_verdict(output: str) -> str:
    found = _VERDICT.search(output)
    return output[found.start() :] if found else output


def _call(block: Json) -> str:
    given = block.get("input") or {}
    about = next((given[key] for key in ("command", "file_path", "pattern", "description") if key in given), "")
    return f"{block.get('name')} {about}"


def _text(content: Any) -> str:
    return content if isinstance(content, str) else " ".join(part.get("text", "") for part in content or [])
