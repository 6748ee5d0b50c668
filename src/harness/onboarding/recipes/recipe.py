"""A named list of commands, and how a shell script is read into one."""

from __future__ import annotations

import posixpath
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from harness.onboarding.survey import dig

Call = list[str]  # a program and its arguments

_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)
_VARIABLE = re.compile(r"\$\{(\w+)\}|\$\((\w+)\)|\$(\w+)|\{\{ *(\w+) *\}\}")
_LAUNCHERS = ("uv", "poetry", "pdm", "pipenv", "hatch", "pipx", "rye", "coverage")  # each followed by `run`
_KEYWORDS = ("then", "else", "do", "env", "exec", "time", "export", "xvfb-run")
_TAKES_A_VALUE = re.compile(
    r"-[WXp]|--(with(-\w+)?|from|python|group|only-group|extra|package|spec|source|rcfile|include|omit|data-file)"
)


@dataclass
class Recipe:
    name: str
    calls: list[Call] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, name: str, script: str, variables: Mapping[str, str] | None = None) -> Recipe:
        recipe = cls(name)
        recipe.add(script, variables)
        return recipe

    def add(self, script: str, variables: Mapping[str, str] | None = None) -> None:
        """Take the script's commands, up to one that changes folder. A variable that is not known stays as written."""
        known = dict(variables or {})
        for line in re.sub(r"\$\{\{.*?\}\}", "$UNKNOWN", script).replace("\\\n", " ").splitlines():
            line = _VARIABLE.sub(lambda found: known.get(found[found.lastindex or 0], found[0]), line)
            for words in _commands(line):
                while words and (words[0] in _KEYWORDS or _ASSIGNMENT.fullmatch(words[0])):
                    if assigned := _ASSIGNMENT.fullmatch(words.pop(0)):
                        known.setdefault(assigned[1], assigned[2])
                        self.env.setdefault(assigned[1], assigned[2])
                if words[:1] == ["cd"]:
                    return
                if words:
                    self.calls.append(words)


def unwrapped(call: Call) -> Call:
    """The tool or script that a call comes to run: `uv run coverage run -m pytest -x` is `pytest -x`."""
    while call:
        program = posixpath.basename(re.sub(r"^\$[({]\w+[)}](?=\w)", "", call[0]))
        if program in _LAUNCHERS and call[1:2] == ["run"]:
            call = _after_options(call[2:])
        elif re.fullmatch(r"(?i)uvx|python[\d.]*|\$[({]?(python\w*|py)[)}]?", program):
            call = _after_options(call[1:])
        elif program.endswith(".py"):
            return [posixpath.normpath(call[0]), *call[1:]]
        else:
            return [program.replace("py.test", "pytest"), *call[1:]]
    return call


def is_literal(word: str) -> bool:
    return not re.search(r"[$`{}]", word)


def lines_of(value: Any) -> list[str]:
    """The commands of a task, however its runner lets them be written: as text, in a list or in a table."""
    if isinstance(value, str):
        return [value]
    if isinstance(value, list):
        return [line for each in value for line in lines_of(each)]
    keys = ("run", "cmd", "cmds", "shell", "sequence", "composite")
    return [line for key in keys if key in dig(value) for line in lines_of(value[key])]


def _after_options(words: Call) -> Call:
    while words and words[0].startswith("-"):
        if words[0] == "-c":
            return []
        words = words[2:] if _TAKES_A_VALUE.fullmatch(words[0]) else words[1:]
    return words


def _commands(line: str) -> list[Call]:
    lexer = shlex.shlex(line, posix=True, punctuation_chars="&|;")
    lexer.whitespace_split = True
    commands: list[Call] = [[]]
    try:
        for word in lexer:
            if word and not word.strip("&|;"):
                commands.append([])
            else:
                commands[-1].append(word)
    except ValueError:  # a quotation that goes on in the next line
        return []
    return commands
