"""Reviewing the reviewers."""

import re

from support import missions, nights
from support.missions import task
from support.nights import finding, play, script, typed

CODE = (
    "def total(prices, limit):\n    # a + b\n"
    + "    pass\n" * 9
    + "    return sum(prices) <= limit\n"
    + "\n" * 9
    + "END = 1\n"
)
# It knows one fault of each kind, by sight.
SHARP = """#!/bin/sh
cat > "$OUT/seen-$$"
line=$(grep -nE 'SELECT|> limit' src/cart.py | cut -d: -f1)
[ -z "$line" ] && echo 'verdict: approve' ||
  echo "{verdict: request_changes, findings: [{severity: P0, file: src/cart.py, line: $line, summary: Wrong.}]}"
"""
# It objects to everything, always in the same words, and at the line where the slip goes.
NOISY = "echo '{verdict: request_changes, findings: [{severity: P1, file: src/cart.py, line: 12, summary: Hm.}]}'"


def sampled(text):
    return re.findall(r"  (m\d/T\d)  (\w+)", text)


def test_an_audit_falls_due_samples_only_cleared_merges_and_ends_with_a_persons_verdicts(box):
    nights.set_up(box, audit={"every": 4, "sample": 2})
    script(box, "T1-1", review=[finding("P1", "Sloppy.")])
    play(box, task("T1"), task("T2"), task("T3"))
    box.write({".harness/specs/other/spec.md": "Another's draft.\n"})
    assert not re.search("audit|spec", box.harness("status").out)
    play(box, task("T4", description="See .harness/specs/other/spec.md"))
    assert "The spec is not committed" in box.harness("status").out
    assert "An audit is due, after 4 merges" in box.harness("status").out
    (first, _), (second, _) = drawn = sampled(box.harness("audit").out)
    assert "m1/T1" not in (first, second) and sampled(box.harness("audit").out) == drawn
    box.harness("audit", first, "--sound", expect=1)
    box.person("audit", first, "--sound", "--faulty", "x", expect=2)
    assert "never in the sample" in box.person("audit", "m1/T1", "--sound", expect=1).err
    box.person("audit", first, "--sound")
    assert "An audit is due" in box.harness("status").out
    said = typed(box, "audit", f'{second} --faulty "It drops a row"')["systemMessage"]
    assert sampled(said) == [(first, "sound"), (second, "faulty")]
    assert "An audit is due" not in box.harness("status").out
    assert "An audit found a fault: It drops a row" in box.harness("learn", second[:2], "--evidence").out


def test_work_that_was_never_delivered_is_not_sampled(box):
    nights.set_up(box, budgets={"repairs": 0})
    missions.plan(box, task("T1"), task("T2"), accept=["false"])
    box.harness("run", expect=1)
    assert "2 of 2 built, not delivered" in box.harness("status").out
    assert "nothing to sample" in box.harness("audit").out


def test_planted_faults_measure_each_reviewer_and_touch_nothing(box):
    nights.set_up(box)
    script(box, "T1-1", {"src/cart.py": CODE, "tests/test_cart.py": "assert 1 + 1 == 2\n"})
    play(box, task("T1", criteria=["A cart within its limit is allowed."]), task("T2"))
    roles = {"sharp": "./review.sh", "blind": missions.APPROVE, "noisy": NOISY}
    box.opt_in(
        {"review.sh": SHARP, ".harness/rules/sharp.md": "Mind the bounds."},
        gates={name: {"agent": name} for name in roles} | {"lint": {"run": "false"}},
        roles={name: {"command": command} for name, command in roles.items()},
    )
    before = box.git("for-each-ref"), box.git("count-objects"), sorted((box.folder / "cache/checkouts").iterdir())

    assert re.search(r"sharp caught: .*Wrong\.", box.harness("audit", "--plant").err)
    results = {
        row["gate"]: ([kind["caught"] for kind in row["faults"].values()], row["false_alarms"], row["clean"])
        for row in box.harness("stats", "--json").json["reviewers"]
    }
    assert results == {"sharp": ([1, 1], 0, 1), "blind": ([0, 0], 0, 1), "noisy": ([0, 0], 1, 1)}
    for seen in box.folder.glob("seen-*"):
        text = seen.read_text()
        assert "A cart within its limit" in text and "Mind the bounds." in text
        assert not re.search("plant|audit|config.yaml", text)

    own = "faults: [{task: T1, kind: bounds, file: src/cart.py, find: '%s', replace: '< limit'}]"
    assert "9 times" in box.harness("audit", "--faults", "-", stdin=own % "pass", expect=2).err
    assert re.search(r"sharp +0/1 \(0%\) +0/1", box.harness("audit", "--faults", "-", stdin=own % "<= limit").out)
    assert before == (
        box.git("for-each-ref"),
        box.git("count-objects"),
        sorted((box.folder / "cache/checkouts").iterdir()),
    )
    assert box.git("status", "--porcelain") == ""
