"""The tracked files that decide what an install brings."""

from __future__ import annotations

import fnmatch
import json
import os
import re
from pathlib import Path
from posixpath import basename, dirname, normpath

from harness.system.git import Repo
from harness.system.text import digest
from harness.workspaces.checkouts.installers import Kind

_TOOL_VERSIONS = (".tool-versions", "mise.toml", ".mise.toml")
_NAMES = {
    Kind.NODE: (
        *("package.json", "package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "bun.lock*", "bunfig.toml"),
        *("pnpm-*.yaml", ".pnpmfile.*", ".npmrc", ".yarnrc*", ".nvmrc", ".node-version"),
        *("*.patch", "*.prisma", "*.tgz"),
    ),
    Kind.PYTHON: (
        *("pyproject.toml", "setup.py", "setup.cfg", "Pipfile*", "uv.toml", "poetry.toml", ".python-version"),
        *("uv.lock", "poetry.lock", "pdm.lock", "pylock*.toml", "*requirements*.*", "constraints*.txt", "*.whl"),
    ),
}
_INCLUDED = re.compile(r"^\s*(?:-[rc]|--requirement|--constraint)[\s=]*(\S+)", re.MULTILINE)
_INSTALL_SCRIPTS = re.compile(r"(pre|post)?(install|prepare)|prepublish")
# These set up git's hooks, or act only when the package is published.
_BUILDS_NOTHING = re.compile(
    r"(npx )?(husky( install)?( [\w./-]+)?|lefthook install|simple-git-hooks)( \|\| (true|exit 0))?"
    r"|not-in-publish \|\| [^&;]*|safe-publish-latest"
)
_LOCAL_PACKAGE = re.compile(r'"file:([^"]*)"')
_SUBMODULE = "160000"


class Manifests:
    def __init__(self, here: Repo) -> None:
        self._root = here.root
        entries = [line.split("\t", 1) for line in here.names("ls-files", "--stage")]
        self.tracked = {name for _, name in entries}
        self._entries = entries
        self._submodules = [entry for entry in entries if entry[0].startswith(_SUBMODULE)]
        self._of_kind: dict[Kind, list[str]] = {}

    def of(self, kind: Kind) -> list[str]:
        if kind not in self._of_kind:
            pattern = re.compile("|".join(map(fnmatch.translate, _NAMES[kind])))
            found = {name for name in self.tracked if pattern.match(name.rpartition("/")[2])}
            if kind is Kind.PYTHON:
                likely = (name for name in self.tracked if "requirements" in name)
                found |= {name for name in likely if "requirements" in basename(dirname(name))}
            self._of_kind[kind] = sorted(found)
        return self._of_kind[kind]

    def digest(self, kind: Kind, steps: list[str]) -> str:
        """Of the files as they are on disk, with any that `steps` name and any that those include."""
        named = {*_TOOL_VERSIONS, *(basename(word) for step in steps for word in re.findall(r"[\w./-]+", step))}
        waiting = [*self.of(kind), *(name for name in self.tracked if "." in name and basename(name) in named)]
        contents: dict[str, str] = {}
        while waiting:
            name = waiting.pop()
            if name in contents or name not in self.tracked:
                continue
            text = self._read(name)
            contents[name] = digest(text)
            waiting += [normpath(os.path.join(dirname(name), other)) for other in _INCLUDED.findall(text)]
        copied = self._copied_source(steps) if kind is Kind.NODE else []
        return digest(json.dumps([contents, self._submodules, *copied], sort_keys=True))

    def _copied_source(self, steps: list[str]) -> list[list[str]]:
        """The files of `file:` packages, unless npm links them. Yarn does not renew its copy when they change."""
        manifests = self.of(Kind.NODE)
        settings = " ".join([*steps, *(self._read(name) for name in manifests if basename(name) == ".npmrc")])
        if not re.search(r"\b(yarn|pnpm|bun|install-links)\b", settings):
            return []
        folders = tuple(
            f"{normpath(os.path.join(dirname(name), folder))}/".removeprefix("./")
            for name in manifests
            if basename(name) == "package.json"
            for folder in _LOCAL_PACKAGE.findall(self._read(name))
        )
        return [entry for entry in self._entries if entry[1].startswith(folders)]

    def node_install_does_more(self) -> bool:
        """Whether it reads the project's source or writes outside node_modules, as a `postinstall` script may."""
        for name in self.of(Kind.NODE):
            if basename(name) == ".yarnrc.yml":
                return True
            if basename(name) != "package.json":
                continue
            text = self._read(name)
            if (
                re.search(r'"file:|"injected"|"gypfile"', text)
                or Path(self._root, name).with_name("binding.gyp").exists()
            ):
                return True
            for script, command in _scripts(text).items():
                if _INSTALL_SCRIPTS.fullmatch(script) and not _BUILDS_NOTHING.fullmatch(str(command)):
                    return True
        return False

    def _read(self, name: str) -> str:
        try:
            return os.fsdecode((self._root / name).read_bytes())
        except OSError:
            return ""


def _scripts(package: str) -> dict[str, object]:
    try:
        return dict(json.loads(package)["scripts"])
    except (ValueError, KeyError, TypeError):
        return {}
