"""Copy a node_modules folder or a virtual environment from the user's checkout into a gate's."""

from __future__ import annotations

import os
import re
import shutil
from contextlib import suppress
from pathlib import Path

from harness.checkouts.leftovers import remove
from harness.provision import SetupFailed

_BINARIES = re.compile(r"\.(so|node|dylib|a)(\.\d+)*$")
_NAMING_PATHS = (
    "bin/*",
    "lib/*/site-packages/*.pth",
    "lib/*/site-packages/__editable__*.py",
    "lib/*/*/*/direct_url.json",
)


def copy_installed(source: Path, target: Path, home: Path, root: Path) -> None:
    """Whatever in the copy would lead to `home`, the user's checkout, leads to `root`."""
    try:
        shutil.copytree(source, target, symlinks=True, copy_function=_copy_file)
    except OSError as error:
        remove(target)
        fix = "Install the dependencies with `setup` in .harness/config.yaml."
        raise SetupFailed(f"Cannot copy {source} for the gates: {str(error)[:500]}\n{fix}") from None
    remove(target / ".cache")
    places = {source.resolve(): target, home: root}
    scopes = [scope for scope in target.glob("@*") if not scope.is_symlink()]
    for link in [path for folder in (target, *scopes) for path in folder.iterdir() if path.is_symlink()]:
        real = (source / link.relative_to(target)).resolve()
        link.unlink()
        link.symlink_to(
            next((new / real.relative_to(old) for old, new in places.items() if real.is_relative_to(old)), real)
        )
    if target.name != "node_modules":
        _rewrite(target, {os.fsencode(old): os.fsencode(new) for old, new in places.items()})


def _rewrite(environment: Path, places: dict[bytes, bytes]) -> None:
    mention = re.compile(b"(%b)(?![\\w.-])" % b"|".join(map(re.escape, places)))
    for file in (file for pattern in _NAMING_PATHS for file in environment.glob(pattern)):
        if file.resolve() == file and file.is_file() and file.stat().st_size < 1_000_000:
            text = file.read_bytes()
            if b"\0" not in text and mention.search(text):
                file.chmod(file.stat().st_mode | 0o200)
                file.write_bytes(mention.sub(lambda match: places[match[0]], text))


def _copy_file(source: str, target: str) -> None:
    # Compiled libraries are most of the size, and installers replace them rather than write into them.
    if _BINARIES.search(source):
        with suppress(OSError):
            os.link(source, target)
            return
    shutil.copy2(source, target)
