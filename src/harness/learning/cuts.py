"""Judge a shorter version of an instruction file: what it must not lose."""

from __future__ import annotations

import re
from collections import Counter
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from harness.learning import wording
from harness.system.text import one_line

_NEGATION = re.compile(
    r"\b(?:not|no|never|none|nothing|nobody|nowhere|neither|nor|cannot|without|avoid\w*|forbid\w*|prohibit\w*"
    r"|disallow\w*|unless|except|\w+n['\u2019]t)\b",
    re.IGNORECASE,
)
_CLAUSE_END = re.compile(r"[.;:!?](?:\s|$)|\b(?:but|because|since|instead|always)\b", re.IGNORECASE)
_SENTENCE_END = re.compile(r"(?<=[.;!?])\s+")
_PATH = re.compile(
    r"(?<![\w~@.*$-])[\w~@.*$-]*(?:/[\w@.*?=&#%+{}:-]*)+|(?<![\w.-])\.?[\w-]{2,}(?:\.[A-Za-z]\w*)+|(?<![\w.])\.[a-z]\w+"
)
_NUMBER = re.compile(
    r"((?:(?<![\w.])-)?\d+(?:[.,]\d+)*)[ -]?"
    r"(%|(?:m?s|millis|sec|min|h|hour|day|week|month|year|[kmg]i?b)(?:\w*conds?|utes?|s)?\b)?",
    re.IGNORECASE,
)
_UNITS = {"ms": "ms", "mil": "ms", "s": "s", "sec": "s", "hou": "h"}
_SPELLED = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
# Not the "one" of "this one" or "one of".
_WORD_NUMBER = re.compile(
    rf"\b(?:(?:the|this|that|no|each|any|which|a new) one\b|one (?:of|that)\b|({'|'.join(_SPELLED)})\b)", re.IGNORECASE
)
_EMPHASIS = re.compile(
    r"\b(?:under any circumstances|in any case|for any reason|allowed|permitted|circumstances)\b", re.I
)
SCOPE = 300  # characters
_FRONTMATTER = re.compile(r"\A---\n.*?\n---\n", re.DOTALL)


class Negation(NamedTuple):
    scope: frozenset[str]  # every word that it denies
    points: frozenset[frozenset[str]]  # the groups of them that have to stay denied
    quote: str


class Facts(NamedTuple):
    code: set[str]
    paths: set[str]
    numbers: set[str]
    negations: list[Negation]


def losses(old: str, new: str) -> list[str]:
    """The ways in which a shortened text means something else: code, paths, numbers or negations lost or added."""
    before, after = _facts(old), _facts(new)
    found = ["the frontmatter is changed"] if _FRONTMATTER.findall(old) != _FRONTMATTER.findall(new) else []
    for kind, was, now in zip(("code", "path", "number"), before[:3], after[:3], strict=True):
        found += [f"the {kind} `{one_line(item, 80)}` is lost" for item in sorted(was - now)]
    found += [f"the number `{item}` is new" for item in sorted(after.numbers - before.numbers)]
    found += [f'the negation in "{each.quote}" is lost' for each in before.negations if not _kept(each, after)]
    return found + [f'the negation in "{each.quote}" is new' for each in after.negations if not _kept(each, before)]


def left_out(old: str, new: str) -> list[str]:
    """The sentences that have no counterpart: most of the words that set one apart are gone. It may be filler."""
    sentences = list(dict.fromkeys(part for text in _prose(_tokens(old)) for part in _SENTENCE_END.split(text)))
    words = [set(wording.content(sentence)) for sentence in sentences]
    times = Counter(word for own in words for word in own)
    kept = set(wording.content(new))
    found = []
    for sentence, own in zip(sentences, words, strict=True):
        telling = {word for word in own if times[word] == 1} or own
        if len(telling & kept) * 2 < len(telling):
            found.append(one_line(sentence, 400))
    return found


def _tokens(text: str) -> list[Token]:
    return MarkdownIt("commonmark").enable("table").parse(_FRONTMATTER.sub("", text))


def _prose(tokens: list[Token]) -> list[str]:
    return [token.content for token in tokens if token.type in ("inline", "html_block")]


def _kept(negation: Negation, facts: Facts) -> bool:
    return all(any(point <= other.scope for other in facts.negations) for point in negation.points)


def _facts(text: str) -> Facts:
    tokens = _tokens(text)
    # Indentation means something in a block, so its lines are compared whole.
    blocks = [token.content for token in tokens if token.type in ("fence", "code_block")]
    code = {line.rstrip() for block in blocks for line in block.splitlines() if line.strip()}
    code |= {part.content for token in tokens for part in token.children or [] if part.type == "code_inline"}
    texts = _prose(tokens)
    prose = "\n".join(texts)
    paths = {path.rstrip(".:?") for path in _PATH.findall(prose)} - {"/", "and/or", ""}
    negations = list(dict.fromkeys(each for text in texts for each in _negations(text)))
    return Facts(code, paths, _numbers(prose), negations)


def _numbers(prose: str) -> set[str]:
    """Each with its unit of time or size, however that is written."""
    prose = _WORD_NUMBER.sub(lambda word: str(_SPELLED.index(word[1].lower())) if word[1] else word[0], prose)
    found = ((number, unit.lower()[:3]) for number, unit in _NUMBER.findall(prose))
    return {f"{number} {_UNITS.get(unit, unit)}".strip() for number, unit in found}


def _negations(text: str) -> list[Negation]:
    found = []
    for clause in _CLAUSE_END.split(_EMPHASIS.sub("", text)):
        for match in _NEGATION.finditer(clause):
            after = _NEGATION.sub("", clause[match.end() : match.end() + SCOPE])
            before = wording.content(_NEGATION.sub("", clause[max(0, match.start() - SCOPE) : match.start()]))
            first, *others = (wording.content(part) for part in re.split(r"\bor\b", after))
            # "Mocks are not allowed in tests" says what it is about first.
            subject = before[-1:] if len(first) < 2 else []
            named = [*re.findall(r"`[^`]+`", after), *_PATH.findall(after)]
            # Its verb and object, each thing joined on with "or", and each span of code or path.
            points = [[*first[:2], *subject], *(other[:1] for other in others), *map(wording.content, named)]
            scope = frozenset([*wording.content(after), *subject])
            found.append(Negation(scope, frozenset(map(frozenset, points)), one_line(clause[: 4 * SCOPE], 100)))
    return found
