"""Keep everything in a workspace that is somebody's work, then remove it."""

from __future__ import annotations

from pathlib import Path

from harness.git import Repo
from harness.locks import lock
from harness.workspaces import Workspace, snapshot, uncommitted


def keep(repo: Repo, workspace: Workspace, secrets: frozenset[str]) -> tuple[str, str]:
    """Put the workspace's commits and uncommitted files under its ref. Returns its last commit and the snapshot."""
    here = repo.at(workspace.path)
    on_branch = repo.resolve(f"refs/heads/{workspace.branch}") or ""
    linked = _is_linked(here)
    if not linked and here.root.exists():  # the repository was moved, say
        with lock(repo.state / "locks" / "worktrees"):
            repo.attempt("worktree", "repair")
        linked = _is_linked(here)
    # With no index the files were never written, and their absence is not a change.
    whole = linked and here.git("ls-files") and here.resolve("HEAD")
    head, kept = (whole, snapshot(here, secrets)) if whole else (on_branch, on_branch)
    if on_branch and head != on_branch and not repo.contains(kept, on_branch):
        kept = repo.scratch_commit(f"{kept}^{{tree}}", kept, on_branch, message="harness: uncommitted work")
    if kept:
        repo.git("update-ref", workspace.kept_ref, kept)
    return head, kept


def _is_linked(here: Repo) -> bool:
    answer = here.attempt("rev-parse", "--path-format=absolute", "--git-common-dir").stdout
    return (here.root / ".git").exists() and answer == f"{here.common}\n"


def _set_aside(repo: Repo, workspace: Workspace) -> Path | None:
    """Move out what no commit can hold: other repositories inside it, or all of it if git no longer knows it."""
    import shutil

    here, aside = repo.at(workspace.path), repo.state / workspace.mission / "kept" / workspace.id
    if not (here.root / ".git").exists():
        names = []
    elif _is_linked(here):
        names = [name for name in here.names("ls-files", "--others", "--exclude-standard") if name[-1] == "/"]
        links = [entry.partition("\t")[2] for entry in here.names("ls-files", "--stage") if entry.startswith("160000")]
        names += [name for name in dict.fromkeys(links) if _detach_if_changed(here.root / name)]
    else:
        names = ["."]
    for name in names:
        (aside / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.move(here.root / name, aside / name)
    return aside if aside.exists() else None


def _detach_if_changed(folder: Path) -> bool:
    """A submodule's commits go with the worktree's git directory, so one with work in it takes its own along."""
    import shutil

    link = folder / ".git"
    if not link.is_file():
        return link.exists()
    module = Repo(folder, link)
    own = module.attempt("rev-parse", "--absolute-git-dir")
    if own.returncode:
        return True
    if not uncommitted(module) and not module.git("rev-list", "-1", "--all", "--not", "--remotes", "--tags"):
        return False
    module.attempt("config", "--unset", "core.worktree")
    link.unlink()
    shutil.move(own.stdout.removesuffix("\n"), link)
    return True


def remove(repo: Repo, workspace: Workspace) -> Path | None:
    """Call `keep` first. Returns the folder with whatever that could not keep."""
    import shutil

    aside = _set_aside(repo, workspace)
    with lock(repo.state / "locks" / "worktrees"):
        home, listed = repo.home(), Path(workspace.path) in repo.worktrees()
        if listed and home.attempt("worktree", "remove", "-ff", workspace.path).returncode:
            shutil.rmtree(workspace.path, ignore_errors=True)
            home.attempt("worktree", "remove", "-ff", workspace.path)
        for branch in filter(None, (workspace.branch, workspace.host_branch)):
            if home.resolve(f"refs/heads/{branch}"):
                home.git("update-ref", "-d", f"refs/heads/{branch}")
    return aside
