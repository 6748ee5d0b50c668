"""Which of a commit's files a source file imports.

Python, JavaScript, TypeScript and Go are resolved by path. In other languages a name in an import stands for the
nearest file of that name.
"""

from __future__ import annotations

import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property

from harness.system.git import Repo

_FAMILIES = (
    *("py pyi", "ts tsx js jsx mts cts mjs cjs vue svelte astro", "go", "rs", "rb", "java kt scala", "cs", "php"),
    *("ex exs", "swift", "c cc cpp cxx h hpp", "dart", "sh bash"),
)
_LANGUAGES = {f".{suffix}": family.split()[0] for family in _FAMILIES for suffix in family.split()}
_NAMED_BY_FOLDER = {"py": ("__init__",), "ts": ("index",), "rs": ("mod", "lib")}
_PYTHON = re.compile(r"^[ \t]*(?:from[ \t]+([.\w]+)[ \t]+)?import[ \t]+(\([^)]*\)|(?:\\\n|[^\n#;])+)", re.MULTILINE)
_SCRIPT = re.compile(r"""\b(?:from|import|require|mock)\s*\(?\s*["']([^"'\n?]+)""")
_GO = re.compile(r"^import\s*(\([^)]*\)|.*)", re.MULTILINE)
_GO_NAME = re.compile(r"^(?:func(?: \([^)]*\))?|type|var|const) (\w+)", re.MULTILINE)
_GO_GROUP = re.compile(r"^(?:type|var|const) \(\n(.*?)^\)", re.MULTILINE | re.DOTALL)
_OTHER = re.compile(
    r"^[ \t]*(?:pub\S* )?(?:#\s*include|import|require\w*|using|use|alias|mod|source)\b"
    r"(?! (?:std|core)::| ?<| \w+ \{)([^;{\n]*(?:\{[^;}]*)?)",
    re.MULTILINE,
)
_BETWEEN = "\x01harness\x01"


def language(path: str) -> str:
    """Empty for a file that is not source."""
    return _LANGUAGES.get(posixpath.splitext(path)[1], "")


def name_of(path: str) -> str:
    """The word that an import of this file would hold."""
    return posixpath.basename(posixpath.dirname(path) if is_entry(path) or language(path) == "go" else _stem(path))


def is_entry(path: str) -> bool:
    """Whether importing its folder imports it."""
    return posixpath.basename(_stem(path)) in _NAMED_BY_FOLDER.get(language(path), ())


def distance(one: str, other: str) -> int:
    """The steps from one file's folder to the other's."""
    here, there = one.split("/")[:-1], other.split("/")[:-1]
    return len(here) + len(there) - 2 * len(posixpath.commonprefix([here, there]))


def _stem(path: str) -> str:
    return posixpath.splitext(path)[0].removesuffix(".d") if language(path) else path


def _crate(path: str) -> str:
    return re.split(r"/(?:src|tests|benches|examples)/", f"/{path}")[0]


