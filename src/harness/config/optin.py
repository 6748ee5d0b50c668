"""Whether a repository opted in, and the config on its protected branch.

Hooks call this on every git command, so a config is validated once and then read back as JSON.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from harness.system.errors import BadInput
from harness.system.git import Repo
from harness.system.memo import remembered

CONFIG_PATH = ".harness/config.yaml"
LOCAL_PATH = "harness/config.yaml"  # in the git directory, with the run state, where agents cannot write
LOCAL_START = b"---\n"  # the guard's summary can note a first line only if it is one word
USUAL = ("main", "master")
LIKELY = ("develop", "trunk", "development", "dev")
_WORKERS = ("harness/", "worktree-agent-")

Found = tuple[str, dict[str, Any]]


def committed_config(repo: Repo) -> Found | None:
    """The protected branch's ref and its config, or None where the repository did not opt in.

    The protected branch is the one whose own config names it. The usual names and the remote's default are asked
    first, so that work cannot appoint its own branch. A local config stands in until its branch has a committed one.
    """
    if not local_path(repo).exists():
        return _first(repo, USUAL) or _elsewhere(repo)
    try:
        local = _local(repo)
    except BadInput:
        if found := _first(repo, USUAL):
            return found
        raise
    return _first(repo, [branch_of(local[0])]) or local


def local_path(repo: Repo) -> Path:
    return repo.common / LOCAL_PATH


def is_local(repo: Repo) -> bool:
    """Whether the config in force is the one that `init --local` wrote."""
    found = committed_config(repo) if local_path(repo).exists() else None
    return found is not None and not _holders(repo, [found[0]])


def begin_local(repo: Repo, tip: str) -> None:
    """No commit shows when a local config began to hold, so the protected branch's tip is noted beside it."""
    local_path(repo).with_suffix(".since").write_text(tip)


def local_since(repo: Repo) -> str | None:
    file = local_path(repo).with_suffix(".since")
    return repo.resolve(f"{file.read_text()}^{{commit}}") if file.exists() else None


def _local(repo: Repo) -> Found:
    path = local_path(repo)
    data = _validated(repo, repo.git("hash-object", "--no-filters", str(path)), str(path), path.read_bytes)
    if "branch" not in data:
        raise BadInput(f"{path} does not say which branch it protects. Add `branch: NAME` to it.")
    return f"refs/heads/{data['branch']}", data


def branch_of(ref: str) -> str:
    return ref.removeprefix("refs/heads/").removeprefix("refs/remotes/origin/")


def refused_commands(data: dict[str, Any]) -> list[dict[str, str]]:
    """The key `guard.refuse`. The guard asks here, since it has no time to build a whole Config."""
    return list(data.get("guard", {}).get("refuse", []))


def _elsewhere(repo: Repo) -> Found | None:
    listing = repo.git("for-each-ref", "--format=%(refname) %(symref)", "refs/heads", "refs/remotes/origin")
    refs = dict(line.split(" ") for line in listing.split("\n") if line)
    default = branch_of(refs.pop("refs/remotes/origin/HEAD", ""))
    if found := _first(repo, [*filter(None, [default]), *LIKELY]):
        return found
    claims: dict[str, Found] = {}
    unreadable = None
    for ref, blob in _holders(repo, [ref for ref in refs if not branch_of(ref).startswith(_WORKERS)]):
        try:
            if found := _claim(repo, ref, blob):
                claims.setdefault(branch_of(ref), found)
        except BadInput as error:  # somebody's experiment, unless no other branch is the protected one
            unreadable = unreadable or error
    if named := [claim for claim in claims.values() if "branch" in claim[1]]:
        return named[0]
    if len(claims) > 1:
        raise BadInput(
            f"{CONFIG_PATH} is on {', '.join(list(claims)[:5])}, and does not say which branch it protects.\n"
            "Add `branch: NAME` to it, and commit that on the branch."
        )
    if unreadable:
        raise unreadable
    return next(iter(claims.values()), None)


def _first(repo: Repo, names: Sequence[str]) -> Found | None:
    refs = [f"refs/{home}/{name}" for home in ("heads", "remotes/origin") for name in names]
    return next(filter(None, (_claim(repo, ref, blob) for ref, blob in _holders(repo, refs))), None)


def _holders(repo: Repo, refs: list[str]) -> list[tuple[str, str]]:
    """The refs that hold a config, each with its blob."""
    answers = repo.git("cat-file", "--batch-check", stdin="".join(f"{ref}:{CONFIG_PATH}\n" for ref in refs))
    pairs = zip(refs, answers.splitlines(), strict=True)
    return [(ref, answer.split()[0]) for ref, answer in pairs if not answer.endswith(" missing")]


def _claim(repo: Repo, ref: str, blob: str) -> Found | None:
    name = branch_of(ref)
    try:
        data = read_config(repo, blob, f"{name}:{CONFIG_PATH}")
    except BadInput as error:
        fix = f"It is the committed file that counts, so a person commits the fix on {name}."
        raise BadInput(f"{error}\n{fix}") from None
    own = data["branch"] == name if "branch" in data else name in USUAL or not _has_usual_branch(repo)
    return (ref, data) if own else None


def _has_usual_branch(repo: Repo) -> bool:
    return bool(repo.git("for-each-ref", *(f"refs/heads/{name}" for name in USUAL)))


def read_config(repo: Repo, blob: str, name: str) -> dict[str, Any]:
    """The validated config in a git blob. `name` is what errors call it."""
    return _validated(repo, blob, name, lambda: os.fsencode(repo.git("cat-file", "blob", blob) + "\n"))


def _validated(repo: Repo, blob: str, name: str, source: Callable[[], bytes]) -> dict[str, Any]:
    def read() -> dict[str, Any]:
        from harness.config.validating import validated  # noqa: PLC0415 - the guard seldom needs it

        return validated(source(), name)

    data: dict[str, Any] = remembered(repo.state / "configs", blob, read)
    return data
