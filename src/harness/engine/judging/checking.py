"""The check job: take a submitted task as far through its gates as it can go without an agent."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from harness.config import config_digest
from harness.config import loading as configs
from harness.config.optin import CONFIG_PATH
from harness.config.settings import Config
from harness.engine.building.collisions import blame, catching_up
from harness.engine.judging import repeat_reviews, replays, shortcuts
from harness.engine.state import clock, delivery, pauses, remote_target, rounds, states, targets, writer
from harness.gates import agent, graph, order, rules
from harness.gates.report import Finding, Report, counts, merged_findings
from harness.gates.tests.findings import question
from harness.gates.work import Conflict, Work
from harness.model.causes import Cause
from harness.model.events import Faulted, Finished, Held
from harness.model.records import JUDGING, VERIFICATION, VERIFIER, HoldKind, Mission, Round, Stage, Task, TaskState
from harness.model.severity import Severity
from harness.model.transitions import signature
from harness.project import Project
from harness.system.errors import BadInput
from harness.system.text import one_line


@dataclass(frozen=True)
class LastReview:
    """A review that sees only work which passed everything else. A workflow says what follows if it fails."""

    gate: str
    role: str
    on_failure: Callable[[Project, Mission, Task, Report, bool], None]


def check(project: Project, mission: Mission, task: Task, last: LastReview | None) -> None:
    store = project.store
    if task.is_stage and task.state == TaskState.READY:
        delivery.begin(project, mission, task)
    with store.transaction():
        task = store.fresh(task)
        if task.state not in JUDGING or task.reviews or pauses.hold(store, mission, task, "work"):
            return
        states.move(store, task, TaskState.CHECKING)
    remote_target.refresh(project, mission, task)
    tip = targets.tip(project, mission, task)
    if replays.move_if_needed(project, mission, task, tip):
        return
    try:
        task = catching_up.catch_up(project, mission, task, tip)
        round = rounds.current(store, task)
        work = Work.merging(project.repo, project.config, tip, round.commit, rounds.promise(mission, task))
    except Conflict as error:
        catching_up.hand_back(project, mission, task, error)
        return
    if work.head != round.commit:  # or `git gc` would take what the reviewers read
        project.repo.git("update-ref", f"refs/harness/judged/{work.head}", work.head)
    round.config = config_digest.of_config(work.config)
    with clock.in_gates(store, mission.id, task.id):
        work, reports = _judge(project, work, task, round)
        if taken := reports.get(order.SHORTCUTS.name):
            reports[taken.gate] = shortcuts.for_worker(project, mission, task, taken)
        repaired = task.is_stage and not project.repo.contains(targets.tip(project, mission), round.commit)
        if repaired and task.stage == Stage.DELIVERY and delivery.OWN_TESTS not in reports and _may_go_on(reports):
            reports[delivery.OWN_TESTS] = delivery.own_tests(project, mission, work)
        collided = not task.is_stage and blame.passes_alone(project, mission, task, tip, reports)
    due = graph.due_reviews(work, reports) if _may_go_on(reports) else []
    bindings = {gate.name: agent.binding(work, gate) for gate in due}
    reviews = {gate.name: work.config.role(gate.agent) for gate in due}
    with store.transaction():
        judged, task = task.round, store.fresh(task)
        if task.state != TaskState.CHECKING or task.round != judged:
            return
        round.base, round.head, round.bindings = work.base, work.head, round.bindings | bindings
        round.reports = {gate: data for gate, data in round.reports.items() if gate in reports}
        rounds.record(store, task, round, reports)
        clean = all(report.status in ("passed", "skipped") for report in reports.values())
        if last and clean and not reviews and last.gate not in reports:
            reviews = {last.gate: project.config.role(last.role)}
        if reviews:
            task.reviews = reviews
            states.move(store, task, TaskState.IN_REVIEW)
        elif last and last.gate in reports and reports[last.gate].status == "failed":
            last.on_failure(project, mission, task, reports[last.gate], repaired)
        elif collided:
            blame.excuse(project, mission, task, reports)
        elif not send_back(project, mission, task, reports.values(), retry=TaskState.SUBMITTED):
            _passed(project, mission, task, repaired=repaired)
        states.settle(store, mission.id)


def check_results(project: Project, mission: Mission, task: Task) -> None:
    """The check of a read-only task, whose one gate is a verifier. Call it inside a transaction."""
    store = project.store
    states.move(store, task, TaskState.CHECKING)
    reports = rounds.latest_reports(store, task)
    if not reports:
        store.put(replace(rounds.current(store, task), config=config_digest.of_config(project.config)))
        task.reviews = {VERIFICATION: project.config.role(VERIFIER)}
        states.move(store, task, TaskState.IN_REVIEW)
    elif not send_back(project, mission, task, reports, retry=TaskState.SUBMITTED):
        writer.apply(project, task, Finished(reports[0].summary))


def _passed(project: Project, mission: Mission, task: Task, *, repaired: bool) -> None:
    if not pauses.hold(project.store, mission, task, "review", "summary"):
        states.move(project.store, task, TaskState.APPROVED)
        if task.stage == Stage.MILESTONE and not repaired:
            # It has nothing of its own for the door.
            states.move(project.store, task, TaskState.MERGED, "The milestone passed its gates.")


def _judge(project: Project, work: Work, task: Task, round: Round) -> tuple[Work, dict[str, Report]]:
    excuses = rounds.excuses(task, round)
    as_merged = delivery.came_through_door(project, task) or (task.stage == Stage.MILESTONE and not work.changed)
    judged = {gate: found for gate, found in rounds.reports(task, round).items() if found.outcome == "judged"}
    judged.pop(rules.GATE, None)
    reports: dict[str, Report] = {}
    if touched := rules.report(work):
        if as_merged and delivery.same_rules(project, work, task):
            excuses |= {finding.id: "a person approved each task's part of it" for finding in touched.findings}
        try:
            judge = judging_config(project, work)
        except BadInput as error:
            return work, {rules.GATE: Report(rules.GATE, findings=(Finding(Severity.P0, str(error), CONFIG_PATH),))}
        reports[rules.GATE] = touched.excusing(excuses)
        if reports[rules.GATE].status == "held":
            return work, judged | reports
        work = replace(work, config=judge)
    gates = config_digest.of_gates(work.config)
    reports |= {gate: report for gate, report in judged.items() if config_digest.holds(round, gates, gate)}
    round.gates = gates
    if as_merged:
        reports |= delivery.as_reviewed(project, work, task)
    while True:
        found = {gate: report.excusing(excuses) for gate, report in graph.judge(work, reports).items()}
        found |= _carried(project, work, task, round, found)
        found |= repeat_reviews.spared(project.store, work, task, round, found)
        settled = {
            gate: report
            for gate, report in found.items()
            if report.outcome == "judged" or repeat_reviews.is_spared(report)
        }
        # A waiver or a carried verdict can open the way to gates that were passed over.
        if settled.keys() <= reports.keys() or not _may_go_on(found) or not _passed_over(work, found):
            return work, found
        reports = settled


def _passed_over(work: Work, reports: dict[str, Report]) -> bool:
    gates = [gate for gate in work.config.gates.values() if work.touches(gate) and not gate.door_only]
    return any(gate.name not in reports or reports[gate.name].outcome == "skipped" for gate in gates)


def judging_config(project: Project, work: Work) -> Config:
    """Once a person has approved a change to the config, the new one judges it, so a broken gate can be repaired."""
    if CONFIG_PATH in work.changed:
        return configs.at_commit(project.repo, project.config, work.head)
    return project.config


def _carried(project: Project, work: Work, task: Task, round: Round, reports: dict[str, Report]) -> dict[str, Report]:
    """Earlier verdicts on a diff that has not changed since."""
    earlier = rounds.earlier(project.store, task)
    carried = {}
    for gate in graph.due_reviews(work, reports) if earlier else []:
        binding = agent.binding(work, gate)
        for old in earlier:
            same = old.bindings.get(gate.name) == binding and config_digest.holds(old, round.gates, gate.name)
            if same and gate.name in old.reports:
                carried[gate.name], round.bindings[gate.name] = rounds.reports(task, old)[gate.name], binding
    return carried


def _may_go_on(reports: dict[str, Report]) -> bool:
    if rules.GATE in reports and reports[rules.GATE].status != "passed":
        return False
    return all(report.status not in ("failed", "error") for report in reports.values())


def send_back(project: Project, mission: Mission, task: Task, reports: Iterable[Report], *, retry: TaskState) -> bool:
    """Reject or hold the task if its reports call for it. `retry` is the state to try again from."""
    reports = list(reports)
    findings = merged_findings(reports)
    if failed := tuple(report.gate for report in reports if report.status == "failed"):
        blocking = [(gate, finding) for gate, finding in findings if finding.blocks]
        found_by_them = counts(report.without_excused() for report in reports if report.gate in failed)
        reason = f"{', '.join(failed)} failed ({found_by_them}): {one_line(blocking[0][1].summary, 160)}"
        # A browser's detail names its screenshot and quotes a log, which differ on every run.
        browsers = {gate.name for gate in project.config.browser_gates}
        steady = [(gate, replace(found, detail="") if gate in browsers else found) for gate, found in blocking]
        told = [f"{gate} {found.id} {found.detail}" for gate, found in steady]
        failure = signature(told) if mission.is_plan else ""
        states.reject(project, task, reason, gates=failed, failure=failure)
    elif broken := [report for report in reports if report.status == "error"]:
        states.record(project.store, task, Faulted(Cause.SETUP, f"{broken[0].gate}: {broken[0].summary}", retry=retry))
    elif questions := [finding for _, finding in findings if finding.holds]:
        ids = tuple(finding.id for finding in questions)
        states.record(project.store, task, Held(HoldKind.DECISION, question(questions), back=retry, findings=ids))
    else:
        return False
    states.settle(project.store, mission.id)
    return True
