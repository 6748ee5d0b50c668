"""The untrusted jobs of the gate workflow. Each leaves one artifact, bound to the commits that it judged."""

from __future__ import annotations

import json
from dataclasses import replace
from pathlib import Path

from harness.ci import actions
from harness.ci.subject import Subject, artifact_name
from harness.driver import children
from harness.engine.building import api_failures, reservations
from harness.engine.judging import judgements
from harness.engine.scheduling import schedule
from harness.gates import graph, overlay, rules
from harness.gates.work import Work
from harness.project import Project
from harness.system.errors import Refused
from harness.system.git import Repo
from harness.system.record import Json

ARTIFACT = "report.json"


def run_gates(project: Project, subject: Subject, folder: Path) -> bool:
    """Whether the reviews should follow."""
    work = subject.work(project)
    reports = graph.judge(work, subject.passed_over(work)).values()
    found = [{key: value for key, value in report.to_json().items() if key != "details"} for report in reports]
    _leave(subject, "", folder, reports=found)
    return all(report.status not in ("failed", "error") for report in reports)


def run_review(project: Project, subject: Subject, gate: str, folder: Path) -> None:
    """The reviewer meets the same brief and commands as on a laptop, over a store that is thrown away."""
    work, store = subject.work(project), project.store
    head = work.head if rules.GATE in subject.waived else _under_the_base_rules(work)
    subjects = work.repo.git("log", "--reverse", "--no-merges", "--format=%s", f"{work.base}..{subject.head}")
    question = judgements.Question("change", subjects.partition("\n")[0][:200], {gate: work.config.gates[gate].agent})
    mission, task = judgements.begin(project, replace(work, head=head), question)
    # Unlike `harness run`, a job that is paid by the minute does not wait for a rate limit to end.
    while starts := schedule.agenda(project, store.fresh(mission)).starts:
        children.run(project, reservations.reserve(project, task, gate, runs="remote"), starts[0])
        api_failures.back_off(project, mission)
    if not (reviews := store.events(mission.id, kind="review")):
        raise Refused(store.fresh(mission).reason or store.fresh(task).reason)
    _leave(subject, gate, folder, review=json.dumps(reviews[-1].data["document"], ensure_ascii=False))


def _under_the_base_rules(work: Work) -> str:
    """Until a person has approved the work's rule files, a reviewer's program must not find them in its checkout."""
    touched = rules.touched(work)
    return with_files_of(work.repo, work.head, work.base, touched) if touched else work.head


def with_files_of(repo: Repo, commit: str, other: str, paths: list[str]) -> str:
    """One commit on top of `other`, with the files of `commit`, except that `paths` are left as they were."""
    mixed = overlay.with_files(repo, commit, other, paths, {})
    return repo.commit(f"{mixed}^{{tree}}", other, message="The work so far\n")


def _leave(subject: Subject, gate: str, folder: Path, **content: object) -> None:
    binding: Json = {"artifact": artifact_name(gate), "head": subject.head, "base": subject.base}
    actions.write_artifact(folder / ARTIFACT, binding | content)
