"""What one tests gate can show of the functions that the work changed."""

from __future__ import annotations

import json
import re
from dataclasses import asdict
from pathlib import Path

from harness.gates import cache
from harness.gates.tests import recording
from harness.gates.tests.changes.sides import Sides
from harness.gates.tests.reach import stubs, undoing
from harness.gates.tests.reach.breaking import MIN_SECONDS, Trial, try_breaks
from harness.gates.tests.reach.functions import computes
from harness.gates.tests.reach.instrumenting import Break, can_probe
from harness.gates.tests.reach.subjects import MAX_FILE_SIZE, MAX_FILES, Subject, changed_source, own_tests, subjects
from harness.gates.tests.reach.verdict import Evidence, Outcome, Result
from harness.gates.tests.results import Run, Test
from harness.system.globs import matching
from harness.system.record import from_json
from harness.system.source_trees import Language, language_of
from harness.system.text import digest

MAX_FUNCTIONS = 200
_SCRIPTS = {Language.JAVASCRIPT, Language.TYPESCRIPT, Language.TSX}


def gather(sides: Sides, base: Run, head: Run, failing_first: list[Test]) -> Evidence:
    work, gate = sides.work, sides.gate
    paths, unread = _readable(sides)
    found, is_fix = subjects(sides, paths), all(promise.is_fix for promise in work.promises)
    if not found and not is_fix:
        return Evidence(unread=unread)
    tests = own_tests(sides, base, head, failing_first)
    excuses = [each.excuse for each in found]
    how = json.dumps([work.base, gate.tests, gate.junit, gate.paths, gate.test_files, excuses, is_fix])
    key = cache.key(work.repo, work.config, work.head, "reach", recording.version(), _version(), how)
    if saved := cache.load(work.repo, key):
        return from_json(Evidence, saved)

    covered = matching(gate.paths, paths) if gate.paths else paths
    trials = _trials(sides, found, covered, tests, head)
    named = set(re.findall(r"[\w$]+", " ".join({sides.source_of(work.head, test) for test in tests})))
    languages = {language_of(file) for file in head.files}
    languages |= _SCRIPTS if languages & _SCRIPTS else set()
    tested = {path for path in covered if language_of(path) in languages}
    results = (_result(subject, trial, named, tested) for subject, trial in zip(found, trials, strict=True))
    needless: tuple[str, ...] = ()
    if is_fix and failing_first:
        # An import at the top of a file keeps all of its tests from loading.
        words = set(re.findall(r"[\w$]+", " ".join(sides.read(work.head, file) for file in dict(failing_first))))
        needless = undoing.needless_names(sides, sorted({*tests, *failing_first}), words)
    evidence = Evidence(tuple(results), unread, needless, shows_work=bool(failing_first) and not needless)
    # Anything else may be the machine's doing, and is tried again.
    if all(trial.outcome is Outcome.CHECKED or not trial.doubt for trial in trials):
        cache.save(work.repo, key, asdict(evidence))
    return evidence


def _readable(sides: Sides) -> tuple[list[str], tuple[str, ...]]:
    paths: list[str] = []
    unread = []
    for path in changed_source(sides):
        if not language_of(path):
            unread.append(f"{path} is in a language whose functions harness cannot break")
        elif len(paths) >= MAX_FILES or len(sides.read(sides.work.head, path)) > MAX_FILE_SIZE:
            unread.append(f"{path} is past the limit on the size or number of files")
        else:
            paths.append(path)
    return paths, tuple(unread)


def _trials(sides: Sides, found: list[Subject], covered: list[str], tests: list[Test], head: Run) -> list[Trial]:
    trials, chosen = [], []
    for number, subject in enumerate(found):
        if not tests or subject.function.path not in covered:
            trials.append(Trial(Outcome.UNREACHED))
        elif sides.gate.junit is not None and head.seconds > MIN_SECONDS / 2:
            trials.append(Trial(doubt="a `junit` gate runs whole, and this one is too slow to run for each break"))
        elif not can_probe(subject.function):
            trials.append(Trial(doubt="a `const fn` cannot be broken"))
        else:
            trials.append(Trial(doubt="it is past the limit on functions"))
            chosen.append(number)
    if chosen := chosen[:MAX_FUNCTIONS]:
        tried = try_breaks(sides, [found[number] for number in chosen], tests, head)
        for number, trial in zip(chosen, tried, strict=True):
            trials[number] = trial
    return trials


def _result(subject: Subject, trial: Trial, named: set[str], tested: set[str]) -> Result:
    function = subject.function
    return Result(
        function.path,
        function.line,
        function.name,
        trial.outcome,
        is_new=subject.is_new,
        has_new_parameters=subject.has_new_parameters,
        is_wiring=subject.is_wiring,
        is_named=function.short_name in named,
        is_pure=Break.ALTER in trial.survived and not function.has_effects,
        has_tests=function.path in tested,
        excuse=trial.doubt or subject.excuse,
        stub=stubs.why_stub(function) if subject.is_new and not subject.excuse else "",
        unrun=tuple(trial.unrun),
        has_unrun_logic=any(computes(each) and each.start_point[0] + 1 in trial.unrun for each in subject.branches),
    )


def _version() -> str:
    """Changes with this package, whose rules went into the evidence."""
    here = Path(__file__).parent
    return digest(*(file.read_text() for file in sorted([*here.glob("*.py"), *here.glob("probes/probe.*")])))
