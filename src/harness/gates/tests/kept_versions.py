"""Keep running the version that a test had before it was edited, so that loosening it opens no way for later work.

The versions come from the protected branch's history, so every clone has the same. One counts only while it passes on
the base: once work that breaks it has merged, with a plan's or a person's consent, it has been let go.
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

from harness import __version__
from harness.gates import cache
from harness.gates.tests import cross_checks
from harness.gates.tests.changes import affected, crossing, earlier_edits
from harness.gates.tests.changes.earlier_edits import Edit, PastCommit
from harness.gates.tests.changes.sides import Sides
from harness.gates.tests.results import Run, Test
from harness.gates.tests.suite import Suite
from harness.system.record import Json
from harness.system.text import digest, failure
from harness.workspaces.provision import SetupFailed

MAX_EDITS = 12
MAX_EXAMINED = 40
MAX_RUNS = 3  # edits to different files share one
MAX_SHARE = 0.3  # of the suite's time
MIN_SECONDS = 3  # what a quick suite may spend in any case
RECENT = 5  # commits, for which one edit is tried whatever it costs


@dataclass(frozen=True)
class Outcome:
    broken: dict[Test, str]  # each with the edit and the failure
    left_out: int = 0  # edits that were not tried, for want of time


def check(suite: Suite, sides: Sides, base: Run, asked_about: Collection[str]) -> Outcome:
    """The earlier versions that the work breaks, but for those in the files that are `asked_about` already."""
    work = sides.work
    tests_only = {change.path for change in sides.changes if change.side == "whole"}
    if not base.whole or not base.passed or all(path in tests_only or path.endswith(".md") for path in work.changed):
        return Outcome({})
    groups, left_out = _chosen(sides, base)
    if not groups:
        return Outcome({}, left_out)
    # The base's helpers, since the work's may have moved on from what the earlier versions call.
    code = crossing.old_tests_on_new_code(sides) if affected.weakening(sides) else work.head
    broken: dict[Test, str] = {}
    for group in groups:
        together = _run(suite, group, code, base)
        for edit in group:
            if not together.whole or _failures(sides, edit, together):
                broken = _broken(suite, sides, edit, code, base, together) | broken
    return Outcome({test: why for test, why in broken.items() if test[0] not in asked_about}, left_out)


def _chosen(sides: Sides, base: Run) -> tuple[list[list[Edit]], int]:
    """The edits to try, in groups that can share a run, and how many more there are."""
    past_commits = [each for each in earlier_edits.past_commits(sides) if not _noted(sides, each.commit).get("over")]
    near = [each for each in past_commits[:MAX_EXAMINED] if earlier_edits.concerns(each, sides)]
    ordered: list[PastCommit] = [*near, *(each for each in past_commits if each not in near)]
    groups: list[list[Edit]] = []
    allowance, left_out = max(MIN_SECONDS, MAX_SHARE * base.seconds), len(ordered[MAX_EXAMINED:])
    for past in ordered[:MAX_EXAMINED]:
        edit = Edit(past, sides, base)
        if sum(map(len, groups)) == MAX_EDITS or allowance <= 0:
            left_out += 1
        elif not edit.files:
            _note(sides, edit.commit, over=True)
        else:
            seconds = base.seconds * sum(file in edit.files for file, _ in base.passed) / len(base.passed)
            is_affordable = seconds <= allowance or (not groups and past.age < RECENT)
            if is_affordable and _placed(edit, groups):
                allowance -= seconds
            else:
                left_out += 1
    return groups, left_out


def _placed(edit: Edit, groups: list[list[Edit]]) -> bool:
    for group in groups:
        if all(_footprint(edit).isdisjoint(_footprint(other)) for other in group):
            group.append(edit)
            return True
    if len(groups) == MAX_RUNS:
        return False
    groups.append([edit])
    return True


def _footprint(edit: Edit) -> set[str]:
    return edit.files | {change.path for change in edit.changes}


def _run(suite: Suite, edits: list[Edit], commit: str, base: Run, afresh: bool = False) -> Run:
    for edit in edits:
        commit = edit.undone_in(commit)
    files = {file for edit in edits for file in edit.files}
    only = {test for test in base.passed if test[0] in files} | {test for edit in edits for test in edit.former_tests}
    try:
        return suite.execute(commit, only) if afresh else suite.run(commit, only, rerun=False)
    except SetupFailed as error:
        return Run(status=1, output=str(error))


def _failures(sides: Sides, edit: Edit, run: Run) -> list[Test]:
    """Those that may be the work's doing. A failure to compile may be put down to a folder, or to no file at all."""
    let_go = {tuple(test) for test in _noted(sides, edit.commit).get("let_go", ())}
    suspects = [test for test in run.failed if not test[1] or (test[0] in edit.files and edit.watches(test))]
    return [test for test in suspects if test not in let_go]


def _broken(suite: Suite, sides: Sides, edit: Edit, code: str, base: Run, together: Run) -> dict[Test, str]:
    before = _run(suite, [edit], sides.work.base, base)
    kept = [
        test for test in before.passed if test[0] in edit.files and edit.watches(test) and test not in before.failed
    ]
    if before.whole:
        _note(sides, edit.commit, over=not kept, let_go=list(before.failed))
    if all(test in together.passed and test not in together.failed for test in kept):
        return {}
    # Alone and once more, since a neighbour's edit or mere chance may have been the cause.
    after = _run(suite, [edit], code, base, afresh=True)
    # Names that are made up on each run go missing in a run that is otherwise sound.
    is_cut_short = not after.whole or any(not name for _, name in after.failed - before.failed)
    lost = [test for test in kept if test in after.failed or (is_cut_short and test not in after.passed)]
    return {test: _explained(edit, test, after) for test in lost}


def _explained(edit: Edit, test: Test, run: Run) -> str:
    shown = cross_checks.before_and_after(edit.sides, test, test)
    why = failure(run.explain(test if test in run.failed else (test[0], "")), 800)
    return f"Earlier work changed it, in {edit.commit[:10]}.\n{shown}\nThe old version, on the new code:\n{why}"


def _key(sides: Sides, commit: str) -> str:
    return digest("kept versions", __version__, sides.gate.tests, commit)


def _noted(sides: Sides, commit: str) -> Json:
    """What earlier runs showed of an edit. It only saves time."""
    return cache.load(sides.work.repo, _key(sides, commit)) or {}


def _note(sides: Sides, commit: str, over: bool, let_go: Collection[Test] = ()) -> None:
    work = sides.work
    # A mission's own branch may never be delivered, so what it lets go of still counts for other work.
    if work.base == work.config.tip(work.repo):
        cache.save(work.repo, _key(sides, commit), {"over": over, "let_go": list(let_go)})
