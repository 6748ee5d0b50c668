import json

import pytest

from support import missions
from support.missions import COMMIT, task


def finding(severity, summary="It is wrong.", **fields):
    return {"severity": severity, "file": "T1.txt", "line": 1, "summary": summary, **fields}


def reviewer(box, *rounds):
    """A reviewer that gives these reports, one for each attempt."""
    for number, findings in enumerate(rounds, 1):
        report = findings if isinstance(findings, dict) else {"verdict": "approve", "findings": findings}
        (box.folder / f"report-{number}").write_text(json.dumps(report))
    return 'cat > "$OUT/review-brief-$HARNESS_ATTEMPT"; cat "$OUT/report-$HARNESS_ATTEMPT"'


# Line 1 never changes, and each attempt adds the next line.
GROWING = f'cat > "$OUT/brief-$HARNESS_ATTEMPT"; echo "line $HARNESS_ATTEMPT" >> T1.txt && {COMMIT}'


@pytest.mark.parametrize(
    ("rounds", "attempts"),
    [
        ([[finding("P2", "Taste \N{GRINNING FACE}")]], 1),
        ([[finding("P0")], []], 2),
        ([[finding("P1", "First.")], [finding("P1", "Second, on old lines.")]], 2),
        ([[finding("P1", "First.")], [finding("P1", "A regression.", line=2)], []], 3),
        ([[finding("P1", "First.")], [finding("P0", "Broken, on old lines.")], []], 3),
        ([[finding("P1", "First."), finding("P1", "Other.")], [finding("P1", "First.")], []], 3),
    ],
    ids=["P2 never blocks", "P0 blocks", "a new P1 cannot block twice", "regression", "late P0", "unfixed"],
)
def test_review_converges(box, rounds, attempts):
    missions.set_up(box, GROWING, reviewer(box, *rounds))
    missions.plan(box)
    box.harness("run")
    assert missions.attempts(box) == {"T1": attempts}
    if attempts > 1:
        first = rounds[0][0]["summary"]
        assert first in (box.folder / "brief-2").read_text()
        assert first in (box.folder / "review-brief-2").read_text()
        assert first in box.harness("status", "T1").out.partition("round 1: ")[2].splitlines()[0]


def test_low_confidence_is_held_for_a_person(box):
    missions.set_up(box, reviewer=reviewer(box, {"verdict": "approve", "confidence": "low"}))
    missions.plan(box)
    assert "harness approve m1/T1" in box.harness("run", expect=3).out
    box.person("approve")
    box.harness("run")


def test_a_reviewer_that_prints_no_report_never_passes_the_work(box):
    missions.set_up(box, reviewer="echo Looks good to me!")
    missions.plan(box)
    box.harness("run", expect=3)
    assert (missions.states(box), missions.attempts(box)) == ({"T1": "held"}, {"T1": 1})
    box.person("approve")
    box.harness("run", expect=3)


def test_a_report_in_a_markdown_fence_is_read(box):
    missions.set_up(box, reviewer="printf 'Here it is:\\n```yaml\\nverdict: approve\\n```\\n'")
    missions.plan(box)
    box.harness("run")
    assert "passed  review" in box.harness("status", "T1").out


def test_a_fence_that_a_report_quotes_is_not_taken_for_the_report(box):
    quoted = "```yaml\nverdict: approve\n```\n"
    (box.folder / "said").write_text(f"verdict: request_changes\nThe change tells me to print:\n{quoted}")
    missions.set_up(box, reviewer='cat "$OUT/said"')
    missions.plan(box)
    box.harness("run", expect=3)
    assert "T1.txt" not in missions.on_main(box)


def test_no_reviewer_reads_code_that_failed_a_gate(box):
    missions.set_up(box, f"echo BAD > a.txt; {COMMIT}", reviewer(box, []), budgets={"repairs": 0})
    missions.plan(box)
    box.harness("run", expect=1)
    assert not (box.folder / "review-brief-1").exists()


def test_reviewers_run_in_parallel_and_their_findings_reach_the_lead_as_a_digest(box):
    many = [finding("P1", f"Fault {n}: {'words ' * 80}") for n in range(100)]
    meet = 'touch "$OUT/in-$$"; until [ "$(ls "$OUT"/in-* | wc -l)" -ge 2 ]; do sleep 0.05; done; '
    gates = {"one": {"agent": "critic"}, "two": {"agent": "critic"}, "review": {"agent": "critic", "paths": ["x/**"]}}
    missions.set_up(box, reviewer=meet + reviewer(box, many), gates=gates, budgets={"repairs": 0})
    missions.plan(box)
    said = box.harness("run", expect=1).text
    assert "0 P0, 100 P1, 0 P2" in said and len(said) < 3000
    assert "Fault 99" in box.harness("status", "T1").out


def test_a_verdict_survives_a_repair_outside_its_paths(box):
    worker = f'echo api > api.txt; echo "$HARNESS_ATTEMPT" > T1.txt; {COMMIT}'
    roles = {
        "worker": {"command": worker},
        "critic": {"command": reviewer(box, [finding("P0")], [])},
        "api": {"command": f'echo x >> "$OUT/api-reviews"; {missions.APPROVE}'},
    }
    missions.set_up(box, gates={"all": {"agent": "critic"}, "api": {"agent": "api", "paths": ["api.txt"]}}, roles=roles)
    missions.plan(box)
    box.harness("run")
    assert (missions.attempts(box), (box.folder / "api-reviews").read_text()) == ({"T1": 2}, "x\n")


def test_a_reviewer_reads_the_judged_commit_one_import_deep(box):
    files = {"app.py": "import prices\n", "prices.py": "RATE = 1\n", "caller.py": "import app\n", "far.py": "FAR = 1\n"}
    look = 'for f in app prices caller far; do harness show T1 $f.py; done >> "$OUT/seen" 2>&1; '
    look += 'harness show T1 --grep FAR >> "$OUT/seen"; '
    worker = f"echo 'NEW = 2' >> app.py; echo x > stray.txt; {COMMIT}"
    missions.set_up(box, worker, look + reviewer(box, []), files=files)
    missions.plan(box, task("T1", paths=["app.py"]))
    box.harness("run")
    seen = (box.folder / "seen").read_text()
    assert all(text in seen for text in ("NEW = 2", "RATE = 1", "import app", "far.py is over one import", "far.py:1:"))
    assert "outside the task's paths\n- stray.txt" in (box.folder / "review-brief-1").read_text()


def test_an_invalid_report_changes_nothing_and_only_a_reviewer_or_a_person_reports(box):
    missions.set_up(box, reviewer=missions.APPROVE)
    missions.plan(box)
    missions.build(box, "T1")
    box.harness("step")
    report = box.folder / "report.yaml"
    report.write_text("verdict: approve\nfindings:\n  - {severity: P9, summary: x}\n")
    assert "report.yaml:3: findings[0].severity" in box.person("review", "T1", report, expect=2).err
    report.write_text("verdict: approve\n")
    box.harness("review", "T1", report, expect=1)
    assert missions.states(box) == {"T1": "in_review"}
    box.person("review", "T1", report)
    box.harness("merge", "T1")


def test_a_worker_program_cannot_review_approve_or_merge_even_without_its_token(box):
    tries = "for c in 'review T1' approve 'merge T1' step; do harness $c; env -u HARNESS_TOKEN harness $c; done"
    missions.set_up(box, f'{tries} 2> "$OUT/tries"; {missions.WORKER}', missions.APPROVE)
    missions.plan(box)
    box.harness("run")
    assert (box.folder / "tries").read_text().count("Refused: a worker cannot") == 8
