"""The ordinary file and text programs, which may run wherever the files that they name are the agent's."""

from __future__ import annotations

import os
import re

from harness.guard import files
from harness.guard.options import Options
from harness.guard.permits.territory import Territory
from harness.guard.shell.command import Command


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Their arguments are text, or names that they do not open.
_OPEN_NOTHING = _names(
    "basename bc clear command date dirname disown echo exec expr getconf hash id jobs let lsof mktemp netstat nproc "
    "pgrep printf ps pwd readlink realpath seq shopt sleep ss tr type ulimit umask uname wait whereis which whoami yes"
)
# Each with its options whose value is no file to read. `pattern` stands in for the first operand of a search.
_SEARCH = "e|regexp|pattern= A= B= C= m= g|glob= include= exclude= exclude-dir= f|file="
_SEARCHERS = {
    "grep": _SEARCH,
    "egrep": _SEARCH,
    "fgrep": _SEARCH,
    "rg": f"{_SEARCH} t|type= T= r|replace= files",
    "fd": "e|extension= t|type= E|exclude=",
    "sed": "e|expression|pattern= i|in-place? f|file=",
    "gsed": "e|expression|pattern= i|in-place? f|file=",
    "awk": "F= v= f|file=",
    "perl": "E|e|pattern= i|in-place?",
    "jq": "f|file=",
    "yq": "",
}
_READERS = dict.fromkeys(
    _names(
        "base64 cat cksum cmp comm df diff du expand file find fold head hexdump less ls md5sum more nl od rev "
        "sha1sum sha256sum shasum stat strings tac tail tree uniq wc xxd zcat"
    ),
    "",
) | {"cut": "d|delimiter=", "sort": "t|field-separator=", "paste": "d=", "column": "s=", "join": "t="}
_WRITERS = _names("chmod cp install ln mkdir mv rimraf rm rmdir sqlite3 tee touch truncate unlink")
# Any file that these name may be the one that they write.
_UNPACKERS = _names("dos2unix gunzip gzip patch tar unzip zip")
# The forms in which one of them starts a program, or opens a file that no operand names.
_ESCAPES = {
    "awk": r"system\s*\(|\|\s*getline|\bprintf?\b[^;{}]*[>|]|getline[^;{}]*<",
    "sed": r"(?:^|[;{\d$]|/[gpiI]*)\s*[wWe](?:\s+[/~.]|\s*$)|^e\s",
    "rg": r"^--pre\b",
    "fd": r"^(-x|-X|--exec)",
    "find": r"^-(ok|okdir|fprint\w*|fls)$",
    "sort": r"^--compress",
    "tar": r"^(-I|--to-command|--use-compress|--checkpoint-action)",
    "sqlite3": r"(?m)^\s*\.(shell|system|load|output|once)\b",
    "yq": r"^(-i|--inplace)$",
}
_SUBSTITUTIONS = re.compile(r"(?:\s*s([/|#,!@])(?:(?:\\.|(?!\1)[^\\])*\1){2}[gimsx]*\s*;?)+", re.DOTALL)


def is_ordinary(command: Command) -> bool:
    name, args = command.name, command.argv[1:]
    if os.path.dirname(command.argv[0]) not in ("", "/bin", "/usr/bin"):
        return False
    if name == "printenv":
        return bool(args)  # all of it would hold the user's keys
    if name in ("source", "."):
        return bool(args) and bool(re.search(r"(^|/)(bin/activate|\.env[\w.]*)$", args[0]))
    if name == "perl":
        scripts = Options(args, _SEARCHERS[name]).values("pattern")
        return bool(scripts) and all(_SUBSTITUTIONS.fullmatch(script) for script in scripts)
    if name == "awk":
        args = [re.sub(r'"(\\.|[^"\\])*"', '""', word) for word in args]  # text in quotes does nothing
    if (escape := _ESCAPES.get(name.removeprefix("g"))) and any(re.search(escape, word) for word in args):
        return False
    return any(name in kind for kind in (_OPEN_NOTHING, _SEARCHERS, _READERS, _WRITERS, _UNPACKERS))


def check(command: Command, territory: Territory, *, reads_anywhere: bool) -> None:
    """`reads_anywhere` is for a command that the team has listed itself."""
    if command.name in _OPEN_NOTHING or command.name == "printenv":
        return
    named = _files_named(command)
    written = [(word, files.CHANGE) for word in named] if command.name in _UNPACKERS else files.touched(command)
    for word, how in written:
        territory.check_write(word, command.cwd, deletes=how in files.GONE)
    for word in named:
        if word not in dict(written):
            territory.check_read(word, command.cwd, anywhere=reads_anywhere)


def _files_named(command: Command) -> list[str]:
    name, args = command.name, command.argv[1:]
    if name == "find":
        tests = next((at for at, word in enumerate(args) if word[:1] in "-(!" and word not in ("-L", "-H")), len(args))
        return args[:tests] or ["."]
    while name == "jq" and (at := next((n + 1 for n, word in enumerate(args) if word in ("--arg", "--argjson")), 0)):
        args = [*args[: at - 1], *args[at + 2 :]]
    options = Options(args, _SEARCHERS.get(name) or _READERS.get(name, ""))
    operands = [word for word in options.operands if word]
    if name in _SEARCHERS and not options.has("pattern", "file", "files"):
        operands = operands[1:]
    searches_here = name in ("ls", "tree", "du", "rg", "fd", *_UNPACKERS) or (name == "grep" and options.has("r", "R"))
    return [*options.values("file"), *(operands or (["."] if searches_here else []))]
