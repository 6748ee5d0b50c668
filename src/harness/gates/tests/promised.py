"""What a plan promised of the tests. Any one of the tests gates can keep a promise."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field

from harness.gates.browser import changes
from harness.gates.order import PROMISES, gates_for
from harness.gates.report import Finding, Report
from harness.gates.tests.changes.sides import Sides
from harness.gates.tests.names import written
from harness.gates.tests.reach import evidence as reach
from harness.gates.tests.reach import verdict
from harness.gates.tests.results import Run, Test, label
from harness.gates.tests.ties import Tie, Ties
from harness.gates.work import Promise, Work
from harness.model.severity import Severity
from harness.system.record import Json, from_json
from harness.system.text import count

MAX_PLACES = 10
LEFT_TO_SCENARIOS = "left_to_scenarios"  # in the details: the browser gate must show what no test does
_FATES = {"failed": "fails", "skipped": "was skipped", "passed": "passed"}
_ACROSS_RUNS = ("failed", "passed", "skipped")  # the first of these that a test shows is its outcome


@dataclass(frozen=True)
class Named:
    """What one gate saw of the tests that a criterion names."""

    tie: Tie = Tie.NONE
    places: list[list[str]] = field(default_factory=list)  # a test's label and its outcome, for each file
    written: bool = False  # a test file has the name, where no result could show it


@dataclass(frozen=True)
class Part:
    """One tests gate's part of the answer. Its report holds it as JSON."""

    named: list[Named]  # for each criterion
    failing_first: list[str]
    promised_first: list[str] = field(default_factory=list)  # of those, one that a criterion names
    reach: verdict.Evidence = field(default_factory=verdict.Evidence)


def wants_failing_test(work: Work) -> bool:
    return not work.at_door and any(promise.needs_failing_test for promise in work.promises)


def evidence(sides: Sides, base: Run, head: Run, failing_first: list[Test]) -> Json:
    ties, found = Ties(sides, base, head), []
    promised: set[Test] = set()
    for promise, pattern in _criteria(sides.work):
        tie, tests = ties.closest(pattern, promise)
        promised |= set(tests) & set(failing_first)
        by_file = defaultdict(list)
        for test in tests:
            by_file["" if _for_many(pattern, tie) else test[0]].append(test)
        places = [[label(min(group)), _outcome(head, group)] for group in by_file.values()]
        found.append(Named(tie, sorted(places, key=_worst_first)[:MAX_PLACES]))
    # Where no test fails without the work, there is enough to tell the worker. Another gate may have that test.
    worth_breaking = wants_failing_test(sides.work) and (failing_first or sides.work.config.tests_gates[1:])
    is_task = not any(promise.gathers for promise in sides.work.promises)
    # An old test also fails when a new one keeps its package from compiling.
    new_first = sorted(failing_first, key=lambda test: (test in base.passed, label(test)))
    reached = reach.gather(sides, base, head, failing_first) if worth_breaking and is_task else verdict.Evidence()
    return asdict(Part(found, list(map(label, new_first[:20])), sorted(map(label, promised))[:1], reached))


def evidence_without_names(sides: Sides, fails_first: bool) -> Json:
    """The part of a gate that sees only an exit status. It can tell that a test was written, but not that it ran."""
    names = [written(("", pattern)).strip("*") for _, pattern in _criteria(sides.work)]
    found = [bool(name and sides.test_side(sides.mentioning(sides.work.head, name))) for name in names]
    return asdict(Part([Named(written=each) for each in found], ["the suite"] if fails_first else []))


