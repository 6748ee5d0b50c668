"""Run what `init` proposes, in the gates' own checkouts, and keep what works.

The checks go first and the tests last, on a commit that holds the files as they will be written. The first `harness
check` then finds the install and the base's test results in the cache, under the keys that it would use anyway.
"""

from __future__ import annotations

import re
import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from harness.config.settings import Config
from harness.gates import graph, runners
from harness.gates.report import Report
from harness.gates.work import Work
from harness.onboarding import remedies
from harness.onboarding.detect import Draft
from harness.onboarding.proposal import CHECKS, TESTS, Member, Project
from harness.workspaces.checkouts import checkout
from harness.workspaces.provision import SetupFailed

SECONDS = 900  # for each command
FEW_RED = 0.02  # up to this share of a suite, red tests are taken to be the project's own
_LACKS_A_MODULE = re.compile(r"ModuleNotFoundError|No module named|fixture '\w+' not found|unrecognized arguments")

Stage = Callable[[Draft], tuple[Config, str]]  # a draft's config, and a commit with the files that it would write


@dataclass(frozen=True)
class Trial:
    """One run of one gate."""

    name: str
    command: str
    report: Report

    @property
    def is_green(self) -> bool:
        return self.report.status == "passed"

    def count(self, outcome: str) -> int:
        return int(self.report.details.get("tests", {}).get("counts", {}).get(outcome, 0))

    @property
    def can_judge(self) -> bool:
        return self.is_green or (self.report.status == "failed" and self.count("passed") > 0)

    @property
    def lacks_a_module(self) -> bool:
        return not self.is_green and bool(_LACKS_A_MODULE.search(remedies.output(self.report)))

    @property
    def is_good_enough(self) -> bool:
        few = self.count("red_on_base") <= FEW_RED * self.count("passed")
        return self.can_judge and self.count("passed") > 0 and few and not self.lacks_a_module

    @property
    def merit(self) -> tuple[bool, int, bool]:
        """A command that is green because it runs fewer tests is no better."""
        return self.can_judge, self.count("passed"), self.is_green


