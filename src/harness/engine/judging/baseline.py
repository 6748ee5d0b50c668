"""Run the protected branch's gates when a plan is stored, so that no question about them waits for the first task.

The gates need these runs anyway, and find them in the cache. Approval then only records what was shown.
"""

from __future__ import annotations

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field, replace
from functools import cache

from harness.config.empty_project import is_empty
from harness.config.settings import Config, Gate
from harness.gates import blind_spots, command, graph
from harness.gates.browser import programs
from harness.gates.tests import declared, findings, known_failures, proof
from harness.gates.tests.changes import invoked
from harness.gates.tests.names import named
from harness.gates.tests.results import Run, Test, label
from harness.gates.tests.suite import Suite
from harness.gates.work import Work
from harness.model.records import Mission, MissionState
from harness.project import Project
from harness.system import process
from harness.system.errors import BadInput
from harness.system.record import Json
from harness.system.store import Store
from harness.system.text import count, one_line
from harness.workspaces.provision import SetupFailed

EVENT = "baseline"
MAX_NAMESAKES = 10
MAX_LINES = 8


@dataclass
class Baseline:
    unaccepted: dict[str, list[str]] = field(default_factory=dict)  # the names of the red tests, by gate
    questions: list[str] = field(default_factory=list)  # the lines that show them to the person
    warnings: list[str] = field(default_factory=list)
    needs_person: bool = False
    broken_gates: list[str] = field(default_factory=list)  # every task would stop at these
    lacks_browser: bool = False


def survey(project: Project, plan: Json, planned: Config, source: str, tell: Callable[[str], None]) -> Baseline:
    """Run the tests on the protected branch, and spell out ambiguous names in the plan's `changes_tests`.

    `planned` is the config that approval will leave. Raises BadInput if it cannot.
    """
    tip = project.config.tip(project.repo)
    is_new = "config" in plan and is_empty(project.repo.files(tip))
    work = Work(project.repo, _settled(project.config, planned, is_new=is_new), tip, tip, (tip,))
    gates = work.config.tests_gates
    if gates:
        tell(f"Running the tests on {project.config.branch}, unless their results are cached.")
    runs = _run_all(work, gates)
    read = cache(lambda file: project.repo.read(tip, file) or "")
    _spell_out(plan, {test for run in runs for test in run.tests}, read, source)
    unchecked = [] if is_new and planned.tests_gates else blind_spots.warnings(project.repo, planned)
    found = Baseline(warnings=[f"Warning: {text}" for text in unchecked])
    found.lacks_browser = bool(planned.browser_gates and programs.missing())
    for gate, run in zip(gates, runs, strict=True):
        known_failures.forget_mended(project.store, gate.name, run)
        if warnings := _warnings(work, gate, run):
            found.warnings += warnings
            found.broken_gates.append(gate.name)
        if run.skipped.total() > run.passed.total():
            found.warnings.append(
                f"Warning: the gate {gate.name} skips {run.skipped.total()} of its {run.tests.total()} tests, such as "
                f"{one_line(label(min(run.skipped)))}. If you see them run, `setup`, `env` or `copy` lacks something."
            )
        if red := known_failures.unaccepted(project.repo, gate, run.failed):
            names = found.unaccepted[gate.name] = known_failures.names(red)
            found.questions += [
                f"Already red on {project.config.branch}, in a clean checkout: {count(len(names), 'test')} of the gate "
                f"{gate.name}.",
                *(f"  {line}" for line in known_failures.explanation(project.repo, red, run).splitlines()),
                "Approving accepts them: work then merges with nothing to check what they cover. "
                "Or mend them, and store the plan again.",
            ]
            found.needs_person |= not _only_mends(plan, red)
    if project.config.approvals.plan != "auto":  # or else nobody is there to hear of it sooner
        _try_commands(work, found)
    if found.unaccepted and (plan.get("accept") or any("verify" in task for task in plan["tasks"])):
        found.questions.append(
            "A `verify` or `accept` command that runs a red test fails even so. Leave those out of it."
        )
    return found


def _settled(current: Config, planned: Config, *, is_new: bool) -> Config:
    """With only the gates that can be tried now. A plan's own commands run once a person has approved them."""
    if is_new or (current.setup, current.env) != (planned.setup, planned.env):
        return replace(current, gates={})
    commands = planned.commands
    same = {name for name, command in current.commands.items() if commands.get(name) == command}
    return replace(current, gates={name: gate for name, gate in planned.gates.items() if name in same})


def record(store: Store, mission: Mission, found: Baseline, *, shown: bool) -> None:
    """Keep it with the plan. The same plan may be stored again after the tests have changed."""
    with store.transaction():
        mission = store.fresh(mission)
        if found != of(store, mission):
            store.log(EVENT, mission.id, **asdict(found))
            if mission.state == MissionState.AWAITING_APPROVAL:
                store.put(replace(mission, shown=shown))


