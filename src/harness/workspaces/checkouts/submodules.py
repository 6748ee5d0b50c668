"""Fill a checkout's submodules from the user's own, so that no remote is needed for what is on this machine."""

from __future__ import annotations

from pathlib import Path

from harness.system.git import Repo
from harness.workspaces.checkouts import clones, leftovers


def fill(repo: Repo, here: Repo, *, replace: bool) -> None:
    """One that the user does not have at that commit stays empty, for `setup` to fetch.

    `replace` is for a pooled checkout, where nothing that is already in a submodule is anybody's work.
    """
    if not (here.root / ".gitmodules").is_file():
        return
    modules = Path(here.git("rev-parse", "--absolute-git-dir"), "modules")
    commits = _commits(here)
    for name, path in _paths(here).items():
        folder = here.root / path
        if path not in commits or ".." in Path(name).parts or Path(name).is_absolute() or folder.resolve() != folder:
            continue
        if not replace and folder.is_dir() and any(folder.iterdir()):
            continue
        module = Repo(folder, modules / name)
        if source := _source(repo, path, commits[path]):
            clones.switch(source, module, commits[path], is_submodule=True)
            leftovers.clean(module)
            fill(source, module, replace=True)
        elif replace:
            leftovers.remove(folder)
            folder.mkdir(parents=True)
            if (module.common / "objects/info/alternates").exists():
                leftovers.remove(module.common)  # it was borrowed, so it says nothing of what the remote has


def _source(repo: Repo, path: str, commit: str) -> Repo | None:
    """A commit that only a worker's workspace has would be gone when that is removed, so it does not count."""
    homes = [repo.home()]
    if not (repo.branch() or "").startswith("harness/"):
        homes.append(repo)
    for folder in (home.root / path for home in homes):
        candidate = Repo(folder, folder)
        if (folder / ".git").exists() and candidate.resolve(f"{commit}^{{commit}}"):
            return Repo.find(folder)
    return None


def _paths(here: Repo) -> dict[str, str]:
    """Each submodule's name and folder."""
    listing = here.attempt("config", "-z", "--file=.gitmodules", "--get-regexp", r"^submodule\..*\.path$").stdout
    entries = [entry.partition("\n") for entry in listing.split("\0") if entry]
    return {key.removeprefix("submodule.").removesuffix(".path"): path for key, _, path in entries}


def _commits(here: Repo) -> dict[str, str]:
    """Each submodule's folder and commit. One with a conflict has none."""
    found = {}
    for entry in here.names("ls-files", "--stage"):
        details, _, path = entry.partition("\t")
        mode, commit, stage = details.split()
        if mode == "160000" and stage == "0":
            found[path] = commit
    return found
