"""Read and search the commit under judgement, from whichever folder the reader stands in."""

from __future__ import annotations

from harness.agents.callers import Caller
from harness.engine.state import rounds
from harness.knowledge.neighbours import may_read
from harness.model.records import Stage, Task, TaskKind
from harness.project import Project
from harness.system.diffs import PLAIN_DIFF
from harness.system.errors import BadInput, Refused
from harness.system.text import at_most, one_line

MAX_MATCHES = 100


def span(project: Project, task: Task) -> tuple[str, str]:
    """The tip that the task was judged against, and the task merged with it."""
    if task.read_only and task.commit:
        return task.commit, task.commit
    if not task.round:
        raise Refused(f"{task.id} has submitted nothing yet.\nSee: harness status {task.ref}")
    round = rounds.current(project.store, task)
    # git prunes the trial merge in time, and keeps the real one.
    if task.merged and not project.repo.resolve(f"{round.head}^{{commit}}"):
        return f"{task.merged}^", task.merged
    if task.stage == Stage.MILESTONE and round.head and round.head == round.base:
        return project.repo.git("merge-base", project.config.ref, round.head), round.head
    if round.head:
        return round.base, round.head
    return project.repo.git("merge-base", project.config.ref, round.commit), round.commit


def diff(project: Project, old: str, new: str, *paths: str) -> str:
    return project.repo.git(*PLAIN_DIFF, "-M", old, new, "--", *(f":(top,literal){path}" for path in paths))


def file(project: Project, caller: Caller, task: Task, path: str, *, before: bool) -> str:
    base, head = span(project, task)
    path = path.removeprefix("./")
    text = project.repo.read(base if before else head, path)
    if text is None:
        raise BadInput(
            f"There is no file {one_line(path)} in that commit.\nSearch it: harness show {task.ref} --grep TEXT"
        )
    changed = project.repo.changed(base, head)
    confined = caller.kind == "reviewer" and task.kind == TaskKind.BUILD
    if confined and not may_read(project.repo, head, changed, path):
        raise Refused(
            f"{path} is over one import away from the change.\nSearch it: harness show {task.ref} --grep TEXT"
        )
    return with_numbers(text)


def with_numbers(text: str) -> str:
    return "\n".join(f"{number:>5}  {line}" for number, line in enumerate(text.removesuffix("\n").split("\n"), 1))


def search(project: Project, task: Task, pattern: str, *paths: str) -> str:
    _, head = span(project, task)
    places = [f":(top){path}" for path in paths] or [":/"]
    done = project.repo.attempt(
        "grep", "-I", "-n", "--no-color", "--full-name", "-E", "-e", pattern, head, "--", *places
    )
    if done.returncode > 1:
        raise BadInput(f"{done.stderr.strip()}\nGive --grep an extended regular expression.")
    lines = [line.removeprefix(f"{head}:")[:240] for line in done.stdout.splitlines()]
    return "\n".join(at_most(lines, MAX_MATCHES, "; narrow the pattern, or add a path")) or "No match."
