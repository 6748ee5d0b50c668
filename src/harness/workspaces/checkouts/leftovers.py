"""Remove what earlier runs left in a checkout, except what is slow to make and cannot have gone stale."""

from __future__ import annotations

import os
import shutil
from pathlib import Path

from harness.system.git import Repo


def clean(clone: Repo) -> None:
    for name in clone.names("ls-files", "--others", "--directory"):
        path = clone.root / name
        if path.is_symlink():
            remove(path)
        elif path.name == "node_modules" or is_environment(path):
            remove(path / ".cache")  # not every tool that caches there goes by content
        elif path.name == "__pycache__":
            _drop_stale_bytecode(path)
        elif path.name == ".mypy_cache":
            written = max((file.lstat().st_mtime for file in path.rglob("*")), default=0)
            if not edits_will_show(clone, written, "*.py", "*.pyi"):
                remove(path)
        elif not _is_brought_up_to_date(path):
            remove(path)


def edits_will_show(clone: Repo, built: float, *patterns: str) -> bool:
    """Whether what was written since the time `built` looks newer to a tool that compares whole seconds.

    mypy does so, and the make of macOS. With `patterns`, the tool reads only those files.
    """
    files = (clone.root / name for name in clone.names("ls-files", "--", *patterns))
    return not any(built <= file.lstat().st_mtime < int(built) + 1 for file in files if os.path.lexists(file))


def _is_brought_up_to_date(path: Path) -> bool:
    if path.name == "vendor":
        # `composer install` removes what is no longer required, and lists the project's classes again.
        return (path / "composer/installed.json").exists() and path.with_name("composer.json").exists()
    # Cargo rebuilds whatever is older than its sources, and git gives each file that it writes a new time.
    return path.name == "target" and (path / ".rustc_info.json").exists()


def is_environment(path: Path) -> bool:
    return os.path.isfile(path / "pyvenv.cfg")


def remove(path: Path) -> None:
    """Never follows a link. Tests leave read-only folders behind, and so does Go."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    try:
        shutil.rmtree(path)
    except PermissionError:
        path.chmod(0o700)
        for parent, folders, _ in os.walk(path):
            for folder in (Path(parent, name) for name in folders):
                if not folder.is_symlink():
                    folder.chmod(0o700)
        shutil.rmtree(path)


def _drop_stale_bytecode(folder: Path) -> None:
    """Python compares only sizes and whole seconds, which two versions of a file can share."""
    for compiled in folder.iterdir():
        source = folder.parent / f"{compiled.name.partition('.')[0]}.py"
        if not source.is_file() or source.stat().st_ctime_ns >= compiled.lstat().st_mtime_ns:
            remove(compiled)
