"""Seeded walks over every verb, comparing the CLI with a reference model of the task states."""

import contextlib
import io
import json
import os
import random
from dataclasses import dataclass

import pytest

from harness.cli.context import Context
from harness.cli.main import invoke
from harness.mission.callers import Caller
from support import missions

NEEDS = {"A": [], "B": [], "C": [], "D": ["A", "B"]}
REPAIRS, WORKERS = 1, 2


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
        """In this process, because a walk makes hundreds of calls."""
        context, output = Context(), io.StringIO()
        context.caller = Caller("person", "dev")
        with contextlib.redirect_stdout(output), contextlib.redirect_stderr(output):
            status = invoke([str(word) for word in args], context)
        assert status in (0, 1), output.getvalue()
        return status == 0, output.getvalue()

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
    missions.set_up(box, reviewer=missions.APPROVE, budgets={"repairs": REPAIRS, "workers": WORKERS})
    missions.plan(box, *(missions.task(name, *needs) for name, needs in NEEDS.items()))
    for name in os.environ.keys() - box.env.keys():
        monkeypatch.delenv(name)
    for name, value in box.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(box.root)
    walk = Walk(box, random.Random(seed))
    while (state := walk.compare()) in ("running", "stopped"):
        walk.serial += 1
        assert walk.serial < 1000, "the mission never ended"
        verb, name = walk.choose()
        verb(name)
    assert state == ("complete" if {task.state for task in walk.tasks.values()} == {"merged"} else "budget_exhausted")
    missions.assert_tidy(box)
