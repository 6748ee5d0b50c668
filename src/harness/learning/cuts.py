"""Judge a shorter version of an instruction file: what it must not lose."""

from __future__ import annotations

import re
from typing import NamedTuple

from markdown_it import MarkdownIt

from harness.learning import wording
from harness.text import one_line

_NEGATION = re.compile(
    r"\b(?:not|no|never|none|nothing|nobody|nowhere|neither|nor|cannot|without|avoid\w*|forbid\w*|prohibit\w*"
    r"|disallow\w*|unless|except|\w+n['\u2019]t)\b",
    re.IGNORECASE,
)
_CLAUSE_END = re.compile(r"[.;:!?](?:\s|$)|\b(?:but|because|since|instead|always)\b", re.IGNORECASE)
_PATH = re.compile(
    r"(?<![\w~@.*$-])[\w~@.*$-]*(?:/[\w@.*?=&#%+{}:-]*)+|(?<![\w.])\.?[\w-]{2,}(?:\.[A-Za-z]\w*)+|(?<![\w.])\.[a-z]\w+"
)
_NUMBER = re.compile(r"(?:(?<![\w.])-)?\d+(?:[.,]\d+)*%?")
_SPELLED = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"]
_FRONTMATTER = re.compile(r"\A---\n.*?\n---\n", re.DOTALL)


class Negation(NamedTuple):
    about: list[str]  # the words that it denies
    quote: str


class Facts(NamedTuple):
    code: set[str]
    paths: set[str]
    numbers: set[str]
    negations: list[Negation]


def losses(old: str, new: str) -> list[str]:
    """Saying a thing once rather than twice loses nothing. Making one up changes the meaning too."""
    before, after = _facts(old), _facts(new)
    found = ["the frontmatter is changed"] if _FRONTMATTER.findall(old) != _FRONTMATTER.findall(new) else []
    for kind, was, now in zip(("code", "path", "number"), before[:3], after[:3], strict=True):
        found += [f"the {kind} `{one_line(item, 80)}` is lost" for item in sorted(was - now)]
    found += [f"the number `{item}` is new" for item in sorted(after.numbers - before.numbers)]
    found += [f'the negation in "{each.quote}" is lost' for each in before.negations if not _kept(each, after)]
    return found + [f'the negation in "{each.quote}" is new' for each in after.negations if not _kept(each, before)]


def _kept(negation: Negation, facts: Facts) -> bool:
    """Some negation there denies the same first two words: usually a verb and its object."""
    return any(set(negation.about[:2]) <= set(other.about) for other in facts.negations)


def _facts(text: str) -> Facts:
    body = _FRONTMATTER.sub("", text)
    tokens = MarkdownIt("commonmark").enable("table").parse(body)
    # Indentation means something in a block, so its lines are compared whole.
    blocks = [token.content for token in tokens if token.type in ("fence", "code_block")]
    code = {line.rstrip() for block in blocks for line in block.splitlines() if line.strip()}
    code |= {part.content for token in tokens for part in token.children or [] if part.type == "code_inline"}
    texts = [token.content for token in tokens if token.type in ("inline", "html_block")]
    prose = "\n".join(texts)
    paths = {path.rstrip(".:?") for path in _PATH.findall(prose)} - {"/", "and/or", ""}
    # "One" is too often no number at all.
    spelled = {
        str(_SPELLED.index(word)) for word in re.findall(r"[a-z]+", prose.lower()) if word in _SPELLED and word != "one"
    }
    return Facts(
        code, paths, set(_NUMBER.findall(prose)) | spelled, [each for text in texts for each in _negations(text)]
    )


def _negations(text: str) -> list[Negation]:
    found = []
    for clause in _CLAUSE_END.split(text):
        for match in _NEGATION.finditer(clause):
            after, before = clause[match.end() :], clause[: match.start()]
            about = wording.content(_NEGATION.sub("", after))
            # "Mocks are not allowed" says what it is about first.
            about += wording.content(_NEGATION.sub("", before))[::-1] if len(about) < 2 else []
            found.append(Negation(about, one_line(clause, 100)))
    return found
