"""Copy a node_modules folder or a virtual environment, so that it works in another checkout."""

from __future__ import annotations

import os
import re
import shutil
from contextlib import suppress
from pathlib import Path

from harness.workspaces.checkouts.leftovers import remove

_BINARIES = re.compile(r"\.(so|node|dylib|a)(\.\d+)*$")
# The files in which installers write absolute paths.
_IN_ENVIRONMENT = (
    "bin/*",
    "lib/*/site-packages/*.pth",
    "lib/*/site-packages/*.egg-link",
    "lib/*/site-packages/_*editable*.py",
    "lib/*/site-packages/*.dist-info/direct_url.json",
)
_IN_MODULES = (
    ".bin/*",
    ".modules.yaml",
    ".pnpm-workspace-state*.json",
    ".pnpm/node_modules/.bin/*",
    ".pnpm/*/node_modules/*/node_modules/.bin/*",
    ".pnpm/*/node_modules/@*/*/node_modules/.bin/*",
)


def copy(source: Path, target: Path) -> None:
    shutil.copytree(source, target, symlinks=True, copy_function=_copy_file)
    remove(target / ".cache")


def relocate(folder: Path, original: Path, home: Path, root: Path) -> None:
    """`folder` is a copy of `original`. Whatever in it leads to `home`, the old checkout, now leads to `root`."""
    places = {original: folder, home: root}
    scopes = [scope for scope in (*folder.glob("@*"), *folder.glob(".bin")) if not scope.is_symlink()]
    for link in [path for parent in (folder, *scopes) for path in parent.iterdir() if path.is_symlink()]:
        before = Path(os.path.normpath(original / link.parent.relative_to(folder) / link.readlink()))
        if not before.is_relative_to(home):
            before = before.resolve()
        wanted = next(
            (new / before.relative_to(old) for old, new in places.items() if before.is_relative_to(old)), before
        )
        if Path(os.path.normpath(link.parent / link.readlink())) != wanted:
            link.unlink()
            link.symlink_to(wanted)
    _rewrite(folder, {os.fsencode(old): os.fsencode(new) for old, new in places.items()})


def _rewrite(folder: Path, places: dict[bytes, bytes]) -> None:
    mention = re.compile(b"(%b)(?![\\w.-])" % b"|".join(map(re.escape, places)))
    patterns = _IN_MODULES if folder.name == "node_modules" else _IN_ENVIRONMENT
    for file in (file for pattern in patterns for file in folder.glob(pattern)):
        if file.resolve() != file or not file.is_file() or file.stat().st_size > 1_000_000:
            continue
        text = file.read_bytes()
        if b"\0" not in text and mention.search(text):
            file.chmod(file.stat().st_mode | 0o200)
            file.write_bytes(mention.sub(lambda match: places[match[0]], text))
    # Python compares only sizes and whole seconds, which the old and the new text can share.
    for compiled in folder.glob("lib/*/site-packages/__pycache__/_*editable*"):
        compiled.unlink()


def _copy_file(source: str, target: str) -> None:
    # Compiled libraries are most of the size, and installers replace them rather than write into them.
    if _BINARIES.search(source):
        with suppress(OSError):
            os.link(source, target)
            return
    shutil.copy2(source, target)
