"""Which files the common file programs would create, change or delete."""

from __future__ import annotations

import os
from collections.abc import Callable

from harness.guard.options import Options
from harness.guard.shell.command import Command

# CREATE leaves what the file holds alone, and DISABLE takes its permission to run.
CREATE, FOLDER, CHANGE, DELETE, MOVE, DISABLE = "create", "folder", "change", "delete", "move", "disable"
GONE = (DELETE, MOVE)
_COPY = "t|target-directory= T|no-target-directory S|suffix="
# Programs that act on every operand: how, their options, and how many operands come before the files.
_EVERY = {
    "rm": (DELETE, "", 0),
    "unlink": (DELETE, "", 0),
    "shred": (DELETE, "n= s=", 0),
    "rimraf": (DELETE, "", 0),
    "trash": (MOVE, "", 0),
    "rmdir": (CREATE, "", 0),
    "mkdir": (FOLDER, "m|mode=", 0),
    "touch": (CREATE, "d|date= r|reference= t=", 0),
    "tee": (CHANGE, "", 0),
    "sponge": (CHANGE, "", 0),
    "truncate": (CHANGE, "s|size= r|reference=", 0),
    "chown": (CHANGE, "", 1),
    "chgrp": (CHANGE, "", 1),
}
# Programs that name the file that they write in an option.
_OUTPUT = {
    "curl": "o|output= X= H= d= u= A= F= w= T=",
    "wget": "O|output-document|output=",
    "sort": "o|output= k= t=",
    "unzip": "d|output=",
}


def touched(command: Command, is_folder: Callable[[str], bool] = os.path.isdir) -> list[tuple[str, str]]:
    """Each word that names such a file, with what happens to it."""
    name, args = command.name, command.argv[1:]
    if name in _EVERY:
        how, spec, skipped = _EVERY[name]
        return [(word, how) for word in Options(args, spec).operands[skipped:]]
    if name in _OUTPUT:
        return [(word, CHANGE) for word in Options(args, _OUTPUT[name]).values("output") if word != "-"]
    if name in ("cp", "mv", "ln", "install", "rsync"):
        pairs = _copied(command, is_folder)
        return [(target, CHANGE) for _, target in pairs] + [(source, MOVE) for source, _ in pairs if name == "mv"]
    if name in ("sed", "gsed", "perl"):
        return [(word, CHANGE) for word in _edited(name, args)]
    if name == "chmod":
        mode, *words = [word for word in args if word not in ("-R", "-v", "-f", "--")] or [""]
        return [(word, DISABLE if _disables(mode) else CREATE) for word in words]
    if name == "sqlite3" and "-readonly" not in args:
        words = [word for word in args if not word.startswith("-")]
        reads = words[1:] and all(
            word.lower().startswith(("select", ".tables", ".schema", ".dump")) for word in words[1:]
        )
        return [] if reads else [(word, CHANGE) for word in words[:1]]
    return [(word[3:], CHANGE) for word in args if name == "dd" and word.startswith("of=")]


def renamed(command: Command, is_folder: Callable[[str], bool]) -> list[tuple[str, str]]:
    """Each path that `mv` or `ln` would give a new name, with that name."""
    if command.name not in ("mv", "ln"):
        return []
    is_symbolic = command.name == "ln" and Options(command.argv[1:], "s|symbolic").has("symbolic")
    found = []
    for old, new in _copied(command, is_folder):
        source = command.path(os.path.join(os.path.dirname(new), old) if is_symbolic else old)
        target = command.path(new)
        if source and target:
            found.append((source, target))
    return found


def _disables(mode: str) -> bool:
    if mode.isdecimal():
        return mode[-3:-2] not in ("1", "3", "5", "7")
    return "x" in mode.partition("-")[2] or ("=" in mode and "x" not in mode)


def _copied(command: Command, is_folder: Callable[[str], bool]) -> list[tuple[str, str]]:
    """Each source, with where it goes."""
    specs = {"install": f"{_COPY} m|mode= o|owner= g|group=", "rsync": "e|rsh= exclude= include="}
    options = Options(command.argv[1:], specs.get(command.name, _COPY))
    folder = options.value("target-directory")
    *sources, target = [*options.operands, folder] if folder else options.operands or [""]
    if not sources:
        return []
    into = folder or target.endswith("/") or is_folder(command.path(target) or "")
    if into and not options.has("no-target-directory"):
        return [(source, os.path.join(target, os.path.basename(source.rstrip("/")))) for source in sources]
    return [(source, target) for source in sources]


def _edited(name: str, args: list[str]) -> list[str]:
    spec = "i|in-place? E|e|expression= M= I=" if name == "perl" else "i|in-place? e|f|file|expression= l="
    options = Options(args, spec)
    words = [word for word in options.operands if word]  # BSD's `-i ''`
    return words[0 if options.has("expression") else 1 :] if options.has("in-place") else []
