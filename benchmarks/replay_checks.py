"""Replay consecutive commits of real projects through `harness check`, and print each that does not pass.

    python benchmarks/replay_checks.py FOLDER/OF/CLONES [NAME ...]

replay_checks.yaml names the projects, their last commits and their gates, whose programs must be on PATH. Each commit
is checked on a branch and then merged, whatever the verdict. One that fails is also run without harness, to see whether
it was green. This runs the projects' own tests, so read them first.
"""

import argparse
from collections import Counter
from pathlib import Path

import history
import yaml

PROJECTS = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text())


def is_green(box, gates):
    """Whether each gate's bare command exits 0."""
    statuses = [box.run(["sh", "-c", gate.get("run") or gate["tests"]]).status for gate in gates.values()]
    box.git("reset", "-q", "--hard")
    box.git("clean", "-qfdx")
    return not any(statuses)


def check(box, gates):
    """The verdict on the branch, and the lines that explain it."""
    done = box.harness("check", "--json", expect=None)
    if not done.out.startswith("{"):
        return "no verdict", done.text.splitlines()
    status, holds, lines = done.json["status"], set(), []
    for gate in done.json["gates"]:
        if gate["status"] not in ("passed", "skipped"):
            findings = [each for each in gate["findings"] if not each["excused"]]
            holds |= {each["hold"] for each in findings if each["hold"]}
            lines.append(f"{gate['status']} {gate['gate']}: {gate['summary']}")
            for each in findings:
                lines.append(f"  {each['file']}:{each['line']} {each['summary']}")
                lines += [f"    {line}" for line in each["detail"].splitlines()[-12:]]
    if status == "passed":
        return status, lines
    if (status != "held" or "red_on_base" in holds) and not is_green(box, gates):
        return "red without harness", lines
    return (f"held for {' and '.join(sorted(holds))}" if status == "held" else status), lines


def replay(repo, last, gates, count):
    commits = repo.git("rev-list", "--first-parent", "--reverse", f"--max-count={count}", last).split()
    with history.opted_in(repo, f"{commits[0]}^", {"gates": gates}) as box:
        for commit in commits:
            subject = repo.git("log", "-1", "--format=%s", commit)
            box.git("switch", "-qC", "work")
            box.git("read-tree", "--reset", "-u", commit)
            box.git("checkout", "main", "--", history.CONFIG)
            box.commit(message=subject)
            verdict, lines = check(box, gates)
            print(f"{commit[:8]} {verdict}: {subject}", *(f"    {line}" for line in lines), sep="\n", flush=True)
            box.git("branch", "-f", "main", "work")
            yield verdict


def tally(verdicts):
    return ", ".join(f"{number} {verdict}" for verdict, number in verdicts.most_common())


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clones", type=Path, help="a folder with a clone of each project, under the project's name")
    parser.add_argument("names", nargs="*", help="only these projects")
    parser.add_argument("--count", type=int, default=30, help="commits for each project")
    parser.add_argument("--last", help="the newest commit to replay, in place of the listed one")
    options = parser.parse_args()
    if unknown := set(options.names) - set(PROJECTS):
        parser.error(f"not in replay_checks.yaml: {', '.join(sorted(unknown))}")
    total = Counter()
    for name in options.names or PROJECTS:
        repo, listed = history.project(options.clones / name), PROJECTS[name]
        verdicts = Counter(replay(repo, options.last or listed["last"], listed["gates"], options.count))
        print(f"== {name}: {tally(verdicts)}", flush=True)
        total += verdicts
    print(f"== {total.total()} commits: {tally(total)}")


if __name__ == "__main__":
    main()
