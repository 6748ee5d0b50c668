"""One gate's suite, run on any commit: through the cache, and with one rerun of what fails."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Collection
from contextlib import AbstractContextManager
from dataclasses import replace

from harness.config.settings import Gate
from harness.gates import cache
from harness.gates.tests import recording
from harness.gates.tests.results import Run, Test
from harness.gates.work import Work
from harness.workspaces import checkouts
from harness.workspaces.checkouts import objects
from harness.workspaces.provision import SetupFailed

Selection = Collection[Test] | None  # None is the whole suite


class Suite:
    def __init__(self, work: Work, gate: Gate) -> None:
        self.work, self.gate = work, gate
        self.full_runs = 0
        self._unsaved: dict[str, Run] = {}
        self._keys: dict[tuple[str, str], str] = {}

    def run(self, commit: str, only: Selection = None, *, known: Run | None = None, rerun: bool = True) -> Run:
        """The results on `commit`. Failures that `known` has too get no rerun. Raises SetupFailed."""
        key = self._key(commit, only)
        if key in self._unsaved:
            return self._unsaved[key]
        if (data := cache.load(self.work.repo, key)) and data["seconds"] <= self.gate.timeout:
            return Run.from_json(data)
        run = self.execute(commit, only)
        suspects = run.failed - known.failed if known else run.failed
        if rerun and suspects and run.whole and any(name for _, name in suspects):
            run = self._second_chance(commit, only, run, suspects)
        self._unsaved[key] = run
        return run

    def attempt(self, commit: str, only: Selection = None, *, known: Run | None = None, rerun: bool = True) -> Run:
        """For a commit that mixes two others. If it cannot even be set up, that is its failure."""
        try:
            return self.run(commit, only, known=known, rerun=rerun)
        except SetupFailed as error:
            return Run(status=1, output=str(error))

    def turn(self) -> AbstractContextManager[None]:
        """Wait for anyone who is running the suite on the same base or the same work."""
        return cache.turn(self.work.repo, self._key(self.work.base, None), self._key(self.work.head, None))

    def is_fresh(self, commit: str) -> bool:
        """Whether the whole suite ran on `commit` just now."""
        return self._key(commit, None) in self._unsaved

    def forget(self, commit: str) -> None:
        self._unsaved.pop(self._key(commit, None), None)

    def replace(self, commit: str, run: Run) -> None:
        self._unsaved[self._key(commit, None)] = run

    def save(self, by_exit_status: bool = False) -> None:
        """Called once the verdict is known, because what a broken machine showed must not outlive its repair."""
        for key, run in self._unsaved.items():
            if (run.runners or (by_exit_status and not run.status)) and not run.timed_out:
                cache.save(self.work.repo, key, run.to_json())

    def execute(self, commit: str, only: Selection = None) -> Run:
        repo = self.work.repo
        only = None if self.gate.junit is not None else only
        if only is None:
            self.full_runs += 1
        with checkouts.checkout(repo, self.work.config, commit, self.gate.name) as site:
            compiled = None
            if objects.are_made_by(self.gate.tests):
                compiled = objects.Objects(repo, self.work.config, site.path, self.gate.tests)
                compiled.restore()
            run = recording.record(site, self.gate, checkouts.others(repo, site.path), only)
            if compiled and not run.timed_out:
                compiled.put_away()
            return run

    def _second_chance(self, commit: str, only: Selection, first: Run, suspects: Counter[Test]) -> Run:
        """Rerun after failures. A test counts as flaky only if it passes in a whole run like the first, not alone."""
        files = {file for file, _ in suspects}
        if not first.files <= files and self.gate.junit is None:
            # Most failures are real, and their own files show that sooner.
            alone = self.execute(commit, [test for test in first.tests if test[0] in files])
            if not _recovered(first, alone) & suspects:
                return first
        second = self.execute(commit, only)
        if not second.whole or not _recovered(first, second):
            return first
        relapsed = _recovered(second, first)  # it was their turn to fail
        if relapsed and second.ended_by_failures:
            return first  # neither run need have reached the command's end
        flaky = second.flaky | relapsed | _recovered(first, second)
        return replace(second, passed=second.passed + relapsed, failed=second.failed - relapsed, flaky=flaky)

    def _key(self, commit: str, only: Selection) -> str:
        files = None if only is None or self.gate.junit is not None else sorted({file for file, _ in only})
        how = json.dumps([self.gate.tests, self.gate.junit, files])
        # Worked out once, so that a run keeps its name if the user adds a tag or a package meanwhile.
        if (commit, how) not in self._keys:
            key = cache.key(self.work.repo, self.work.config, commit, "tests", recording.version(), how)
            self._keys[commit, how] = key
        return self._keys[commit, how]


def _recovered(first: Run, second: Run) -> Counter[Test]:
    return Counter({test: n for test, n in first.failed.items() if test in second.passed and test not in second.failed})
