"""What a gate's command goes on to run: Makefile rules, package scripts and shell scripts."""

from __future__ import annotations

import re
from collections.abc import Callable
from posixpath import basename

from harness.gates.tests.changes import shared_files
from harness.system.globs import matching

RULE_FILES = {"make": ("Makefile", "GNUmakefile", "makefile"), "just": ("justfile", "Justfile", ".justfile")}
_TASK_FILES = {"make": (*RULE_FILES["make"], "*.mk"), "just": (*RULE_FILES["just"], "*.just"), "task": ("Taskfile.*",)}
PACKAGE_MANAGERS = frozenset(("npm", "pnpm", "yarn", "bun", "turbo", "lerna", "nx", "run-s", "run-p", "--run"))
_RULE = re.compile(r"^([^\s:=#.][^:=\n]*):(?!=).*\n(?:[ \t].*\n?)*", re.M)
_SCRIPT = re.compile(r"\.(sh|bash)$|(^|run|[-_.])(tests?|checks?)([-_.]|$)|setup[.-](?!py|cfg)", re.I)
_DEPTH = 4


def commands(command: str, read: Callable[[str], str]) -> str:
    """The command, and the text of whatever it calls."""
    text = command
    for _ in range(_DEPTH):
        words = set(re.findall(r"[\w./-]+", text))
        called = sorted(word for word in words if re.fullmatch(r"\./.*\w|.*\.(sh|bash)|(scripts?|bin)/.*\w", word))
        parts = [read(word.removeprefix("./")) for word in called[:20] if _SCRIPT.search(basename(word))]
        parts += [rules(read(name), words) for name in task_files(words) if "*" not in name]
        if words & PACKAGE_MANAGERS:
            parts += shared_files.scripts_reached(shared_files.package(read("package.json")), text).values()
        text = "\n".join([command, *parts])
    return text


def files(text: str, paths: list[str]) -> list[str]:
    """Of `paths`, those that decide how the commands in `text` run the tests."""
    words = set(re.findall(r"[\w.-]+", text))
    scripts = [path for path in paths if basename(path) in words and _SCRIPT.search(basename(path))]
    return [*matching(task_files(words), paths), *scripts]


def task_files(words: set[str]) -> list[str]:
    return [name for tool, names in _TASK_FILES.items() if tool in words for name in names]


def rules(text: str, words: set[str]) -> str:
    """Without the rules that nothing asks for, whose scripts may well be the project's code."""
    return _RULE.sub(lambda rule: rule[0] if words.intersection(rule[1].split()) else "", text)
