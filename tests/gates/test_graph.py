"""Order, parallel running, locks and time-outs."""

import random
import signal
import subprocess
import time

import psutil
import pytest

from harness.config import loading
from harness.gates import cache, graph, order
from harness.gates.report import Finding, Report
from harness.gates.work import Promise, Work
from harness.system.git import Repo
from support.tools import HARNESS

OK = {"run": "true"}
REVIEW = {"agent": "reviewer-security"}


def statuses(box, *options, expect=0):
    gates = box.harness("check", "--json", *options, expect=expect).json["gates"]
    return {each["gate"]: each["status"] for each in gates if " " not in each["gate"]}


def change(box, files=None):
    box.git("switch", "-qc", "work")
    box.commit(files or {"api/a": ""})


def start(box, cwd=None):
    return subprocess.Popen([HARNESS, "check"], cwd=cwd or box.root, env=box.env, stdout=subprocess.DEVNULL)


def wait_for(path):
    while not (path.exists() and path.read_text()):
        time.sleep(0.05)


@pytest.fixture
def work_of(box, monkeypatch):
    """The work on HEAD, for what only the engine asks of the graph."""
    monkeypatch.setattr("os.environ", box.env)

    def make(*promises):
        repo = Repo.find(box.root)
        return Work.merging(repo, loading.load(repo), box.git("rev-parse", "main"), "HEAD", promises)

    return make


def test_gates_run_in_parallel_and_a_gate_waits_for_its_needs(box):
    def meet(mine, other):
        return {"run": f"touch {box.folder}/{mine}; until test -f {box.folder}/{other}; do sleep 0.05; done"}

    last = {"run": f"test -f {box.folder}/a -a -f {box.folder}/b", "needs": ["a", "b"]}
    box.opt_in(gates={"last": last, "a": meet("a", "b"), "b": meet("b", "a")})
    assert statuses(box) == {"last": "passed", "a": "passed", "b": "passed"}


def test_a_gate_that_does_not_apply_is_skipped_with_the_reason_and_meets_a_need(box):
    web = {"run": "false", "paths": ["web/**"]}
    box.opt_in(gates={"web": web, "api": {**OK, "paths": ["api/**"], "needs": ["web"]}, "review": REVIEW})
    change(box)
    assert statuses(box) == {"web": "skipped", "api": "passed"}
    assert "skipped web: nothing changed in web/**" in box.harness("check").out


def test_braces_in_a_pattern_stand_for_each_alternative(box):
    gates = {"both": {**OK, "paths": "{web, api}/**"}, "neither": {**OK, "paths": ["*.{ts,{c,m}js}"]}}
    box.opt_in(gates=gates)
    change(box)
    assert statuses(box) == {"both": "passed", "neither": "skipped"}
    assert "nothing changed in *.ts, " in box.harness("check").out
    box.write({"../big.yaml": {"version": 1, "gates": {"a": {**OK, "paths": ["{a,b}" * 40]}}}})
    assert "These braces stand for too much" in box.harness("check", "--config", "../big.yaml", expect=2).err


def test_moving_a_file_out_of_a_gates_paths_applies_it(box):
    box.opt_in({"web/a": "text"}, gates={"web": {**OK, "paths": ["web/**"]}})
    change(box, {"web/a": None, "api/a": "text"})
    assert statuses(box) == {"web": "passed"}


def test_gates_that_wait_for_the_door_or_a_review_run_only_when_asked(box):
    gates = {"slow": {"run": "false", "only": "door"}, "review": REVIEW, "late": {**OK, "needs": ["review"]}}
    box.opt_in(gates=gates)
    change(box)
    assert statuses(box) == {"slow": "skipped", "late": "skipped"}
    assert statuses(box, "--door", expect=1) == {"slow": "failed", "late": "passed"}


def test_gates_that_share_a_lock_take_turns_across_workspaces(box):
    inside = box.folder / "inside"
    turn = {"lock": "db", "run": f"mkdir {inside} && sleep 0.3 && rmdir {inside}"}
    box.opt_in(gates={"a": turn, "b": turn | {"run": turn["run"] + " # b"}})
    places = [box.folder / name for name in ("one", "two", "three")]
    for place in places:
        box.git("worktree", "add", "-q", place)
        box.commit({place.name: ""}, cwd=place)
    assert [check.wait() for check in [start(box, place) for place in places]] == [0, 0, 0]


def test_a_hung_gate_is_ended_with_its_children_at_its_time_out(box):
    child = box.folder / "child"
    box.opt_in(gates={"hung": {"run": f"setsid sleep 600 & echo $! > {child}; wait", "timeout": 2}})
    change(box)
    assert "timed out after 2 seconds" in box.harness("check", expect=1).out
    pid = int(child.read_text())
    assert not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_check_leaves_nothing_in_the_next_ones_way(box, ending):
    made, started = box.folder / "made", box.folder / "started"
    gates = {"a": {"lock": "db", "run": f"test -f {started} || {{ echo 1 > {started}; sleep 600; }}"}}
    box.opt_in(setup=f"mkdir {made}", teardown=f"rmdir {made}", gates=gates)
    check = start(box)
    wait_for(started)
    check.send_signal(signal.SIGTERM if ending == signal.SIGINT else ending)
    assert check.wait() != 0
    box.harness("check")
    assert not made.exists()


