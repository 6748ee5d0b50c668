"""Whether a repository opted in, and the config on its protected branch.

Hooks call this on every git command, so a config is validated once and then read back as JSON.
"""

from __future__ import annotations

import json
import os
from typing import Any

from harness import __version__
from harness.errors import BadInput
from harness.git import Repo

CONFIG_PATH = ".harness/config.yaml"
USUAL = ("main", "master")


def committed_config(repo: Repo) -> tuple[str, dict[str, Any]] | None:
    """The protected branch's ref and its config, or None where the repository did not opt in.

    The protected branch is the one whose own config names it. The usual names are asked first, so
    that work cannot appoint its own branch.
    """
    return _follow(repo, [f"refs/{home}/{name}" for home in ("heads", "remotes/origin") for name in USUAL]) or _follow(
        repo, repo.git("for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes/origin").splitlines()
    )


def branch_of(ref: str) -> str:
    return ref.removeprefix("refs/heads/").removeprefix("refs/remotes/origin/")


def _follow(repo: Repo, refs: list[str]) -> tuple[str, dict[str, Any]] | None:
    answers = repo.git("cat-file", "--batch-check", stdin="".join(f"{ref}:{CONFIG_PATH}\n" for ref in refs))
    for ref, answer in zip(refs, answers.splitlines(), strict=True):
        name = branch_of(ref)
        if answer.endswith(" missing") or name == "HEAD":
            continue
        try:
            data = read_config(repo, answer.split()[0], f"{name}:{CONFIG_PATH}")
        except BadInput as error:
            raise BadInput(
                f"{error}\nIt is the committed file that counts, so a person commits the fix on {name}."
            ) from None
        if data.get("branch") == name or ("branch" not in data and (name in USUAL or not _has_usual_branch(repo))):
            return ref, data
    return None


def _has_usual_branch(repo: Repo) -> bool:
    return bool(repo.git("for-each-ref", *(f"refs/heads/{name}" for name in USUAL)))


def read_config(repo: Repo, blob: str, name: str) -> dict[str, Any]:
    """The validated config in a git blob. `name` is what errors call it."""
    cached = repo.state / "configs" / f"{blob}-{__version__}.json"
    try:
        data: dict[str, Any] = json.loads(cached.read_bytes())
    except (OSError, ValueError):
        from harness.config_check import validated

        data = validated(os.fsencode(repo.git("cat-file", "blob", blob) + "\n"), name)
        cached.parent.mkdir(parents=True, exist_ok=True)
        cached.write_text(json.dumps(data))
    return data
