"""Add an agent's token to each `harness` call in a shell command."""

from __future__ import annotations

from harness.guard.limits import MAX_NESTING
from harness.guard.shell import wrappers
from harness.guard.shell.grammar import Node
from harness.guard.shell.state import UNKNOWN, State
from harness.guard.shell.syntax import Script, Stage, decode, encode, pipelines
from harness.guard.shell.words import Words


def with_token(command: str, token: str) -> str:
    """The same text with `--as TOKEN` after the command word of each real `harness` call."""
    if not token.replace("-", "").replace("_", "").isalnum():
        raise ValueError("A token is letters, digits, dashes and underscores, so that it needs no quoting.")
    source = encode(command)
    cuts = [0, *sorted(set(_places(command, 0))), len(source)]
    pieces = [source[start:end] for start, end in zip(cuts, cuts[1:], strict=False)]  # noqa: RUF007
    return f" --as {token}".encode().join(pieces).decode(errors="surrogatepass")


def _places(text: str, depth: int) -> list[int]:
    if "harness" not in text or depth > MAX_NESTING:
        return []
    script = Script(text)
    pending = [script.root]
    places = [
        end - 1 - len(inner) + place
        for end, inner in script.backquoted.items()
        if b"\\" not in inner
        for place in _places(decode(inner), depth + 1)
    ]
    while pending:
        for _, stages in pipelines(pending.pop()):
            for stage in stages:
                if stage.node.type == "command":
                    places += _in_command(script, stage, depth)
                for node in dict.fromkeys([*stage.node.named_children, *stage.redirects]):
                    pending += node.named_children if node in stage.redirects else [node]
    return places


def _in_command(script: Script, stage: Stage, depth: int) -> list[int]:
    words = script.words(stage.word_nodes(script))
    expander = Words(script, State(None), lambda node: UNKNOWN)
    argv = [expander.string(word) for word in words]
    while argv and (wrapped := wrappers.unwrap(argv)):
        argv = wrapped.argv
    name = wrappers.program(argv[0]) if argv else ""
    if name == "harness":
        return [words[-len(argv)][-1].end_byte]
    if name in wrappers.SHELLS and (options := wrappers.shell_options(argv)).has("c") and options.operands:
        return _in_quotes(script, words[-len(options.operands)], depth)
    return _in_quotes(script, words[-1], depth) if name == "eval" and len(argv) == 2 else []


def _in_quotes(script: Script, word: list[Node], depth: int) -> list[int]:
    """Places in a quoted script, provided that the inner shell reads the very bytes that stand here."""
    node = word[0]
    inner = script.text(node)[1:-1]
    if len(word) == 1 and (node.type == "raw_string" or (node.type == "string" and "\\" not in inner)):
        return [node.start_byte + 1 + place for place in _places(inner, depth + 1)]
    return []