@pytest.mark.parametrize("seed", range(4))
def test_a_gate_runs_exactly_when_it_applies_and_its_needs_are_met(box, seed):
    chance, log = random.Random(seed), box.folder / "log"
    gates, expected, met = {}, {}, set()
    for name in "abcdefghij":
        needs = [other for other in gates if chance.random() < 0.25]
        passes, applies = chance.random() < 0.75, chance.random() < 0.8
        paths = ["api/**" if applies else "web/**"]
        gates[name] = {"run": f"echo {name} >> {log}; {str(passes).lower()}", "needs": needs, "paths": paths}
        expected[name] = ("passed" if passes else "failed") if applies and met >= set(needs) else "skipped"
        met |= {name} if not applies or expected[name] == "passed" else set()
    box.opt_in(gates=dict(chance.sample(list(gates.items()), len(gates))))
    change(box)
    assert statuses(box, expect=int("failed" in expected.values())) == expected
    ran = log.read_text().split()
    assert sorted(ran) == [name for name in expected if expected[name] != "skipped"]
    assert all(ran.index(need) < ran.index(name) for name in ran for need in gates[name]["needs"] if need in ran)


def test_reviews_come_due_after_the_cheap_gates_and_later_gates_wait_for_them(box, work_of):
    gates = {"lint": OK, "review": REVIEW, "web": {**REVIEW, "paths": ["web/**"]}, "late": {**OK, "needs": ["review"]}}
    box.opt_in(gates=gates)
    change(box)
    work = work_of()
    assert graph.due_reviews(work, {}) == []
    reports = graph.judge(work)
    assert list(reports) == [order.HYGIENE.name, order.SHORTCUTS.name, "lint", "web"]
    assert [gate.name for gate in graph.due_reviews(work, reports)] == ["review"]

    rejected = graph.judge(work, reports | {"review": Report("review", findings=(Finding("P1", "No."),))})
    assert rejected["late"].summary == "it needs review, which failed"
    waived = Report("review", findings=(Finding("P1", "No.", excused="waived"),))
    assert graph.judge(work, rejected | {"review": waived})["late"].status == "passed"


@pytest.mark.parametrize(("files", "verify"), [({"a": "<" * 7 + " HEAD\n"}, "true"), ({"a": ""}, "cat missing")])
def test_no_model_reads_work_that_failed_a_built_in_gate(box, work_of, files, verify):
    box.opt_in(gates={"review": {**REVIEW, "needs": []}})
    change(box, files)
    work = work_of(Promise("T1", verify=verify))
    reports = graph.judge(work)
    assert sorted(report.status for report in reports.values()) == ["failed", "passed", "passed", "skipped"]
    assert graph.due_reviews(work, reports) == []


def test_the_cache_drops_what_was_used_longest_ago(box, monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 250)
    repo = Repo.find(box.root)
    for key in "abc":
        cache.save(repo, key, {"text": key * 100})
        time.sleep(0.02)
        assert cache.load(repo, "a") == {"text": "a" * 100}
        time.sleep(0.02)
    assert [key for key in "abc" if cache.load(repo, key)] == ["a", "c"]


def test_the_graph_is_printed_as_text_and_as_mermaid(box):
    tests = {"tests": "pytest", "needs": ["end"], "lock": "db", "paths": ["src/**"]}
    box.opt_in(gates={"end": OK, "tests": tests, "review": REVIEW, "slow": {**OK, "only": "door"}})
    assert box.harness("graph").out.splitlines() == [
        "Stage 1",
        "  commit hygiene  (built in)",
        "  source shortcuts  (built in)",
        "  end     run: true",
        "Stage 2",
        "  tests   tests: pytest",
        "          needs: end",
        "          paths: src/**",
        "          lock: db",
        "Stage 3",
        "  review  agent: reviewer-security",
        "          needs: tests, commit hygiene, source shortcuts",
        "The door, into main: the run and tests gates again, on the merged work",
        "  slow    run: true",
    ]
    lines = [line.strip() for line in box.harness("graph", "--mermaid").out.splitlines()]
    assert lines[:4] == ["flowchart LR", 'g0["commit hygiene"]', 'g1["source shortcuts"]', 'g2["end"]']
    assert [line for line in lines if "-->" in line] == [
        *("g2 --> g3", "g3 --> g4", "g0 --> g4", "g1 --> g4", "g4 --> door", "g5 --> door")
    ]
