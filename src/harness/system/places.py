"""Where the plugin's own files, Claude Code and harness's checkouts live."""

import os
import sys
from pathlib import Path

from harness import __file__ as _package_file

_PACKAGE = Path(_package_file).resolve().parent


def plugin_root() -> Path:
    """The folder with agents/, skills/ and hooks/: inside the package for a wheel, above it for a plugin."""
    packaged = _PACKAGE / "plugin"
    return packaged if packaged.is_dir() else _PACKAGE.parent.parent


def claude_name() -> str:
    return os.environ.get("HARNESS_CLAUDE") or "claude"


def claude_home() -> Path:
    """The folder with the user's own settings and transcripts."""
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


def python_command(module: str) -> list[str]:
    """The command that runs one of harness's modules with this interpreter and these packages."""
    code = f"import sys; sys.path[:] = {sys.path!r}; import runpy; runpy.run_module({module!r}, run_name='__main__')"
    bytecode = [f"-Xpycache_prefix={sys.pycache_prefix}"] if sys.pycache_prefix else []
    return [sys.executable, "-I", "-S", "-X", "utf8", *bytecode, "-c", code]


def cache_folder() -> Path:
    """Where harness keeps what it installs for itself, as hooks/environment.sh does."""
    caches = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(os.environ.get("HARNESS_CACHE") or Path(caches, "harness"))


def scratch_root() -> Path:
    """The folder for checkouts: the usual one, or the temporary folder where a sandbox makes that read-only."""
    usual = _checkouts_folder()
    for folder in (usual, Path(os.environ.get("TMPDIR") or "/tmp", f"harness-{os.getuid()}")):
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError:
            continue
        if os.access(folder, os.W_OK) and folder.stat().st_uid == os.getuid():
            return folder.resolve()
    raise PermissionError(f"Cannot write {usual}. Set HARNESS_CACHE to a folder that harness can write.")


def _checkouts_folder() -> Path:
    """Not in ~/.cache: below a hidden folder Express serves no file, and many globs match none."""
    if chosen := os.environ.get("HARNESS_CACHE"):
        return Path(chosen, "checkouts")
    caches = os.environ.get("XDG_CACHE_HOME")
    if caches and "/." not in os.path.realpath(caches):
        return Path(caches, "harness/checkouts")
    if sys.platform == "darwin":
        return Path.home() / "Library/Caches/harness/checkouts"
    return Path.home() / "harness-checkouts"


def is_full(folder: Path) -> bool:
    disk = os.statvfs(folder)
    return disk.f_blocks > 0 and disk.f_bavail * disk.f_frsize < 4_000_000
