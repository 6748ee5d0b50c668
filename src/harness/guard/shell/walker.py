"""Follow a whole script: its control flow, and each kind of command in it."""

from __future__ import annotations

from abc import abstractmethod

from harness.guard.shell import calls, compound, redirects
from harness.guard.shell.command import Command
from harness.guard.shell.flow import Flow
from harness.guard.shell.outside import Machine
from harness.guard.shell.state import Outcome, State
from harness.guard.shell.syntax import Stage


class Runner(Machine):
    @abstractmethod
    def run(self, command: Command, state: State, walker: Walker) -> Outcome:
        """A program would run. It may start others, which it follows with `walker`."""


class Walker(Flow):
    def __init__(self, machine: Runner) -> None:
        super().__init__(machine)
        self._runner = machine

    def run(self, command: Command, state: State) -> Outcome:
        return self._runner.run(command, state, self)

    def _stage(self, stage: Stage, state: State) -> list[State]:
        self.step()
        if stage.node.type == "command":
            body = calls.prepare(self, stage, state)
        else:

            def body(states: list[State]) -> list[State]:
                return compound.run(self, stage.node, states[0])

        return redirects.around(self, stage.redirects, state, body) if stage.redirects else body([state])
