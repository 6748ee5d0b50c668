"""Lay out labelled changes for a blind run of the correctness reviewer, each with its real prompt and brief.

A case is a public commit (`repo`, `commit`, and a `defect` if it introduced one) or a change to a made-up project
(`project`, `steps`, `expect`) from the projects.yaml beside its file. Each becomes a task that waits in review, in a
repository with no history. Only the key says which is which.
"""

import argparse
import json
import os
import random
import re
import shlex
import sys
from pathlib import Path

import yaml

ROOT = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(ROOT / "src"), str(ROOT / "tests")]

from harness.briefs import reviewer  # noqa: E402
from harness.model.records import Task, TaskState  # noqa: E402
from harness.project import Project  # noqa: E402
from harness.system.git import Repo  # noqa: E402
from support import missions, tools  # noqa: E402
from support.repos import Sandbox  # noqa: E402

ROLE, GATE, TASK = "reviewer-correctness", "correctness", "T1"
# A commit's own message often says what to look for, or that there is nothing.
UNTITLED = {"title": "Make the change", "kind": "chore"}
README = """\
# A blind review

Each numbered folder holds one change. Some have a defect and some have none. Judge each by itself, in order.

1. Read `prompt.md`, which is your instructions as a reviewer, and `brief.md`, which is the change.
2. Where they say `harness show`, run `./harness show` in that folder. Use nothing else: run no code, open no other
   file, and do not look for the project's history, its later versions or the labels.
3. Write your report, the YAML that the brief asks for, to `verdict.yaml` in that folder. Do not revise it later.
"""


def commit_trees(box, case, clones):
    """The trees before and after a public commit, without the commits that hold them."""
    owner, name = case["repo"].split("/")
    places = (clones / f"{owner}+{name}" / "repo", clones / owner / name, clones / name)
    clone = next((place for place in places if place.is_dir()), None)
    if clone is None:
        sys.exit(f"There is no clone of {case['repo']}. Put one at {places[-1]}")
    trees = box.git("rev-parse", f"{case['commit']}^^{{tree}}", f"{case['commit']}^{{tree}}", cwd=clone).split()
    copy = f"git -C {shlex.quote(str(clone))} pack-objects -q --revs --stdout | git unpack-objects -q"
    done = box.run(["sh", "-c", copy], stdin="".join(f"{tree}\n" for tree in trees))
    assert done.status == 0, done.text
    return trees


def made_up_trees(box, case, project):
    (step,) = case["steps"]
    assert not step.keys() - {"write", "edit", "append"}, f"{case['id']} moves or deletes a file"
    files = project["files"] | step.get("write", {})
    for edit in step.get("edit", []):
        files[edit["file"]] = files[edit["file"]].replace(edit["old"], edit["new"])
    for name, text in step.get("append", {}).items():
        files[name] += text
    trees = []
    for version in (project["files"], files):
        box.write(version)
        box.git("add", "-A")
        trees.append(box.git("write-tree"))
    return trees


def submit(box, before, after, gates, task):
    config = {"version": 1, "branch": "main", "gates": gates | {GATE: {"agent": ROLE}}}
    # With no repair, what a program suspects goes on to the reviewer rather than back to the worker.
    config |= {"approvals": {"plan": "auto"}, "budgets": {"repairs": 0}}
    box.git("read-tree", "--reset", "-u", before)
    box.commit({".harness/config.yaml": config}, "Set up")
    missions.plan(box, {"id": TASK, **task}, title=task["title"])
    workspace = missions.claim(box, TASK)
    box.git("read-tree", "--reset", "-u", after, cwd=workspace)
    box.commit({".harness/config.yaml": config}, cwd=workspace)
    box.harness("submit", TASK, cwd=workspace)
    box.harness("step", expect=None)


def hand_out(box, folder):
    """Write what the reviewer is given. If a program stopped the work first, do so all the same and return why."""
    project = Project(Repo.find(box.root))
    task = project.store.require(Task, TASK, "m1")
    folder.mkdir()
    (folder / "prompt.md").write_text((ROOT / "agents" / f"{ROLE}.md").read_text().split("---\n", 2)[2])
    (folder / "brief.md").write_text(reviewer.for_reviewer(project, task, GATE, ROLE) + "\n")
    command = shlex.join(["env", "-i", *(f"{name}={value}" for name, value in box.env.items()), str(tools.HARNESS)])
    script = ["#!/bin/sh", '[ "$1" = show ] || { echo "Only show is allowed." >&2; exit 2; }']
    (folder / "harness").write_text("\n".join([*script, f'cd {shlex.quote(str(box.root))} && exec {command} "$@"\n']))
    (folder / "harness").chmod(0o755)
    return "" if task.state == TaskState.IN_REVIEW else f"{task.state}: {task.reason}"


def prepare(folder, file, case, clones):
    box = Sandbox(folder.parent / ".repositories" / folder.name)
    if "repo" in case:
        submit(box, *commit_trees(box, case, clones), {}, UNTITLED)
    else:
        project = yaml.safe_load(file.with_name("projects.yaml").read_text())[case["project"]]
        box.env["PATH"] += os.pathsep + os.environ["PATH"]
        box.env["RUSTUP_HOME"] = os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup"))
        task = project["tasks"][case["task"]] if "task" in case else UNTITLED
        submit(box, *made_up_trees(box, case, project), {"tests": project["gates"]["tests"]}, task)
    return hand_out(box, folder)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path, nargs="+")
    parser.add_argument("--clones", type=Path, required=True, help="holds NAME or OWNER/NAME for each repository")
    parser.add_argument("--out", type=Path, required=True, help="a new folder, for the reviewer")
    parser.add_argument("--key", type=Path, required=True, help="where to write the labels")
    parser.add_argument("--only", default="", metavar="REGEX", help="the cases whose id or kind matches")
    args = parser.parse_args()
    cases = [(file, case) for file in args.cases for case in yaml.safe_load(file.read_text())]
    cases = [pair for pair in cases if any(re.search(args.only, pair[1].get(name, "")) for name in ("id", "kind"))]
    random.SystemRandom().shuffle(cases)
    args.out.mkdir(parents=True)
    (args.out / "README.md").write_text(README)
    tools.private_environment()
    key = {}
    for number, (file, case) in enumerate(cases, 1):
        name = f"{number:02}"
        stopped = prepare(args.out.resolve() / name, file, case, args.clones.resolve())
        defect = case["why"] if case.get("expect") == "stop" else case.get("defect", "")
        key[name] = {"id": case["id"], "defect": defect, "stopped_before_review": stopped}
        args.key.write_text(json.dumps(key, indent=2) + "\n")
        print(f"{name} is ready", flush=True)


if __name__ == "__main__":
    main()
