"""A finding is excused only on evidence, and a waiver answers one finding."""

import json
import re

import pytest

from harness.door.queue import Entry, Queue
from harness.gates import agent, graph
from harness.gates.report import Finding, Report
from harness.project import Project
from harness.system.git import Repo
from support import missions

LINES = [f"line {number}\n" for number in range(1, 31)]
SAME = "The query is not escaped."


def report_of(*findings, earlier=()):
    source = json.dumps({"verdict": "approve", "findings": [{"severity": "P1", **each} for each in findings]})
    return agent.to_report("review", agent.read(source.encode(), "it"), "c", earlier, ["src/api.py"])


def at(line, summary=SAME, file="src/api.py"):
    return {"file": file, "line": line, "summary": summary}


@pytest.fixture
def second_round(box):
    """Judges a report on a repair that put two lines after line 11."""
    base = box.commit({"src/caller.py": "".join(LINES)})
    read = box.commit({"src/api.py": "".join(LINES)})
    head = box.commit({"src/api.py": "".join([*LINES[:11], "new\n", "new\n", *LINES[11:]])})

    def judge(*findings, earlier=()):
        report = report_of(*findings, earlier=earlier)
        return agent.converge(Repo.find(box.root), report, agent.Reviewed(base, read, earlier), head).findings

    return judge


def test_a_finding_is_old_only_if_it_points_at_unchanged_lines_that_were_reviewed(second_round):
    unplaced = [{"summary": SAME}, at(3, file="api.py"), at(3, file="src"), at(99), at(3, file="src/caller.py")]
    on_new_lines = [at(12), at(12, file="b/src/api.py"), at(0, file="src/api.py:12"), at(0)]
    assert all(finding.blocks for finding in second_round(*unplaced, *on_new_lines))
    assert not any(finding.blocks for finding in second_round(at(3), at(0, file="./src/api.py:25")))


def test_a_waiver_follows_its_finding_and_covers_no_lookalike(second_round):
    first = report_of(at(10), at(20))
    waived = first.excusing({finding.id: "waived" for finding in first.findings}).findings
    assert [each.id for each in second_round(at(22), at(10), earlier=waived)] == [waived[1].id, waived[0].id]
    [lookalike] = second_round(at(12), earlier=waived)
    assert lookalike.blocks and lookalike.id not in {each.id for each in waived}


def test_different_findings_of_any_gate_have_different_ids_that_survive_the_store():
    one = Finding("P1", SAME, "a.py", 1)
    report = Report("gate", findings=(one, one, Finding("P1", SAME, "a.py", 2), Finding("P1", SAME, "a.py", 2, "b")))
    ids = [finding.id for finding in report.findings]
    assert len(set(ids)) == 3 and ids[0] == ids[1]
    assert [finding.id for finding in Report.from_json(report.to_json()).findings] == ids


def test_waiving_one_of_two_alike_leaves_the_other_in_the_way(box):
    findings = [{"severity": "P1", **at(line, file="T1.txt")} for line in (1, 2)]
    (box.folder / "report").write_text(json.dumps({"verdict": "request_changes", "findings": findings}))
    missions.set_up(box, reviewer='cat "$OUT/report"', budgets={"repairs": 0})
    missions.plan(box)
    box.harness("run", expect=1)
    one, other = dict.fromkeys(re.findall(r"P1 (F\w{6}) T1.txt", box.harness("status", "T1").out))
    box.person("approve", "T1", "--waive", one, "--reason", "It is a constant.")
    assert missions.states(box) == {"T1": "failed"}
    box.person("approve", "T1", "--waive", other, "--reason", "So is this.")
    box.harness("run")


def test_one_tasks_waiver_does_not_take_another_task_through_the_door(box, monkeypatch):
    question = Finding("P1", "test_total no longer runs", hold="lost_test")
    monkeypatch.setattr(graph, "judge", lambda work, kinds: {"tests": Report("tests", findings=(question,))})
    missions.set_up(box)
    base, entries = box.git("rev-parse", "HEAD"), []
    for name, excuses in (("T1", {question.id: "waived"}), ("T2", {})):
        box.git("switch", "-qc", name, base)
        entries.append(Entry(name, box.commit({name: "work\n"}), name, (), excuses))
    project = Project(Repo.find(box.root))
    queue = Queue(project, project.config, "m1", box.branch, base, lambda: base, lambda _: True, moves=False)
    outcomes = {entry.task: outcome.kind for outcome in queue.process(entries) for entry in outcome.entries}
    assert outcomes == {"T1": "passed", "T2": "refused"}
