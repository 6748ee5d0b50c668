"""Submodule pointers: which a change moves, whether anyone can fetch them, and keeping a checkout in step."""

from __future__ import annotations

import re
import tempfile
from pathlib import Path
from typing import NamedTuple

from harness.system import process, remote
from harness.system.errors import Waiting
from harness.system.git import Repo, clean_environment
from harness.system.text import one_line
from harness.workspaces import worktrees

FETCH_SECONDS = 300
_POINTER = "160000"  # its mode in a tree


class Move(NamedTuple):
    path: str
    old: str  # empty for a new submodule
    new: str


def moves(repo: Repo, *span: str) -> list[Move]:
    """The pointers that are added or changed in `span`, as `git diff` takes it."""
    words = repo.names("diff", "--raw", "--no-abbrev", "--no-renames", "--ignore-submodules=none", *span, "--")
    found = []
    for entry, path in zip(words[::2], words[1::2], strict=True):
        old_mode, new_mode, old, new, _ = entry.removeprefix(":").split()
        if new_mode == _POINTER:
            found.append(Move(path, old if old_mode == _POINTER else "", new))
    return found


def goes_back(repo: Repo, tip: str, move: Move) -> bool:
    """Whether the branch has already moved on from this pointer."""
    earlier = ("log", "-1", "--format=%H", "--no-patch", "--ignore-submodules=none", f"--find-object={move.new}")
    return bool(move.old and repo.git(*earlier, tip, "--", f":(top,literal){move.path}"))


def stale(repo: Repo) -> list[str]:
    """Submodules that lack the commit that this checkout names. git shows each as a change, which nobody made."""
    if not (repo.root / ".gitmodules").exists():
        return []
    found = []
    for move in moves(repo):
        module = _checked_out(repo, move.path)
        head = module.resolve("HEAD") if module else None
        if not module or not head or head == move.old or worktrees.uncommitted(module):
            continue
        if not module.contains(head, move.old) or goes_back(repo, "HEAD", move._replace(new=head)):
            found.append(move.path)
    return found


def follow(repo: Repo, old: str, new: str) -> None:
    """After a checkout has moved: update the submodules in which its owner has changed nothing, where that works."""
    if not (repo.root / ".gitmodules").exists():
        return
    for move in moves(repo, old, new):
        module = _checked_out(repo, move.path)
        if module and module.resolve("HEAD") == move.old and not worktrees.uncommitted(module):
            _over_network(repo, "submodule", "--quiet", "update", "--recursive", "--", f":(literal){move.path}")


def require_fetchable(repo: Repo, commit: str, move: Move, *, by_others: bool) -> None:
    """Raise Waiting unless the submodule's commit can be fetched. The user's copy will do, unless `by_others`."""
    home = repo.home()
    module = _checked_out(home, move.path)
    refs = ["--remotes"] if by_others else ["--all"]
    if module and _reaches(module, move.new, *refs):
        return
    pointer = f"It points {move.path} at the commit {move.new[:12]}"
    if not (url := _address(home, commit, move.path)):
        raise Waiting(f"{pointer} of a repository that .gitmodules does not name, so nobody could fetch it.")
    with tempfile.TemporaryDirectory() as folder:
        home.git(
            "init", "--quiet", "--bare", f"--object-format={home.git('rev-parse', '--show-object-format')}", folder
        )
        # With the user's settings, which may hold their credentials or a mirror.
        fetch = (f"--git-dir={folder}", "-c", f"include.path={repo.common / 'config'}", "fetch", "--quiet")
        if _over_network(home, *fetch, "--depth=1", "--", url, move.new).ok:
            return
        # Some servers give out a commit only as part of a branch.
        done = _over_network(home, *fetch, "--", url, "refs/heads/*:refs/heads/*", "refs/tags/*:refs/tags/*")
        if not done.ok:
            raise Waiting(f"{pointer}, and its repository cannot be read. git says: {one_line(done.output, 300)}")
        if not _reaches(Repo(Path(folder), Path(folder)), move.new, "--all"):
            raise Waiting(
                f"{pointer}, which its repository lacks, so nobody could fetch it. Push that commit there. "
                f"A worker's copy of it is set aside under {repo.state}."
            )


def _checked_out(repo: Repo, path: str) -> Repo | None:
    folder = repo.root / path
    return Repo(folder, folder / ".git") if (folder / ".git").exists() else None


def _reaches(module: Repo, commit: str, *refs: str) -> bool:
    done = module.attempt("rev-list", "-1", commit, "--not", *refs, "--")
    return done.returncode == 0 and not done.stdout


def _address(home: Repo, commit: str, path: str) -> str:
    """Where `git submodule update` would fetch it from, on `commit`."""
    listed = home.attempt("config", "-z", "--blob", f"{commit}:.gitmodules", "--list").stdout
    settings = dict(entry.partition("\n")[::2] for entry in listed.split("\0"))
    key = next((key for key, value in settings.items() if key.endswith(".path") and value == path), "")
    url = settings.get(f"{key.removesuffix('.path')}.url", "")
    if not url.startswith(("./", "../")):
        return url
    base = (home.attempt("config", "remote.origin.url").stdout.strip() or str(home.root)).rstrip("/") + "/"
    url = url.removeprefix("./")
    while url.startswith("../"):
        base, url = re.sub(r"[^/:]+/$", "", base), url.removeprefix("../")
    return base + url


def _over_network(repo: Repo, *args: str) -> process.Result:
    # The address comes from the work, so it gets only the protocols that git allows a submodule.
    env = clean_environment() | remote.NO_PROMPT | {"GIT_PROTOCOL_FROM_USER": "0", "LC_ALL": "C"}
    return process.run(["git", *args], cwd=repo.root, env=env, timeout=FETCH_SECONDS)
