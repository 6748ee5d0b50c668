"""High-severity findings that review bots left on a pull request, and that nobody has answered."""

from __future__ import annotations

import re

from harness.door.github.api import GitHub
from harness.system.record import Json
from harness.system.text import one_line

# Marks the gate workflow's own comment. Its findings count through its check.
MARKER = "<!-- harness gate -->"
_LEVEL = r"(?:P[01]|critical|high|major|blocker|blocking)"
# A label, rather than the same word in a sentence.
_HIGH = re.compile(
    rf"""
    (?:!\[|alt=")(?:security[- ])?{_LEVEL}\b            # a badge
    | \b{_LEVEL}[- ](?:severity|priority)\W{{0,3}}(?:$|[:|*_])
    | \b(?:severity|priority)\W{{1,6}}{_LEVEL}\b
    | (?:^|\|)[^\w\n]*_?[^\w\n]*{_LEVEL}(?:[ ](?:issue|bug))?[ ]?(?:[:\])*_]|$)  # it opens a line or a cell
    | ^\W*P[01]\b | ^\W*\U0001F534
    """,
    re.I | re.M | re.X,
)
_NONE = re.compile(rf"\b(?:no|0)\W+{_LEVEL}\b|\b{_LEVEL}[\w ]{{0,12}}[\s*_:|]+(?:0|none)\b", re.I)
_THREADS = """query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) { reviewThreads(first: 100, after: $after) {
    pageInfo { hasNextPage endCursor } nodes { isResolved comments(first: 1) { nodes { id } } } } } } }"""


def is_high(text: str) -> bool:
    prose = re.sub(r"```.*?```|<!--.*?-->", "", text, flags=re.S)
    return any(_HIGH.search(line) and not _NONE.search(line) for line in (each[:500] for each in prose.splitlines()))


def unanswered(github: GitHub, pull: Json) -> list[str]:
    """A thread is answered by a reply or by being resolved. Anything else is answered by a comment that links it."""
    number = pull["number"]

    def answers(item: Json) -> bool:
        insider = item["author_association"] in ("OWNER", "MEMBER", "COLLABORATOR")
        return not _by_bot(item) and (insider or (item["user"] or {}).get("login") == pull["user"]["login"])

    inline = github.pages(f"pulls/{number}/comments")
    replied = {comment.get("in_reply_to_id") for comment in inline if answers(comment)}
    found = [c for c in inline if _flags(c) and not c.get("in_reply_to_id") and c["id"] not in replied]
    if found:
        resolved = _resolved(github, number)
        found = [comment for comment in found if comment["node_id"] not in resolved]
    comments, verdicts = github.pages(f"issues/{number}/comments"), github.pages(f"pulls/{number}/reviews")
    said = "\n".join(item["body"] or "" for item in comments + verdicts if answers(item))
    # A bot's newer review replaces its older ones.
    newest = {each["user"]["login"]: each for each in verdicts if _by_bot(each) and _has_verdict(each)}
    general = [comment for comment in comments if _flags(comment) and not comment["body"].startswith(MARKER)]
    general += [
        r for r in newest.values() if r["state"] == "CHANGES_REQUESTED" or (r["state"] == "COMMENTED" and _flags(r))
    ]
    found += [item for item in general if not re.search(rf"-{item['id']}\b", said)]
    return [f"{item['user']['login']}: {one_line(item['body'] or '', 100)} {item['html_url']}" for item in found]


def _by_bot(item: Json) -> bool:
    return bool((item["user"] or {}).get("type") == "Bot")


def _flags(item: Json) -> bool:
    return _by_bot(item) and is_high(item["body"] or "")


def _has_verdict(item: Json) -> bool:
    """A reply in a thread is stored as a review with no text."""
    return bool(item["body"] or item["state"] != "COMMENTED")


def _resolved(github: GitHub, number: int) -> set[str]:
    """The first comment of each resolved thread, which only GraphQL tells."""
    owner, name = github.name.split("/")
    found: set[str] = set()
    after = None
    while True:
        data = github.graphql(_THREADS, owner=owner, name=name, number=number, after=after)
        threads = data["repository"]["pullRequest"]["reviewThreads"]
        found |= {c["id"] for thread in threads["nodes"] if thread["isResolved"] for c in thread["comments"]["nodes"]}
        if not threads["pageInfo"]["hasNextPage"]:
            return found
        after = threads["pageInfo"]["endCursor"]
