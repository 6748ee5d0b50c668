"""The usual ways to write one command: `npm i` and `npm install`, `python -m pytest` and `.venv/bin/pytest`."""

from __future__ import annotations

import os
import re

from harness.guard.options import Options
from harness.guard.permits.trace import TRANSPARENT
from harness.guard.shell import wrappers

RUN_SCRIPT = ["npm", "run"]  # how a script of package.json is spelt, whichever manager runs it
_MANAGERS = ("npm", "pnpm", "yarn", "bun")
_VERBS = {
    **dict.fromkeys(("i", "in", "add"), "install"),
    **dict.fromkeys(("un", "rm", "r", "remove"), "uninstall"),
    **dict.fromkeys(("up", "upgrade"), "update"),
    **dict.fromkeys(("list", "ll"), "ls"),
    **dict.fromkeys(("info", "show", "v"), "view"),
    "t": "test",
    "run-script": "run",
    "x": "exec",
}
# After pnpm, yarn or bun, any other word names a script or an installed program.
_OWN_VERBS = re.compile(
    r"install|uninstall|update|ls|view|why|audit|cache|config|create|deploy|dlx|global|init|link|login|npm|outdated"
    r"|pack|publish|set|store|unlink|version|.*\*.*"
)
# Options that choose a package or quieten the manager, and those of them that take a value.
_CHOOSING = re.compile(r"-[rsw]|--(recursive|silent|workspaces|workspace-root|if-present|fail-if-no-match|\w+=.*)")
_CHOOSING_ONE = ("--prefix", "--filter", "-F", "-C", "--dir", "--cwd", "--workspace", "workspace")
# Each runs a program of the project's own environment, unless an option has it fetch another.
_LAUNCHERS = ("npx", "bunx", "uv", "poetry", "pdm", "pipenv", "hatch", "bundle", "cross-env", "dotenv", *TRANSPARENT)
_FETCHING = ("package", "with", "from", "call", "c")
_INSTALLED = re.compile(r"(.*/)?(\.?venv[^/]*/bin|env/bin|node_modules/\.bin)|/usr(/local)?/bin|/bin")
_ALIASES = {"py.test": "pytest", "django": "manage.py", "django-admin": "manage.py", "nodejs": "node"}


def readings(argv: list[str]) -> list[list[str]]:
    """The command as typed, then each plainer way to say it. Two commands that share a reading are the same."""
    found = [[_program(argv[0]), *argv[1:]]]
    for words in found:
        for plainer in _plainer(words):
            # Taking `npx` off the pattern `npx *` would leave one that matches everything.
            if plainer and "*" not in plainer[0] and (named := [_program(plainer[0]), *plainer[1:]]) not in found:
                found.append(named)
    return found


def _program(word: str) -> str:
    folder, name = os.path.split(word)
    if folder and name != "manage.py" and not _INSTALLED.fullmatch(folder):
        return _script(word)
    if versioned := re.fullmatch(r"(python|pip)[\d.]*", name):
        return versioned[1]
    return _ALIASES.get(name, name)


def _script(path: str) -> str:
    return os.path.join(".", os.path.normpath(path))


def _plainer(words: list[str]) -> list[list[str]]:
    name, *args = words
    if name == "python":
        return [_without_python(args)]
    if name in wrappers.SHELLS and not (options := wrappers.shell_options(words)).has("c", "n") and options.operands:
        return [[_script(options.operands[0]), *options.operands[1:]]]
    if name == "node" and args and args[0][:1] != "-" and "*" not in args[0]:
        return [[_script(args[0]), *args[1:]]]
    if name in _MANAGERS:
        return _of_manager(name, args)
    if name == "git":
        return [["git", *Options(args, "C= c=", ordered=True).operands]]
    if words[:2] == ["uv", "pip"]:
        return [_without_option(["pip", *args[1:]], "--python")]
    if words[:2] == ["coverage", "run"] and "-m" in args:
        return [args[args.index("-m") + 1 :]]
    if name in _LAUNCHERS and (wrapped := wrappers.unwrap(words)) and not wrapped.options.has(*_FETCHING):
        return [wrapped.argv]
    if name.endswith("@latest"):
        return [[name.removesuffix("@latest"), *args]]
    return []


def _without_python(args: list[str]) -> list[str]:
    if "-m" in args and not Options(args[: args.index("-m")], "W= X=").operands:
        return args[args.index("-m") + 1 :]
    options = Options(args, "W= X= c=", ordered=True)
    if options.has("c") or options.operands[:1] in ([], ["-"]):
        return []
    return [_script(options.operands[0]), *options.operands[1:]]


def _without_option(words: list[str], option: str) -> list[str]:
    if option not in words:
        return words
    at = words.index(option)
    return [*words[:at], *words[at + 2 :]]


def _past_choices(manager: str, args: list[str]) -> list[str]:
    while args:
        if args[0] in _CHOOSING_ONE or (manager, args[0]) == ("npm", "-w"):
            args = args[2:]
        elif _CHOOSING.fullmatch(args[0]):
            args = args[1:]
        else:
            break
    return args


def _of_manager(manager: str, args: list[str]) -> list[list[str]]:
    verb, *rest = _past_choices(manager, args) or ["install" if manager == "yarn" else "help"]
    verb = _VERBS.get(verb, verb)
    if verb == "exec":
        return [["npx", *rest]]
    if verb == "run":
        rest = _past_choices(manager, rest)
    elif verb in ("test", "start") and manager != "bun":
        rest = [verb, *rest]
    elif manager == "npm" or verb[:1] == "-" or verb == "test" or _OWN_VERBS.fullmatch(verb):
        return [[manager, verb, *rest]]
    else:
        rest = [verb, *rest]
    rest = [word for word in rest if word != "--"]
    return [[*RUN_SCRIPT, *rest]] if manager == "npm" else [[*RUN_SCRIPT, *rest], rest]
