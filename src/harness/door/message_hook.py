"""Put a message to the team's commit-msg hook. git runs no hook for the way in which the door commits."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from harness.config.settings import Config
from harness.system import process
from harness.system.errors import Refused, Waiting
from harness.system.git import Author, Repo
from harness.system.text import one_line, tail
from harness.workspaces import checkouts, provision

SECONDS = 120
_CANNOT_RUN = (126, 127)  # a shell's exit status for a program that it cannot start


class MessageRefused(Refused):
    """The hook ran, and took none of the messages."""


def first_accepted(repo: Repo, config: Config, messages: Iterable[str], author: Author | None = None) -> str:
    """The first that the hook takes, as the hook leaves it. Raises MessageRefused, or Waiting if it cannot run."""
    folder = _hooks_folder(repo)
    if folder is None:
        return next(iter(messages))
    complaints = []
    with _place(repo, config) as site, tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "COMMIT_EDITMSG")
        command = ["git", "-c", f"core.hooksPath={folder}", "hook", "run", "commit-msg", "--", str(file)]
        env = site.env | {"GIT_EDITOR": ":"} | (author.variables if author else {})
        for message in dict.fromkeys(messages):
            file.write_bytes(os.fsencode(message))
            done = process.run(command, cwd=site.path, env=env, timeout=SECONDS)
            if done.ok and (accepted := os.fsdecode(file.read_bytes())).strip():
                return accepted
            said = tail(done.output, 600) or "nothing"
            if done.timed_out or done.status in _CANNOT_RUN:
                raise Waiting(f"The commit-msg hook {done.ending}. No repair was spent. Repair it. It says: {said}")
            complaints.append(f'The commit-msg hook refuses "{one_line(message.splitlines()[0])}". It says: {said}')
    raise MessageRefused(complaints[0])


def _hooks_folder(repo: Repo) -> Path | None:
    """Where the user's own checkout has its hooks, if commit-msg is one of them. Work never supplies them."""
    home = repo.home()
    folder = Path(home.git("rev-parse", "--path-format=absolute", "--git-path", "hooks"))
    # Newer versions of git also take hooks from their config.
    configured = home.attempt("config", "--get-regexp", r"^hook\..*\.event$", "^commit-msg$").returncode == 0
    return folder if configured or os.access(folder / "commit-msg", os.X_OK) else None


@contextmanager
def _place(repo: Repo, config: Config) -> Iterator[provision.Site]:
    """Where to run the hook: the user's checkout, which has its tools, if that is clean and on the branch."""
    home = repo.home()
    if home.branch() == config.branch and not home.git("status", "--porcelain", "--untracked-files=no"):
        yield provision.Site(home.root, {})
        return
    try:
        with checkouts.checkout(repo, config, config.tip(repo)) as site:
            yield site._replace(variables=site.variables | _identity(home))
    except provision.SetupFailed as error:
        raise Waiting(f"The commit-msg hook has no checkout to run in. {error}") from None


def _identity(home: Repo) -> dict[str, str]:
    """The user's name and email as variables, since they may be set in the user's repository alone."""
    name, email = (home.attempt("config", f"user.{key}").stdout.strip() for key in ("name", "email"))
    return {"GIT_COMMITTER_NAME": name, "GIT_COMMITTER_EMAIL": email} if name and email else {}
