"""Seeded walks over every verb, comparing the CLI with a reference model of the task states."""

import contextlib
import io
import json
import os
import random
import re
from dataclasses import dataclass

import pytest

from harness.agents.callers import Caller
from harness.cli.context import Context
from harness.cli.main import invoke
from harness.model.transitions import TRANSITIONS
from support import missions

NEEDS = {"A": [], "B": [], "C": [], "D": ["A", "B"]}
REPAIRS, WORKERS = 1, 2
MEDDLING_STEPS = 36  # after which the person only helps the mission to its end


def call(*args, allowed):
    """In this process, because a walk makes hundreds of calls."""
    context, output = Context(), io.StringIO()
    context.caller = Caller("person", "dev")
    with contextlib.redirect_stdout(output), contextlib.redirect_stderr(output):
        status = invoke([str(word) for word in args], context)
    assert status in allowed, output.getvalue()
    return status == 0, output.getvalue()


def enter(box, monkeypatch, **config):
    missions.set_up(box, reviewer=missions.APPROVE, budgets={"repairs": REPAIRS, "workers": WORKERS}, **config)
    missions.plan(box, *(missions.task(name, *needs) for name, needs in NEEDS.items()))
    for name in os.environ.keys() - box.env.keys():
        monkeypatch.delenv(name)
    for name, value in box.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(box.root)


@dataclass
class Expected:
    state: str
    attempts: int = 0
    spent: int = 0
    good: bool = False
    verdict: bool | None = None
    workspace: str = ""

    def reject(self):
        self.spent += 1
        self.state = "failed" if self.spent > REPAIRS else "rejected"


class Walk:
    def __init__(self, box, chance):
        self.box, self.chance, self.stopped, self.serial = box, chance, False, 0
        self.tasks = {name: Expected("waiting" if needs else "ready") for name, needs in NEEDS.items()}

    def call(self, *args):
        return call(*args, allowed=(0, 1))

    def claim(self, name):
        task = self.tasks[name]
        room = sum(other.state == "in_progress" for other in self.tasks.values()) < WORKERS
        done, brief = self.call("claim", name)
        assert done == (not self.stopped and room and task.state in ("ready", "rejected")), brief
        if done:
            task.state, task.attempts = "in_progress", task.attempts + 1
            task.workspace = brief.split("Work only in ")[1].splitlines()[0]
            assert all(os.path.exists(f"{task.workspace}/{need}.txt") for need in NEEDS[name])

    def submit(self, name):
        task = self.tasks[name]
        if task.state == "in_progress":
            task.good = self.chance.random() < 0.75
            self.box.commit({f"{name}.txt": f"{'good' if task.good else 'BAD'} {self.serial}\n"}, cwd=task.workspace)
        assert self.call("submit", name)[0] == (task.state == "in_progress")
        if task.state == "in_progress":
            task.state, task.verdict = "submitted", None

    def review(self, name):
        task, passes = self.tasks[name], self.chance.random() < 0.75
        findings = [] if passes else [{"severity": "P0", "summary": f"Fault {self.serial}"}]
        report = self.box.folder / "report.json"
        report.write_text(json.dumps({"verdict": "approve", "findings": findings}))
        due = not self.stopped and task.state == "in_review" and task.verdict is None
        assert self.call("review", name, report)[0] == due
        task.verdict = passes if due else task.verdict

    def step(self, _):
        self.call("step")
        while {"do": "step"} in json.loads(self.call("next", "--json")[1])["actions"]:
            self.call("step")
        for task in [] if self.stopped else self.tasks.values():
            if task.state == "submitted" and task.good:
                task.state = "in_review"
            elif task.state == "in_review" and task.verdict:
                task.state = "merged"
            elif task.state == "submitted" or (task.state == "in_review" and task.verdict is False):
                task.reject()
        needed = {self.tasks[need].state for need in NEEDS["D"]}
        if self.tasks["D"].state == "waiting":
            self.tasks["D"].state = "blocked" if "failed" in needed else "ready" if needed == {"merged"} else "waiting"

    def stop_or_resume(self, _):
        self.call("resume" if self.stopped else "stop")
        self.stopped = not self.stopped
        for task in self.tasks.values():
            if task.state == "in_progress":
                task.state, task.attempts = "rejected" if task.spent else "ready", task.attempts - 1

    def choose(self):
        name = self.chance.choice(list(NEEDS))
        if self.chance.random() < (0.5 if self.stopped else 0.05):
            return self.stop_or_resume, name
        useful = {"ready": self.claim, "rejected": self.claim, "in_progress": self.submit, "in_review": self.review}
        if self.chance.random() < 0.6:
            return useful.get(self.tasks[name].state, self.step), name
        return self.chance.choice([self.claim, self.submit, self.review, self.step]), name

    def compare(self):
        found = json.loads(self.call("status", "--json")[1])
        seen = {task["id"]: (task["state"], task["attempts"]) for task in found["tasks"]}
        assert seen == {name: (task.state, task.attempts) for name, task in self.tasks.items()}
        assert all(task.attempts <= REPAIRS + 1 for task in self.tasks.values())
        merged = [name for name, task in self.tasks.items() if task.state == "merged"]
        on_main = self.box.run(["git", "grep", "-c", "good", "main", "--", "*.txt"]).out.split()
        assert on_main == [f"main:{name}.txt:1" for name in merged]
        return found["mission"]["state"]


