"""Run state that version 0.1.0 wrote still opens, and its work can be finished.

The folder `0.1.0` holds what that version left, with programs for roles: the repository, the database, and the other
files in `.git/harness`. Never write it again with newer code. In it:

- m1 is complete. A1 was rejected once and repaired, and A2 followed it.
- m2 is paused at its cap on agents. B1 is merged, B2 is held, B3 waits for B2, and B4 awaits its reviewer.
- Nobody knows whether the outside action v1 happened.
"""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from harness.model.records import Agent, Mission, Round, Task
from harness.system.record import from_json, to_json
from support import missions
from support.repos import write_tree

RELEASED = Path(__file__).with_name("0.1.0")
SEND = ["--", "sh", "-c", 'echo sent >>"$OUT/sent"; exit 1']


@pytest.fixture
def released(box):
    def read(name):
        return (RELEASED / name).read_text().replace("@FOLDER@", str(box.folder))

    assert box.run(["git", "fast-import", "--quiet"], stdin=read("repository.fast-import")).status == 0
    box.git("reset", "--quiet", "--hard", "main")
    state = box.root / ".git/harness"
    write_tree(state, json.loads(read("files.json")))
    with closing(sqlite3.connect(state / "state.db")) as db:
        db.executescript(read("state.sql"))
    box.env["OUT"] = str(box.folder)
    return box


def test_it_is_shown_as_it_was_left(released):
    box = released
    assert missions.status(box, "m1")["mission"]["state"] == "complete"
    assert missions.attempts(box, "m1") == {"A1": 2, "A2": 1}
    assert "round 1: P0" in box.harness("status", "m1/A1").out
    assert "It is fine." in box.harness("receipt", "m1").out

    assert missions.status(box, "m2")["mission"]["state"] == "paused"
    assert missions.states(box, "m2") == {"B1": "merged", "B2": "held", "B3": "waiting", "B4": "in_review"}
    shown = box.harness("status", "m2").out
    assert "harness resume m2 --agents 8" in shown
    assert "low confidence" in shown and "harness approve m2/B2 --at f3f7c42e" in shown
    assert "harness act v1 --did-not-happen" in shown

    for name, title in (("m1", "Build A1"), ("m2", "Build B2")):
        box.harness("report", name)
        (page,) = (box.root / ".git/harness" / name).glob("*.html")
        assert title in page.read_text()


def test_the_paused_mission_finishes_and_nothing_is_built_twice(released):
    box = released
    box.harness("run", "m2", expect=3)
    box.person("approve", "m2/B2", "--at", "f3f7c42e")
    box.person("resume", "m2", "--agents", "20")
    box.harness("run", "m2")
    assert missions.status(box, "m2")["mission"]["state"] == "complete"
    assert missions.attempts(box, "m2") == {"B1": 1, "B2": 1, "B3": 1, "B4": 1}
    assert {f"{name}.txt" for name in ("A1", "A2", "B1", "B2", "B3", "B4")} <= missions.on_main(box)
    missions.assert_tidy(box)
    assert missions.plan(box).out.startswith("m3: ")


def test_the_unknown_action_is_not_repeated(released):
    box = released
    assert "nobody knows" in box.person("act", "v1", *SEND, expect=3).err
    box.person("act", "v1", "--happened")
    assert "already done" in box.harness("act", "v1", *SEND).err
    assert not (box.folder / "sent").exists()


@pytest.mark.parametrize(("source", "kind"), [("", "judgement"), ("my-branch", "branch")])
def test_a_stored_evaluation_is_told_from_a_branch_that_was_only_reviewed(source, kind):
    stored = {"id": "m1", "title": "", "target": "main", "created": 0, "kind": "branch", "lands": False}
    assert from_json(Mission, stored | {"source": source}).kind == kind


@pytest.mark.parametrize("kind", [Mission, Task, Round, Agent])
def test_a_record_keeps_what_it_held_when_it_is_stored_again(kind):
    with closing(sqlite3.connect(":memory:")) as db:
        db.executescript((RELEASED / "state.sql").read_text())
        rows = db.execute("SELECT body FROM records WHERE kind = ?", (kind.__name__,)).fetchall()
    assert rows
    for (body,) in rows:
        stored = json.loads(body)
        assert stored.items() <= to_json(from_json(kind, stored)).items()
