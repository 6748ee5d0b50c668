"""What the session that handed a mission over is woken with."""

import os
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace

from harness.driver import news
from harness.engine.scheduling import waiting
from harness.engine.state import handovers
from harness.hooks.follow import Follower
from harness.model.records import Mission, MissionState
from harness.project import Project
from harness.system.git import Repo
from harness.system.locks import lock
from support import missions
from workflows.loops import audit


def following(box):
    project, handover = Project(Repo.find(box.root)), handovers.Handover(id="m1", host=os.getpid())
    project.store.put(handover)
    return Follower(project, os.getpid()), handover


def test_the_end_of_a_mission_that_only_read_brings_its_results(box):
    audit.set_up(box, {"src/a": "a leaks\nb wrong\n"})
    missions.plan(box, audit.scan())
    box.harness("run")
    said = following(box)[0].wait(0)
    assert '"problem": "leaks"' in said and "1 refuted" in said and "harness results m1" in said


def test_a_last_failure_and_the_end_are_one_piece_of_news(box):
    missions.set_up(box, worker="false", budgets={"repairs": 0})
    missions.plan(box)
    box.harness("run", expect=1)
    follower, handover = following(box)
    store = follower.project.store
    ended = store.require(Mission, "m1")
    store.put(replace(ended, state=MissionState.RUNNING))  # as it is while the driver tidies up
    with lock(handovers.driver_lock(follower.project, "m1", leads=False)):
        assert follower._look(handover) == ""
    store.put(ended)
    assert "--repairs 1" in follower.wait(0)


def test_a_lead_is_woken_when_another_mission_frees_the_lock_that_it_waits_for(box):
    missions.set_up(box, None)
    missions.plan(box, missions.task("B", lock="db"))
    missions.plan(box, missions.task("A", lock="db"))
    missions.claim(box, "A")
    follower, handover = following(box)
    store, handover = follower.project.store, replace(handover, leads=True)
    store.put(handover)
    store.put(replace(store.require(Mission, "m1"), owner="a session"))
    with lock(handovers.driver_lock(follower.project, "m1", leads=True)):
        assert follower._look(handover) == ""
        box.person("approve", "A", "--drop")
        assert follower._look(handover) == handovers.AGENTS_CAN_START


def test_a_question_that_is_answered_while_it_is_being_read_is_not_news(box, monkeypatch):
    missions.set_up(box, worker="false", budgets={"repairs": 0})
    missions.plan(box)
    box.harness("run", expect=1)
    project, read, answers = following(box)[0].project, waiting.of_mission, []
    mission = project.store.require(Mission, "m1")
    assert news.take(project, mission) == {news.FOR_THE_PERSON}

    def answered_meanwhile(*arguments):
        found = read(*arguments)
        answers.append(person.submit(box.person, "approve", "T1", "--repairs", "1"))
        wait(answers, timeout=2)
        return found

    monkeypatch.setattr(waiting, "of_mission", answered_meanwhile)
    with ThreadPoolExecutor() as person:
        assert news.take(project, mission) == set()
    assert "Recorded." in answers[0].result().out


def test_news_is_of_the_mission_as_it_is_now(box):
    missions.set_up(box, None)
    missions.plan(box)
    project = following(box)[0].project
    running = project.store.require(Mission, "m1")
    project.store.put(replace(running, state=MissionState.PAUSED, reason="A cap is reached."))
    assert news.take(project, running) == {news.FOR_THE_PERSON}
