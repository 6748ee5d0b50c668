"""The files one import away from a change, in either direction."""

from __future__ import annotations

import re
from collections import Counter
from pathlib import PurePosixPath
from posixpath import basename, dirname, splitext
from typing import NamedTuple

from harness.knowledge.imports import Imports, distance, is_entry, language, name_of
from harness.system.git import Repo

MAX_SEARCHED = 100  # git tries each name on each file, so past this many it is quicker to read every file
_SETTINGS = re.compile(r".*\.(toml|json|ya?ml|cfg|ini|mod|gradle|lock)|.*\.config\..*|requirements.*|.*file|pom\.xml")
_SEE_THEIR_FOLDER = ("go", "java", "cs", "swift", "php")  # with no import


class Neighbours(NamedTuple):
    sources: list[str]  # its own tests, then the nearest first
    manifests: list[str]  # and settings, in the folders above the change


def neighbours(repo: Repo, commit: str, changed: list[str]) -> Neighbours:
    files, touched = repo.files(commit), set(changed)
    sources = {path for path in changed if language(path)}
    imports = Imports(repo, commit, [*files, *changed])
    others = _may_import(imports, sources) - touched
    imports.load([*sources, *others])
    pairs = {(source, path) for source in sources for path in imports.of(source) - touched}
    pairs |= {(source, path) for path in others for source in imports.of(path) & sources}
    links, steps = Counter(path for _, path in pairs), dict[str, int]()
    for source, path in pairs:
        step = -1 if _is_test_of(source, path) else distance(source, path)
        steps[path] = min(step, steps.get(path, step))
    above = {str(parent) for path in changed for parent in PurePosixPath(f"/{path}").parents}
    manifests = [path for path in files if dirname(f"/{path}") in above and _SETTINGS.fullmatch(basename(path))]
    return Neighbours(
        sorted(steps, key=lambda path: (steps[path], -links[path], path)),
        sorted(set(manifests) - touched - steps.keys(), key=lambda path: (-path.count("/"), path)),
    )


def may_read(repo: Repo, commit: str, changed: list[str], path: str) -> bool:
    """Far more than `neighbours` lists, because code also reaches code by reflection, templates and re-exports."""
    if path in changed or (language(path) in _SEE_THEIR_FOLDER and dirname(path) in map(dirname, changed)):
        return True
    if _mentioning(repo, commit, _names([path]), changed) or _mentioning(repo, commit, _names(changed), [path]):
        return True
    near = neighbours(repo, commit, changed)
    entries = [source for source in near.sources if is_entry(source)]
    if path in (*near.sources, *near.manifests) or _mentioning(repo, commit, _names(entries), [path]):
        return True
    return any(path.startswith(f"{dirname(entry)}/") for entry in entries)


def _may_import(imports: Imports, sources: set[str]) -> set[str]:
    """The files that are worth reading: those that name a source or its package, or that can import it as `..`."""
    kinds = set(map(language, sources))
    folders = tuple(f"{dirname(path)}/".lstrip("/") for path in sources if is_entry(path) or language(path) == "go")
    packages = imports.packages if "ts" in kinds else {}
    names = [name for name, home in packages.items() if home and any(f.startswith(f"{home}/") for f in folders)]
    kin = {path for path in imports.files if language(path) in kinds}
    if len(sources) > MAX_SEARCHED:
        return kin
    places = [f":(top)*{suffix}" for suffix in {splitext(path)[1] for path in kin}]
    named = _grep(imports.repo, imports.commit, {*names, *map(name_of, sources)}, places)
    return kin.intersection(named) | {path for path in kin if path.startswith(folders)}


def _is_test_of(source: str, path: str) -> bool:
    stem = re.escape(splitext(basename(source))[0])
    return bool(re.match(rf"test_{stem}\.|{stem}[._-]?(test|spec)s?\.", basename(path), re.IGNORECASE))


def _names(paths: list[str]) -> set[str]:
    return {name_of(path).lstrip(".").partition(".")[0] for path in paths}


def _mentioning(repo: Repo, commit: str, names: set[str], paths: list[str]) -> list[str]:
    return _grep(repo, commit, names, [f":(top,literal){path}" for path in paths[:1000]])


def _grep(repo: Repo, commit: str, names: set[str], places: list[str]) -> list[str]:
    if not (words := "\n".join(filter(None, names))) or not places:
        return []
    found = repo.attempt("grep", "-lzIFw", "--full-name", "-f", "-", commit, "--", *places, stdin=words).stdout
    return [name.removeprefix(f"{commit}:") for name in found.split("\0") if name]
