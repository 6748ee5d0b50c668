"""The message and the author of the commit that lands a task. No model is asked: the plan and the work have said it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from harness.door import conventions, message_hook, messages, upstream
from harness.door.conventions import CONVENTIONAL_COMMITS, Convention
from harness.door.messages import Commit, Message
from harness.engine.state import delivery, rounds
from harness.model.records import Mission, Stage, Task
from harness.project import Project
from harness.system.git import Author
from harness.system.secrets import masking
from harness.system.text import one_line

SHORT_WIDTH = 50
MAX_FALLBACKS = 4  # how many of the work's own messages the hook is offered


@dataclass(frozen=True)
class Draft:
    """What there is to say, before it is put in the repository's convention."""

    message: Message
    author: Author | None
    work: Sequence[Commit]  # the main one first
    subjects: Sequence[str] = ()  # of those that say what kind of change it is, the main one first


def for_landing(project: Project, mission: Mission, task: Task, tip: str) -> tuple[str, Author | None]:
    """Raises what `message_hook.first_accepted` does. With no author, the commit is the user's own."""
    squashes = project.config.squashes
    draft = _draft(project, mission, task, tip)
    forms = _forms(project, mission, task, tip, draft)
    own = [commit.message.with_trailers(draft.message.trailers) for commit in draft.work[:MAX_FALLBACKS]]
    if not squashes:
        # The work's commits land too, and say the rest.
        forms = [_as_merge(project, mission, task), *forms, Message(f"Merge {one_line(task.title, 60)}")]
    names = (f"Harness-Task: {task.ref}", f"Harness-Receipt: {mission.id}")
    # A hook that allows no trailer of ours has the last word.
    offers = [*(form.with_trailers(names) for form in (*forms, *own)), *forms[:1], *own]
    author = draft.author if squashes else None
    return _accepted(project, offers, author), author


def pull_request_title(project: Project, mission: Mission, task: Task) -> str:
    """GitHub makes it the subject of a squash."""
    if not project.config.squashes:
        return mission.title if task.is_stage else task.title
    tip = project.config.tip(project.repo)
    return _forms(project, mission, task, tip, _draft(project, mission, task, tip))[0].subject


def for_replay(project: Project, mission: Mission, task: Task, tip: str, base: str) -> tuple[str, Author | None]:
    """For one commit that stands for the task's own since `base`. It raises as `for_landing` does."""
    draft = _draft(project, mission, task, tip, base)
    offers = [*_forms(project, mission, task, base, draft), *(commit.message for commit in draft.work[:MAX_FALLBACKS])]
    return _accepted(project, offers, draft.author), draft.author


def _accepted(project: Project, offers: Sequence[Message], author: Author | None) -> str:
    texts = (masking.mask(str(offer)) for offer in offers)
    return message_hook.first_accepted(project.repo, project.config, texts, author)


def _draft(project: Project, mission: Mission, task: Task, tip: str, *without: str) -> Draft:
    pulled = upstream.taken_in(project.repo, project.config.branch, tip, task.commit)
    work = messages.commits(project.repo, task.commit, tip, *without, *pulled, *task.spec.landed)
    if task.stage == Stage.DELIVERY:
        listed = "\n".join(f"* {one_line(each.title)}" for each in delivery.built(project.store, mission.id))
        author = work[0].author if work else None
        message = Message(one_line(mission.title, 500), f"{_opening(mission.goal)}\n\n{listed}".strip())
        # The newest first, since a worker that was asked for another message adds a commit.
        return Draft(message.with_trailers(messages.credits(work, author)), author, work[::-1])
    if not work:
        return Draft(Message(one_line(task.title, 500)), None, work)
    if mission.is_branch:
        message = messages.joined(work)
        if task.spec.summary is not None:
            message = Message.parse(task.spec.summary).with_trailers(message.trailers)
        return Draft(message, work[0].author, work)
    # Repairs speak of faults that never reach the branch, so the first submission says what the task does.
    first = rounds.history(project.store, task)[task.since :][:1]
    repairs = {commit.id for round in first for commit in messages.commits(project.repo, task.commit, round.commit)}
    why = _opening(task.spec.description) or _opening(mission.goal)
    why = why or messages.wrapped(f"Part of: {mission.title}")
    return of_task(task.title, why, work, [commit for commit in work if commit.id not in repairs] or work)


