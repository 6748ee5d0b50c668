"""Show the board on a real terminal: in colour, once or until the mission ends."""

from __future__ import annotations

import time
from collections.abc import Iterator

from rich.console import Console
from rich.live import Live
from rich.text import Text

from harness.engine.state.history import History
from harness.model.records import Mission
from harness.project import Project
from harness.report import board
from harness.system.text import plain

POLL_SECONDS = 0.5
MAX_WIDTH = 110


def show(project: Project, mission: Mission) -> None:
    console = Console()
    console.print(_drawn(History(project, mission), console, 0), soft_wrap=True)


def watch(project: Project, mission: Mission) -> None:
    console = Console()
    if not console.is_terminal:
        last = ""
        for history in _changes(project, mission, console):
            if last != (last := plain(board.as_text(board.lines(history, board.Screen())))):
                print(f"{last}\n", flush=True)
        return
    try:
        with Live(console=console, screen=True, auto_refresh=False) as live:
            for history in _changes(project, mission, console):
                live.update(_drawn(history, console, console.height), refresh=True)
    except KeyboardInterrupt:
        pass  # the usual way to leave
    show(project, project.store.fresh(mission))


def _changes(project: Project, mission: Mission, console: Console) -> Iterator[History]:
    seen = None
    while True:
        if seen != (seen := (project.store.last_event(mission.id), console.size)):
            yield (history := History(project, project.store.fresh(mission)))
            if history.is_over:
                return
        time.sleep(POLL_SECONDS)


def _drawn(history: History, console: Console, height: int) -> Text:
    screen = board.Screen(max(40, min(console.width, MAX_WIDTH)), graphic=True, height=height)
    # Assembled rather than parsed, so that nothing in an agent's text is taken for markup.
    rows = (Text.assemble(*((plain(text), style) for text, style in line)) for line in board.lines(history, screen))
    return Text("\n").join(rows)
