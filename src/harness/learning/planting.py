"""Have the reviewers judge a merged change again, with and without a fault, in a repository that is thrown away.

It is an ordinary review there, with today's rules and the task's own criteria, so nothing tells them of the test.
"""

from __future__ import annotations

import json
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from harness.agents import spend
from harness.config.optin import CONFIG_PATH
from harness.driver import unattended
from harness.engine.judging import judgements
from harness.engine.state import rounds
from harness.gates import graph
from harness.gates.report import Finding
from harness.gates.work import Work
from harness.learning.commits import tree_with
from harness.learning.faults import Fault
from harness.model.records import Task
from harness.project import Project
from harness.system.git import Repo
from harness.system.places import scratch_root
from harness.system.record import Json
from harness.workspaces import provision


def run(project: Project, task: Task, faults: list[Fault]) -> Iterator[Json]:
    """Record and yield each reviewer's result on the change as it merged, and then on each fault."""
    on_clean_copy: dict[str, tuple[Finding, ...]] = {}
    with _copy(project, task) as (copy, merged):
        for fault in [None, *faults]:
            tree = tree_with(copy.repo, merged, {fault.file: fault.text} if fault else {})
            judged = _review(copy, task, copy.repo.scratch_commit(tree, "main", message=task.title))
            reports = rounds.reports(judged, rounds.current(copy.store, judged))
            cost = spend.of_mission(copy.store, judged.mission).dollars
            for name in copy.config.gates:
                report = reports.get(name)
                if report and report.outcome == "skipped" and "unmet" not in report.details:
                    continue  # outside its paths
                said = report.findings if report else ()
                if not report or report.outcome != "judged" or (fault and name not in on_clean_copy):
                    result = "no report"
                elif fault:
                    catches = tuple(each for each in said if fault.is_found_by(each, on_clean_copy[name]))
                    result, said = "caught" if catches else "missed", catches or said
                else:
                    on_clean_copy[name] = said
                    result = "false alarm" if report.status == "failed" else "quiet"
                trial = {"on": task.ref, "gate": name, "kind": fault.kind if fault else "", "result": result}
                trial |= {"fault": f"{fault.file}:{fault.lines.start} {fault.what}" if fault else ""}
                trial |= {"said": "; ".join(f.describe(160) for f in said[:3]) if report else judged.reason}
                project.store.log("planted", **trial, dollars=cost and cost / len(copy.config.gates))
                yield trial


@contextmanager
def _copy(project: Project, task: Task) -> Iterator[tuple[Project, str]]:
    """A repository whose main is what the task merged into, and the tree that it left. Both have today's rules."""
    config, tip = project.config, project.config.tip(project.repo)
    settings = config.reviews_alone()
    # A role's program may be a file of the repository.
    words = set(
        re.split(r"[\s'\";&|<>()=]+(?:\./)?", " " + json.dumps([role.command for role in config.roles.values()]))
    )
    today = [
        entry
        for entry in project.repo.names("ls-tree", "-r", "--full-tree", tip)
        if (path := entry.partition("\t")[2]).startswith((".harness/", ".claude/agents/")) or path in words
    ]
    folder = Path(tempfile.mkdtemp(prefix="review-", dir=scratch_root()))
    repo = Repo(folder, folder / ".git")
    try:
        hashes = project.repo.git("rev-parse", "--show-object-format")
        repo.git("init", "--quiet", "--template=", "--initial-branch=main", f"--object-format={hashes}")
        (repo.common / "objects/info/alternates").write_text(f"{project.repo.common / 'objects'}\n")
        before, after = (
            tree_with(repo, commit, {CONFIG_PATH: json.dumps(settings)}, today)
            for commit in (f"{task.merged}^", task.merged)
        )
        repo.git("reset", "--quiet", "--hard", repo.scratch_commit(before, message="Start"))
        yield Project(repo), after
    finally:
        shutil.rmtree(scratch_root() / provision.repository_key(repo), ignore_errors=True)
        shutil.rmtree(folder, ignore_errors=True)


def _review(copy: Project, original: Task, commit: str) -> Task:
    work = Work.merging(copy.repo, copy.config, copy.config.tip(copy.repo), commit)
    known = graph.judge(work)
    reviewers = {gate.name: gate.agent for gate in graph.due_reviews(work, known)}
    spec = replace(original.spec, terms={})  # those are for the evaluator
    question = judgements.Question(original.id, original.title, reviewers, spec, known)
    mission, task = judgements.begin(copy, work, question)
    unattended.run(copy, mission, lambda event: None)
    return copy.store.fresh(task)
