"""Which of the plugin's reviewers a change needs. A file counts as code unless it is known to be prose."""

from __future__ import annotations

import re
from collections.abc import Collection
from pathlib import PurePosixPath

from harness.config.settings import Gate
from harness.knowledge import lessons
from harness.knowledge.pages import is_page
from harness.system.diffs import file_diffs
from harness.system.git import Repo

SECURITY, CORRECTNESS, BUILD = "reviewer-security", "reviewer-correctness", "reviewer-build"

_MARKUP = (".md", ".markdown", ".rst", ".adoc")
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp")
_DOC_FOLDERS = {"doc", "docs", "documentation"}
_NOTICE = re.compile(r"readme|changelog|changes|history|news|contributing|authors|licen[cs]e|copying|notice")
# Text in these is read by a program or a model, whatever its suffix.
_INPUT_FOLDERS = {".claude", "agents", "commands", "fixtures", "prompts", "skills", "templates", "testdata"}
_INPUT_NAMES = re.compile(r"skill|.*prompt.*|.*requirements.*|.*constraints.*|cmakelists")
_INSTRUCTIONS = ("AGENTS.md", "CLAUDE.md")
_FOR_A_MODEL = re.compile(r"(agents?|claude|gemini|conventions)(\..*)?|.*instructions")
# The set-up. Each of these is held until a person has approved its very content, which a scenario is not.
_SET_UP = re.compile(r"\.harness/config\.yaml|\.claude/settings\.json|\.(harness/(?!scenarios/)|claude/).*\.md")
_IGNORE_FILES = (".gitignore", ".prettierignore")  # which `init` adds to
# What a browser or a documentation builder would run.
_ACTIVE = re.compile(
    r"<(?:script|iframe|object|embed)\b|javascript:|\bon(?:error|load|click)\s*=|\.\. (?:raw|exec\w*)::", re.IGNORECASE
)


def is_chosen_by_code(gate: Gate) -> bool:
    """A team's own reviewer, or one that was given `paths`, reads whatever the config says."""
    return gate.kind == "agent" and gate.agent in (SECURITY, CORRECTNESS, BUILD) and not gate.paths


def why_not_needed(
    repo: Repo, gate: Gate, old: str, new: str, changed: Collection[str], *, has_task: bool = True
) -> str:
    """Empty if the reviewer has to read the change from `old` to `new`."""
    if not is_chosen_by_code(gate) or not changed:
        return ""
    is_set_up = not has_task and _is_set_up(changed)
    if not is_set_up and not all(is_documentation(path) or _is_instruction(path) for path in changed):
        return ""
    for diff in file_diffs(repo, old, new, context=0):
        if not diff.is_plain_file or any(_ACTIVE.search(line) for line in diff.added):
            return ""
    if is_set_up:
        return "only the set-up or instructions for agents changed, and a person approves those"
    others = [path for path in changed if not _is_instruction(path)]
    if len(others) < len(changed) and all(path.startswith(f"{lessons.FOLDER}/") for path in others):
        return "only instructions for agents changed, and a person approves those"
    if not has_task and len(others) == len(changed):
        return "only prose changed"
    # Somebody has to see that the text is true, and is what the task asked for.
    return "" if gate.agent == CORRECTNESS else "only documentation changed"


def is_documentation(path: str) -> bool:
    file = PurePosixPath(path.lower())
    folders = file.parts[:-1]
    if _INPUT_FOLDERS.intersection(folders) or _INPUT_NAMES.fullmatch(file.stem) or _FOR_A_MODEL.fullmatch(file.stem):
        return False
    if _NOTICE.fullmatch(file.stem):
        return file.suffix in (*_MARKUP, ".txt") or (not file.suffix and PurePosixPath(path).name.isupper())
    if file.suffix in _MARKUP:
        return not folders or bool(_DOC_FOLDERS.intersection(folders))
    return file.suffix in (*_PICTURES, ".txt") and file.parts[0] in _DOC_FOLDERS


def _is_set_up(changed: Collection[str]) -> bool:
    approved = {path for path in changed if _SET_UP.fullmatch(path) or _is_instruction(path)}
    others = [path for path in changed if path not in approved and path not in _IGNORE_FILES]
    return bool(approved) and all(map(is_documentation, others))


def _is_instruction(path: str) -> bool:
    return is_page(path) or PurePosixPath(path).name in _INSTRUCTIONS
