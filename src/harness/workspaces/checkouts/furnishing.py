"""Give a new worktree what git leaves out of it: submodules, dependencies and the repository's commit hooks."""

from __future__ import annotations

import os
import shutil
from pathlib import Path

from harness.config.settings import Config
from harness.system.git import Repo
from harness.workspaces.checkouts import dependencies, submodules
from harness.workspaces.provision import Site


def prepare(repo: Repo, config: Config, site: Site) -> None:
    """Raises SetupFailed."""
    here = repo.at(site.path)
    submodules.fill(repo, here, replace=False)
    dependencies.prepare(repo, config, site)
    copy_hooks(repo, here)


def copy_hooks(repo: Repo, here: Repo) -> None:
    """A relative `core.hooksPath` starts from each worktree, and husky's is a folder that git ignores."""
    folder = Path(os.path.normpath(here.attempt("config", "--type=path", "core.hooksPath").stdout.strip()))
    if folder.is_absolute() or not folder.parts or folder.parts[0] in ("..", ".git"):
        return
    home, is_new = repo.home(), not (here.root / folder).exists()
    untracked = home.names("ls-files", "--others", "--", f":(literal){folder}")
    # Beside tracked hooks, a file that git does not ignore would be committed with the work.
    unignored = [] if is_new else home.names("ls-files", "--others", "--exclude-standard", "--", f":(literal){folder}")
    for name in set(untracked).difference(unignored):
        source, target = home.root / name, here.root / name
        if source.is_file() and not os.path.lexists(target) and target.resolve().is_relative_to(here.root.resolve()):
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(source, target)
    if is_new and (here.root / folder).is_dir():
        (here.root / folder / ".gitignore").write_text("*\n")
