"""The project's own commands: those of its gates with any arguments, `setup`, and the entries of `allow`."""

from __future__ import annotations

import json
import re
import shlex
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from string import Template

from harness.guard.permits.spellings import RUN_SCRIPT, readings

# Test runners, linters and compilers. Where a gate reaches one, be it through a script, a worker may call it directly.
RUNNERS = (
    *("pytest", "unittest", "manage.py test", "coverage", "ruff", "black", "isort", "flake8", "pylint", "mypy"),
    *("pyright", "vitest", "jest", "mocha", "ava", "node --test", "tsx --test", "bun test", "playwright test", "tsc"),
    *("vue-tsc", "svelte-check", "eslint", "oxlint", "stylelint", "prettier", "biome", "vite build", "next build"),
    *("next lint", "go test", "go vet", "go build", "gofmt", "golangci-lint", "cargo test", "cargo nextest"),
    *("cargo clippy", "cargo fmt", "cargo check", "cargo build", "rspec", "rubocop", "rails test"),
)
# These only report on the project, so they need no entry in `allow`.
_INSPECTIONS = (
    *(f"pip {verb} *" for verb in ("list", "show", "freeze", "check")),
    *(f"{manager} {verb} *" for manager in ("npm", "pnpm", "yarn") for verb in ("ls", "why", "view", "outdated")),
    *(f"manage.py {verb} *" for verb in ("check", "showmigrations", "sqlmigrate", "help", "version")),
    *(
        "manage.py makemigrations *--dry-run*",
        "manage.py makemigrations *--check*",
        "npm run",
        "npm pkg get *",
        "uv tree *",
    ),
    *("json.tool *", "py_compile *", "node --check *", "sh -n *", "bash -n *"),
    *("go list *", "go doc *", "go version", "cargo tree *", "cargo metadata *"),
)
# Each word that follows one of these is another job, and not an argument of the first. With the file that lists them.
_TASK_RUNNERS = {"make": "Makefile", "just": "justfile", "task": "Taskfile.yml", "rake": "Rakefile", "tox": "tox.ini"}
_TASK_RUNNERS |= {"nox": "noxfile.py", "mvn": "", "./mvnw": "", "gradle": "", "./gradlew": ""}
_QUIET = ("-q", "-qq", "--quiet", "-s", "--silent", "--no-audit", "--no-fund", "--noinput", "--no-input")
# With one of these an installer changes the user's machine, and not the workspace.
_MACHINE_WIDE = ("-g", "--global", "--location=global", "--user", "--system", "--break-system-packages")
_OPERATORS = "();<>|&\n"
MAX_SCRIPT = 200_000


