"""The browser gate in a mission, through `harness plan` and `harness run`."""

import json
import re

from support import missions
from support.missions import COMMIT, attempts, events, plan, states, status, task
from support.repos import write_tree
from support.tools import HARNESS
from support.web import edited, example, gate, path_of, processes, scenario

# Each attempt copies the files that the test laid out for it, and keeps its brief.
WORKER = f'N=$HARNESS_TASK-$HARNESS_ATTEMPT; cat > "$OUT/$N.brief"; cp -R "$OUT/$N/." . && {COMMIT}'
REVIEWER = 'echo "$HARNESS_TASK" >> "$OUT/reviews"; echo "verdict: approve"'
THROWS = edited("web/app.js", "form.elements.title", "form.element.title")
HARMLESS = edited("web/app.js", "Try again.", "Please try again.")
QUICK = scenario(
    "HP-quick",
    "open: /",
    "see: Shopping list",
    "click: Add",
    "response: {url: /api/items, status: 422}",
    covers="web/**",
)


def set_up(box, work, files=QUICK, repairs=3, other_gates=None, **options):
    for name, change in work.items():
        write_tree(box.folder / name, change)
    gates = gate(**{"paths": ["web/**"], "step_timeout": 3, **options}) | (other_gates or {})
    missions.set_up(box, WORKER, REVIEWER, gates, example() | files, budgets={"repairs": repairs})


def judged(box, name):
    """Each status that a gate gave, in order."""
    reports = (json.loads(data) for _, data, _ in events(box, "report"))
    return [report["status"] for report in reports if report["gate"] == name]


def test_a_qa_failure_spends_a_repair_and_the_repair_is_reviewed_and_replayed_again(web):
    set_up(web, {"T1-1": THROWS, "T1-2": HARMLESS})
    plan(web)
    web.harness("run")
    assert attempts(web) == {"T1": 2}
    assert "The page threw TypeError" in (web.folder / "T1-2.brief").read_text()
    assert judged(web, "review") == ["passed", "passed"]
    assert judged(web, "browser") == ["failed", "passed"]
    for commit in web.git("rev-list", "--first-parent", "main").split():
        assert "form.elements.title" in web.git("show", f"{commit}:web/app.js")


def test_when_the_budget_is_gone_the_mission_stops_and_main_is_untouched(web):
    set_up(web, {"T1-1": edited("web/index.html", "basket.svg", "gone.svg")}, repairs=0)
    before = web.git("rev-parse", "main")
    plan(web)
    assert "GET /gone.svg answered 404" in web.harness("run", expect=1).text
    assert (status(web)["mission"]["state"], states(web)) == ("budget_exhausted", {"T1": "failed"})
    assert web.git("rev-parse", "main") == before


def test_coverage_is_decided_before_any_review(web):
    set_up(web, {"T1-1": HARMLESS, "T1-2": QUICK}, files={})
    plan(web, task("T1", paths=["web/**"]))
    web.harness("run")
    assert "browser: if you change web/**, a scenario" in (web.folder / "T1-1.brief").read_text()
    assert "outside its paths" not in web.harness("report", "--html", "-").out
    assert "Not run here: browser" in web.harness("check").err
    assert "id: HP-<name>" in (web.folder / "T1-2.brief").read_text()
    assert (web.folder / "reviews").read_text() == "T1\n"
    assert judged(web, "browser")[-1] == "passed"


def test_a_fix_in_the_ui_needs_a_scenario_that_fails_without_it_and_then_no_test(web):
    change = edited("web/index.html", "<footer>", "<p>Shop well</p><footer>")
    idle, telling = (scenario("HP-motto", "open: /", f"see: {text}") for text in ("Shopping list", "Shop well"))
    suite = {"test_old.py": "import unittest\nclass Old(unittest.TestCase):\n    def test_a(self): assert 1 + 1 == 2\n"}
    unit = {"unit": {"tests": "python3 -B -m unittest"}}
    set_up(web, {"T1-1": change, "T1-2": idle, "T1-3": telling}, QUICK | suite, other_gates=unit, step_timeout=1)
    plan(web, task("T1", kind="fix"))
    web.harness("run")
    assert "drag: {from: ELEMENT" in (web.folder / "T1-1.brief").read_text()
    assert "No new or changed scenario shows what changed in web/index.html" in (web.folder / "T1-2.brief").read_text()
    assert "These pass with it and without it: HP-motto" in (web.folder / "T1-3.brief").read_text()
    assert (states(web), judged(web, "browser")[-2:]) == ({"T1": "merged"}, ["failed", "passed"])


def test_a_worker_tries_its_own_files_in_a_browser_and_gains_no_rights_by_it(web):
    script = """agent-browser open $HARNESS_URL && agent-browser snapshot && sleep 0.1
    agent-browser screenshot $HARNESS_EVIDENCE/page.png; curl -s $HARNESS_URL/api/items; tail -1 $HARNESS_LOG"""
    write_tree(web.folder, {"look": script, "other": "python3 -c 'print(1)'"})
    tries = f'for N in look other; do {HARNESS} try T1 < "$OUT/$N" > "$OUT/$N.out" 2>&1; done'
    missions.set_up(
        web, f"echo '<p>Uncommitted' >> web/index.html; {tries}", None, gate(), example(), budgets={"repairs": 0}
    )
    plan(web)
    web.harness("run", expect=None)
    seen = (web.folder / "look.out").read_text()
    assert all(words in seen for words in ("Uncommitted", '"items": []', "exited 0. Its files are in")), seen
    assert "is not among the commands that you may run" in (web.folder / "other.out").read_text()
    assert not processes(web)


