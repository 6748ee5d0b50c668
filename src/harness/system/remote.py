"""The remote `origin`: where it is, and its branches."""

from __future__ import annotations

import os
import re
import shutil

from harness.system import process
from harness.system.errors import Refused
from harness.system.git import ONLY_FETCH, Repo
from harness.system.locks import lock
from harness.system.text import tail

# Nobody may be there to type a password, or to end a transfer that has stalled.
NO_PROMPT = {"GIT_TERMINAL_PROMPT": "0", "GIT_HTTP_LOW_SPEED_LIMIT": "1", "GIT_HTTP_LOW_SPEED_TIME": "120"}
SSH_SECONDS = 10  # reading its settings can run a command or look up a name
_ADDRESS = (
    r"(?:(?P<scheme>https?|ssh|git)://(?:[^@/]+@)?(?P<host>[\w.-]+)(?::\d+)?/|(?:[^@/:]+@)?(?P<alias>\w[\w.-]*):/?)"
    r"(?P<name>[\w.-]+/[\w.-]+?)(?:\.git)?/?"
)


class Unreachable(Refused):
    """The remote could not be read."""


def address(repo: Repo) -> tuple[str, str] | None:
    """The host and owner/repository of `origin`, if its URL has that shape."""
    urls = repo.attempt("config", "remote.origin.url").stdout, repo.attempt("remote", "get-url", "origin").stdout
    # The second has the user's shorthands spelled out, but may also have been turned into a mirror's.
    found = [match for url in urls if (match := re.fullmatch(_ADDRESS, url.strip()))]
    if not found:
        return None
    match = next((each for each in found if "." in (each["host"] or each["alias"])), found[0])
    host = (match["host"] or match["alias"]).lower()
    if match["scheme"] in (None, "ssh") and host != "github.com" and shutil.which("ssh"):
        settings = process.run(["ssh", "-G", "--", host], cwd=repo.root, env=os.environ, timeout=SSH_SECONDS).output
        host = next(iter(re.findall(r"^hostname (\S+)", settings, re.M)), host)
    return re.sub(r"^(ssh|www)\.(?=github\.com$)", "", host), match["name"]


def is_github(repo: Repo) -> bool:
    host, _ = address(repo) or ("", "")
    return is_github_host(host)


def is_github_host(host: str) -> bool:
    return bool(host) and (host in ("github.com", os.environ.get("GH_HOST")) or host.endswith(".ghe.com"))


def tracking(branch: str) -> str:
    return f"refs/remotes/origin/{branch}"


def fetch(repo: Repo, *refspecs: str) -> None:
    # Two fetches of one ref fail on each other's lock file.
    with lock(repo.lock_file("fetch")):
        done = repo.attempt("fetch", *ONLY_FETCH, "origin", *refspecs, env=NO_PROMPT)
    if done.returncode:
        raise Unreachable(f"origin could not be fetched.\n{tail(done.stderr, 600)}")


def fetch_branch(repo: Repo, branch: str) -> str:
    fetch(repo, f"+refs/heads/{branch}:{tracking(branch)}")
    return repo.git("rev-parse", tracking(branch))


def tip(repo: Repo, ref: str) -> str:
    """What the ref is on the remote now, or "" if it has no such ref."""
    done = repo.attempt("ls-remote", "origin", ref, env=NO_PROMPT)
    if done.returncode:
        raise Unreachable(f"origin could not be read.\n{tail(done.stderr, 600)}")
    return next((line.split()[0] for line in done.stdout.splitlines() if line.split()[1] == ref), "")
