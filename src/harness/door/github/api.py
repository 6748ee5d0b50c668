"""Call GitHub's API through `gh`, which holds the sign-in."""

from __future__ import annotations

import json
import os
import re
import shutil
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from harness.door.ledger import NotDone
from harness.system import process, remote
from harness.system.errors import BadInput, Refused
from harness.system.git import Repo, clean_environment
from harness.system.record import Json
from harness.system.text import one_line

TRIES = 4
CALL_SECONDS = 60
MAX_LIMIT_WAIT = 900
MAX_PAGES = 100
_NOT_SIGNED_IN = 4  # gh's exit status


class Declined(NotDone):
    """GitHub answered, and said no."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(f"GitHub declined ({status}): {message}")
        self.code = status


class NoAnswer(Refused):
    """The request may or may not have taken effect."""


@dataclass(frozen=True)
class _Reply:
    status: int
    headers: dict[str, str]
    text: str


@dataclass(frozen=True)
class GitHub:
    repo: Repo
    host: str
    name: str  # owner/repository

    @classmethod
    def of(cls, repo: Repo) -> GitHub:
        """The repository that `origin` is. Left to itself, gh would prefer a remote called upstream."""
        if not (address := remote.address(repo)):
            raise BadInput("The remote `origin` is not a repository on GitHub.\nSee it with: git remote -v")
        return cls.at(repo, *address)

    @classmethod
    def at(cls, repo: Repo, host: str, name: str) -> GitHub:
        if not shutil.which("gh"):
            raise BadInput("Harness reaches GitHub through `gh`, on PATH.\nInstall it, then run: gh auth login")
        if not is_github(host):
            raise BadInput(
                f"{host} is not a GitHub that gh knows, and harness works with no other forge.\n"
                f"Remove `deliver: pr` from the config. For GitHub Enterprise Server, run: gh auth login -h {host}"
            )
        return cls(repo, host, name)

    def get(self, path: str, **query: str) -> Any:
        """`path` is below the repository's own."""
        return self._json(self._call("GET", self._path(path, query)))

    def pages(self, path: str, key: str = "", **query: str) -> list[Json]:
        """Every item of a list. `key` names the list where the reply wraps it."""
        items: list[Json] = []
        for page in range(1, MAX_PAGES + 1):
            reply = self._call("GET", self._path(path, {**query, "per_page": "100", "page": str(page)}))
            items += self._json(reply)[key] if key else self._json(reply)
            if 'rel="next"' not in reply.headers.get("link", ""):
                return items
        raise Refused(f"GitHub's list of {path} has over {MAX_PAGES} pages, which is more than harness reads.")

    def text(self, path: str) -> str:
        return self._call("GET", self._path(path, {})).text

    def send(self, method: str, path: str, **body: object) -> Any:
        """Make a request that changes something. It is repeated only if a rate limit turned it away."""
        return self._json(self._call(method, self._path(path, {}), body, repeatable=False))

    def graphql(self, query: str, **variables: object) -> Any:
        body = {"query": query, "variables": variables}
        answer = self._json(self._call("POST", "graphql", body, repeatable=query.startswith("query")))
        if errors := answer.get("errors"):
            # Only errors that GitHub classes are refusals. A time-out inside it has no type.
            message = one_line("; ".join(error["message"] for error in errors), 400)
            raise Declined(200, message) if all("type" in error for error in errors) else NoAnswer(message)
        return answer["data"]

    def _path(self, path: str, query: dict[str, str]) -> str:
        return f"repos/{self.name}/{path}".rstrip("/") + (f"?{urlencode(query)}" if query else "")

    def _json(self, reply: _Reply) -> Any:
        try:
            return json.loads(reply.text or "{}")
        except ValueError:
            raise NoAnswer(f"GitHub's reply is not JSON: {one_line(reply.text)}") from None

    def _call(self, method: str, path: str, body: object = None, *, repeatable: bool = True) -> _Reply:
        for attempt in range(TRIES):
            reply, last = self._once(method, path, body), attempt == TRIES - 1
            if (wait := _limited_for(reply)) is not None:
                if last or wait > MAX_LIMIT_WAIT:
                    raise Declined(reply.status, f"its rate limit is used up. Try again in {wait / 60:.0f} minutes.")
                process.pause(wait)
            elif 200 <= reply.status < 300:
                return reply
            elif 400 <= reply.status < 500:
                raise Declined(reply.status, f"{method} {path.partition('?')[0]}: {_message(reply)}")
            elif last or not repeatable:
                break
            else:
                process.pause(2**attempt / 2)
        raise NoAnswer(f"GitHub gave no answer to {method} {path.partition('?')[0]}: {_message(reply)}")

    def _once(self, method: str, path: str, body: object) -> _Reply:
        argv = ["gh", "api", "--include", f"--hostname={self.host}", f"--method={method}", path]
        argv += _raw_output() if path.endswith("/logs") else []
        steering = ("GH_FORCE_TTY", "CLICOLOR_FORCE", "GH_DEBUG")
        env = {name: value for name, value in clean_environment().items() if name not in steering}
        done = process.run(
            [*argv, *(["--input=-"] if body is not None else [])],
            cwd=self.repo.root,
            env=env | {"GH_PROMPT_DISABLED": "1", "GH_NO_UPDATE_NOTIFIER": "1"},
            timeout=CALL_SECONDS,
            stdin=json.dumps(body),
            split=True,
        )
        if done.status == _NOT_SIGNED_IN or re.match(r"HTTP/\S+ 401", done.output):
            fix = "Give this step GH_TOKEN." if os.environ.get("GITHUB_ACTIONS") else "Run: gh auth login"
            raise Declined(401, f"gh is not signed in to {self.host}.\n{fix}")
        head, _, text = done.output.partition("\r\n\r\n")
        status = re.match(r"HTTP/\S+ (\d+)", head)
        if not status:
            return _Reply(0, {}, done.errors or f"gh {done.ending}")
        headers = {name.lower(): value for name, value in re.findall(r"^([\w-]+): (.*?)\r?$", head, re.M)}
        return _Reply(int(status[1]), headers, text)


