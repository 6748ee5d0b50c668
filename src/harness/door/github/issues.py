"""A GitHub issue that a person names as the thing to build."""

from __future__ import annotations

import re
from dataclasses import dataclass

from harness.door.github.api import GitHub, is_github
from harness.system import remote
from harness.system.errors import BadInput
from harness.system.git import Repo
from harness.system.text import plain

_ADDRESS = re.compile(r"https?://([\w.-]+)/([\w.-]+/[\w.-]+)/issues/(\d{1,9})\b")
# "12 new themes" is an idea, so a bare number has to be the whole request.
_NUMBER = re.compile(r"(?:#|issue #?)(\d{1,9})\b|(\d{1,9})$", re.I)
_INSIDERS = ("OWNER", "MEMBER", "COLLABORATOR")


@dataclass(frozen=True)
class Issue:
    reference: str  # owner/repository#number
    text: str  # with the comments of its author and of the team


def named_in(repo: Repo, request: str) -> Issue | None:
    """The issue whose number or address begins the request. Where `origin` is on another forge, a number names none."""
    request, (own_host, own_name) = request.strip(), remote.address(repo) or ("", "")
    if address := _ADDRESS.match(request):
        host, name, number = address[1].lower().removeprefix("www."), address[2], address[3]
        # Otherwise gh would take its sign-in to whatever host was pasted.
        if host not in ("github.com", own_host):
            return None
    elif digits := _NUMBER.match(request):
        host, name, number = own_host, own_name, digits[1] or digits[2]
    else:
        return None
    return _read(GitHub.at(repo, host, name), int(number)) if is_github(host) else None


def _read(github: GitHub, number: int) -> Issue:
    issue, reference = github.get(f"issues/{number}"), f"{github.name}#{number}"
    if "pull_request" in issue:
        raise BadInput(f"{reference} is a pull request. Name an issue, or say what to build.")
    if issue["state"] != "open":
        raise BadInput(f"{reference} is closed. To build it, run: gh issue reopen {issue['html_url']}")
    parts, author = [issue["title"], issue.get("body") or ""], (issue["user"] or {}).get("login")
    for comment in github.pages(f"issues/{number}/comments"):
        login = (comment["user"] or {}).get("login")
        if login and (login == author or comment["author_association"] in _INSIDERS):
            parts.append(f"Comment by {login}:\n{comment['body'] or ''}")
    return Issue(reference, plain("\n\n".join(filter(None, parts))))
