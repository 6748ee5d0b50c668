"""Expand words as the shell would: quotes, variables, substitutions, braces and globs."""

from __future__ import annotations

import re
from collections.abc import Callable
from itertools import islice

from harness.guard.limits import MAX_BYTES, MAX_NESTING, TooComplex
from harness.guard.shell import parameters
from harness.guard.shell.grammar import Node
from harness.guard.shell.state import UNKNOWN, State, known
from harness.guard.shell.syntax import SUBSTITUTIONS, Script
from harness.system.braces import expand

MAX_FIELDS = 5_000
MAX_PATTERN = 2_000  # a longer word is text, and neither braces nor globs are expanded in it
# Quoted characters are parked in a private plane, out of reach of splitting, braces and globs.
_PLANE = 0xF0000
_EMPTY = chr(_PLANE)
_QUOTE = {ord(character): _PLANE + ord(character) for character in " \t\n*?[{},~"}
_NO_BRACES = {code: _QUOTE[code] for code in b"{},~"}
_UNQUOTE: dict[int, int | None] = {_PLANE: None, **{parked: code for code, parked in _QUOTE.items()}}


class Words:
    """Expands in one state. `substitute` follows a `$(...)` and returns what it prints."""

    def __init__(self, script: Script, state: State, substitute: Callable[[Node], str]) -> None:
        self.script, self.state, self.substitute = script, state, substitute
        self._depth = 0

    def fields(self, nodes: list[Node]) -> list[str]:
        found: list[str] = []
        for word in self.script.words(nodes):
            for chunk in self._join(word).replace("\t", " ").replace("\n", " ").split(" "):
                for field in _braces(chunk):
                    found += self._glob(self._home(field)) if field else []
        return found

    def string(self, nodes: list[Node]) -> str:
        """One word that is not split, as in an assignment."""
        return self._home(self._join(nodes)).translate(_UNQUOTE)

    def _join(self, nodes: list[Node], quoted: bool = False) -> str:
        self._depth += 1
        if self._depth > 3 * MAX_NESTING:
            raise TooComplex(f"nests more than {MAX_NESTING} deep")
        text = "".join([self._piece(node, quoted) for node in nodes])
        self._depth -= 1
        if len(text) > MAX_BYTES:
            raise TooComplex(f"builds a word longer than {MAX_BYTES:,} bytes")
        return text

    def _piece(self, node: Node, quoted: bool) -> str:
        kind = node.type
        if kind in ("simple_expansion", "expansion", *SUBSTITUTIONS):
            if kind in SUBSTITUTIONS:
                items: tuple[str, ...] = (self.substitute(node),)
            else:
                items = parameters.expand(self.script, node, self.state, self.string)
            # Inside quotes, the grammar counts the blanks before a `$` as part of it.
            text = self.script.text(node)
            blanks = text[: len(text) - len(text.lstrip())].translate(_QUOTE) if quoted else ""
            return blanks + " ".join(item.translate(_QUOTE if quoted else _NO_BRACES) for item in items)
        if kind == "string":
            return self._double_quoted(node)
        if kind == "raw_string":
            return _EMPTY + self.script.text(node)[1:-1].translate(_QUOTE)
        if kind == "ansi_c_string":
            return _EMPTY + unescape(self.script.text(node)[2:-1]).translate(_QUOTE)
        if kind == "arithmetic_expansion":
            self._join(node.named_children)
            return UNKNOWN
        if node.child_count:
            return self._join(node.children, quoted)
        return _unescaped(self.script.text(node).strip("\n"), lambda character: character.translate(_QUOTE))

    def _double_quoted(self, node: Node) -> str:
        pieces, at = [], node.start_byte + 1
        for child in node.named_children:
            if child.type != "string_content":
                pieces += [self._literal(at, child.start_byte), self._join([child], quoted=True)]
                at = child.end_byte
        text = "".join(pieces) + self._literal(at, node.end_byte - 1)
        return text if not text and "@" in self.script.text(node) else _EMPTY + text

    def _literal(self, start: int, end: int) -> str:
        text = self.script.between(start, end)
        return _unescaped(text, lambda escaped: escaped if escaped in '$`"\\' else "\\" + escaped).translate(_QUOTE)

    def _home(self, field: str) -> str:
        if field == "~" or field.startswith("~/"):
            return "".join(self.state.get("HOME") or UNKNOWN).translate(_QUOTE) + field[1:]
        return field

    def _glob(self, field: str) -> list[str]:
        plain = field.translate(_UNQUOTE)
        wild = "*" in field or "?" in field or ("[" in field and "]" in field)
        if not (wild and self.state.cwd and known(field) and len(field) < MAX_PATTERN and "\0" not in field):
            return [plain]
        import glob  # noqa: PLC0415 - slow to load, and few commands have a wildcard

        pattern = "".join(glob.escape(part.translate(_UNQUOTE)) if part >= _EMPTY else part for part in field)
        return sorted(islice(glob.iglob(pattern, root_dir=self.state.cwd), MAX_FIELDS)) or [plain]


def _unescaped(text: str, meaning: Callable[[str], str]) -> str:
    """`meaning` says what an escaped character stands for. An escaped newline is nothing."""
    runs = []
    for run in text.split("\\\\"):
        first, *rest = run.split("\\")
        runs.append(first + "".join((meaning(part[:1]) if part[:1] != "\n" else "") + part[1:] for part in rest))
    return "\\".join(runs)


def _braces(word: str) -> list[str]:
    if not ("{" in word and "," in word) or len(word) > MAX_PATTERN:
        return [word]
    if words := expand(word, MAX_FIELDS):
        return words
    raise TooComplex(f"expands braces into more than {MAX_FIELDS:,} words")


def unescape(text: str) -> str:
    """Backslash escapes as `$'...'`, `printf` and `echo -e` read them."""

    if "\\" not in text:
        return text

    def character(match: re.Match[str]) -> str:
        code = match[1]
        if code[0] in "01234567" or len(code) > 1:
            return chr(int(code[1:], 16) if code[0] == "x" else int(code, 8))
        return {"n": "\n", "t": "\t", "r": "\r", "\\": "\\", "'": "'", '"': '"'}.get(code, match[0])

    return re.sub(r"\\(x[0-9a-fA-F]{2}|[0-7]{1,3}|.)", character, text)
