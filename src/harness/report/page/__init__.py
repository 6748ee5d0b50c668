"""The mission as one self-contained page. It holds no script, and its own policy forbids any."""

from __future__ import annotations

from functools import cache
from pathlib import Path

import jinja2
from markupsafe import Markup

from harness import __version__
from harness.engine.scheduling import waiting
from harness.engine.state.history import History
from harness.report import app, figures, first_tries, receipt
from harness.report.page import cards, picture, timeline
from harness.system.text import count, one_line, plain

_TEMPLATES = Path(__file__).with_name("templates")


def render(history: History) -> str:
    clean = cache(plain)
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: clean(value) if isinstance(value, str) and not isinstance(value, Markup) else value,
    )
    templates.globals.update(figures=figures, count=count, one_line=one_line)
    waits = waiting.of_mission(history.project, history.mission)
    maker = cards.Maker(history)
    final_shots = maker.final_shots(app.last_runs(history))
    groups = cards.grouped(history, waits, maker)
    by_task = {card.task.id: card for group in groups.values() for card in group}
    return templates.get_template("page.html").render(
        history=history,
        mission=history.mission,
        groups=groups,
        cards=by_task,
        tries=first_tries.tally(history),
        final_shots=final_shots,
        address=app.ADDRESS,
        how_to_run=app.how_to_run(history),
        questions=[wait for wait in waits if wait.task not in by_task],
        graph=picture.lay_out([story.task for story in history.stories.values()]) if len(by_task) > 1 else None,
        timeline=timeline.lay_out(history),
        receipt=receipt.sections(receipt.facts(history)),
        version=__version__,
    )
