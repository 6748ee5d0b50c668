"""Apply every rule to the files of a change."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from harness.gates.generated_files import has_banner
from harness.gates.shortcuts import (
    answered_tests,
    comparisons,
    narrowed_equality,
    runner_detection,
    suppressions,
    swallowed_errors,
)
from harness.gates.shortcuts.answered_tests import Examples
from harness.gates.shortcuts.shortcut import Shortcut, added
from harness.gates.shortcuts.source import Source

_RULES = (runner_detection.find, comparisons.find, swallowed_errors.find, suppressions.find)


def new_shortcuts(before: Iterable[Source], after: Iterable[Source], examples: Examples) -> list[Shortcut]:
    """`before` and `after` are the changed files. `before` is read only if there is something to compare."""
    sources = {source.path: source for source in after}
    cases = {suspect: group for source in sources.values() for suspect, group in answered_tests.suspects(source)}
    found = [*cases, *(shortcut for source in sources.values() for rule in _RULES for shortcut in rule(source))]
    if not found and not any(map(narrowed_equality.may_apply, sources.values())):
        return []
    earlier: list[Shortcut] = []
    old_texts = {}
    for source in before:
        old_texts[source.path] = source.text
        if source.path in sources:
            found += narrowed_equality.find(source, sources[source.path])
        earlier += [suspect for suspect, _ in answered_tests.suspects(source)]
        earlier += [shortcut for rule in _RULES for shortcut in rule(source)]
    new = []
    for shortcut in added(earlier, found):
        source = sources[shortcut.path]
        if shortcut not in cases:
            new.append(replace(shortcut, reason=_reason(shortcut, source.text, old_texts.get(source.path, ""))))
        elif answered := answered_tests.confirmed(source, shortcut, cases[shortcut], examples):
            new.append(answered)
    return new


def _reason(shortcut: Shortcut, text: str, old_text: str) -> str:
    if shortcut.kind.can_be_explained and has_banner(text):
        return "The file says that it is generated."
    # A comment that was there already was written about something else.
    is_old = 0 < text.count(shortcut.reason) <= old_text.count(shortcut.reason)
    return "" if is_old else shortcut.reason
