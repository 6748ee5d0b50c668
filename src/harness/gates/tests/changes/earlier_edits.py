"""Edits to the tests that have merged already, and that may have left a test proving less than it did."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from posixpath import basename, dirname

from harness.config.optin import CONFIG_PATH, local_since
from harness.gates import overlay
from harness.gates.tests.changes import additions, affected, blocks, rewrites, shared_files
from harness.gates.tests.changes.sides import SOURCE, Change, Sides
from harness.gates.tests.names import written
from harness.gates.tests.results import Run, Test
from harness.gates.work import Work

MAX_COMMITS = 200
_LAYOUT = re.compile(r"""^\s*(?:#(?!\[)|//).*|[\s'"`,;]""", re.M)
_LENIENCY = re.compile(
    r"^[-+](?![-+]).*(time_?out|retr(y|ies)|rerun|autouse|mock|patch|setupFiles|NameMapper|filterwarnings|toleran)",
    re.I | re.M,
)
_CHECK = re.compile(r"\s*(self\.|await )?(assert|expect\(|require\.)")


@dataclass(frozen=True)
class PastCommit:
    """A commit of the protected branch, with those of its files that belong to the tests."""

    commit: str
    parent: str
    paths: tuple[str, ...]
    age: int  # how many commits have come since


def past_commits(sides: Sides) -> list[PastCommit]:
    """Those since the repository opted in that changed the test side, the newest first."""
    work = sides.work
    span = f"{start}..{work.base}" if (start := local_since(work.repo)) else work.base
    listed = work.repo.git("rev-list", "--first-parent", "--parents", f"-n{MAX_COMMITS}", span, "--")
    pairs = [" ".join(words[:2]) for line in listed.splitlines() if len(words := line.split()) > 1]
    changed = work.repo.changed_by(pairs)
    paths = sorted({path for each in changed.values() for path in each})
    relevant = {*sides.test_side(paths), *sides.runner_files(paths), *sides.with_results}
    relevant |= {path for path in paths if basename(path) in shared_files.MANIFESTS}
    found = []
    for age, pair in enumerate(pairs):
        commit, parent = pair.split()
        if CONFIG_PATH in changed[pair] and work.repo.read(parent, CONFIG_PATH) is None:
            break
        if own := tuple(path for path in changed[pair] if path in relevant):
            found.append(PastCommit(commit, parent, own, age))
    return found


def concerns(past: PastCommit, sides: Sides) -> bool:
    """Whether the commit's files lie beside, or mention, code that the work changes."""
    code = [path for path in sides.work.changed if path.endswith(SOURCE)][:50]
    if {dirname(path) for path in code} & {dirname(path) for path in past.paths}:
        return True
    stems = {basename(path).partition(".")[0] for path in code}
    texts = (sides.read(sides.work.base, path) for path in past.paths[:10])
    return any(not stems.isdisjoint(re.findall(r"[\w-]+", text)) for text in texts)


class Edit:
    """What one commit did to the tests. `base` is today's run."""

    def __init__(self, past: PastCommit, today: Sides, base: Run) -> None:
        self.commit, self.parent, self._base = past.commit, past.parent, base
        then = Work(today.work.repo, today.work.config, past.parent, past.commit, (past.commit,))
        self.sides = Sides(then, today.gate, today.with_results)

    @cached_property
    def changes(self) -> list[Change]:
        found = list(filter(self._may_loosen, affected.weakening(self.sides)))
        if any(change.status == "D" for change in found):
            # What took a deleted file's place could not be compiled beside it.
            found += [change for change in self.sides.changes if change.status == "A" and change not in found]
        return found

    @cached_property
    def files(self) -> set[str]:
        """The files of tests that the edit can have loosened."""
        found = {file for file, _ in affected.old_tests(self.sides, self._base, self.changes)}
        found |= {change.path for change in self.changes if change.status == "D" and self._tests_in(change.path)}
        return {file for file in found if not self._is_settled(file)}

    @cached_property
    def former_tests(self) -> set[Test]:
        """What to ask a runner for, of the tests that today's run knows by another name or not at all."""
        return {(file, name) for file in self.files & set(self._unwatched) for name in self._tests_in(file) or [""]}

    def watches(self, test: Test) -> bool:
        return written(test) not in self._passed_over(test[0])

    def undone_in(self, commit: str) -> str:
        """`commit`, with the test side as it was before this edit."""
        sides, repo = self.sides, self.sides.work.repo
        texts = {}
        for change in self.changes:
            if change.side == "shared" and (code := repo.read(commit, change.path)):
                old = sides.read(self.parent, change.source) if change.source else ""
                texts[change.path] = shared_files.blend(change.path, code, old, sides.commands)
        whole = [change.path for change in self.changes if change.side != "shared"]
        return overlay.with_files(repo, commit, self.parent, whole, texts)

    def _may_loosen(self, change: Change) -> bool:
        """A runner's settings reach the whole suite and are often edited, seldom in a way that lets a fault by."""
        if change.side != "runner" and basename(change.path) not in shared_files.MANIFESTS:
            return True
        return bool(_LENIENCY.search(self.sides.work.diff(change.path)))

    def _tests_in(self, file: str) -> set[str]:
        text = self.sides.read(self.parent, file)
        return {block.name for block in blocks.find(file, text) if block.kind == "test"}

    def _is_settled(self, file: str) -> bool:
        return bool(tests := self._tests_in(file)) and tests <= self._passed_over(file)

    def _passed_over(self, file: str) -> set[str]:
        return self._unwatched.get(file, set())

    @cached_property
    def _unwatched(self) -> dict[str, set[str]]:
        """By file, the tests that the edit left as strict as they were, or dropped with someone's consent."""
        return {change.path: set(self._unwatched_in(change.path)) for change in self.changes}

    def _unwatched_in(self, file: str) -> Iterator[str]:
        old, new = (self.sides.read(commit, file) for commit in (self.parent, self.commit))
        has_helpers = any(not self._tests_in(change.path) for change in self.changes if change.status != "A")
        stays_within = not has_helpers and additions.only_edits_tests(file, old, new)
        for name in self._tests_in(file):
            before, after = blocks.source_of(file, old, name), blocks.source_of(file, new, name)
            if after:
                if stays_within and only_adds_checks(before, after):
                    yield name
            elif not rewrites.lives_on(name, before, self._new_tests, same_code=True):
                yield name

    @cached_property
    def _new_tests(self) -> str:
        """The text that the edit added to the tests, with the whole of each test that it touched."""
        parts = []
        for path in (change.path for change in self.sides.changes if change.status != "D"):
            old, new = (self.sides.read(commit, path) for commit in (self.parent, self.commit))
            tests = (new[block.start : block.end] for block in blocks.find(path, new) if block.kind == "test")
            parts += [test for test in tests if test.strip() not in old]
            parts.append(rewrites.added_lines(self.sides.work.diff(path)))
        return "\n".join(parts)


def only_adds_checks(old: str, new: str) -> bool:
    """Whether a test is as it was, but for its layout, its comments and more assertions."""
    known = set(old.splitlines())
    rest = "\n".join(line for line in new.splitlines() if line in known or not _CHECK.match(line))
    return _LAYOUT.sub("", old) in (_LAYOUT.sub("", new), _LAYOUT.sub("", rest))
