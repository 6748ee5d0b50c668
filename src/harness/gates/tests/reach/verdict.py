"""What goes back to the worker, and what is left to a reviewer, once the breaks have been tried."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from harness.gates.report import Finding, Report
from harness.model.severity import Severity
from harness.system.record import StrEnum
from harness.system.text import at_most, count

UNPROVEN = "unproven"  # the key in a report's details
MAX_FINDINGS = 10
MAX_LISTED = 40
_WAY_OUT = "If no test can do that, give it a comment `not tested: REASON`, which a reviewer will judge."


class Outcome(StrEnum):
    """From the best to the worst."""

    CHECKED = "checked"
    ONLY_RUN = "only run"  # a test notices a throw, but not a wrong result
    UNTRIED = "untried"
    UNNOTICED = "unnoticed"
    UNREACHED = "unreached"


@dataclass(frozen=True)
class Result:
    """What one tests gate showed of one function."""

    path: str
    line: int
    name: str
    outcome: Outcome
    is_new: bool = True
    has_new_parameters: bool = False
    is_wiring: bool = False
    is_named: bool = False  # by one of the task's tests
    is_pure: bool = False  # all that it does is return a value, and that was altered
    has_tests: bool = True  # the gate covers its file, and runs tests in its language
    excuse: str = ""
    stub: str = ""
    unrun: tuple[int, ...] = ()
    has_unrun_logic: bool = False  # one of those branches works something out


@dataclass(frozen=True)
class Evidence:
    """One tests gate's part of the answer."""

    results: tuple[Result, ...] = ()
    unread: tuple[str, ...] = ()  # files whose functions were not looked for, each with the reason
    needless: tuple[str, ...] = ()  # new names, for lack of which alone a fix's tests fail on the base
    shows_work: bool = False  # a test fails on the base for another reason


@dataclass(frozen=True)
class Verdict:
    summary: str
    findings: list[Finding]
    unproven: list[str]


def judge(parts: Sequence[Evidence], *, deferred: bool = False) -> Verdict:
    """`deferred` says that a gate which runs only at the door may hold the tests."""
    results = _best(result for part in parts for result in part.results)
    checked = sum(result.outcome is Outcome.CHECKED for result in results)
    may_be_shown = bool(checked) or any(result.outcome is Outcome.UNTRIED for result in results)
    faults, unproven = [], []
    for result in results:
        if result.stub:
            fix = "Finish it, and test it with inputs that give different results. "
            fix += "If it is right to ignore an input, say why in a comment inside it, and nothing else."
            faults.append(_finding(result, f"looks like a stub: it {result.stub}", fix))
        elif not deferred and _is_fault(result, may_be_shown):
            faults.append(_finding(result, _fact(result), f"{_fix(result)} {_WAY_OUT}"))
        elif fact := _fact(result):
            excuse = result.excuse or ("" if result.has_tests else "no tests gate covers its folder and language")
            unproven.append(f"{result.path}:{result.line} `{result.name}` {fact}" + (f" ({excuse})" if excuse else ""))
    needless = sorted({name for part in parts for name in part.needless})
    if needless and not deferred and not any(part.shows_work for part in parts):
        names = ", ".join(f"`{name}`" for name in needless[:MAX_FINDINGS])
        fix = "They pass on the old code once that has the new names. Have one give the input that went wrong."
        faults.insert(0, Finding(Severity.P0, f"The tests fail without the fix only for lack of {names}", detail=fix))
    unproven = at_most([*unproven, *sorted({file for part in parts for file in part.unread})], MAX_LISTED)
    if rest := faults[MAX_FINDINGS:]:
        listed = at_most([f"{finding.file}:{finding.line} {finding.summary}" for finding in rest], MAX_LISTED)
        faults[MAX_FINDINGS:] = [Finding(Severity.P0, "More functions are not shown to work", detail="\n".join(listed))]
    if unproven:
        summary = "The task's tests leave some of the work unproven"
        faults.append(Finding(Severity.P2, summary, detail="\n".join(unproven)))
    summary = f"its tests notice a break in {checked} of {count(len(results), 'changed function')}" if results else ""
    return Verdict(summary, faults, unproven)


def unproven_in(reports: Iterable[Report]) -> list[str]:
    return [line for report in reports for line in report.details.get(UNPROVEN, [])]


def _best(results: Iterable[Result]) -> list[Result]:
    """Any one of the gates can show a function to work."""
    best: dict[tuple[str, int, str], Result] = {}
    rank = list(Outcome).index
    for result in sorted(results, key=lambda each: (rank(each.outcome), not each.has_tests, not each.excuse)):
        best.setdefault((result.path, result.line, result.name), result)
    return [best[place] for place in sorted(best)]


def _is_fault(result: Result, others_shown: bool) -> bool:
    """Honest work often touches old functions in passing, and has helpers whose results matter little."""
    if result.excuse or not result.has_tests or result.outcome is Outcome.UNTRIED:
        return False
    if result.outcome is Outcome.CHECKED:
        return result.is_new and result.has_unrun_logic
    if result.outcome is Outcome.ONLY_RUN:
        # For an old function, that it no longer raises may be the whole of the fix.
        is_feature = result.is_new or result.has_new_parameters
        return is_feature and (not others_shown or (result.is_pure and result.is_named))
    return result.is_new or result.is_wiring or not others_shown


def _fact(result: Result) -> str:
    if result.outcome is Outcome.CHECKED:
        lines = ", ".join(map(str, result.unrun))
        return f"has new branches that none of the task's tests enters, at line {lines}" if lines else ""
    change = "return a wrong value" if result.is_pure else "do nothing"
    return {
        Outcome.ONLY_RUN: f"can {change}, and the task's tests still pass",
        Outcome.UNTRIED: "was not broken",
        Outcome.UNNOTICED: "can throw, and the task's tests still pass",
        Outcome.UNREACHED: "is never called by the task's tests",
    }[result.outcome]


def _fix(result: Result) -> str:
    if result.outcome is Outcome.CHECKED:
        return "Have a test give it an input that takes each, and check the result."
    if result.outcome is Outcome.ONLY_RUN:
        return "Have a test compare what it returns or does with the exact result that the task asks for."
    return (
        "Only tests that this work adds or edits count. Have one run the real function, directly or through its "
        "callers and not through a mock, and check the result."
    )


def _finding(result: Result, fact: str, fix: str) -> Finding:
    return Finding(Severity.P0, f"`{result.name}` {fact}", result.path, result.line, fix)
