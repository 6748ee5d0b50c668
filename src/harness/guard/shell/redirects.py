"""Connect a command's input and output to heredocs and files."""

from __future__ import annotations

from harness.guard.shell.state import UNKNOWN, Outcome, State, absolute, unknown
from harness.guard.shell.syntax import Script, decode, targets

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tree_sitter import Node

    from harness.guard.shell.masking import Heredoc
    from harness.guard.shell.state import Text
    from harness.guard.shell.walker import Body, Walker


def around(walker: Walker, redirects: list[Node], state: State, body: Body) -> list[State]:
    stdin, printed = state.stdin, state.printed
    files: list[tuple[str, bool, bool]] = []
    diverted = False
    for node in redirects:
        operator = next((child for child in node.children if not child.is_named), node)
        word = next(iter(walker.script.words(targets(node))), [])
        if operator.type.startswith("<"):
            state.stdin = _input(walker, operator, word, state)
            continue
        target = walker.words(state).string(word)
        is_output = walker.script.between(node.start_byte, operator.start_byte) in ("", "1")
        diverted |= is_output
        if not word or (operator.type == ">&" and target.isdecimal()):
            continue
        walker.opened.append((target, state.cwd, True))
        if (path := absolute(state.cwd, target)) and not path.startswith("/dev/"):
            files.append((path, is_output, operator.type.endswith(">>")))
    state.printed = ()
    ends = body([state])
    for end in ends:
        for path, is_output, appends in files:
            walker.machine.redirect(path, Outcome(output=end.copy().output if is_output else UNKNOWN), appends, end)
        end.stdin, end.printed = stdin, printed if diverted else printed + end.printed
    return ends


def _input(walker: Walker, operator: Node, word: list[Node], state: State) -> Text:
    if heredoc := walker.script.heredocs.get(operator.start_byte):
        return Outcome(output=_heredoc(walker, heredoc, state)).output
    if word and word[0].type == "process_substitution":
        return walker.captured(state, lambda inner: walker.block(word[0].children, inner)).output
    text = walker.words(state).string(word)
    if operator.type == "<<<":
        return lambda: text + "\n"
    walker.opened.append((text, state.cwd, False))
    path, before = absolute(state.cwd, text), state.copy()
    return (lambda: walker.machine.read(path, before)) if path else unknown


def _heredoc(walker: Walker, heredoc: Heredoc, state: State) -> str:
    """The body, with each expansion in it read as a double-quoted word."""
    body = decode(heredoc.body)
    if heredoc.strips_tabs:
        body = "\n".join(line.lstrip("\t") for line in body.split("\n"))
    if not (heredoc.expands and ("$" in body or "`" in body)):
        return body
    import re

    def expanded(match: re.Match[str]) -> str:
        if match[0].startswith("\\"):
            return match[0][1:].strip("\n")
        if match[1]:
            return " ".join(state.get(match[1].strip("{}")) or UNKNOWN)
        walker.step()
        outer, walker.script = walker.script, Script(f': "{match[0]}"')
        text = walker.words(state).string([node for top in walker.script.root.children for node in top.children[1:]])
        walker.script = outer
        return text

    nested = r"\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)"
    return re.sub(rf"\\[$`\\\n]|\$(\w+|\{{\w+\}})|\$\{{[^{{}}\n]*\}}|\${nested}|`[^`]*`", expanded, body)