@pytest.mark.parametrize("seed", range(4))
def test_the_engine_follows_the_model(box, monkeypatch, seed):
    enter(box, monkeypatch)
    walk = Walk(box, random.Random(seed))
    while (state := walk.compare()) in ("running", "stopped"):
        walk.serial += 1
        assert walk.serial < 1000, "the mission never ended"
        verb, name = walk.choose()
        verb(name)
    assert state == ("complete" if {task.state for task in walk.tasks.values()} == {"merged"} else "budget_exhausted")
    missions.assert_tidy(box)


class Meddling:
    """A walk in which a person also decides, and edits the branch. It knows what may be on main, and what may not."""

    def __init__(self, box, chance):
        self.box, self.chance, self.serial = box, chance, 0
        self.start = box.git("rev-parse", "main")
        self.states, self.workspaces, self.texts = {}, {}, {}
        self.objections = {}  # task -> what its reviewer last said against it: "P1" or "doubt"
        self.cleared = set()  # the texts that a reviewer or the person let through
        self.purged = set()  # the person's commits that they took off main

    def call(self, *args):
        return call(*args, allowed=(0, 1, 3))

    def look(self):
        found = json.loads(self.call("status", "--json", "m1")[1])
        self.states = {task["id"]: task["state"] for task in found["tasks"]}
        return found["mission"]["state"]

    def on_main(self):
        lines = self.box.run(["git", "grep", "-h", "", "main", "--", "*.txt"]).out.splitlines()
        return {line[0]: line for line in lines}

    def claim(self, name):
        done, brief = self.call("claim", name)
        if done:
            assert self.on_main().keys() >= set(NEEDS[name])
            self.workspaces[name] = brief.split("Work only in ")[1].splitlines()[0]

    def submit(self, name):
        self.texts[name] = f"{name} {'good' if self.chance.random() < 0.9 else 'BAD'} {self.serial}"
        self.objections.pop(name, None)
        self.box.commit({f"{name}.txt": f"{self.texts[name]}\n"}, f"Write {self.serial}", cwd=self.workspaces[name])
        assert self.call("submit", name)[0]

    def review(self, name):
        objection = self.chance.choice(["", "", "P1", "doubt"])
        finding = {"severity": "P1", "file": f"{name}.txt", "line": 1, "summary": f"Fault {self.serial}"}
        report = {"verdict": "approve", "findings": [finding] if objection == "P1" else []}
        report["confidence"] = "low" if objection == "doubt" else "high"
        (self.box.folder / "report.json").write_text(json.dumps(report))
        if self.call("review", name, self.box.folder / "report.json")[0]:
            self.objections[name] = objection
            if not objection:
                self.cleared.add(self.texts[name])

    def decide(self, name, *options, allowed):
        done, said = self.call("approve", f"m1/{name}", *options)
        assert done == (self.states[name] in allowed), said
        self.look()
        return done

    def approve(self, name):
        if self.decide(name, allowed={"held"}) and self.objections.get(name) == "doubt":
            self.cleared.add(self.texts[name])

    def waive(self, name):
        finding = re.search(r"\bF[0-9a-f]{4,}\b", self.call("status", f"m1/{name}")[1])
        if finding and self.call("approve", f"m1/{name}", "--waive", finding[0], "--reason", "Fine")[0]:
            self.cleared.add(self.texts[name])

    def send_back(self, name):
        if self.decide(name, "--send-back", "Again", allowed={"held", "approved", "failed", "rejected"}):
            assert self.states[name] in ("rejected", "waiting")

    def drop(self, name):
        if self.decide(name, "--drop", allowed=set(TRANSITIONS) - {"merged", "dropped"}):
            assert self.states[name] == "dropped"

    def commit(self, _):
        self.box.commit({f"mine-{self.serial}": "1\n"}, f"Mine {self.serial}")

    def revert(self, name):
        added = self.box.git("log", "-1", "--first-parent", "--format=%H", "main", "--", f"{name}.txt")
        self.box.git("revert", "-m1", "--no-edit", added)

    def reset(self, _):
        if self.box.git("log", "-1", "--format=%s").startswith("Mine"):
            self.purged.add(self.box.git("rev-parse", "main"))
        self.box.git("reset", "-q", "--hard", "HEAD^")

    def rebase(self, _):
        self.box.git("rebase", "-qf", "--rebase-merges", "--signoff", self.start)

    def step(self, _):
        self.call("step", "m1")

    def choose(self):
        name = self.chance.choice([name for name, state in self.states.items() if state != "dropped"] or ["A"])
        state, roll = self.states[name], self.chance.random()
        if self.serial < MEDDLING_STEPS and roll < 0.25:
            edits = [self.commit]
            if self.box.git("rev-parse", "main") != self.start:
                edits += [self.reset, self.rebase]
            if merged := sorted(self.on_main()):
                edits, name = [*edits, self.revert, self.revert], self.chance.choice(merged)
            return self.chance.choice(edits), name
        if self.serial < MEDDLING_STEPS and roll < 0.33:
            return self.chance.choice([self.approve, self.send_back] * 3 + [self.drop]), name
        useful = {
            "ready": [self.claim],
            "in_progress": [self.submit],
            "in_review": [self.review],
            "rejected": [self.claim, self.waive],
            "held": [self.approve, self.approve, self.send_back],
            "failed": [self.send_back, self.waive],
            "blocked": [self.drop],
        }
        return self.chance.choice(useful.get(state, [self.step])), name

    def check(self):
        """After the engine has looked at the branch."""
        mission, there = self.look(), self.on_main()
        assert {name for name, state in self.states.items() if state == "merged"} <= there.keys()
        assert all("good" in text and text in self.cleared for text in there.values())
        assert self.purged.isdisjoint(self.box.git("rev-list", "main").split())
        return mission


@pytest.mark.parametrize(("style", "seed"), [("commit", 0), ("squash", 1)])
def test_nothing_wrong_counts_as_merged_whatever_a_person_decides_or_does_to_the_branch(box, monkeypatch, style, seed):
    enter(box, monkeypatch, merge=style)
    walk = Meddling(box, random.Random(seed))
    while walk.check() != "complete":
        walk.serial += 1
        assert walk.serial < 400, f"the mission never ended: {walk.states}"
        verb, name = walk.choose()
        before = walk.on_main()
        verb(name)
        edited = walk.on_main()
        if verb in (walk.revert, walk.reset) or walk.chance.random() < 0.6:
            walk.step(name)
        walk.look()
        # Harness takes nothing off the branch, and what it puts there is a merged task.
        assert edited.keys() <= walk.on_main().keys()
        assert all(walk.states[new] == "merged" for new in walk.on_main().keys() - edited.keys() - before.keys())
    missions.assert_tidy(box)
