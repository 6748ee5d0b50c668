"""Run the task's own tests on the probed code: once to see what they call, and then with functions broken."""

from __future__ import annotations

import re
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from harness.gates import overlay
from harness.gates.tests import recording
from harness.gates.tests.changes.sides import Sides
from harness.gates.tests.reach.instrumenting import Break, can_empty, instrumented
from harness.gates.tests.reach.subjects import Subject
from harness.gates.tests.reach.verdict import Outcome
from harness.gates.tests.results import Run, Test
from harness.gates.tests.runners import BY_NAME
from harness.workspaces import checkouts
from harness.workspaces.checkouts.leftovers import remove
from harness.workspaces.provision import SetupFailed, Site

MAX_RUNS = 24
MIN_SECONDS = 30  # for all the breaks together. A slower suite allows half of its own time
NO_PROBES = "the task's tests do not all pass with probes in the code, as when it runs in a browser or is linted first"


@dataclass
class Trial:
    """What became of one function."""

    outcome: Outcome = Outcome.UNTRIED
    survived: list[Break] = field(default_factory=list)
    unrun: list[int] = field(default_factory=list)  # the first lines of its new branches that no test entered
    doubt: str = ""  # why the outcome may not be the tests' fault


def try_breaks(sides: Sides, subjects: list[Subject], tests: list[Test], head: Run) -> list[Trial]:
    """A trial for each subject."""
    numbers = count(len(subjects))
    branches = [{next(numbers): block for block in subject.branches} for subject in subjects]
    with TemporaryDirectory(prefix="harness-probes-") as name:
        folder, texts = Path(name), {}
        for path in {subject.function.path for subject in subjects}:
            here = {number: each.function for number, each in enumerate(subjects) if each.function.path == path}
            source = sides.read(sides.work.head, path).encode(errors="surrogateescape")
            blocks = {number: block for owner in here for number, block in branches[owner].items()}
            texts[path] = instrumented(source, here, blocks, folder).decode(errors="surrogateescape")
        # A commit of its own, so that `setup` builds and installs the probed code as it would any other.
        commit = overlay.with_files(sides.work.repo, sides.work.head, sides.work.head, (), texts)
        try:
            with _Bench.on(sides, commit, folder) as bench:
                trace = bench.trace(tests, head)
                trials = _Search(bench, trace, subjects).trials()
        except SetupFailed:
            return [Trial(doubt="`setup` fails with probes in the code") for _ in subjects]
    for trial, own in zip(trials, branches, strict=True):
        if len(trace.tests) < len(tests):
            trial.doubt = NO_PROBES
        elif trial.outcome is not Outcome.UNREACHED:
            trial.unrun = [block.start_point[0] + 1 for number, block in own.items() if not trace.saw(number, "call")]
    return trials


@dataclass(frozen=True)
class _Trace:
    tests: list[Test]  # that pass with the probes in place
    events: Mapping[tuple[int, str], set[str]]  # with the names of the tests, where the runner tells a probe

    def saw(self, number: int, event: str) -> bool:
        return (number, event) in self.events

    def callers(self, number: int) -> set[Test]:
        """The tests that call a function. All of them, unless each call could be put down to one."""
        names = self.events[number, "call"]
        known = {test for test in self.tests if _spaced(test[1]) in names}
        return known if known and "" not in names else set(self.tests)


