"""Connect a command's input and output to heredocs and files."""

from __future__ import annotations

import re

from harness.guard.shell.flow import Body, Flow
from harness.guard.shell.grammar import Node
from harness.guard.shell.masking import Heredoc
from harness.guard.shell.state import UNKNOWN, Outcome, State, Text, absolute, is_device, unknown
from harness.guard.shell.syntax import Script, decode, targets


def around(flow: Flow, redirects: list[Node], state: State, body: Body) -> list[State]:
    stdin, printed = state.stdin, state.printed
    files: list[tuple[str, bool, bool]] = []
    diverted = False
    for node in redirects:
        operator = next((child for child in node.children if not child.is_named), node)
        word = next(iter(flow.script.words(targets(node))), [])
        if operator.type.startswith("<"):
            state.stdin = _input(flow, operator, word, state)
            continue
        target = flow.words(state).string(word)
        is_output = flow.script.between(node.start_byte, operator.start_byte) in ("", "1")
        diverted |= is_output
        if not word or (operator.type == ">&" and target.isdecimal()):
            continue
        flow.opened.append((target, state.cwd, True))
        if (path := absolute(state.cwd, target)) and not is_device(path):
            files.append((path, is_output, operator.type.endswith(">>")))
    state.printed = ()
    ends = body([state])
    for end in ends:
        for path, is_output, appends in files:
            flow.machine.redirect(path, Outcome(output=end.copy().output if is_output else UNKNOWN), appends, end)
        end.stdin, end.printed = stdin, printed if diverted else printed + end.printed
    return ends


def _input(flow: Flow, operator: Node, word: list[Node], state: State) -> Text:
    if heredoc := flow.script.heredocs.get(operator.start_byte):
        return Outcome(output=_heredoc(flow, heredoc, state)).output
    if word and word[0].type == "process_substitution":
        return flow.captured(state, lambda inner: flow.block(word[0].children, inner)).output
    text = flow.words(state).string(word)
    if operator.type == "<<<":
        return lambda: text + "\n"
    flow.opened.append((text, state.cwd, False))
    path, before = absolute(state.cwd, text), state.copy()
    return (lambda: flow.machine.read(path, before)) if path else unknown


def _heredoc(flow: Flow, heredoc: Heredoc, state: State) -> str:
    """The body, with each expansion in it read as a double-quoted word."""
    body = decode(heredoc.body)
    if heredoc.strips_tabs:
        body = "\n".join(line.lstrip("\t") for line in body.split("\n"))
    if not (heredoc.expands and ("$" in body or "`" in body)):
        return body

    def expanded(match: re.Match[str]) -> str:
        if match[0].startswith("\\"):
            return match[0][1:].strip("\n")
        if match[1]:
            return " ".join(state.get(match[1].strip("{}")) or UNKNOWN)
        flow.step()
        outer, flow.script = flow.script, Script(f': "{match[0]}"')
        text = flow.words(state).string([node for top in flow.script.root.children for node in top.children[1:]])
        flow.script = outer
        return text

    nested = r"\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)"
    return re.sub(rf"\\[$`\\\n]|\$(\w+|\{{\w+\}})|\$\{{[^{{}}\n]*\}}|\${nested}|`[^`]*`", expanded, body)