def of(store: Store, mission: Mission) -> Baseline:
    events = store.events(mission.id, kind=EVENT)
    return Baseline(**events[-1].data) if events else Baseline()


def lines(store: Store, mission: Mission) -> list[str]:
    """For the plan as the person sees it."""
    found = of(store, mission)
    warnings = found.warnings + [f"Warning: no browser gate can run yet. {text}" for text in _still_missing(found)]
    return warnings + found.questions if mission.state == MissionState.AWAITING_APPROVAL else warnings


def reasons_to_stay(store: Store, mission: Mission) -> list[str]:
    """What would stop the tasks of a plan that has just been approved."""
    found = of(store, mission)
    reasons = _still_missing(found)
    if broken := ", ".join(found.broken_gates):
        reasons.append(f"These gates failed before any work, and may hold every task: {broken}")
    return reasons


def _still_missing(found: Baseline) -> list[str]:
    """The person was told to install these, and may have done so since."""
    return [one_line(text, 400) for text in programs.missing()] if found.lacks_browser else []


def accept(store: Store, mission: Mission) -> None:
    """A person approved the plan that showed these."""
    for gate, names in of(store, mission).unaccepted.items():
        known_failures.accept(store, gate, names)


def _run_all(work: Work, gates: list[Gate]) -> list[Run]:
    stopping = threading.Event()

    def run(gate: Gate) -> Run:
        suite = Suite(work, gate)
        try:
            with graph.turn(work, gate, stopping):
                found = suite.run(work.base)
        except SetupFailed as error:
            return Run(status=1, output=str(error))
        # What the person may now go and mend must run again.
        if not known_failures.unaccepted(work.repo, gate, found.failed) and not _warnings(work, gate, found):
            suite.save()
        return found

    with ThreadPoolExecutor(graph.PARALLEL) as pool:
        try:
            return list(pool.map(run, gates))
        except KeyboardInterrupt:
            stopping.set()
            process.cancel_all()
            raise


def _try_commands(work: Work, found: Baseline) -> None:
    for gate in work.config.gates.values():
        if gate.kind != "command" or gate.door_only:
            continue
        try:
            with graph.turn(work, gate):
                outputs = [finding.detail for finding in command.run(work, gate).findings]
        except SetupFailed as error:
            outputs = [str(error)]
        for output in outputs:
            found.broken_gates.append(gate.name)
            found.warnings += [
                f"Warning: the gate {gate.name} fails on {work.config.branch} as it is, so no task passes it unless it "
                "mends that. Fix it there, and store the plan again.",
                *(f"  {one_line(line)}" for line in output.splitlines()[:MAX_LINES] if line.strip()),
            ]


def _warnings(work: Work, gate: Gate, run: Run) -> list[str]:
    """What would stop every task at this gate. A project may still be waiting for its first test."""
    commands = invoked.commands(gate.tests, lambda path: work.repo.read(work.base, path) or "")
    flaws = proof.flaws(run, gate, commands)
    if not flaws or (run.runners and not run.tests and not run.unfinished and not run.timed_out):
        return []
    flaw = next(iter(flaws))
    return [
        f"Warning: on {work.config.branch} the gate {gate.name} {flaw}, so no task passes it unless it mends that. "
        + proof.advice(flaw, run, gate),
        *(f"  {one_line(line)}" for line in flaws[flaw].splitlines()[-5:]),
    ]


def _only_mends(plan: Json, red: list[Test]) -> bool:
    """Whether every task must make them all pass, so that none can be held over them."""

    def promised(task: Json) -> set[Test]:
        patterns = [item["test"] for item in task.get("criteria", []) if "test" in item]
        return {test for pattern in patterns for test in named(pattern, red, from_root=True)}

    return all(promised(task) == set(red) for task in plan["tasks"])


def _spell_out(plan: Json, tests: set[Test], read: declared.Read, source: str) -> None:
    for task in plan["tasks"]:
        for number, pattern in enumerate(task.get("changes_tests", [])):
            if "*" in pattern or len(declared.meanings(pattern, tests, read)) < 2:
                continue
            places = declared.meanings(pattern, tests, read, task.get("paths", []))
            if len(places) > 1:
                names = [group[0] if len(group) == 1 and place[1] else place for place, group in places.items()]
                raise BadInput(
                    f"{source}: {one_line(task['id'])}: changes_tests: '{one_line(pattern)}' could mean any of these:\n"
                    f"{findings.listing(names, MAX_NAMESAKES)}\nGive each that you mean in full, or use * for many."
                )
            ((place, meant),) = places.items()
            task["changes_tests"][number] = label(meant[0] if len(meant) == 1 and place[1] else place)
