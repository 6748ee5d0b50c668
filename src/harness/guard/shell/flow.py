"""Follow a script's control flow along every path that it could take."""

from __future__ import annotations

import time
from collections.abc import Callable

from harness.guard.limits import MAX_NESTING, MAX_SECONDS, MAX_STEPS, TooComplex
from harness.guard.shell.command import Command
from harness.guard.shell.grammar import Node
from harness.guard.shell.outside import Machine
from harness.guard.shell.state import EITHER, FAILED, LIKELY, OK, Outcome, State, merged
from harness.guard.shell.syntax import Script, Stage, decode, pipelines
from harness.guard.shell.words import Words

Body = Callable[[list[State]], list[State]]


class Flow:
    """Control flow through a script: branches, subshells and limits. Its subclass Walker adds the commands."""

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.script: Script
        self.steps = self._depth = 0
        self._deadline = time.process_time() + MAX_SECONDS
        self.testing = 0  # inside a condition, where `set -e` does not apply
        self.calling: list[str] = []
        self.opened: list[tuple[str, str | None, bool]] = []  # each redirection's word, its folder, whether it writes

    def program(self, text: str, state: State) -> list[State]:
        """A whole shell's life: its script, then what it set with `trap`."""
        state.traps = ()
        ends = self.source(text, [state])
        for end in ends:
            for trap in end.traps:
                last = end.copy()
                last.leaving = ""
                self.source(trap, [last])
        return ends

    def source(self, text: str, states: list[State]) -> list[State]:
        script = Script(text)
        return self.within(script, [script.root], states)

    def within(self, script: Script, nodes: list[Node], states: list[State]) -> list[State]:
        outer, self.script = getattr(self, "script", script), script
        states = self.block(nodes, states)
        self.script = outer
        return states

    def block(self, nodes: list[Node], states: list[State]) -> list[State]:
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise TooComplex(f"nests more than {MAX_NESTING} deep")
        for index, node in enumerate(nodes):
            if not node.is_named or node.type == "comment":
                continue
            left = [state for state in states if state.leaving]
            live = [state for state in states if not state.leaving]
            if index + 1 < len(nodes) and nodes[index + 1].type == "&":
                live = self.subshell(live, lambda inner, node=node: self._statement(node, inner))  # type: ignore[misc]
            else:
                live = self._statement(node, live)
            states = merged(live + left)
        self._depth -= 1
        return states

    def branch(self, states: list[State], on_failure: Body, on_success: Body) -> list[State]:
        """Send each path the way that its last status leads."""
        passed: list[State] = []
        failed: list[State] = []
        doubted: list[State] = []
        left = [state for state in states if state.leaving]
        for state in states:
            status = "" if state.leaving else state.last.status()
            if status in (OK, LIKELY, EITHER):
                passed.append(_ended(state, OK if status == EITHER else status))
            if status in (FAILED, EITHER, LIKELY):
                (doubted if status == LIKELY else failed).append(_ended(state, FAILED))
        if doubted:
            on_failure(doubted)
        return merged((on_success(passed) if passed else []) + (on_failure(failed) if failed else []) + left)

    def subshell(self, states: list[State], body: Body) -> list[State]:
        """Run in a child, which can change the world and print, and nothing else."""
        after = []
        for state in states:
            for inner in body([state.copy()]):
                outer = state.copy()
                outer.world, outer.last, outer.printed = inner.world, inner.last, inner.printed
                after.append(outer)
        return merged(after)

    def captured(self, state: State, body: Body) -> Outcome:
        """Run in a child whose output is kept, and join its paths into `state`."""
        child = state.copy()
        child.printed = ()
        ends = body([child])
        state.world = ends[0].world
        if len(ends) > 1:
            return Outcome(EITHER)
        return Outcome(ends[0].last.status, ends[0].output)

    def words(self, state: State) -> Words:
        script = self.script

        def substitute(node: Node) -> str:
            if quoted := script.backquoted.get(node.end_byte):
                text = decode(quoted).replace("\\`", "`").replace("\\$", "$")
                state.last = self.captured(state, lambda inner: self.source(text, inner))
            else:
                state.last = self.captured(state, lambda inner: self.within(script, node.children, inner))
            if node.type == "command_substitution":
                return state.last.output().rstrip("\n")
            state.remember(("file", pipe := f"/dev/fd/{node.start_byte}"), state.last.output)
            return pipe

        return Words(script, state, substitute)

    def step(self) -> None:
        self.steps += 1
        if self.steps > MAX_STEPS:
            raise TooComplex(f"runs more than {MAX_STEPS:,} commands")
        if time.process_time() > self._deadline:
            raise TooComplex(f"takes more than {MAX_SECONDS} seconds to follow")

    def afford(self, steps: int) -> bool:
        """Spend these steps on optional work, and return True, if plenty are left."""
        if self.steps + steps >= MAX_STEPS // 2:
            return False
        self.steps += steps
        return True

    def _statement(self, node: Node, states: list[State]) -> list[State]:
        chain = pipelines(node)
        for index, (operator, stages) in enumerate(chain):

            def run(
                live: list[State], stages: list[Stage] = stages, last: bool = index == len(chain) - 1
            ) -> list[State]:
                return self._pipeline(stages, live, tested=not last or stages[0].negated)

            if not operator:
                states = run(states)
            else:
                states = self.branch(states, *((list, run) if operator == "&&" else (run, list)))
        return states

    def _pipeline(self, stages: list[Stage], states: list[State], tested: bool) -> list[State]:
        self.testing += tested
        if len(stages) == 1:
            states = merged([end for state in states for end in self._stage(stages[0], state)])
        else:
            states = self.subshell(states, lambda inner: self._piped(stages, inner[0]))
        self.testing -= tested
        for state in states:
            if stages[0].negated:
                state.last = Outcome({OK: FAILED, FAILED: OK}.get(state.last.status(), EITHER))
            if state.stops_on_error and not (tested or self.testing) and state.last.status() == FAILED:
                state.leaving = "exit"
        return states

    def _piped(self, stages: list[Stage], state: State) -> list[State]:
        for stage in stages[:-1]:
            state.stdin = self.captured(state, lambda inner, stage=stage: self._stage(stage, inner[0])).output  # type: ignore[misc]
        return self._stage(stages[-1], state)

    def run(self, command: Command, state: State) -> Outcome:
        """A program would run."""
        raise NotImplementedError

    def _stage(self, stage: Stage, state: State) -> list[State]:
        """Follow one command of a pipeline."""
        raise NotImplementedError


def _ended(state: State, status: str) -> State:
    twin = state.copy()
    twin.last = Outcome(status)
    return twin
