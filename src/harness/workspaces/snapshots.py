"""Keep everything in a workspace that is somebody's work, then remove it."""

from __future__ import annotations

import os
import shutil
from pathlib import Path

from harness.system.errors import BadInput
from harness.system.git import Repo
from harness.system.locks import lock
from harness.workspaces import worktrees
from harness.workspaces.worktrees import Workspace


def keep(repo: Repo, workspace: Workspace, secrets: frozenset[str]) -> tuple[str, str]:
    """Put the workspace's commits and uncommitted files under its ref. Returns its last commit and the snapshot."""
    _require_repository(repo)
    relink(repo, workspace)
    here = repo.at(workspace.path)
    head = kept = on_branch = repo.resolve(f"refs/heads/{workspace.branch}") or ""
    if _can_snapshot(here):
        hidden = set(worktrees.hidden_edits(here)).difference(secrets, workspace.pinned)
        head, kept = here.git("rev-parse", "HEAD"), worktrees.snapshot(here, secrets, hidden)
    if on_branch and head != on_branch and not repo.contains(kept, on_branch):
        kept = repo.scratch_commit(f"{kept}^{{tree}}", kept, on_branch, message="harness: uncommitted work")
    if kept:
        repo.git("update-ref", workspace.kept_ref, kept)
    return head, kept


def _require_repository(repo: Repo) -> None:
    """Where git cannot answer, everything would look as if it held nothing."""
    if not (repo.common / "HEAD").exists():
        raise BadInput(
            f"The repository is no longer at {repo.common.parent}. Its workspaces are left as they are.\n"
            "In its new place, run: harness resume"
        )


def _can_snapshot(here: Repo) -> bool:
    # With no index the files may never have been written, and their absence is not a change.
    return _is_linked(here) and bool(here.git("ls-files") and here.resolve("HEAD"))


def _is_linked(here: Repo) -> bool:
    answer = here.attempt("rev-parse", "--path-format=absolute", "--git-common-dir").stdout
    return (here.root / ".git").exists() and answer == f"{here.common}\n"


def belongs_elsewhere(repo: Repo, workspace: Workspace) -> bool:
    """A copy of a repository has the original's records, and with them the paths of the original's workspaces."""
    folder = Path(workspace.path)
    answer = repo.at(folder).attempt("rev-parse", "--path-format=absolute", "--git-common-dir")
    if answer.returncode or not (folder / ".git").is_file():
        return False
    return answer.stdout != f"{repo.common}\n"


def _entry(repo: Repo, folder: Path) -> Path | None:
    """git's own record of the worktree."""
    for pointer in repo.common.glob("worktrees/*/gitdir"):
        target = os.fsdecode(pointer.read_bytes()).removesuffix("\n")
        if os.path.normpath(pointer.parent / target) == str(folder / ".git"):
            return pointer.parent
    return None


def relink(repo: Repo, workspace: Workspace) -> None:
    """After the repository has moved. `git worktree repair` would also take every worktree of another copy."""
    folder = Path(workspace.path)
    if _is_linked(repo.at(folder)) or belongs_elsewhere(repo, workspace):
        return
    with lock(repo.lock_file("worktrees")):
        entry = _entry(repo, folder)
        moved_along = worktrees.editable_folder(repo, folder.name)
        if entry and not folder.exists() and (moved_along / ".git").is_file():
            folder, workspace.path = moved_along, str(moved_along)
            (entry / "gitdir").write_bytes(bytes(folder / ".git") + b"\n")
        if entry and folder.is_dir() and not (folder / ".git").is_dir():
            (folder / ".git").write_bytes(b"gitdir: " + bytes(entry) + b"\n")


def _set_aside(repo: Repo, workspace: Workspace) -> Path | None:
    """Move out what no commit can hold: other repositories inside it, or all of it if git cannot read it."""
    here, aside = repo.at(workspace.path), repo.state / workspace.mission / "kept" / workspace.id
    if _can_snapshot(here):
        names = [name for name in here.names("ls-files", "--others", "--exclude-standard") if name[-1] == "/"]
        links = [entry.partition("\t")[2] for entry in here.names("ls-files", "--stage") if entry.startswith("160000")]
        names += [name for name in dict.fromkeys(links) if _detach_if_changed(here.root / name)]
    else:
        names = [path.name for path in here.root.glob("*") if path.name != ".git" or path.is_dir()]
    for name in names:
        (aside / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.move(here.root / name, aside / name)
    return aside if aside.exists() else None


def _detach_if_changed(folder: Path) -> bool:
    """A submodule's commits go with the worktree's git directory, so one with work in it takes its own along."""
    link = folder / ".git"
    if not link.is_file():
        return link.exists()
    module = Repo(folder, link)
    own = module.attempt("rev-parse", "--absolute-git-dir")
    if own.returncode:
        return True
    is_edited = worktrees.uncommitted(module) or worktrees.hidden_edits(module)
    if not is_edited and not module.git("rev-list", "-1", "--all", "--not", "--remotes", "--tags"):
        return False
    module.attempt("config", "--unset", "core.worktree")
    link.unlink()
    shutil.move(own.stdout.removesuffix("\n"), link)
    return True


def remove(repo: Repo, workspace: Workspace) -> Path | None:
    """Call `keep` first. Returns the folder with whatever that could not keep."""
    _require_repository(repo)
    folder, is_own = Path(workspace.path), not belongs_elsewhere(repo, workspace)
    aside = _set_aside(repo, workspace) if is_own else None
    if is_own:
        _empty(folder)
    with lock(repo.lock_file("worktrees")):
        home = repo.home()
        if not is_own:
            if entry := _entry(repo, folder):
                shutil.rmtree(entry)
        elif home.attempt("worktree", "remove", "-ff", workspace.path).returncode:
            shutil.rmtree(folder, ignore_errors=True)
            home.attempt("worktree", "remove", "-ff", workspace.path)
        for branch in filter(None, (workspace.branch, workspace.host_branch)):
            if home.resolve(f"refs/heads/{branch}"):
                home.git("update-ref", "-d", f"refs/heads/{branch}")
    worktrees.ignore_file(repo, workspace).unlink(missing_ok=True)
    return aside


def _empty(folder: Path) -> None:
    """Before the lock is taken: deleting a large tree takes seconds, and no worker could get a worktree meanwhile."""
    for path in list(folder.glob("*")):
        if path.name != ".git":
            shutil.rmtree(path, ignore_errors=True)  # files, links and whatever else is left are git's to remove