def promises(work: Work, reports: list[Report]) -> Report | None:
    """Judge the promises across the reports of every tests gate. None if there is nothing to judge."""
    criteria = _criteria(work)
    gates = work.config.tests_gates
    if criteria and not gates:
        fix = "Add a `tests:` gate to .harness/config.yaml, or take `test` out of the criterion."
        return Report(
            PROMISES, f"a criterion names the test `{criteria[0][1]}`, but no gate runs tests. {fix}", (), "error"
        )
    parts = [from_json(Part, report.details["promised"]) for report in reports if "promised" in report.details]
    # Such a gate may yet keep a promise, and the door will ask it.
    deferred = not work.at_door and any(gate.door_only and work.touches(gate) for gate in gates)

    findings, kept = [], []
    for number, (promise, pattern) in enumerate(criteria):
        tie, places = _closest([part.named[number] for part in parts])
        if not places and any(part.named[number].written for part in parts):
            unseen = f"`{pattern}`, which a criterion names, is written, but no result shows that it ran"
            findings.append(Finding(Severity.P2, unseen, test=pattern))
        elif not (finding := _unkept(promise, pattern, tie, places)):
            kept.append(pattern)
        elif not deferred or (tie < Tie.NONE and "failed" in places.values()):
            findings.append(finding)
    summary = [f"{count(len(kept), 'named test')} passed"] if kept else []

    details: Json = {}
    first = [name for part in parts for name in part.promised_first]
    first += [name for part in parts for name in part.failing_first]
    if first:
        summary.append(f"{first[0]} fails without the work")
        reached = verdict.judge([part.reach for part in parts], deferred=deferred)
        summary += filter(None, [reached.summary])
        findings += reached.findings
        details[verdict.UNPROVEN] = reached.unproven
    elif wants_failing_test(work) and parts and not deferred and _browser_follows(work):
        summary.append("no test fails without the work, so a scenario must")
        details[LEFT_TO_SCENARIOS] = True
    elif wants_failing_test(work) and parts and not deferred:
        fix = "A feature or a fix needs a test that shows it: one that passes now, and fails on the code as it was."
        findings.append(Finding(Severity.P0, "No new or changed test fails without the work", detail=fix))
    return Report(PROMISES, "; ".join(summary), tuple(findings), details=details) if summary or findings else None


def _browser_follows(work: Work) -> bool:
    """Whether a gate that reads this report will replay scenarios of the work on the base."""
    name = changes.proving_gate(work)
    return bool(name) and PROMISES in gates_for(work.config, work.promises)[name].needs


def _criteria(work: Work) -> list[tuple[Promise, str]]:
    return [(promise, pattern) for promise in work.promises for pattern in promise.tests]


def _for_many(pattern: str, tie: Tie) -> bool:
    """Whether the pattern means several tests on purpose, so that it may take in a file of skipped ones."""
    return "*" in pattern or tie == Tie.NAMED


def _outcome(run: Run, tests: list[Test]) -> str:
    return next(name for name in _ACROSS_RUNS if any(test in getattr(run, name) for test in tests))


def _worst_first(place: Sequence[str]) -> tuple[int, str]:
    return list(_FATES).index(place[1]), place[0]


def _closest(answers: list[Named]) -> tuple[Tie, dict[str, str]]:
    """The outcomes of the tests that are closest to the task, whichever gates ran them."""
    tie = min((answer.tie for answer in answers), default=Tie.NONE)
    places = [(name, fate) for answer in answers if answer.tie == tie for name, fate in answer.places]
    # A test that one gate skips may be another's to run.
    return tie, dict(sorted(places, key=lambda place: -_ACROSS_RUNS.index(place[1])))


def _unkept(promise: Promise, pattern: str, tie: Tie, places: dict[str, str]) -> Finding | None:
    subject = f"`{pattern}`, which a criterion names,"
    write = "Write a test with exactly this name, where a tests gate runs it, and make it pass."
    if not places:
        return Finding(Severity.P0, f"{subject} did not run", detail=write, test=pattern)
    ordered = sorted(places.items(), key=_worst_first)
    worst = ordered[0][1]
    listed = "".join(f"  `{name}` {outcome}\n" for name, outcome in ordered)
    if tie == Tie.NONE:
        qualify = "If an old test is meant, the plan must give its file too, as written above."
        # A task that need bring no test may well mean an old one, and only a person can say which.
        hold = "unrelated_test" if worst == "passed" and not promise.needs_failing_test else ""
        summary = f"{subject} is only an old test that nothing ties to this task"
        detail = f"{listed}{write} {qualify}"
        return Finding(Severity.P1 if hold else Severity.P0, summary, detail=detail, hold=hold, test=pattern)
    if worst == "passed" or (worst == "skipped" and _for_many(pattern, tie) and "passed" in places.values()):
        return None
    ambiguous = "The name fits each of these, so all must pass. To mean one, the plan must give it as written above."
    detail = listed + (ambiguous if ordered[1:] else "Make it run and pass.")
    return Finding(Severity.P0, f"{subject} {_FATES[worst]}", detail=detail, test=pattern)
