"""Put a lesson, or a cut, on a branch of its own and offer that at the door."""

from __future__ import annotations

import os
import textwrap
from pathlib import PurePosixPath
from typing import NamedTuple

from harness.agents.callers import Caller
from harness.gates.rules import RULE_FILES
from harness.knowledge import lessons
from harness.knowledge.outline import MAX_CHARACTERS
from harness.learning import cuts, drafts, record, tokenizer, wording
from harness.learning.commits import tree_with
from harness.learning.redaction import Redactor
from harness.model.records import Mission, Task
from harness.project import Project
from harness.system.documents.diagnosis import suggestion
from harness.system.documents.parsing import decode
from harness.system.errors import BadInput, Refused
from harness.system.globs import matching
from harness.system.text import count, one_line, plain
from harness.workflows.changes import branches


class Change(NamedTuple):
    name: str
    title: str
    why: str
    files: dict[str, str | None]


def of_lessons(project: Project, tip: str, file: str, only: tuple[str, ...]) -> Change:
    if not (file.startswith(f"{lessons.FOLDER}/") and file.endswith(".md")):
        raise BadInput(f"{file} is not a solution file, under {lessons.FOLDER}/.\nDraft one with: harness learn")
    solution, history = drafts.read(project, file, Redactor()), None
    mission = project.store.get(Mission, solution.document.data["mission"])
    if mission and record.is_about(solution, mission):
        study = drafts.Study(project, mission)
        solution, history = drafts.read(project, file, study.redact), study.history
    names = [lesson.id for lesson in solution.proposals]
    for name in set(only) - set(names):
        raise BadInput(f"{file} proposes no lesson '{one_line(name, 80)}'. {suggestion(name, names)}")
    chosen = [lesson for lesson in solution.proposals if not only or lesson.id in only]
    patch = drafts.patch_of(project, tip, solution, history, only)
    if not patch.files:
        raise Refused(
            f"{file} proposes nothing that {project.config.branch} lacks.\nSee what has landed: harness stats"
        )
    files = {**patch.files, file: os.fsdecode((project.repo.root / file).read_bytes())}
    why = "\n".join(_item(f"{lesson.id}: {lesson.found or lesson.text}") for lesson in chosen)
    title = one_line(f"Apply {count(len(chosen), 'lesson')} from {solution.document.data['title']}", 100)
    return Change(wording.slug(PurePosixPath(file).stem, 9), title, f"{why}\n\nSee {file}.", files)


def _item(text: str) -> str:
    """A bullet of a commit's body, whole and at git's usual width."""
    words = " ".join(plain(text).split())
    return textwrap.fill(f"- {words}", 72, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False)


def of_cut(project: Project, tip: str, file: str, draft: bytes, draft_name: str) -> Change:
    source = project.repo.read(tip, file)
    # Only these are held for a person at the door.
    if source is None or not file.endswith(".md") or not matching(RULE_FILES, [file]):
        raise BadInput(
            f"{file} is not an instruction file on {project.config.branch}.\n"
            "Name AGENTS.md, CLAUDE.md, or a markdown file under .harness/ or .claude/."
        )
    old, new = decode(os.fsencode(source), file), decode(draft, draft_name).rstrip() + "\n"
    if max(len(old), len(new)) > MAX_CHARACTERS:
        raise BadInput(f"{file} or its draft is longer than {MAX_CHARACTERS:,} characters. Split it.")
    if not new.strip():
        raise BadInput(f"{draft_name} is empty.\nGive the whole of the shorter file.")
    if losses := cuts.losses(old, new):
        listed = "".join(f"\n  {loss}" for loss in losses[:30])
        raise Refused(f"the draft does not say all that {file} says.{listed}\nRestore these, in the same words.")
    (before, after), counted_by = tokenizer.count(old, new)
    saving = f"{before} tokens to {after}, counted with the tokenizer of {counted_by}"
    if after >= before:
        raise Refused(f"the draft saves nothing: it takes {file} from {saving}.\nCut whole words, or leave it be.")
    text = new.replace("\n", "\r\n") if "\r\n" in source else new
    why = f"From {saving}."
    if gone := cuts.left_out(old, new):
        why += "\n\nThese sentences have no counterpart in the shorter file:"
        why += "".join(f"\n- {each}" for each in gone)
    return Change(f"shorten-{wording.slug(file)}", f"Shorten {file}", why, {file: text})


def offer(project: Project, caller: Caller, tip: str, change: Change) -> tuple[Mission, Task]:
    repo, branch = project.repo, f"{branches.LESSON_PREFIX}{change.name}"
    tree, known = tree_with(repo, tip, change.files), repo.resolve(f"refs/heads/{branch}")
    if branch in repo.worktrees().values():
        raise Refused(f"{branch} is checked out.\nCommit your changes there, then run: harness merge")
    if known and (repo.resolve(f"{known}^{{tree}}"), repo.resolve(f"{known}^")) == (tree, tip):
        commit = known  # the same again, so what was approved stays approved
    else:
        if known:  # someone may have committed to it
            repo.git("update-ref", f"refs/harness/lessons/{known[:12]}", known)
        commit = repo.git("commit-tree", "-p", tip, tree, stdin=f"{change.title}\n\n{change.why}\n")
        repo.git("update-ref", f"refs/heads/{branch}", commit)
    # git merges over a file that is staged as it will be, and refuses over the same file untracked.
    for file in change.files:
        if file.startswith(f"{lessons.FOLDER}/"):
            repo.git("update-index", "--add", "--", file)
    return branches.submit(project, caller, commit, branch, change.title, lands=True)
