"""The check that comes before any review: scenarios are valid, none is lost, and each UI change has one."""

from __future__ import annotations

import json
from collections.abc import Iterator

from harness.config.settings import SCENARIOS, Gate
from harness.gates.browser import scenarios
from harness.gates.browser.scenarios import SUFFIX, Suite
from harness.gates.browser.weakening import losses
from harness.gates.report import Finding, Report
from harness.gates.work import Work
from harness.model.severity import Severity
from harness.system.globs import matching
from harness.system.text import count, digest, one_line

MAX_NEW = 6
# What counts as UI where a gate names no `paths`.
_ENDINGS = "html htm css scss sass less jsx tsx vue svelte astro mdx erb haml slim jinja jinja2 j2 hbs ejs njk twig"
_UI = [*(f"*.{ending}" for ending in _ENDINGS.split()), "*.blade.php", "*.heex", "*.cshtml", "*.razor"]
_UI += [f"**/{folder}/**/*.[jt]s" for folder in ("web", "public", "static", "frontend", "components")]
_UI += ["!/docs/**"]
_NOT_UI = [
    *("*.test.*", "*.spec.*", "*.stories.*", "*.snap", "*.d.ts", "test_*", "*_test.*"),
    *("test/", "tests/", "__tests__/", "__mocks__/", "e2e/"),
    *(".*", "README*", "CHANGELOG*", "LICENSE*", "*.lock", "*-lock.*", "package.json", "tsconfig*.json"),
]

_HOW = """\
Write {folder}/HP-<name>{suffix} for what this change lets a user do, and nothing else:

---
id: HP-<name>              # HP happy path, ERR error path, EDG edge case, VIS compared with a baseline
covers: {covers}
device: [desktop, mobile]
steps:
  - open: /
  - fill: {{label: Title, text: milk}}
  - click: {{role: button, name: Add}}
  - see: Added milk        # assert what the user sees only if the change works
---
One sentence on what this protects.

Other steps: `check: LABEL`, `select: {{label, option}}`, `press: Enter`, `not_see: TEXT`, `see_url: /PATH`, and
`response: {{url: /api/items, status: 422}}` for a request that is meant to fail. Add at most {limit} scenarios.
An action needs exactly one match: `{{role: checkbox, near: milk}}` picks the one in that text's row, and `nth: 2`
counts from the top. Names and labels match whole.
If an existing scenario already goes through these files, add them to its `covers` instead.
Run `harness qa` until it passes, then commit."""


def run(work: Work, gate: Gate) -> Report:
    base = scenarios.load(work.repo, work.config, work.base)
    head = scenarios.load(work.repo, work.config, work.head)
    findings = (
        *(
            Finding(Severity.P1, problem, path)
            for path, problem in head.invalid.items()
            if base.invalid.get(path) != problem
        ),
        *_uncovered(work, head),
        *_unfinished(work, base, head),
        *_lost(work, base, head),
    )
    new = len(head.scenarios.keys() - base.scenarios.keys())
    return Report(gate.name, f"{count(len(head.scenarios), 'scenario')}, {new} new", findings)


def _uncovered(work: Work, head: Suite) -> Iterator[Finding]:
    if head.invalid:
        return  # the file that cannot be read may be the one that covers the change
    present = work.repo.changed(work.base, work.head, "d")
    candidates = sorted(set(present) - set(matching(_NOT_UI, present)))
    for gate in work.config.browser_gates:
        files = matching(gate.paths or _UI, candidates)
        covered = {path for scenario in head.of(gate.name).values() for path in matching(scenario.covers, files)}
        if missing := [path for path in files if path not in covered]:
            # Brackets are common in the names of route files, and mean something else in a pattern.
            covers = json.dumps([path.replace("[", "\\[") for path in missing[:40]], ensure_ascii=False)
            how = _HOW.format(folder=SCENARIOS, suffix=SUFFIX, covers=covers, limit=MAX_NEW)
            yield Finding(Severity.P1, f"No scenario covers {one_line(', '.join(missing))}", detail=how)


def _unfinished(work: Work, base: Suite, head: Suite) -> Iterator[Finding]:
    new = sorted(head.scenarios.keys() - base.scenarios.keys())
    if len(new) > MAX_NEW * len(work.commits) and not any(promise.gathers for promise in work.promises):
        detail = f"New: {', '.join(new)}\nKeep the {MAX_NEW} that matter most. If all do, the task should be split."
        yield Finding(
            Severity.P1, f"The work adds {len(new)} scenarios, and the limit is {MAX_NEW} a task", detail=detail
        )
    for scenario in head.scenarios.values():
        missing = [device for device in scenario.devices if scenario.baseline(device) not in head.files]
        if scenario.visual and missing and scenario.path in work.changed:
            detail = f"Record it with `harness qa {scenario.id}`, look at the picture, and commit it."
            yield Finding(Severity.P1, f"{scenario.id} has no baseline for {missing[0]}", scenario.path, detail=detail)


def _lost(work: Work, base: Suite, head: Suite) -> Iterator[Finding]:
    declared = {name for promise in work.promises for name in promise.changes_tests}

    def question(name: str, path: str, summary: str, detail: str, version: str) -> Finding:
        excused = "the plan declared it" if declared & {name, path} else ""
        # A person's answer is remembered by the summary, and must not extend to a later, different change.
        summary += f" (version {digest(version)[:6]})" if version else ""
        return Finding(Severity.P1, summary, path, detail=detail, hold="lost_scenario", test=name, excused=excused)

    for name, old in base.scenarios.items():
        new = head.scenarios.get(name)
        if new is None and old.path not in head.invalid:
            yield question(name, old.path, f"The scenario {name} was deleted", "", "")
        elif new and new != old and (lost := losses(old, new, work.repo.files(work.head))):
            version = work.repo.resolve(f"{work.head}:{new.path}") or ""
            yield question(name, new.path, f"The scenario {name} may prove less", "\n".join(lost), version)
    owners = {each.baseline(device): name for name, each in base.scenarios.items() for device in each.devices}
    for path in sorted(set(base.files).intersection(work.changed) - {each.path for each in base.scenarios.values()}):
        blob = work.repo.resolve(f"{work.head}:{path}")
        if path in base.invalid and blob:
            continue  # a repair: the file proved nothing before
        noun = "baseline" if path in owners else "file"
        summary = f"The {noun} was {'replaced' if blob else 'deleted'}"
        yield question(owners.get(path, path), path, summary, "", blob or "")
