"""What the small programs that feed other commands would print."""

from __future__ import annotations

import os
from fnmatch import fnmatchcase
from functools import cache

from harness.guard.limits import MAX_BYTES
from harness.guard.options import Options
from harness.guard.shell import calls
from harness.guard.shell.command import Command
from harness.guard.shell.state import EITHER, LIKELY, UNKNOWN, Outcome, State, known
from harness.guard.shell.walker import Walker
from harness.guard.shell.words import unescape

_ACTIONS = ("-exec", "-delete", "-prune", "-print", "-print0")  # of `find`
FILTERS = ("grep", "egrep", "head", "tail", "cut", "tr", "sort", "uniq", "wc", "sed", "awk")


def run(walker: Walker, command: Command, state: State) -> Outcome | None:
    """The status and output of a simple program such as `cat`. None for any other, which may do anything."""
    name, args = command.name, command.argv[1:]
    if name in FILTERS:
        return _filter(walker, command)
    if name == "find":
        return _find(walker, command, state)
    if name == "cat":
        before, words = state.copy(), [word for word in args if word[:1] != "-" or word == "-"] or ["-"]
        return Outcome(LIKELY, lambda: _joined(walker, command, words, before))
    if name == "ls":
        return Outcome(LIKELY, UNKNOWN if walker.machine.disturbed else lambda: _listed(command, args))
    if name == "mktemp":
        path = f"/tmp/tmp.{os.urandom(8).hex()}"
        state.remember(("file", path), UNKNOWN)
        return Outcome(LIKELY, path)
    if name in ("tee", "xargs"):
        return Outcome(LIKELY, command.stdin)
    if name in ("which", "command", "type"):
        return Outcome(EITHER, f"{UNKNOWN}/{args[-1]}\n" if args else "")
    printed = _printed(command, args)
    return None if printed is None else Outcome(LIKELY, printed)


def _joined(walker: Walker, command: Command, words: list[str], state: State) -> str:
    text = ""
    for word in words:
        path = command.path(word)
        text += command.stdin() if word == "-" else walker.machine.read(path, state) if path else UNKNOWN
        if len(text) > MAX_BYTES:
            return UNKNOWN
    return text


def _printed(command: Command, args: list[str]) -> str | None:
    match command.name, args:
        case "echo", ["-n" | "-e" | "-ne" | "-en" as flags, *rest]:
            text = unescape(" ".join(rest)) if "e" in flags else " ".join(rest)
            return text if "n" in flags else text + "\n"
        case "echo", _:
            return " ".join(args) + "\n"
        case "printf", [form, *rest]:
            return _formatted(unescape(form), rest)
        case "pwd", _:
            return command.cwd or UNKNOWN
        case "basename", [path]:
            return os.path.basename(path.rstrip("/"))
        case "dirname", [path]:
            return os.path.dirname(path.rstrip("/")) or "."
        case "realpath" | "readlink", [*_, path]:
            return command.path(path) or UNKNOWN
        case "sleep" | "date", _:
            return UNKNOWN
    return None


def _listed(command: Command, args: list[str]) -> str:
    """What `ls FOLDER` and `ls -d PATH...` print."""
    options = Options(args)
    paths = [command.path(word) or "" for word in options.operands]
    if not (paths and all(map(os.path.lexists, paths)) and set(options.given) <= {"d", "1"}):
        return UNKNOWN
    if options.has("d"):
        return "".join(f"{word}\n" for word in options.operands)
    if len(paths) == 1 and os.path.isdir(paths[0]):
        return "".join(f"{name}\n" for name in _names(paths[0]) if not name.startswith("."))
    return UNKNOWN


def _formatted(form: str, values: list[str]) -> str:
    first, *rest = form.split("%s")
    if "%" in first + "".join(rest) or len(form) * len(values) > MAX_BYTES:
        return UNKNOWN
    rows = [values[at : at + len(rest)] for at in range(0, len(values) or 1, len(rest))] if rest else [[]]
    return "".join(first + "".join(map(str.__add__, row + [""] * len(rest), rest)) for row in rows)