class Prover:
    """Changes the draft until it holds only what was seen to work, and adds a note for each thing that did not."""

    def __init__(self, draft: Draft, stage: Stage, tell: Callable[[str], None]) -> None:
        self.draft, self.stage, self.tell = draft, stage, tell

    def prove(self) -> None:
        if not self._set_up():
            return
        for project in self.draft.projects:
            self._checks(project)
        for project in self.draft.projects:
            if TESTS in project.commands and self.draft.has_tests:
                self._tests(project)
                for member in project.members:
                    self._member(project, member)

    def _set_up(self) -> bool:
        failure = self._install(self.draft)
        if self.draft.has_submodules and re.search(r"(?i)submodule", failure):
            self.draft.has_submodules = False
            self.draft.notes.append(remedies.no_submodules(failure))
            failure = self._install(self.draft)
        if not failure:
            return True
        projects = [project for project in self.draft.projects if project.setup]
        failures = {id(each): self._find_setup(each, failure if len(projects) == 1 else "") for each in projects}
        working = [project for project in self.draft.projects if not failures.get(id(project))]
        if any(TESTS in project.commands for project in working):
            for project in projects:
                if failures[id(project)]:
                    self.draft.notes.append(remedies.project_left_out(project, failures[id(project)]))
            self.draft.projects = working
        failure = next(filter(None, (failures.get(id(project)) for project in self.draft.projects)), "")
        if failure or (len(projects) != 1 and (failure := self._install(self.draft))):
            self.draft.faults.append(remedies.no_setup(failure))
        return not failure

    def _find_setup(self, project: Project, failure: str) -> str:
        """Give the project the first of its set-ups that works. Returns why not, in the words of the likeliest."""
        alone, first = replace(self.draft, projects=[project]), project.setup
        if not (failure := failure or self._install(alone)):
            return ""
        while project.other_setups:
            project.setup = project.other_setups.pop(0)
            if not self._install(alone):
                self.draft.notes.append(remedies.other_setup(" && ".join(first), failure))
                return ""
        project.setup = first
        return failure

    def _install(self, draft: Draft) -> str:
        """Returns what went wrong, if anything."""
        config, commit = self.stage(draft)
        if config.setup:
            self.tell(f"Trying setup: {config.setup}")
        began = time.monotonic()
        try:
            with checkout(draft.repo, config, commit):
                pass
        except SetupFailed as error:
            self.tell("  failed")
            return error.output or str(error)
        if config.setup:
            self.tell(f"  done in {time.monotonic() - began:.0f} s")
        return ""

    def _checks(self, project: Project) -> None:
        for purpose in [purpose for purpose in CHECKS if purpose in project.commands]:
            first = trial = self._try(project, purpose)
            others = iter(project.other_commands.get(purpose, ()))
            while not trial.is_green and (command := next(others, "")):
                project.commands[purpose] = command
                trial = self._try(project, purpose)
            if not trial.is_green:
                del project.commands[purpose]
                self.draft.notes.append(remedies.check_left_out(first.name, first.command, first.report))
            elif trial is not first:
                self.draft.notes.append(remedies.replaced(first.name, first.command, first.report))

    def _tests(self, project: Project) -> None:
        own = project.commands[TESTS]
        best = first = self._try(project, TESTS)
        if best.lacks_a_module and project.fuller_setup:
            best = self._with_setup(project, project.fuller_setup, best)
        if not best.can_judge and project.newer_runner:
            before, best = best, self._with_setup(project, [*project.setup, *project.newer_runner], best)
            if best is not before:
                self.draft.notes.append(remedies.newer_runner(before.report))
        if not best.is_green and project.test_helpers:
            best = self._with_setup(project, [*project.setup, *project.test_helpers], best)
        best = self._best_command(project, best)
        if (chosen := project.commands[TESTS]) != own:
            self.draft.notes.append(remedies.replaced(first.name, first.command, first.report))
        if project.within_tests and chosen in (*project.tests_alone, *project.last_resorts):
            project.commands |= project.within_tests
            self._checks(project)
        if not best.is_green and best.can_judge:
            best = self._without_port(project, best)
        if not best.can_judge and project.is_incidental:
            del project.commands[TESTS]
            if not project.commands:
                project.setup = []
            self.draft.notes.append(remedies.loose_tests_left_out(best.command, best.report))
        elif not best.can_judge:
            self.draft.faults.append(remedies.no_results(best.name, best.command, best.report))
        elif not best.is_green:
            self.draft.faults.append(remedies.red_tests(best.name, best.count("red_on_base"), best.report))
        elif not best.count("passed"):
            self.draft.notes.append(remedies.proves_less(best.name))

    def _best_command(self, project: Project, best: Trial) -> Trial:
        """Give the project the test command that does best. `best` is the trial of the one that it has."""
        own = chosen = project.commands[TESTS]
        others = project.other_commands.get(TESTS, [])
        for command in dict.fromkeys([*others, *project.last_resorts]):
            is_last_resort = command not in others
            if command == own or best.is_good_enough or (is_last_resort and best.can_judge):
                continue
            project.commands[TESTS] = command
            trial = self._try(project, TESTS)
            # A guess that exits 0 and names no test may have run none.
            if trial.merit > best.merit and (trial.count("passed") or not is_last_resort):
                best, chosen = trial, command
        project.commands[TESTS] = chosen
        return best

    def _with_setup(self, project: Project, setup: list[str], before: Trial) -> Trial:
        usual, project.setup = project.setup, setup
        if not self._install(self.draft) and (trial := self._try(project, TESTS)).merit > before.merit:
            self._checks(project)
            return trial
        project.setup = usual
        return before

    def _without_port(self, project: Project, before: Trial) -> Trial:
        """Each workspace has a PORT of its own, and a test of the project's default port expects none."""
        if self.draft.repo.attempt("grep", "-qwI", "PORT", "--", project.folder or ".").returncode:
            return before
        usual = project.commands[TESTS]
        project.commands[TESTS] = f"unset PORT && {usual}"
        if (trial := self._try(project, TESTS)).merit > before.merit:
            return trial
        project.commands[TESTS] = usual
        return before

    def _member(self, project: Project, member: Member) -> None:
        if member.tests and not (trial := self._try(project, TESTS, member)).can_judge:
            member.tests = ""
            self.draft.notes.append(remedies.member_left_out(trial.name, trial.command, trial.report))

    def _try(self, project: Project, purpose: str, member: Member | None = None) -> Trial:
        config, commit = self.stage(self.draft)
        gate = replace(config.gates[self.draft.gate_name(project, purpose, member)], timeout=SECONDS)
        command = gate.run or gate.tests
        self.tell(f"Trying {gate.name}: {command}")
        work = Work(self.draft.repo, config, commit, commit, (commit,), at_door=True)
        with graph.turn(work, gate):
            began = time.monotonic()
            try:
                report = runners.run(work, gate, []) or Report(gate.name)
            except SetupFailed as error:
                report = Report(gate.name, str(error), outcome="error")
        trial = Trial(gate.name, command, replace(report, seconds=time.monotonic() - began))
        outcome = report.summary if trial.can_judge and trial.count("passed") else report.status
        self.tell(f"  {'failed' if outcome == 'error' else outcome} in {trial.report.seconds:.0f} s")
        return trial