def is_github(host: str) -> bool:
    """By its name, or because gh has an account there, even one that it cannot check just now."""
    if remote.is_github_host(host):
        return True
    if not (host and shutil.which("gh")):
        return False
    argv = ["gh", "auth", "status", f"--hostname={host}"]
    done = process.run(argv, cwd=Path("/"), env=clean_environment(), timeout=CALL_SECONDS)
    return done.ok or not re.search("not logged in|not found among", done.output)


@cache
def _raw_output() -> list[str]:
    """A newer gh prints no log that has colours in it unless it is told to, and an older one lacks the option."""
    option = "--allow-escape-sequences"
    usage = process.run(["gh", "api", "--help"], cwd=Path("/"), env=clean_environment(), timeout=CALL_SECONDS)
    return [option] if option in usage.output else []


def _limited_for(reply: _Reply) -> float | None:
    """How many seconds GitHub asks for, if a rate limit turned the request away."""
    if reply.status not in (403, 429) and not re.search(r'"type": ?"RATE_LIMIT(ED)?"', reply.text[:200]):
        return None
    if reply.headers.get("retry-after", "").isdigit():
        return float(reply.headers["retry-after"])
    if reply.headers.get("x-ratelimit-remaining") == "0":
        return max(1.0, float(reply.headers.get("x-ratelimit-reset", 0)) - time.time())
    return 60.0 if reply.status == 429 or "rate limit" in reply.text else None


def _message(reply: _Reply) -> str:
    try:
        said = json.loads(reply.text)
        more = [each.get("message", "") if isinstance(each, dict) else str(each) for each in said.get("errors", [])]
        return one_line(" ".join([said["message"], *more]), 400)
    except (ValueError, KeyError, AttributeError):
        return one_line(reply.text, 400) or f"status {reply.status}"