def _filter(walker: Walker, command: Command) -> Outcome:
    """Filters are really run, but only in forms that can touch no file, and only if their output is used."""

    @cache
    def ran() -> tuple[str, str]:
        from harness.guard.shell import filters  # noqa: PLC0415 - subprocess is slow to load

        return filters.run(walker, command)

    return Outcome(lambda: ran()[0], lambda: ran()[1])


def _find(walker: Walker, command: Command, state: State) -> Outcome:
    args = command.argv[1:]
    starts = args[: next((at for at, word in enumerate(args) if word[:1] in "-(!"), len(args))] or ["."]
    items = _found(command, starts, args[len(starts) :])
    if walker.machine.disturbed and UNKNOWN not in items:
        items = [*items, UNKNOWN]  # what an earlier program made
    argvs = [["rm", "-r", "--", *items]] if "-delete" in args else []
    for at, word in enumerate(args[:-1]):
        if word in ("-exec", "-execdir"):
            end = next((end for end in range(at + 2, len(args)) if args[end] in (";", "+")), len(args))
            argvs += [[part.replace("{}", item) for part in args[at + 1 : end]] for item in items]
    walker.captured(state, lambda inner: calls.call_each(walker, argvs, inner[0], {}))
    return Outcome(LIKELY, "".join(item + ("\0" if "-print0" in args else "\n") for item in items))


def _found(command: Command, starts: list[str], tests: list[str]) -> list[str]:
    """What a plain search finds, in one folder or in git's directory. A whole tree may be huge, so is unknown."""
    if tests in (["-delete"], ["-mindepth", "1", "-delete"], ["-type", "f", "-delete"]):
        return starts
    if known(*starts, *tests) and (entries := _found_near(command, starts, tests)) is not None:
        return entries
    if not (known(*starts) and all({".git", ".husky"} & set(start.split("/")) for start in starts)):
        return [UNKNOWN]
    name = tests[tests.index("-name") + 1] if "-name" in tests[:-1] else "*"
    wanted = "!" not in tests and "-not" not in tests
    found = []
    for start in starts:
        for folder, folders, names in os.walk(command.path(start) or ""):
            folders[:] = [each for each in folders if each != "objects"]
            found += [f"{folder}/{each}" for each in names if name == "*" or fnmatchcase(each, name) == wanted]
    return found


def _found_near(command: Command, starts: list[str], tests: list[str]) -> list[str] | None:
    """What `find` would print. None unless it tests only names and types, in one folder or among worktrees."""
    end = next((at for at, word in enumerate(tests) if word in _ACTIONS), len(tests))
    asked = dict(zip(tests[:end:2], tests[1:end:2], strict=False))
    if not set(asked) <= {"-mindepth", "-maxdepth", "-type", "-name"}:
        return None
    is_shallow = asked.get("-maxdepth") == "1"
    folders = starts if is_shallow else _worktree_folders(command, starts)
    if not folders:
        return None
    found = [] if asked.get("-mindepth", "0") != "0" else list(folders)
    for folder in folders:
        found += [os.path.join(folder, name) for name in _names(command.path(folder) or "")]
    if "-type" in asked:
        found = [path for path in found if os.path.isdir(command.path(path) or "") == (asked["-type"] == "d")]
    found = [path for path in found if fnmatchcase(os.path.basename(path), asked.get("-name", "*"))]
    return found if is_shallow else [*found, UNKNOWN]


def _worktree_folders(command: Command, starts: list[str]) -> list[str]:
    """Where a search from `starts` would come upon worktrees."""
    outside_git = [start for start in starts if not start.rstrip("/").endswith(".git")]  # it has a `worktrees` too
    paths = [os.path.join(start, below) for start in outside_git for below in ("", "worktrees", ".claude/worktrees")]
    folders = {path: os.path.normpath(command.path(path) or "") for path in paths}
    return [path for path, folder in folders.items() if folder.endswith("/worktrees") and os.path.isdir(folder)]


def _names(folder: str) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except (OSError, ValueError):
        return []