class _Bench:
    """A checkout of the probed code."""

    def __init__(self, sides: Sides, site: Site, folder: Path) -> None:
        self.gate, self.folder = sides.gate, folder
        self.site = site._replace(variables={**site.variables, BY_NAME: "1"})
        self.others = checkouts.others(sides.work.repo, site.path)
        self.clone = sides.work.repo.at(site.path)
        self.prepared = self._untracked()
        self.runs, self.deadline = 0, 0.0

    @classmethod
    @contextmanager
    def on(cls, sides: Sides, commit: str, folder: Path) -> Iterator[_Bench]:
        for name in ("breaks", "trace"):
            (folder / name).touch()
        with checkouts.checkout(sides.work.repo, sides.work.config, commit) as site:
            yield cls(sides, site, folder)

    @property
    def is_spent(self) -> bool:
        return self.runs > MAX_RUNS or time.monotonic() > self.deadline

    def trace(self, tests: list[Test], head: Run) -> _Trace:
        (self.folder / "trace").write_text("")  # of what `setup` ran
        run = self._run({}, tests)
        events = defaultdict(set)
        for found in re.finditer(r"^(\d+) (\w+) (.*)", (self.folder / "trace").read_text(errors="replace"), re.M):
            events[int(found[1]), found[2]].add(_spaced(found[3]))
        # A break can make a loop endless, or leave a test waiting.
        self.gate = replace(self.gate, timeout=min(self.gate.timeout, 3 * run.seconds + 5))
        self.deadline = time.monotonic() + max(MIN_SECONDS, head.seconds / 2)
        return _Trace([test for test in tests if test in run.passed and test not in run.failed], dict(events))

    def noticing(self, breaks: Mapping[int, Break], tests: set[Test]) -> set[Test]:
        """The tests that no longer pass. Among several breaks, a crash or a hang says nothing of any one."""
        run = self._run(breaks, sorted(tests))
        return {test for test in tests if test in run.failed or (len(breaks) == 1 and test not in run.passed)}

    def _run(self, breaks: Mapping[int, Break], tests: list[Test]) -> Run:
        self.runs += 1
        (self.folder / "breaks").write_text("".join(f" {number}:{how} " for number, how in breaks.items()))
        only = tests if self.gate.junit is None else None
        run = recording.record(self.site, self.gate, self.others, only)
        for name in self._untracked() - self.prepared:  # or a file that one run wrote would pass the next
            remove(self.site.path / name)
        return run

    def _untracked(self) -> set[str]:
        return set(self.clone.names("ls-files", "--others", "--exclude-standard", "-x", "target/", "-x", "*.pyc"))


class _Search:
    """Tries the most telling break first, so that a function with a sound test costs at most one run."""

    def __init__(self, bench: _Bench, trace: _Trace, subjects: list[Subject]) -> None:
        self.bench, self.trace, self.subjects = bench, trace, subjects

    def trials(self) -> list[Trial]:
        if not self.trace.tests:
            return [Trial() for _ in self.subjects]
        numbers = range(len(self.subjects))
        called = [number for number in numbers if self.trace.saw(number, "call")]
        called.sort(key=lambda number: (not self.subjects[number].is_new, len(self.trace.callers(number))))
        found: dict[int, Trial] = {}
        for group in self._groups(called):
            found |= self._together(group) if group[1:] else {}
        found |= {number: self._alone(number) for number in called if number not in found}
        return [found.get(number, Trial(Outcome.UNREACHED)) for number in numbers]

    def _telling(self, number: int) -> list[Break]:
        """The breaks that a test notices only if it looks at what the function returns or does."""
        function = self.subjects[number].function
        alters = self.trace.saw(number, "value") and not self.trace.saw(number, "opaque")
        breaks = [Break.ALTER] if alters else []
        if can_empty(function) and (function.has_effects or not alters):
            breaks.append(Break.EMPTY)
        return breaks or [Break.THROW]

    def _witnesses(self, number: int, group: list[int]) -> set[Test]:
        """The tests that call this function and no other of the group."""
        return self.trace.callers(number).difference(*(self.trace.callers(each) for each in group if each != number))

    def _groups(self, numbers: list[int]) -> list[list[int]]:
        """Functions that can be broken in one run, because each has a test to itself."""
        groups: list[list[int]] = []
        for number in numbers:
            fits = (group for group in groups if all(self._witnesses(n, [*group, number]) for n in (*group, number)))
            if (group := next(fits, None)) is None:
                groups.append([number])
            else:
                group.append(number)
        return groups

    def _together(self, group: list[int]) -> dict[int, Trial]:
        if self.bench.is_spent:
            return {}
        witnesses = {number: self._witnesses(number, group) for number in group}
        breaks = {number: self._telling(number)[0] for number in group}
        failed = self.bench.noticing(breaks, set().union(*witnesses.values()))
        return {number: Trial(Outcome.CHECKED) for number in group if failed & witnesses[number]}

    def _alone(self, number: int) -> Trial:
        function, telling = self.subjects[number].function, self._telling(number)
        # A test that expects an error may not notice a throw, but does notice when there is none.
        blunt = [Break.THROW, Break.EMPTY] if can_empty(function) else [Break.THROW]
        survived: list[Break] = []
        for how in dict.fromkeys([*telling, *blunt]):
            if self.bench.is_spent:
                return Trial(doubt="the limit on runs or time was reached")
            if self.bench.noticing({number: how}, set(self.trace.tests)):
                return Trial(Outcome.CHECKED if how in telling else Outcome.ONLY_RUN, survived)
            survived.append(how)
        return Trial(Outcome.UNNOTICED, survived, doubt="" if can_empty(function) else "its test may expect a panic")


def _spaced(name: str) -> str:
    return re.sub("::| > ", " ", name).strip()