def test_a_weakened_scenario_is_held_even_outside_the_paths_of_the_gate(web):
    set_up(web, {"T1-1": scenario("HP-quick", "open: /", "see: Shopping list", covers="web/**")})
    plan(web)
    assert "HP-quick may prove less" in web.harness("run", expect=3).text
    assert states(web) == {"T1": "held"}
    assert "422" in web.git("show", f"main:{path_of('HP-quick')}")


def test_a_change_that_the_plan_declared_is_not_held(box):
    set_up(box, {})
    plan(box, task("T1", changes_tests=["HP-quick"]))
    missions.build(box, "T1", {path_of("HP-quick"): None})
    box.harness("run")
    assert states(box) == {"T1": "merged"}


def test_a_reviewer_is_told_whether_the_repair_of_a_page_left_a_scenario(web):
    reviewer = (
        'N=$(ls "$OUT" | grep -c review); cat > "$OUT/review$N"; [ "$N" = 2 ] && echo "verdict: approve" || echo '
        '"{verdict: request_changes, findings: [{severity: P0, file: web/app.js, line: 1, summary: Rude $N}]}"'
    )
    kinder = edited("web/app.js", "Try again.", "Kindly try again.")
    guard = scenario("EDG-kind", "open: /", "see: Shopping list")
    for name, change in {"T1-1": HARMLESS, "T1-2": kinder, "T1-3": guard}.items():
        write_tree(web.folder / name, change)
    missions.set_up(web, WORKER, reviewer, gate(paths=["web/**"]), example() | QUICK)
    plan(web)
    web.harness("run")
    assert "the reviewer looks for it" in (web.folder / "T1-2.brief").read_text()
    first, second, third = ((web.folder / f"review{number}").read_text() for number in range(3))
    assert "Scenarios that the repair" not in first
    assert "added or changed: none." in second and "added or changed: EDG-kind." in third


def test_a_missing_browser_spends_no_repair(box):
    set_up(box, {"T1-1": HARMLESS})
    plan(box)
    done = box.harness("run", expect=3, env={"HARNESS_AGENT_BROWSER": "no-such-driver"})
    assert "npm install -g" in done.text
    assert (states(box), attempts(box)) == ({"T1": "held"}, {"T1": 1})


def test_a_server_that_the_work_broke_is_the_workers_to_repair(web):
    set_up(web, {"T1-1": HARMLESS | {"server.py": "raise SystemExit('no such module')"}}, repairs=0)
    plan(web)
    assert "starts without this change, and not with it" in web.harness("run", expect=1).text
    assert "no such module" in web.harness("status", "T1").out


def test_a_server_that_starts_on_neither_side_waits_for_a_person(web):
    set_up(web, {"T1-1": HARMLESS}, serve="exit 7")
    plan(web)
    assert "exited 7" in web.harness("run", expect=3).text
    assert (states(web), attempts(web)) == ({"T1": "held"}, {"T1": 1})


def test_a_fault_that_main_has_too_is_not_blamed_on_the_work(web):

    set_up(web, {"T1-1": HARMLESS}, QUICK | edited("web/index.html", "basket.svg", "gone.svg"))
    plan(web)
    assert "fails the same way without this work" in web.harness("run", expect=3).text
    assert attempts(web) == {"T1": 1}


def test_four_tasks_run_qa_at_once_without_mixing(web):
    names = ["T1", "T2", "T3", "T4"]
    work = {
        f"{name}-1": {f"web/{name}.html": f"<p>Page of {name}" + ("<script>broken()</script>" if name == "T3" else "")}
        | scenario(f"HP-{name}", f"open: /{name}.html", f"see: Page of {name}", covers=f"web/{name}.html")
        for name in names
    }
    # No replay starts until all four servers and browsers are up.
    barrier = 'touch "$OUT/up-$PORT"; until [ "$(ls "$OUT" | grep -c ^up-)" -ge 4 ]; do sleep 0.2; done'
    set_up(web, work, files={}, repairs=0, seed=barrier, timeout=200)
    plan(web, *map(task, names))
    assert re.search(r"T3.*broken is not defined", web.harness("run", expect=1).text)
    assert states(web) == {"T1": "merged", "T2": "merged", "T3": "failed", "T4": "merged"}
    assert not processes(web)


def test_doctor_checks_the_browser_only_where_a_gate_needs_it(web):
    missing = {"HARNESS_AGENT_BROWSER": "no-such-driver"}
    web.opt_in()
    assert "browser" not in web.harness("doctor", env=missing).text.replace(str(web.folder), "")
    web.opt_in(gates=gate())
    assert (
        "npm install -g --ignore-scripts agent-browser@0.41.2" in web.harness("doctor", expect=None, env=missing).text
    )
    assert "Chromium starts" in web.harness("doctor").text
