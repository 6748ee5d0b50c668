"""Which steps of a CI workflow a change removes, switches off or allows to fail."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

import yaml

from harness.system.text import one_line

MAX_BYTES = 500_000
MAX_NODES = 50_000  # aliases can make a small file endless
_COMMAND_KEYS = ("run", "script", "command", "commands", "bash", "uses", "task")
_MAY_FAIL_KEYS = ("continue-on-error", "allow_failure", "soft_fail", "continueOnError")
_SWALLOWS = re.compile(r"\|\|\s*(true|:|exit 0|echo)(?!\S)|;\s*(true|exit 0)\s*$|set \+e|--exit-zero", re.M)
_NEVER = re.compile(r"(\$\{\{\s*)?(false|0|never|manual)\b.*|.*&&\s*false\b.*", re.I)


@dataclass(frozen=True)
class Step:
    name: str = ""
    command: str = ""
    may_fail: bool = False
    is_off: bool = False

    @property
    def label(self) -> str:
        return one_line(self.name or self.command, 60)


def weakened(old_files: list[str], new_files: list[str]) -> list[str]:
    """A phrase for each step that no longer guards as it did. A step may move between jobs and files."""
    before, after = ([step for text in files for step in _steps(text)] for files in (old_files, new_files))
    unchanged = Counter(before) & Counter(after)
    arrived = list((Counter(after) - unchanged).elements())
    found = []
    for step in (Counter(before) - unchanged).elements():
        heirs = [each for each in arrived if _is_same(step, each)] or [each for each in after if _is_same(step, each)]
        if not heirs:
            found.append(f"removes the CI step `{step.label}`")
        elif not step.is_off and any(each.is_off for each in heirs):
            found.append(f"switches off the CI step `{step.label}`")
        elif not step.may_fail and any(each.may_fail for each in heirs):
            found.append(f"lets the CI step `{step.label}` fail")
    return list(dict.fromkeys(found))


def _is_same(old: Step, new: Step) -> bool:
    return bool(old.name and old.name == new.name) or old.command in new.command


def _steps(text: str) -> Iterator[Step]:
    try:
        document = yaml.load(text[:MAX_BYTES], Loader=yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        return
    pending: list[tuple[object, Step]] = [(document, Step())]
    for _ in range(MAX_NODES):
        if not pending:
            return
        node, around = pending.pop()
        if isinstance(node, list):
            pending += [(each, around) for each in reversed(node)]
        elif isinstance(node, dict):
            around = _within(node, around)
            name = node.get("name") or node.get("displayName") or node.get("label")
            for command in _commands(node):
                may_fail = around.may_fail or bool(_SWALLOWS.search(command))
                yield replace(around, name=name if isinstance(name, str) else "", command=command, may_fail=may_fail)
            pending += [(value, around) for key, value in reversed(node.items()) if key not in ("with", "env", "on")]


def _within(node: dict[str, object], around: Step) -> Step:
    """What a job says holds for each of its steps."""
    may_fail = any(node.get(key, "false") != "false" for key in _MAY_FAIL_KEYS)
    conditions = [node.get(key) for key in ("if", "when", "condition")]
    is_off = any(isinstance(each, str) and _NEVER.fullmatch(each) for each in conditions)
    return Step(may_fail=around.may_fail or may_fail, is_off=around.is_off or is_off)


def _commands(node: dict[str, object]) -> Iterator[str]:
    for key in _COMMAND_KEYS:
        value = node.get(key)
        for command in value if isinstance(value, list) else [value]:
            if isinstance(command, str) and command.strip():
                # An action is the same step at any version.
                yield command.partition("@")[0] if key in ("uses", "task") else command.strip()
