"""What a piece of work changes in the UI, and which of its scenarios could show that."""

from __future__ import annotations

import re
from dataclasses import replace

from harness.config.settings import Gate
from harness.gates.browser import scenarios
from harness.gates.browser.scenarios import Scenario
from harness.gates.work import Work
from harness.system.globs import matching

_STYLES = ["*.css", "*.scss", "*.sass", "*.less"]
_ENDINGS = (
    "html htm jsx tsx vue svelte astro mdx erb haml slim jinja jinja2 j2 hbs ejs njk twig blade.php heex cshtml razor"
)
_MARKUP = [f"*.{ending}" for ending in _ENDINGS.split()]
_SCRIPTS = [f"**/{folder}/**/*.[jt]s" for folder in ("web", "public", "static", "frontend", "components")]
# What counts as UI where a gate names no `paths`.
_UI = [*_MARKUP, *_STYLES, *_SCRIPTS, "!/docs/**"]
_NOT_UI = [
    *("*.test.*", "*.spec.*", "*.stories.*", "*.snap", "*.d.ts", "test_*", "*_test.*"),
    *("test/", "tests/", "__tests__/", "__mocks__/", "e2e/"),
    *(".*", "README*", "CHANGELOG*", "LICENSE*", "*.lock", "*-lock.*", "package.json", "tsconfig*.json"),
]
_WORKS_ON_A_PAGE = re.compile(r"\bdocument\.(get|query|create|body|add)|\.innerHTML\b|</\w+>|<[A-Z]\w*[^<>]*/>")


def ui_files(work: Work, gate: Gate) -> list[str]:
    """The gate's UI files that the work adds or edits."""
    present = work.repo.changed(work.base, work.head, "d")
    return matching(gate.paths or _UI, sorted(set(present) - set(matching(_NOT_UI, present))))


def owes_proof(work: Work) -> bool:
    """A refactor and a chore promise no new behaviour, and the tasks of a stage were each judged alone."""
    return not work.at_door and any(each.needs_failing_test and not each.gathers for each in work.promises)


def behaviour(work: Work) -> list[str]:
    """The changed files that decide what a page shows or does. Styles, and logic that knows no page, are left out."""
    files = {path for gate in work.config.browser_gates for path in ui_files(work, gate)}
    # No page shows a new component until some other file uses it, and then that file counts.
    files -= set(matching(["components/"], work.repo.changed(work.base, work.head, "A")))
    return _pages(work, files)


def left_to_the_browser(work: Work) -> list[str]:
    """The changed pages in a gate's own `paths`. Other code there owes no scenario, so the tests must reach it."""
    return _pages(work, {path for gate in work.config.browser_gates if gate.paths for path in ui_files(work, gate)})


def _pages(work: Work, files: set[str]) -> list[str]:
    scripts = matching(["*.[jt]s", "*.m[jt]s"], files)
    on_a_page = [path for path in scripts if _WORKS_ON_A_PAGE.search(work.repo.read(work.head, path) or "")]
    return sorted({*matching(_MARKUP, files), *on_a_page})


def witnesses(work: Work) -> list[Scenario]:
    """The scenarios that are new, or do or expect something new. To cover more files shows nothing."""
    base, head = (scenarios.load(work.repo, work.config, commit).scenarios for commit in (work.base, work.head))
    return [
        each
        for name, each in head.items()
        if name not in base
        or replace(each, covers=base[name].covers) != base[name]
        or any(each.baseline(device) in work.changed for device in each.devices)
    ]


def proving_gate(work: Work) -> str:
    """The name of the gate that will replay the work's scenarios on the base, if any. It has to serve the app."""
    found = witnesses(work) if work.config.browser_gates and owes_proof(work) else []
    gates = (gate for gate in work.config.browser_gates if gate.serve and work.touches(gate))
    return next((gate.name for gate in gates if any(each.gate in ("", gate.name) for each in found)), "")
