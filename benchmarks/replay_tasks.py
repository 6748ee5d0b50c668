"""Replay a project's real features and fixes as mission tasks, and print each that does not merge.

    python benchmarks/replay_tasks.py PATH/TO/CLONE 'python -m pytest -q' --count 30

A scripted worker commits each change on top of its parent. Nobody reviews, and no repair is allowed. This runs the
project's own tests, so read them first.
"""

import argparse
import re
from collections import Counter
from pathlib import Path

import history  # first, since it makes the rest importable

# isort: split
from harness.gates.tests.changes.sides import TEST_FILES
from harness.system.globs import matching
from harness.system.source_trees import language_of
from support import missions

SUBJECTS = {"feature": r"(^|: )(add|feat|support|implement|allow|introduce)", "fix": r"(^|: )fix"}
VERDICT = re.compile(r"^(?:(?:failed|held|error) .*|  P[01] .*)", re.M)


def candidates(repo, last, kind):
    """Commits whose subject says so, and that change both code and tests. Newest first."""
    for line in repo.git("log", "--no-merges", "--min-parents=1", "--format=%H %s", last).splitlines():
        commit, _, subject = line.partition(" ")
        if re.search(SUBJECTS[kind], subject, re.I):
            source = [path for path in repo.changed(f"{commit}^", commit) if language_of(path)]
            tests = matching([*TEST_FILES, "test/", "tests/"], source)
            if (tests and len(tests) < len(source)) or any(path.endswith(".rs") for path in source):
                yield commit, subject


def replay(repo, commit, options):
    """The task's state, and what its gates said."""
    config = {
        "gates": {"tests": {"tests": options.command}},
        "roles": {"worker": {"command": f"git cherry-pick {commit}"}},
        "approvals": {"plan": "auto"},
        "budgets": {"repairs": 0},
    }
    if options.setup:
        config["setup"] = options.setup
    with history.opted_in(repo, f"{commit}^", config) as box:
        planned = missions.plan(box, missions.task("T1", kind=options.kind), expect=None)
        box.harness("run", expect=None)
        if planned.status or not missions.attempts(box)["T1"]:
            return "not started", planned.text
        return missions.states(box)["T1"], box.harness("status", "T1").out


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clone", type=Path)
    parser.add_argument("command", help="runs the project's tests")
    parser.add_argument("--setup", default="")
    parser.add_argument("--last", default="HEAD", help="the newest commit to replay")
    parser.add_argument("--count", type=int, default=30)
    parser.add_argument("--kind", choices=SUBJECTS, default="feature")
    parser.add_argument("--verbose", action="store_true", help="print every task's whole report")
    options = parser.parse_args()
    repo = history.project(options.clone)
    states = Counter()
    for commit, subject in candidates(repo, options.last, options.kind):
        state, said = replay(repo, commit, options)
        states[state] += 1
        proven = re.search(r"a break in \d+ of \d+ changed functions?", said)
        print(f"{commit[:8]} {state}: {subject}" + (f" (tests notice {proven[0]})" if proven else ""), flush=True)
        if options.verbose:
            print(said, flush=True)
        elif state != "merged":
            print(*(f"    {line}" for line in VERDICT.findall(said) or said.splitlines()), sep="\n", flush=True)
        if states.total() == options.count:
            break
    print(", ".join(f"{number} {state}" for state, number in states.most_common()) or "No commit fits.")


if __name__ == "__main__":
    main()
