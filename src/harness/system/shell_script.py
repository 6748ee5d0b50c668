"""Make every command of a shell script count towards its exit status.

A shell reports only the last command's. `set -e` is no cure: it passes over `a && b` and `! a`, and it skips the
lines that clean up. So the script runs as it was written, with a note taken after each command.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from harness.system.text import Insertion, spliced

_PRELUDE = '_harness_note() { set -- $?; [ "$1" = 0 ] || : "${_harness_failed:=$1}"; return "$1"; }; '
_NOTE = "_harness_note"
_EXIT = 'exit "${_harness_failed:-$?}"'
_BLOCKS = (
    *("program", "compound_statement", "do_group", "if_statement", "elif_clause", "else_clause"),
    *("for_statement", "while_statement", "case_statement", "case_item"),
)
_COMMANDS = (
    *("command", "test_command", "negated_command", "list", "pipeline", "redirected_statement", "subshell"),
    "variable_assignment",
)
_QUESTIONS = ("[", "[[", "test", "command", "which", "type")  # as in: [ -f .env ] && . ./.env
_JUMPS = ("exit", "return", "break", "continue")  # as in: grep -q BAD log && exit 1
_RELAYS = ("tee", "tail", "cat")  # they succeed whatever they are given


def strict(script: str) -> str:
    """A script that does the same, and exits with the status of the first command whose failure it did not handle."""
    if not re.search(r"[\n;|]", script.strip()) or re.search(r"\bset \+e\b", script):
        return script
    source = script.encode(errors="surrogateescape")
    root = Parser(Language(tree_sitter_bash.language())).parse(source).root_node
    # The grammar takes the brace in `! { a; }` for a program, and would count a failure that is meant.
    if root.has_error or re.search(r"!\s+\{\s", script):
        return f"set -e; {script}"
    noted = spliced(source, _inside(root)).decode(errors="surrogateescape")
    return f"{_PRELUDE}{noted}\n\n{_EXIT}"


def _inside(node: Node) -> Iterator[Insertion]:
    """For the commands within `node`. Those whose status a condition or `||` reads are left alone."""
    if node.type in _BLOCKS:
        yield from _block(node)
    elif node.type == "subshell":
        yield node.start_byte + 1, " _harness_failed=; "
        yield from _block(node)
        yield node.end_byte - 1, f"\n{_EXIT}"
    elif node.type == "list":
        if not _is_alternative(node):
            yield from _inside(_parts(node)[0])
        yield from _inside(_parts(node)[-1])
    elif node.type == "redirected_statement" and not _has_heredoc(node):
        yield from _inside(_parts(node)[0])
    elif node.type == "pipeline" and _name(_parts(node)[-1]) in _RELAYS and not _has_heredoc(node):
        yield from _relayed(node)


def _block(node: Node) -> Iterator[Insertion]:
    for number, child in enumerate(node.children):
        if node.field_name_for_child(number) in ("condition", "value") or _is_condition(child) or _is_handled(child):
            continue
        if child.type in _COMMANDS:
            yield from _statement(child)
        else:
            yield from _inside(child)


def _statement(node: Node) -> Iterator[Insertion]:
    first, last = _first(node), _last(node)
    if node.type == "command" and _name(node) == "exec":
        yield node.start_byte, f'[ -z "${{_harness_failed-}}" ] || {_EXIT}; '
    elif first == last or _name(last) not in _JUMPS:
        asks = node.type == "list" and _name(first) in _QUESTIONS and _name(last) not in _QUESTIONS
        if asks and not _is_alternative(node) and not _has_heredoc(node):
            # The question may have no for an answer. What it leads to must succeed.
            yield _second(node).start_byte, "{ "
            yield from _inside(node)
            yield node.end_byte, f"; {_NOTE}; }}"
        else:
            yield from _inside(node)
            yield node.end_byte, f"\n{_NOTE}" if _has_heredoc(node) else f"; {_NOTE}"


def _relayed(pipeline: Node) -> Iterator[Insertion]:
    """`a | tee log` gets the status of `a`, which is sent around the pipe on descriptor 8."""
    stages = _parts(pipeline)
    while stages[1:] and _name(stages[-1]) in _RELAYS:
        stages.pop()
    yield _last(stages[0]).start_byte, "{ { { "
    yield stages[-1].end_byte, "; echo $? >&8; }"
    yield pipeline.end_byte, ' >&9; } 8>&1 | (read -r status; exit "${status:-1}"); } 9>&1'


def _is_condition(node: Node) -> bool:
    """Whether it stands between `elif` and `then`, where the grammar names no field."""
    later = node.next_sibling
    while later and later.type != "then":
        later = later.next_sibling
    return later is not None


def _is_handled(node: Node) -> bool:
    """Whether it runs in the background, or the next command reads its status."""
    if node.next_sibling and node.next_sibling.type == "&":
        return True
    following = node.next_named_sibling
    while following and following.type == "comment":
        following = following.next_named_sibling
    return following is not None and "$?" in _text(following).partition("\n")[0]


def _is_alternative(node: Node) -> bool:
    return any(child.type == "||" for child in node.children)


def _has_heredoc(node: Node) -> bool:
    """Whether it ends with one, whose closing word must have its line to itself."""
    return node.type == "heredoc_end" or (bool(node.children) and _has_heredoc(node.children[-1]))


def _parts(node: Node) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"]


def _first(node: Node) -> Node:
    return _first(_parts(node)[0]) if node.type in ("list", "redirected_statement") else node


def _second(chain: Node) -> Node:
    left = _parts(chain)[0]
    return _second(left) if left.type == "list" and not _is_alternative(left) else _parts(chain)[-1]


def _last(node: Node) -> Node:
    if node.type == "redirected_statement":
        return _last(_parts(node)[0])
    return _last(_parts(node)[-1]) if node.type == "list" else node


def _name(node: Node) -> str:
    """The program that it starts. For `{ echo no; exit 1; }`, the last one."""
    if node.type == "compound_statement" and _parts(node):
        return _name(_last(_parts(node)[-1]))
    return next(iter(_text(node).removeprefix("! ").split()), "")


def _text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")