class Imports:
    """`files` may include some that the commit has deleted, so that what still imports them is found."""

    def __init__(self, repo: Repo, commit: str, files: Iterable[str]) -> None:
        self.repo, self.commit, self.files = repo, commit, {path for path in files if "\n" not in path}
        self.texts: dict[str, str] = {}
        self._declared: dict[str, dict[str, list[str]]] = {}
        self._named: dict[tuple[str, str], list[tuple[str, str]]] = defaultdict(list)  # each with its module's path
        self._modules: dict[tuple[str, str], list[str]] = defaultdict(list)
        self._go: dict[str, list[str]] = defaultdict(list)
        for path in self.files:
            if (kind := language(path)) == "go":
                self._go[posixpath.dirname(path)].append(path)
            elif kind:
                modules = [_stem(path), posixpath.dirname(path)] if is_entry(path) else [_stem(path)]
                for module in modules:
                    self._named[kind, posixpath.basename(module)].append((module, path))
                    self._modules[kind, module or "."].append(path)

    @cached_property
    def _blobs(self) -> dict[str, str]:
        """Asked for a file by its path, git reads each folder on the way again."""
        entries = (entry.partition("\t") for entry in self.repo.names("ls-tree", "-r", "--full-tree", self.commit))
        return {path: facts.split()[2] for facts, _, path in entries if facts.split()[1] == "blob"}

    def load(self, paths: Iterable[str]) -> None:
        """Read many files in one call."""
        if wanted := [path for path in paths if path not in self.texts and path in self.files]:
            self.texts |= dict.fromkeys(wanted, "")
            there = [path for path in wanted if path in self._blobs]
            asked = "".join(f"{self._blobs[path]}\n" for path in there)
            texts = self.repo.git("cat-file", f"--batch={_BETWEEN}", stdin=asked).split(f"{_BETWEEN}\n")[1:]
            for path, text in zip(there, texts, strict=False):
                self.texts[path] = text.removeprefix("\ufeff").replace("\r\n", "\n")

    def of(self, path: str) -> set[str]:
        self.load([path])
        resolve = {"py": self._python, "ts": self._script, "go": self._go_files}.get(language(path), self._by_name)
        return set(resolve(path, self.texts.get(path, ""))) - {path}

    def _exactly(self, kind: str, module: str) -> list[str]:
        return self._modules.get((kind, posixpath.normpath(module)), [])

    def _ending(self, importer: str, module: str) -> list[str]:
        """The nearest modules whose path ends so. A Python path cannot begin inside a package."""
        kind = language(importer)
        found = [
            path
            for own, path in self._named.get((kind, posixpath.basename(module)), ())
            if f"/{own}".endswith(f"/{module}")
            and not (kind == "py" and own != module and f"{own.removesuffix(module)}__init__.py" in self.files)
        ]
        nearest = min((distance(importer, path) for path in found), default=0)
        return [path for path in found if distance(importer, path) == nearest]

    def _python(self, path: str, text: str) -> Iterator[str]:
        def find(dotted: str) -> list[str]:
            module = dotted.lstrip(".").replace(".", "/")
            if dots := len(dotted) - len(module):
                return self._exactly("py", posixpath.join(path, *[".."] * dots, module))
            return self._ending(path, module)

        for package, listed in _PYTHON.findall(text):
            prefix = f"{package}." if package.strip(".") else package
            for name in re.findall(r"(?:^|,)[\s(\\]*([\w.*]+)", re.sub(r"#.*", "", listed)):
                yield from find(prefix + name) or (find(package) if package else [])

    def _script(self, path: str, text: str) -> Iterator[str]:
        for target in map(_stem, _SCRIPT.findall(text)):
            if target.startswith("."):
                yield from self._exactly("ts", posixpath.join(path, "..", target))
                continue
            parts = target.split("/")
            size = 2 if target.startswith("@") else 1
            folder, rest = self.packages.get("/".join(parts[:size]), ""), parts[size:]
            if folder is None:
                continue
            if "/".join(parts[:size]) in self.packages:
                places = (posixpath.join(folder, inner, *rest) for inner in ("src", "", "lib"))
                yield from next(filter(None, (self._exactly("ts", place) for place in places)), [])
            elif parts[1:]:  # an alias such as @/ or ~/, or a path from baseUrl
                bare = self._ending(path, target.lstrip("@~#$/"))
                yield from bare or (self._ending(path, "/".join(parts[1:])) if target[0] in "@~#$" else [])

    @cached_property
    def packages(self) -> dict[str, str | None]:
        """The folder of each npm package, or None where it is somebody else's."""
        found: dict[str, str | None] = {}
        for folder, text in self._manifests("package.json"):
            with suppress(ValueError, TypeError, AttributeError, RecursionError):
                data = json.loads(text)
                for name in (*data.get("dependencies", ()), *data.get("devDependencies", ())):
                    found.setdefault(name, None)
                found[str(data.get("name"))] = folder
        return found

    @cached_property
    def _go_modules(self) -> dict[str, str]:
        named = ((re.search(r"^module\s+(\S+)", text, re.M), folder) for folder, text in self._manifests("go.mod"))
        return {module[1]: folder for module, folder in named if module}

    def _manifests(self, name: str) -> list[tuple[str, str]]:
        self.load(paths := sorted(path for path in self.files if posixpath.basename(path) == name))
        return [(posixpath.dirname(path), self.texts[path]) for path in paths]

    def _go_files(self, path: str, text: str) -> Iterator[str]:
        """Go imports packages, so of those and its own it is the files that declare a name that this one uses."""
        folders = {posixpath.dirname(path)}
        for target in re.findall(r'"([^"]+)"', "\n".join(_GO.findall(text))):
            for module, folder in self._go_modules.items():
                if f"{target}/".startswith(f"{module}/"):
                    folders.add(f"{folder}{target.removeprefix(module)}".strip("/"))
        words = set(re.findall(r"\w+", re.sub(r'"(?:\\.|[^"\\\n])*"|//.*', "", text)))
        for folder in folders:
            declared, own = self._declared_in(folder), folder == posixpath.dirname(path)
            for name in words & declared.keys():
                files = [f for f in declared[name] if not f.endswith("_test.go") or (own and path.endswith("_test.go"))]
                # A name that many files declare, such as String, points to none of them.
                yield from files if len(files) <= 3 and path not in files and (own or name[0].isupper()) else []

    def _declared_in(self, folder: str) -> dict[str, list[str]]:
        if folder not in self._declared:
            self.load(self._go[folder])
            declared = self._declared[folder] = defaultdict(list)
            for path in self._go[folder]:
                grouped = re.findall(r"^\t(\w+)", "".join(_GO_GROUP.findall(self.texts[path])), re.MULTILINE)
                for name in {*_GO_NAME.findall(self.texts[path]), *grouped} - {"_", "init", "main"}:
                    declared[name].append(path)
        return self._declared[folder]

    def _by_name(self, path: str, text: str) -> Iterator[str]:
        for word in set(re.findall(r"[\w-]+", "\n".join(_OTHER.findall(text)))):
            for found in self._ending(path, word):
                # Another Rust crate is reached only through its root.
                if language(path) != "rs" or found.endswith("lib.rs") or _crate(found) == _crate(path):
                    yield found
