"""The files of the repository that a command, a script or a config refers to."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from fnmatch import filter as named
from posixpath import dirname, join, normpath

from harness.gates.tests.changes.sides import SOURCE
from harness.gates.weakening import names

_PATH = r"[\w@.*/-]*[\w*]"
_OWN_FOLDER = re.compile(r"""(?:\$\([^()\n]*\)|\$\{?\w+\}?|<rootDir>|\{toxinidir\})["']?/""")
_STARTED = re.compile(
    r"(?:^|[;&|(`=\"']|(?<![.\w])(?:\w*sh|python[\d.]*|node|tsx|ts-node|bun|deno|ruby|perl|php|run|exec|source|then|do|in"
    r"|xargs|npx|entry:)(?:\s+-\S+)*\s|\$[({]\w+[)}]\s|(?<!\S)\.\s)"
    rf"""(?=[ \t@+-]*(?:\w+=\S*\s+)*["']?({_PATH}))""",
    re.M,
)
_MODULE = re.compile(r" -m +([\w.]+)")
_PYTHON_IMPORT = re.compile(r"^\s*(?:from|import) \.?([\w.]+)", re.M)
_SCRIPT_IMPORT = re.compile(r"""(?:\bfrom|\bimport|\brequire)[ (]*["'](\.[^"'\n]+)""")
_GIVEN_AS_SETTINGS = re.compile(
    r"(?:(?<!\S)(?:-[cp]|--[\w-]*(?:config|rcfile|project|settings|rules|ignore-path|baseline|profile|-from)[\w-]*)"
    r"|\b(?:make|just)\b[^\n;&|]* (?:-f|--(?:just|make)?file)|\b(?:extends?|preset|inherit_from)[\"']?\s*[:=]"
    rf"""|^-?include|^import\??)[\s=\["'-]*({_PATH})""",
    re.M,
)
_ENDINGS = ("", ".js", ".cjs", ".mjs", ".ts", ".json", ".py", "/index.js", "/tsconfig.json", "/__main__.py")
_COMMENT = re.compile(r"^\s*(#|//).*", re.M)
_CHECKERS = ("ruff", "mypy", "flake8", "pylint", "pyright", "black", "isort", "coverage", "bandit")
MAX_TEXT = 200_000


def in_commands(text: str, folder: str, paths: Collection[str]) -> set[str]:
    """What judges, among all that these commands name. They stand in `folder`, or change to one that they name."""
    text = _OWN_FOLDER.sub("./", _COMMENT.sub("", text[:MAX_TEXT]))
    folders = {"", folder, *(join(folder, each) for each in re.findall(rf"(?:\bcd|-C) +({_PATH})", text))}
    started = [*_STARTED.findall(text), *(name.replace(".", "/") for name in _MODULE.findall(text))]
    found = set(filter(names.is_checking_program, _resolved(started, folders, paths)))
    # A module at the top takes the place of an installed one.
    found |= {f"{name}.py" for name in _MODULE.findall(text) if name in _CHECKERS and f"{name}.py" in paths}
    packages = [normpath(join(folder, each)) for each in re.findall(rf"\bgo run +({_PATH})", text)]
    for package in [*packages, *(["xtask/src"] if "xtask" in text else [])]:
        found |= set(filter(names.is_checking_program, named(paths, f"{package}/*")))
    return found | _settings(text, folders, paths)


def in_file(path: str, text: str, paths: Collection[str]) -> set[str]:
    """What a script or a config goes on to run, import or extend."""
    folder = dirname(path)
    if names.runs_nothing(path):
        return _settings(_COMMENT.sub("", text[:MAX_TEXT]), {"", folder}, paths)
    if not path.endswith(SOURCE) or path.endswith(".sh"):
        return in_commands(text, folder, paths)
    text = _COMMENT.sub("", text[:MAX_TEXT])
    modules = [name.replace(".", "/") for name in _PYTHON_IMPORT.findall(text)] if path.endswith(".py") else []
    imported = set(_resolved([*modules, *_SCRIPT_IMPORT.findall(text)], {"", folder}, paths))
    helpers = {each for each in imported if names.is_checking_program(each) or names.may_hold_settings(each)}
    if names.may_hold_settings(path):
        return helpers | set(filter(names.may_be_part_of_config, imported)) | _settings(text, {"", folder}, paths)
    return helpers | in_commands(text, folder, paths)


def _settings(text: str, folders: Collection[str], paths: Collection[str]) -> set[str]:
    given = _resolved(_GIVEN_AS_SETTINGS.findall(text), folders, paths, ("", ".js", ".json", "/tsconfig.json"))
    # A pattern stands for what is checked, or for what is left out.
    words = {word for word in re.findall(_PATH, text) if "*" not in word}
    mentioned = _resolved(words, folders, paths, endings=("",))
    return set(filter(names.may_be_input, given)) | set(filter(names.may_hold_settings, mentioned))


def _resolved(
    words: Collection[str], folders: Collection[str], paths: Collection[str], endings: Collection[str] = _ENDINGS
) -> Iterator[str]:
    for place in {normpath(join(folder, word)) for word in words for folder in folders}:
        if "*" not in place:
            yield from (place + ending for ending in endings if place + ending in paths)
        elif place.endswith((".sh", ".mk")):
            yield from named(paths, place)
