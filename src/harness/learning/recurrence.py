"""Whether a finding came back after its lesson landed."""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

from harness.engine.state.history import History
from harness.gates.report import Finding
from harness.knowledge import lessons
from harness.knowledge.lessons import Lesson, Solution
from harness.learning import record, wording
from harness.project import Project
from harness.system.documents.parsing import read_bytes
from harness.system.errors import BadInput
from harness.system.globs import matching
from harness.system.record import Json


class Landed(NamedTuple):
    lesson: Lesson
    solution: Solution
    commit: str  # that put it on the protected branch
    since: frozenset[str]  # the commits of that branch which hold it

    def covers(self, files: list[str]) -> bool:
        return not self.lesson.paths or bool(matching(self.lesson.paths, files))

    def is_repeated_by(self, finding: Finding) -> bool:
        """The same finding, or one in like words where the lesson applies."""
        lesson = self.lesson
        if finding.id in lesson.findings:
            return True
        alike = wording.alike(finding.summary, lesson.found) or wording.alike(finding.summary, lesson.text)
        return alike and (not finding.file or self.covers([finding.file]))


class Tally(NamedTuple):
    landed: Landed
    tasks: int  # judged since it landed, in the files that it covers
    recurred: list[str]
    replaced_by: str


def landed(project: Project) -> list[Landed]:
    """Read from git alone, so that a lesson which a colleague landed counts too."""
    repo, found = project.repo, []
    tip = project.config.tip(repo)
    for solution in lessons.committed(repo, tip):
        for lesson in solution.proposals:
            search = ("--first-parent", "--diff-merges=first-parent", "--no-patch", "--format=%H", f"-S{lesson.mark}")
            places = [f":(top,literal){path}" for path in (lesson.target, lesson.own_entry)]
            if changes := repo.git("log", *search, tip, "--", *places).split():
                later = repo.git("rev-list", "--ancestry-path", "--glob=refs/harness", tip, f"^{changes[-1]}").split()
                found.append(Landed(lesson, solution, changes[-1], frozenset([changes[-1], *later])))
    return found


def tallies(project: Project, histories: list[History]) -> list[Tally]:
    everything = landed(project)
    return [_tally(one, everything, histories) for one in everything]


def _tally(one: Landed, everything: list[Landed], histories: list[History]) -> Tally:
    followers = [other.lesson for other in everything if other.lesson.repeats == one.lesson.id]
    # A later solution can say that a finding in other words was this one again.
    declared = {finding for lesson in followers for finding in lesson.findings}
    tasks, recurred = 0, []
    for history in histories:
        for name, story in history.stories.items():
            again = any(
                seen.round.base in one.since and (one.is_repeated_by(seen.finding) or seen.finding.id in declared)
                for seen in story.sightings
                if record.teaches(seen)
            )
            exposed = (
                story.rounds and story.rounds[-1].base in one.since and one.solution.file not in history.changed[name]
            )
            if again or (exposed and one.covers(history.changed[name])):
                tasks += 1
            if again:
                recurred.append(story.task.ref)
    return Tally(one, tasks, recurred, next((lesson.id for lesson in followers if lesson.check), ""))


def of_mission(history: History) -> list[Json]:
    """For its receipt: the lessons that it proposed, and what became of them."""
    project, file = history.project, record.solution_file(history.mission)
    committed = lessons.committed(project.repo, project.config.tip(project.repo))
    own = [solution for solution in committed if solution.file == file]
    with suppress(BadInput):  # there may be none, or a draft
        own = own or [lessons.parse(read_bytes(project.repo.root / file), file)]
    commits = {one.lesson.id: one.commit for one in landed(project) if one.solution.file == file} if own else {}
    return [
        {
            "id": lesson.id,
            "target": lesson.target,
            "solution": file,
            "state": f"landed as {commits[lesson.id][:8]}" if lesson.id in commits else "proposed",
        }
        for solution in own
        for lesson in solution.proposals
    ]
