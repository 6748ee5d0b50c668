"""Conditions, loops, groups, functions and assignments."""

from __future__ import annotations

from fnmatch import fnmatchcase

from harness.guard.shell import builtins
from harness.guard.shell.flow import Flow
from harness.guard.shell.grammar import Node
from harness.guard.shell.state import EITHER, OK, UNKNOWN, Outcome, State, known, merged
from harness.guard.shell.syntax import REDIRECTS

MAX_TURNS = 40  # later turns of a loop are followed once, with the variable unknown
_WORDS = ("word", "string", "raw_string", "concatenation", "expansion", "simple_expansion", "number", "array")


def run(flow: Flow, node: Node, state: State) -> list[State]:
    if handler := _HANDLERS.get(node.type):
        return handler(flow, node, state)
    if node.type in _WORDS or not node.child_count:
        flow.words(state).string([node])
        return [state]
    # Groups, and whatever the grammar could not place: a parse error alone is no reason to refuse.
    return flow.block([child for child in node.children if child.type not in REDIRECTS], [state])


def assignment(flow: Flow, node: Node, state: State) -> tuple[str, tuple[str, ...]]:
    name, value = flow.script.text(node.children[0]), node.children[2:]
    words = flow.words(state)
    adds = node.child_count > 1 and node.children[1].type == "+="
    before = (state.get(name) or ()) if adds else ()
    if value and value[0].type == "array":
        return name, (*before, *words.fields([item for item in value[0].named_children if item.type != "comment"]))
    return name, ("".join(before) + words.string(value),)


def _assign(flow: Flow, node: Node, state: State) -> list[State]:
    state.last = Outcome(OK, "")
    name, items = assignment(flow, node, state)
    state.set(name, *items)
    return [state]


def _declare(flow: Flow, node: Node, state: State) -> list[State]:
    verb, names = node.children[0].type, []
    for child in node.named_children:
        if child.type == "variable_assignment":
            _assign(flow, child, state)
            names.append(flow.script.text(child.children[0]))
        else:
            name, equals, value = flow.words(state).string([child]).partition("=")
            names.append(name)
            if equals or verb == "unset":
                state.set(name, *([value] if equals else []))
    if verb == "export" or "-x" in names:
        state.exported |= frozenset(names)
    state.last = Outcome(OK, "")
    return [state]


def _condition(flow: Flow, nodes: list[Node], states: list[State]) -> list[State]:
    flow.testing += 1
    states = flow.block(nodes, states)
    flow.testing -= 1
    return states


def _if(flow: Flow, node: Node, state: State) -> list[State]:
    later = [child for child in node.children if child.type in ("elif_clause", "else_clause")]

    def follow(clauses: list[Node], states: list[State]) -> list[State]:
        if not clauses:
            for each in states:
                each.last = Outcome(OK)
            return states
        parts = [child for child in clauses[0].children if child not in later]
        then = next((index for index, part in enumerate(parts) if part.type == "then"), None)
        if then is None:
            return flow.block(parts, states)
        return flow.branch(
            _condition(flow, parts[:then], states),
            lambda failed: follow(clauses[1:], failed),
            lambda passed: flow.block(parts[then:], passed),
        )

    return follow([node, *later], [state])


def _case(flow: Flow, node: Node, state: State) -> list[State]:
    words = flow.words(state)
    value = words.string(node.children_by_field_name("value"))
    ends: list[State] = []
    for item in (child for child in node.children if child.type == "case_item"):
        nodes = item.children_by_field_name("value")
        patterns = [words.string([pattern]) for pattern in nodes]
        certain = known(value, *patterns) or "*" in patterns
        if not certain or any(fnmatchcase(value, pattern) for pattern in patterns):
            ends += flow.block([child for child in item.children if child not in nodes], [state.copy()])
            if certain:
                return merged(ends)
    return merged([*ends, state])


def _turn(flow: Flow, loop: Node, states: list[State]) -> list[State]:
    states = flow.block(loop.children_by_field_name("body"), states)
    return _resume(states, "continue")


def _resume(states: list[State], after: str) -> list[State]:
    for state in states:
        if state.leaving == after:
            state.leaving = ""
    return merged(states)


def _each(flow: Flow, loop: Node, state: State, names: list[str], rows: list[list[str]]) -> list[State]:
    states = [state]
    if len(rows) > MAX_TURNS:
        rows = [*rows[:MAX_TURNS], [UNKNOWN] * len(names)]  # one turn with unknown values stands for all the rest
    for row in rows:
        for each in states:
            for name, item in zip(names, [*row, *[""] * len(names)], strict=False):
                if not each.leaving:
                    each.set(name, item)
        states = _turn(flow, loop, states)
    return _resume(states, "break")


def _for(flow: Flow, node: Node, state: State) -> list[State]:
    names = [flow.script.text(name) for name in node.children_by_field_name("variable")]
    values = node.children_by_field_name("value")
    items = flow.words(state).fields(values) if values else state.get("@") or [UNKNOWN]
    return _each(flow, node, state, names, [[item] for item in items])


def _while(flow: Flow, node: Node, state: State) -> list[State]:
    condition = node.children_by_field_name("condition")
    words = flow.script.text(condition[0]).partition("||")[0].split() if condition else []
    if "read" in words[:2] and known(text := state.stdin()):
        names = [word for word in words[words.index("read") + 1 :] if word.isidentifier()] or ["REPLY"]
        lines = text.replace("\0", "\n").splitlines()
        return _each(flow, node, state, names, [line.split(None, len(names) - 1) for line in lines])
    states = _condition(flow, condition, [state])
    ways = (list, lambda inner: _turn(flow, node, inner))
    return _resume(flow.branch(states, *(ways[::-1] if node.children[0].type == "until" else ways)), "break")


def _subshell(flow: Flow, node: Node, state: State) -> list[State]:
    return flow.subshell([state], lambda inner: flow.block(node.children, inner))


def _define(flow: Flow, node: Node, state: State) -> list[State]:
    for name, body in zip(node.children_by_field_name("name"), node.children_by_field_name("body"), strict=False):
        state.functions = {**state.functions, flow.script.text(name): (flow.script, body)}
    return [state]


def _test(flow: Flow, node: Node, state: State) -> list[State]:
    leaves, pending = [], node.children[-2:0:-1]
    while pending:
        item = pending.pop()
        if item.type.endswith("_expression"):
            pending += reversed(item.children)
        else:
            leaves.append(item)
    words = flow.words(state)
    args = [words.string(word) for word in flow.script.words(leaves)]
    state.last = Outcome(EITHER) if node.children[0].type == "((" else builtins.test(flow, args, state)
    return [state]


def _group(flow: Flow, node: Node, state: State) -> list[State]:
    if node.children[0].type == "((":
        state.last = Outcome(EITHER)
        return [state]
    return flow.block(node.children, [state])


_HANDLERS = {
    "variable_assignment": _assign,
    "declaration_command": _declare,
    "unset_command": _declare,
    "if_statement": _if,
    "case_statement": _case,
    "for_statement": _for,
    "c_style_for_statement": _for,
    "while_statement": _while,
    "subshell": _subshell,
    "function_definition": _define,
    "test_command": _test,
    "compound_statement": _group,
}
