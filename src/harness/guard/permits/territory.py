"""Where an agent may read, write and run programs."""

from __future__ import annotations

import os
import tempfile
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from harness.agents import limits
from harness.guard.permits.denial import Denied
from harness.guard.permits.user_rules import UserRules
from harness.guard.shell.state import UNKNOWN, absolute
from harness.model.records import Limits

_DEVICES = ("/dev/null", "/dev/stdin", "/dev/stdout", "/dev/stderr", "/dev/zero", "/dev/urandom", "/dev/fd/*")
# Installed libraries, whose source an agent reads to learn how to call them.
_LIBRARIES = ("/usr/*", "/bin/*", "/lib/*", "/opt/homebrew/*", "*/site-packages/*", "*/node_modules/*")
_TOOLCHAINS = ("*/lib/python3*", "*/.cargo/registry/*", "*/.rustup/toolchains/*", "*/go/pkg/mod/*", "*/gems/*")
# Claude Code reads its permissions and hooks from these.
_SETTINGS = (".claude", ".mcp.json")


@dataclass(frozen=True)
class Territory:
    root: Path  # a worker's workspace, or the checkout that an agent which only reads stands in
    writes: bool
    repository: Path
    since: float  # when the mission was planned: no older scratch file is its agents'
    user_rules: UserRules
    readable: list[Path] = field(default_factory=list)  # other folders, such as that of its own long outputs
    allow: list[str] = field(default_factory=list)
    limits: Limits = field(default_factory=Limits)

    def holds(self, path: Path) -> bool:
        return path.is_relative_to(self.root)

    def check_folder(self, cwd: str | None, subject: str) -> None:
        path = _real(cwd) if cwd else None
        if path is None or not (self.holds(path) or self._scratch_entry(path)):
            raise Denied(f"{subject} would run outside your workspace. Run it in {self.root}")

    def check_read(self, word: str, cwd: str | None, *, anywhere: bool = False) -> None:
        path = _located(word, cwd)
        if path is None or _is_device(word):
            return
        self.user_rules.check_path(path, "Read")
        if anywhere or self.holds(path) or self._scratch_entry(path):
            return
        if any(path.is_relative_to(folder) for folder in self.readable):
            return
        if any(fnmatchcase(f"{path}/", pattern) for pattern in (*_LIBRARIES, *_TOOLCHAINS)):
            return
        if not self._is_allowed(rule := f"Read({path})"):
            raise Denied(f"{path} is outside your workspace, {self.root}", rule)

    def check_write(self, word: str, cwd: str | None, *, deletes: bool = False) -> None:
        if _is_device(word):
            return
        path = _located(word, cwd, follow_link=not deletes)
        if path is None:
            raise Denied("it changes a file whose name cannot be told beforehand. Write the path out.")
        if not self.writes:
            raise Denied("your role changes no files.")
        self.user_rules.check_path(path, "Read", "Edit", "Write")
        if self.holds(path):
            self._check_own(path.relative_to(self.root))
        elif not (entry := self._scratch_entry(path)):
            raise Denied(f"{path} is outside your workspace. Work only in {self.root}, with scratch files in /tmp.")
        elif deletes and (UNKNOWN in entry.name or (entry.exists() and entry.lstat().st_mtime < self.since)):
            raise Denied(f"{path} may be someone else's. Delete only the scratch files that you made.")

    def _check_own(self, name: Path) -> None:
        if name.parts[:1] == (".git",):
            raise Denied("only git changes .git.")
        if name.parts[:1] and name.parts[0] in _SETTINGS and not self._is_allowed(rule := f"Edit({name})"):
            raise Denied(f"{name} sets up Claude Code itself, so changing it needs a person.", rule)
        # A folder is allowed if the files in it are.
        if len(limits.forbidden(self.limits, [str(name), f"{name}/file"])) == 2:
            raise Denied(
                f"the mission may write only {', '.join(self.limits.write or []) or 'nothing'}, and not {name}."
            )

    def _is_allowed(self, rule: str) -> bool:
        return any(fnmatchcase(rule, entry.replace("[", "[[]")) for entry in self.allow if entry.endswith(")"))

    def _scratch_entry(self, path: Path) -> Path | None:
        """The entry of a temporary folder that a path is in, unless that holds a repository or the user's home."""
        tops = {_real(top) for top in ("/tmp", tempfile.gettempdir(), os.environ.get("CLAUDE_CODE_TMPDIR") or "/tmp")}
        top = max((top for top in tops if path.is_relative_to(top)), key=lambda top: len(top.parts), default=None)
        if top is None:
            return None
        if path == top:
            return top / UNKNOWN
        entry = top / path.relative_to(top).parts[0]
        if any(kept.is_relative_to(entry) for kept in (self.root, self.repository, _real(Path.home()))):
            return None
        return entry


def _is_device(word: str) -> bool:
    return any(fnmatchcase(os.path.normpath(word), device) for device in _DEVICES)


def _real(path: str | Path) -> Path:
    return Path(os.path.realpath(path))


def _located(word: str, cwd: str | None, *, follow_link: bool = True) -> Path | None:
    """Where a word leads. One that is only partly known leads somewhere below its known start."""
    word = os.path.expanduser(word)
    start, unknown, rest = word.partition(UNKNOWN)
    if unknown and (not start or ".." in rest.split("/")):
        return None
    folder, name = os.path.split(start) if unknown else (word, "")
    if absolute(cwd, folder) is None:
        return None
    path = Path(cwd or "/", folder)
    if unknown:
        return _real(path) / f"{name}{UNKNOWN}"
    if follow_link or word.endswith("/") or path.name in ("", ".."):
        return _real(path)
    return _real(path.parent) / path.name
