"""Act on the agenda: the one loop behind `step`, `merge` and `run`."""

from __future__ import annotations

import time
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack

from harness.driver import children, jobs
from harness.engine.building import reservations
from harness.engine.scheduling import notify, schedule
from harness.engine.scheduling.schedule import Agenda, Start
from harness.engine.state import removals
from harness.engine.steering import checkpoint
from harness.model.agenda import Job
from harness.model.records import Agent, AgentState, Mission, MissionState, TaskState
from harness.project import Project
from harness.system import process
from harness.system.errors import Refused
from harness.system.locks import lock
from harness.system.store import Event
from harness.workspaces.worktrees import Workspace

POLL_SECONDS = 0.25
MAX_THREADS = 400


class Driver:
    """Runs due jobs, and the agents that `starts` accepts.

    One that `hands_over` returns as soon as there is a new agent for its caller to start.
    """

    def __init__(
        self,
        project: Project,
        mission: Mission,
        starts: Callable[[Start], bool],
        watch: Callable[[Event], None],
        *,
        hands_over: bool = True,
    ) -> None:
        self.hands_over = hands_over
        self.project, self.mission, self.starts, self.watch = project, mission, starts, watch
        self.running: dict[Future[None], Job | Agent] = {}
        self.seen = project.store.last_event(mission.id)
        if project.store.all(Workspace, path=str(project.repo.root)):  # which a job may remove
            project.repo = project.repo.home()

    def drive(self) -> Mission:
        project = self.project
        try:
            removals.notice(project, self.mission)
            with ThreadPoolExecutor(MAX_THREADS) as pool:
                try:
                    self._loop(pool)
                finally:
                    if self.running:
                        process.cancel_all()
            if not project.store.fresh(self.mission).is_running:
                jobs.run(project, Job("tidy", self.mission.id))
        finally:
            try:
                self._report()
            finally:  # even if the terminal has gone
                checkpoint.write(project, self.mission)
        return project.store.fresh(self.mission)

    def _loop(self, pool: ThreadPoolExecutor) -> None:
        known: set[tuple[str, str]] | None = None
        while True:
            mission = self.project.store.fresh(self.mission)
            if mission.state == MissionState.STOPPED and mission.lands:
                return
            agenda = schedule.agenda(self.project, mission)
            others = {(start.task.id, start.gate) for start in agenda.starts if not self.starts(start)}
            known = others if known is None else known & others  # `next` has offered these already
            # Nothing detaches, so once the lead has a new agent to start, finish what is running and add nothing.
            handing_over = self.hands_over and others != known
            began = not handing_over and self._begin(pool, agenda)
            if self.running:
                done, _ = wait(self.running, POLL_SECONDS, FIRST_COMPLETED)
                for future in done:
                    del self.running[future]
                    future.result()
                self._report()
                if not done:
                    self._end_unwanted()
            elif handing_over or not mission.is_open or not (began or self._others_at_work(agenda)):
                return
            else:
                time.sleep(POLL_SECONDS)

    def _end_unwanted(self) -> None:
        """Nothing counts from an agent whose task was dropped or amended, and it would go on spending."""
        for agent in self.running.values():
            if isinstance(agent, Agent) and self.project.store.fresh(agent).state == AgentState.LOST:
                children.end(self.project, agent)

    def _others_at_work(self, agenda: Agenda) -> bool:
        return bool(agenda.busy) or any(agent.runs == "child" for agent in agenda.agents)

    def _begin(self, pool: ThreadPoolExecutor, agenda: Agenda) -> bool:
        for job in agenda.jobs:
            checks = sum(isinstance(other, Job) and other.kind == "check" for other in self.running.values())
            full = job.kind == "check" and checks >= self.project.config.budgets.workers
            if not full and job not in self.running.values():
                self.running[pool.submit(jobs.run, self.project, job)] = job
        for start in filter(self.starts, agenda.starts):
            self._start(pool, start)
        return any(map(self.starts, agenda.starts))

    def _start(self, pool: ThreadPoolExecutor, start: Start) -> None:
        project = self.project
        alive = ExitStack()
        try:
            # Locked before the reservation is visible, so that nobody takes the agent for an orphan.
            with project.store.transaction():
                agent = reservations.reserve(project, start.task, start.gate, runs="child")
                alive.enter_context(lock(schedule.agent_lock(project, agent)))
        except Refused:
            return  # another driver was quicker

        def live() -> None:
            with alive:
                children.run(project, agent, start)

        self.running[pool.submit(live)] = agent

    def _report(self) -> None:
        for event in self.project.store.events(self.mission.id, after=self.seen):
            self.seen = event.number
            self.watch(event)
            if event.kind == "mission" or event.data.get("new") in (TaskState.HELD, TaskState.FAILED):
                notify.flush(self.project, self.mission)