@dataclass
class ProjectCommands:
    root: Path
    checks: list[str] = field(default_factory=list)  # the shell lines of the gates, and of the task's `verify`
    setup: str = ""
    allow: list[str] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)

    def allows(self, argv: list[str], cwd: Path) -> bool:
        typed = readings(self._relative(argv))
        asks_version = argv[1:] in (["--version"], ["-V"], ["--help"]) or argv in (["npm", "-v"], ["node", "-v"])
        if (asks_version and "/" not in typed[0][0]) or typed[-1] == ["manage.py", "--version"]:
            return True
        # Whoever may add any package may take one out again.
        typed += [[words[0], "install", *words[2:]] for words in typed if words[1:2] == ["uninstall"]]
        if any(self.lists(words) for words in typed):
            return True
        if any(self._is_check(words, check) for words in typed for check in self._checks):
            return True
        called = [runner for runner in RUNNERS if any(_starts(words, runner.split()) for words in typed)]
        return any(_mentions(self._text_behind_checks(cwd), runner) for runner in called)

    def lists(self, words: list[str]) -> bool:
        """Whether `allow` or `setup` has a command in just this spelling."""
        return any(_fits(words, pattern) for pattern in self._patterns)

    def names_bare_pip(self) -> bool:
        """Whether the team itself installs with whichever pip is on the path."""
        commands = [argv for line in (self.setup, *self.allow) for argv in self._commands(line)]
        return any(re.fullmatch(r"(pip|python)[\d.]*", argv[0]) and "install" in argv for argv in commands)

    @cached_property
    def _patterns(self) -> list[list[str]]:
        # An entry may be written as one of Claude Code's own rules, as in `Bash(npm install:*)`.
        entries = [re.sub(r":\*$", " *", re.sub(r"^Bash\((.*)\)$", r"\1", entry)) for entry in self.allow]
        lines = [*_INSPECTIONS, self.setup, *(entry for entry in entries if not re.fullmatch(r"\w+\(.*\)", entry))]
        return [words for line in lines for argv in self._commands(line) for words in readings(argv)]

    @cached_property
    def _checks(self) -> list[list[str]]:
        return [words for line in self.checks for argv in self._commands(line) for words in readings(argv)]

    def _commands(self, line: str) -> list[list[str]]:
        return [self._relative(argv) for argv in simple_commands(Template(line).safe_substitute(self.variables))]

    def _relative(self, argv: list[str]) -> list[str]:
        return [word.replace(f"{self.root}/", "./", 1) if word.startswith(f"{self.root}/") else word for word in argv]

    def _is_check(self, words: list[str], check: list[str]) -> bool:
        """Whether it is a gate's command, with the same or other arguments."""
        if words == check:
            return True
        if check[:2] == RUN_SCRIPT:
            return len(check) > 2 and _starts(words, check[:3])
        # An interpreter or a launcher would run anything. What it runs here has a reading of its own.
        if len(readings(check)) > 1 or check[0] in ("python", "node", "sh", "bash", "npm", "npx", "pnpm", "yarn"):
            return False
        stem = list(check)
        while stem[1:] and self._is_argument(stem[-1], check[0]):
            stem.pop()
        if not _starts(words, stem):
            return False
        takes_names = (len(stem) > 1 or "/" in stem[0]) and stem[0] not in _TASK_RUNNERS
        return takes_names or all(self._is_argument(word, stem[0]) for word in words[len(stem) :])

    def _is_argument(self, word: str, program: str) -> bool:
        """An option, a setting or a path, as opposed to a word that says what to do."""
        if word.startswith("-") or word.isdecimal() or re.match(r"\w+=", word):
            return True
        if program in _TASK_RUNNERS or "://" in word:
            return False
        return "/" in word or "." in word or (len(word) < 200 and (self.root / word).exists())

    def _text_behind_checks(self, cwd: Path) -> str:
        """The gates' commands, with the scripts and makefiles that they run."""
        folders = [self.root, *(self.root / check[1] for check in self._checks if check[0] == "cd" and check[1:])]
        folders += [folder for folder in (cwd, *cwd.parents) if folder.is_relative_to(self.root)]
        texts = [" ".join(check) for check in self._checks]
        for folder in dict.fromkeys(folders):
            if any(check[:2] == RUN_SCRIPT for check in self._checks):
                texts += scripts_in(folder).values()
            names = {check[0] if "/" in check[0] else _TASK_RUNNERS.get(check[0], "") for check in self._checks}
            texts += [_text(folder / name) for name in names if name]
        return "\n".join(texts)


def simple_commands(line: str) -> list[list[str]]:
    """Those of a line from the config, with `*` left as it is, and without assignments or redirections."""
    lexer = shlex.shlex(line, posix=True, punctuation_chars=_OPERATORS)
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t", True, ""
    try:
        tokens = list(lexer)
    except ValueError:
        return []
    commands: list[list[str]] = [[]]
    redirected = False
    for token in tokens:
        if token and not token.strip(_OPERATORS):
            redirected = "<" in token or ">" in token
            if not redirected:
                commands.append([])
            elif commands[-1][-1:] in (["1"], ["2"]):
                commands[-1].pop()
        elif redirected:
            redirected = False
        elif commands[-1] or not re.match(r"\w+=|(!|if|then|else|do)$", token):
            commands[-1].append(token)
    return [argv for argv in commands if argv]


def scripts_in(folder: Path) -> dict[str, str]:
    """The scripts of a folder's package.json."""
    try:
        return {name: line for name, line in json.loads(_text(folder / "package.json"))["scripts"].items() if line}
    except (ValueError, LookupError, TypeError, AttributeError):
        return {}


def _text(file: Path) -> str:
    try:
        return file.read_text(errors="replace") if file.is_file() and file.stat().st_size < MAX_SCRIPT else ""
    except OSError:
        return ""


def _mentions(text: str, runner: str) -> bool:
    words = r"(?: +-\S+)* +".join(map(re.escape, runner.split()))
    return bool(re.search(rf"(?<![\w.-]){words}(?![\w.-])", text))


def _starts(words: list[str], start: list[str]) -> bool:
    return words[: len(start)] == start


def _fits(words: list[str], pattern: list[str]) -> bool:
    """`*` stands for any text, and a last ` *` also for none."""
    if "install" in words and any(word in _MACHINE_WIDE and word not in pattern for word in words):
        return False
    typed, wanted = ("\0".join(word for word in each if word not in _QUIET) for each in (words, pattern))
    wanted = wanted.replace("[", "[[]").replace("?", "[?]")
    return fnmatchcase(typed, wanted) or fnmatchcase(typed, wanted.removesuffix("\0*"))
