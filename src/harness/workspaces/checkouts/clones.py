"""Put a clone on a commit, as the user's own repository would show it, whatever an earlier run did there."""

from __future__ import annotations

import re
import shutil
from pathlib import Path

from harness.system import git_filters
from harness.system.git import NO_HOOKS, GitError, Repo
from harness.workspaces.checkouts import leftovers, mirroring

# All that is kept in the git directory. The rest may be a hook, half a rebase or a sparse checkout.
_KEPT = re.compile(r"HEAD|config|index|modules|objects|refs|packed-refs|reftable|harness-.*")
_FIRST_CONFIG = "harness-config"
_FILE_FORM = "harness-file-form"


def switch(repo: Repo, clone: Repo, commit: str, *, is_submodule: bool) -> None:
    _fetch_missing(repo, commit)
    try:
        _switch(repo, clone, commit, is_submodule)
    except (GitError, OSError):
        # New, or damaged by a kill or by the user's `git gc`. Nothing in it is worth keeping.
        _create(repo, clone)
        _switch(repo, clone, commit, is_submodule)


def _create(repo: Repo, clone: Repo) -> None:
    leftovers.remove(clone.root)
    leftovers.remove(clone.common)
    clone.common.parent.mkdir(parents=True, exist_ok=True)
    options = ["--quiet", "--template=", f"--object-format={repo.git('rev-parse', '--show-object-format')}"]
    if clone.common != clone.root / ".git":
        options.append(f"--separate-git-dir={clone.common}")
    repo.git("init", *options, str(clone.root))
    (clone.common / "objects/info/alternates").write_bytes(bytes(repo.common / "objects") + b"\n")
    shutil.copyfile(clone.common / "config", clone.common / _FIRST_CONFIG)


def _switch(repo: Repo, clone: Repo, commit: str, is_submodule: bool) -> None:
    shutil.copyfile(clone.common / _FIRST_CONFIG, clone.common / "config")
    # Without its own .git, git would act on whatever repository is above the folder.
    if Path(clone.git("rev-parse", "--absolute-git-dir")) != clone.common.resolve():
        raise GitError(f"{clone.root} is not a repository.")
    for path in clone.common.iterdir():
        if not _KEPT.fullmatch(path.name):
            leftovers.remove(path)
    mirroring.copy_settings(repo, clone, may_push=is_submodule)
    git_filters.share_state(repo, clone.common)
    mirroring.copy_refs(repo, clone, pinned=commit if is_submodule else "")
    form = mirroring.file_form(repo)
    if not _can_keep_files(clone, commit, form):
        (clone.common / "index").unlink(missing_ok=True)
    clone.git(*NO_HOOKS, "checkout", "--quiet", "--force", "--detach", commit)
    (clone.common / _FILE_FORM).write_text(form)
    _settle(clone)


def _can_keep_files(clone: Repo, commit: str, form: str) -> bool:
    """git writes only the files that its index shows to differ, which misses flagged ones and new conversions."""
    stamp = clone.common / _FILE_FORM
    if not stamp.exists() or stamp.read_text() != form:
        return False
    if any(not entry.startswith("H ") for entry in clone.names("ls-files", "-v")):
        return False
    return not clone.git("diff-index", "--cached", "--name-only", commit, "--", ":(glob)**/.gitattributes")


def _settle(clone: Repo) -> None:
    """Stop converting the files that git calls modified straight after writing them, so that the tree is clean."""
    unsettled = git_filters.as_checked_out(clone, clone.names("diff-files", "--name-only", "--ignore-submodules"))
    with (clone.common / "info/attributes").open("a", errors="surrogateescape") as file:
        for name in sorted(unsettled):
            pattern = re.sub(r'[\s*?\[\\"]', "?", name)
            file.write(f"\n/{pattern} -text -filter -ident\n")


def _fetch_missing(repo: Repo, commit: str) -> None:
    """A partial clone gets a file's content when it first needs it, and one that borrows from it cannot."""
    if not any((repo.common / "objects/pack").glob("*.promisor")):
        return
    if "\n?" in repo.git("rev-list", "--objects", "--no-object-names", "--no-walk", "--missing=print", commit):
        # A diff asks for all that it lacks at once.
        repo.git("diff-tree", "-r", "--shortstat", repo.git("mktree"), commit)
