"""Commit messages: reading those that work came with, and making one of several."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from harness.door import conventions
from harness.system.git import Author, Repo
from harness.system.text import one_line, plain

WIDTH = 72
MAX_COMMITS = 500  # of one piece of work, that are read for its message
_TRAILER = re.compile(r"(?:BREAKING CHANGE|[A-Za-z][\w-]*): \S|(?:Closes|Fixes|Resolves|Refs) #\d")
# These name one commit, so another must not inherit them. Nor may work claim to be some other task.
_NOT_INHERITED = re.compile(r"\s*(?:Harness-[\w-]+|Change-Id)\s*:", re.IGNORECASE)
_DANGLING = re.compile(r"(?: (?:a|an|the|and|or|of|to|in|on|by|for|with|that|when))*[,;:]?$")
_THROWAWAY = re.compile(r"(?:fixup|squash|amend)! |(?:wip|te?mp)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Message:
    subject: str
    body: str = ""
    trailers: tuple[str, ...] = ()

    @classmethod
    def parse(cls, text: str) -> Message:
        subject, _, rest = plain(text).strip().partition("\n")
        lines = [line.rstrip() for line in rest.splitlines() if not _NOT_INHERITED.match(line)]
        paragraphs = re.split(r"\n{2,}", "\n".join(lines).strip("\n"))
        trailers: list[str] = []
        while paragraphs and (found := _trailers_in(paragraphs[-1])):
            trailers[:0] = found
            paragraphs.pop()
        return cls(subject.strip(), "\n\n".join(paragraphs), tuple(trailers))

    def with_trailers(self, trailers: Iterable[str]) -> Message:
        return replace(self, trailers=tuple(dict.fromkeys([*self.trailers, *trailers])))

    def within(self, width: int) -> Message:
        """A subject that is too long is cut after a clause or a word, and said in full in the body."""
        if len(self.subject) <= width:
            return self
        start = textwrap.wrap(self.subject, width, break_on_hyphens=False)[0]
        clause = re.match(rf"(.{{{width // 2},}})[,;] ", start)
        subject = clause[1] if clause else _DANGLING.sub("", start)
        words = conventions.split(self.subject)[2]
        return replace(self, subject=subject, body=f"{wrapped(words[:1].upper() + words[1:])}\n\n{self.body}".strip())

    @property
    def is_throwaway(self) -> bool:
        return bool(_THROWAWAY.match(self.subject))

    def __str__(self) -> str:
        # git reads no trailers from a paragraph with too many other lines, and to git these footers are such lines.
        usual = [line for line in self.trailers if re.match(r"[\w-]+: ", line)]
        footers = [line for line in self.trailers if line not in usual]
        return "\n\n".join(filter(None, (self.subject, self.body, "\n".join(footers), "\n".join(usual)))) + "\n"


def _trailers_in(paragraph: str) -> list[str]:
    """Empty unless the paragraph holds nothing else."""
    found: list[str] = []
    for line in paragraph.splitlines():
        if _TRAILER.match(line):
            found.append(line)
        elif found and (line[0].isspace() or found[-1].startswith("BREAKING")):
            found[-1] += f"\n{line}"
        else:
            return []
    return found


@dataclass(frozen=True)
class Commit:
    id: str
    author: Author
    message: Message


def commits(repo: Repo, head: str, *without: str) -> list[Commit]:
    """Those that `head` has and none of `without` has, oldest first. Merges say nothing of the work."""
    options = ("--no-merges", "--topo-order", "--reverse", f"--max-count={MAX_COMMITS}", "--encoding=UTF-8")
    entries = repo.names("log", *options, "--format=%H%n%an%n%ae%n%B", head, "--not", *without, "--")
    fields = (entry.split("\n", 3) for entry in entries)
    return [Commit(id, Author(name, email), Message.parse(text)) for id, name, email, text in fields]


def credits(work: Sequence[Commit], author: Author | None) -> list[str]:
    """The trailers of all the commits, and one for each author who is not `author`."""
    others = [f"Co-authored-by: {commit.author}" for commit in work if commit.author != author]
    return [*(line for commit in work for line in commit.message.trailers), *others]


def joined(work: Sequence[Commit]) -> Message:
    """All that these commits say, under the first one's subject."""
    first, *rest = [commit.message for commit in work if not commit.message.is_throwaway] or [work[0].message]
    parts = [first.body, *(f"* {message.subject}\n\n{message.body}".strip() for message in rest)]
    return Message(first.subject, "\n\n".join(filter(None, parts))).with_trailers(credits(work, work[0].author))


def wrapped(text: str) -> str:
    return _fill(one_line(text, 1000))


def wrapped_prose(body: str) -> str:
    """Wrap each paragraph that is one line, as `git commit -m` leaves it. Lists and code keep their form."""
    paragraphs = body.split("\n\n")
    return "\n\n".join(_fill(each) if each[:1].isalpha() and "\n" not in each else each for each in paragraphs)


def _fill(line: str) -> str:
    return textwrap.fill(line, WIDTH, break_long_words=False, break_on_hyphens=False)