def of_task(title: str, why: str, work: Sequence[Commit], original: Sequence[Commit]) -> Draft:
    """The worker's own words where one of its `original` commits describes the whole task, and else the plan's."""
    meant = [commit for commit in original if not commit.message.is_throwaway]
    main = max(meant or original, key=lambda commit: _likeness(commit.message.subject, title))
    subject = main.message.subject
    says_it_all = len(meant) == 1 and len(conventions.split(subject)[2].split()) > 2
    if not (meant and (says_it_all or _likeness(subject, title) > 0.5)) or _is_about_tests(subject, title):
        subject = one_line(title, 500)
    body = main.message.body or next((commit.message.body for commit in meant if commit.message.body), why)
    message = Message(subject, messages.wrapped_prose(body)).with_trailers(messages.credits(work, main.author))
    subjects = [commit.message.subject for commit in (main, *meant)]
    subjects = [each for each in subjects if not _is_about_tests(each, title)]
    return Draft(message, main.author, [main, *(commit for commit in reversed(work) if commit is not main)], subjects)


def _likeness(subject: str, title: str) -> float:
    """The share of the title's words that the subject has."""
    if _is_about_tests(subject, title):
        return -1
    wanted = _stems(title)
    return len(wanted & _stems(subject)) / max(1, len(wanted))


def _stems(text: str) -> set[str]:
    return {word[:5] for word in re.findall(r"\w+", text.lower())} - {"a", "an", "the", "to", "of", "for", "and", "in"}


def _is_about_tests(subject: str, title: str) -> bool:
    """Whether the subject speaks only of tests, as the first commit does when tests are written first."""
    tests = re.match(r"(?:\w+ ){0,2}tests?\b", subject, re.IGNORECASE)
    return bool(tests) and "test" not in title.lower()


def _opening(text: str) -> str:
    """The first paragraph that is not a heading."""
    paragraphs = re.split(r"\n\s*\n", re.sub(r"(?m)^#+ .*$", "", text).strip())
    return messages.wrapped(paragraphs[0])


def _forms(project: Project, mission: Mission, task: Task, tip: str, draft: Draft) -> list[Message]:
    """The best message first, then others that a hook may want."""
    repo, message = project.repo, draft.message
    if mission.is_branch and not mission.iteration and project.config.squashes:
        return [message]  # a person's words stay as they are
    paths = repo.names("diff", "--name-only", "--no-renames", f"{tip}...{task.commit}", "--")
    kind = task.spec.change_kind if not task.is_stage else _kind_of_whole(project, mission)
    usual, typed = (
        replace(message, subject=convention.subject(message.subject, written=draft.subjects, kind=kind, paths=paths))
        for convention in (Convention.of(repo.recent_subjects(tip)), CONVENTIONAL_COMMITS)
    )
    if any(re.match(r"\w+(\(.*\))?!: ", commit.message.subject) for commit in draft.work):
        usual, typed = map(_as_breaking, (usual, typed))
    fitted = [form.within(width) for width in (messages.WIDTH, SHORT_WIDTH) for form in (usual, typed)]
    return fitted + [replace(message, subject=commit.message.subject) for commit in draft.work[:MAX_FALLBACKS]]


def _as_breaking(message: Message) -> Message:
    kind, prefix, words = conventions.split(message.subject)
    if kind is not conventions.Prefix.TYPE:
        return message
    return replace(message, subject=f"{prefix.rstrip('!: ')}!: {words}")


def _kind_of_whole(project: Project, mission: Mission) -> str:
    kinds = {task.spec.change_kind for task in delivery.built(project.store, mission.id)}
    return next((kind for kind in ("feature", "fix", "refactor", "docs") if kind in kinds), "chore")


def _as_merge(project: Project, mission: Mission, task: Task) -> Message:
    if task.stage == Stage.DELIVERY:
        listed = (one_line(f"{each.id}: {each.title}") for each in delivery.built(project.store, mission.id))
        return Message(one_line(mission.title, 500), "\n".join(listed))
    if task.spec.summary is not None:
        return Message.parse(task.spec.summary)
    return Message(one_line(task.title if mission.is_branch else f"{task.id}: {task.title}", 600))
