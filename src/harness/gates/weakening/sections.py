"""Files that hold a gate's settings among other things: the settings from the base, and the rest from the work."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Collection
from posixpath import basename
from typing import Any

import tomli

from harness.gates.tests.changes import shared_files
from harness.gates.weakening.names import CRATE_ROOTS
from harness.system import source_trees
from harness.system.source_trees import Language, text_of

MANIFESTS = ("package.json", "pyproject.toml", "setup.cfg", "Cargo.toml")
_PACKAGING_TOOLS = (
    *("poetry", "poetry-dynamic-versioning", "setuptools", "setuptools_scm", "hatch", "uv", "pdm", "flit", "rye"),
    *("maturin", "scikit-build", "cibuildwheel", "pixi", "bumpversion", "commitizen", "towncrier", "semantic_release"),
)
_PACKAGE_KEYS = (
    *("eslintConfig", "eslintIgnore", "prettier", "xo", "standard", "stylelint", "jest", "c8", "nyc", "ava", "tap"),
    *("mocha", "tsd", "knip", "size-limit", "typeCoverage", "remarkConfig", "config", "wireit", "nx"),
)
_PACKAGING_SECTION = re.compile(r"\[(metadata|options|bdist|sdist|build|egg_info|bumpversion|versioneer)")
# What TypeScript needs in order to understand the code at all. Every other option counts as a check.
_BUILD_OPTION = re.compile(
    r"paths|baseUrl|lib|target|module\w*|jsx\w*|types|typeRoots|out\w+|rootDirs?|resolve\w+|esModuleInterop"
    r"|\w*Decorator\w*|allow(SyntheticDefaultImports|ImportingTsExtensions|Js)|customConditions|composite|noEmit"
    r"|declaration\w*|emitDeclarationOnly|downlevelIteration|useDefineForClassFields|ignoreDeprecations|rewrite\w+"
)
_CRATE_LINT = re.compile(r"^#!\[(?:deny|forbid|warn|allow|expect)\([^\]]*\)\].*\n", re.M)

Key = tuple[str, ...]


def is_shared(path: str) -> bool:
    return basename(path) in (*MANIFESTS, *CRATE_ROOTS)


def with_old_settings(path: str, old: str, new: str, commands: str) -> str:
    """`new`, with the gate's settings as they are in `old`. For most files, that is all of `old`."""
    name = basename(path)
    if name == "package.json":
        return _package(old, new, commands)
    if name in ("pyproject.toml", "Cargo.toml"):
        return _toml(old, new)
    if name == "setup.cfg":
        return _setup_cfg(old, new)
    if name in CRATE_ROOTS:
        return _crate(old, new)
    if re.fullmatch(r"[jt]sconfig.*\.json", name):
        return _tsconfig(old, new)
    return old


def only_shrinks(old: str, new: str) -> bool:
    """Whether a list of exceptions only lost some. A tool may refuse the old list for those that no longer occur."""
    try:
        return _is_within(json.loads(new), json.loads(old))
    except (ValueError, RecursionError):
        before, after = (set(filter(None, map(str.strip, text.splitlines()))) for text in (old, new))
        return after <= before and not any(line.startswith("!") for line in before - after)


def _is_within(new: object, old: object) -> bool:
    if isinstance(new, dict) and isinstance(old, dict):
        return all(key in old and (_is_within(new[key], old[key]) or _is_fewer(key, new, old)) for key in new)
    if isinstance(new, list) and isinstance(old, list):
        return len(new) <= len(old) and all(each in old for each in new)
    return new == old


def _is_fewer(key: str, new: dict[str, Any], old: dict[str, Any]) -> bool:
    return key == "count" and isinstance(new[key], int) and isinstance(old[key], int) and new[key] < old[key]


def _package(old: str, new: str, commands: str) -> str:
    before, after = shared_files.package(old), shared_files.package(new)
    if not after:
        return new
    reached = {*shared_files.scripts_reached(before, commands), *shared_files.scripts_reached(after, commands)}
    scripts = [name for name in reached if before.get("scripts", {}).get(name) != after.get("scripts", {}).get(name)]
    # By custom, a tool's settings go under its own name.
    keys = [key for key in (*_PACKAGE_KEYS, *after.get("devDependencies", ())) if before.get(key) != after.get(key)]
    if not scripts and not keys:
        return new
    return _json_object(old, new, keys.__contains__, {"scripts": scripts.__contains__} if scripts else {})


def _tsconfig(old: str, new: str) -> str:
    before, after = _members(old), _members(new)
    if not before or not after:
        return old
    kept = {"compilerOptions"}
    for key in {"include", "files", "references"} & before.keys() & after.keys():
        listed, now = (set(re.findall(r'"[^"]*"', members[key])) for members in (before, after))
        if listed <= now:
            kept.add(key)
    inner = {"compilerOptions": lambda option: not _BUILD_OPTION.fullmatch(option)}
    return _json_object(old, new, lambda key: key not in kept, inner)


def _json_object(old: str, new: str, from_old: Callable[[str], bool], inner: dict[str, Callable[[str], bool]]) -> str:
    """Each member keeps its own layout, since a formatter may be among the gates."""
    before, after = _members(old), _members(new)
    members = {}
    for key in {**after, **before}:
        if key in inner:
            members[key] = _json_object(before.get(key, "{}"), after.get(key, "{}"), inner[key], {})
        elif key in (source := before if from_old(key) else after):
            members[key] = source[key]
    if members == after:
        return new
    if members == before:
        return old
    opening, closing = re.search(r"\{(\s*)", new), re.search(r"\s*\}\s*$", new)
    gap = opening[1] if opening else ""
    listed = f",{gap}".join(f"{json.dumps(key, ensure_ascii=False)}: {value}" for key, value in members.items())
    return f"{{{gap}{listed}{closing[0] if closing else '}'}"


def _members(text: str) -> dict[str, str]:
    """The text of each value in a JSON object, which may have comments as tsconfig.json does."""
    source = "(" + text.removeprefix("\ufeff") + "\n)"
    tree = source_trees.parse(Language.JAVASCRIPT, source.encode(errors="replace"))
    found = next((node for node in source_trees.walk(tree) if node.type == "object"), None)
    pairs = [node for node in found.named_children if node.type == "pair"] if found else []
    return {
        text_of(each.child_by_field_name("key"))[1:-1]: text_of(each.child_by_field_name("value")) for each in pairs
    }


def _toml(old: str, new: str) -> str:
    try:
        before, after = _gate_tables(tomli.loads(old)), _gate_tables(tomli.loads(new))
    except tomli.TOMLDecodeError:
        return new
    if not (differing := [key for key in {**before, **after} if before.get(key) != after.get(key)]):
        return new
    import tomlkit  # noqa: PLC0415 - slow to load

    data = tomli.loads(new)
    for key in differing:
        table = data
        for part in key[:-1]:
            table = table.setdefault(part, {})
        table.pop(key[-1], None)
        if key in before:
            table[key[-1]] = before[key]
    return old if _without_empty(data) == _without_empty(tomli.loads(old)) else tomlkit.dumps(data)


def _without_empty(data: Any) -> Any:
    if not isinstance(data, dict):
        return data
    return {key: kept for key, value in data.items() if (kept := _without_empty(value)) != {}}


def _gate_tables(data: dict[str, Any]) -> dict[Key, object]:
    def under(*key: str) -> Collection[str]:
        table = _at(data, key)
        return table if isinstance(table, dict) else ()

    keys: list[Key] = [("lints",), ("workspace", "lints"), ("tool", "pdm", "scripts"), ("tool", "rye", "scripts")]
    keys += [("tool", name) for name in under("tool") if name not in _PACKAGING_TOOLS]
    keys += [("tool", "hatch", "envs", name, "scripts") for name in under("tool", "hatch", "envs")]
    return {key: value for key in keys if (value := _at(data, key)) is not None}


def _at(data: object, key: Key) -> object:
    for part in key:
        data = data.get(part) if isinstance(data, dict) else None
    return data


def _setup_cfg(old: str, new: str) -> str:
    def split(text: str) -> tuple[list[str], list[str]]:
        sections = [part.strip() for part in re.split(r"(?m)^(?=\[)", text) if part.startswith("[")]
        packaging = list(filter(_PACKAGING_SECTION.match, sections))
        return packaging, [section for section in sections if section not in packaging]

    (_, before), (packaging, after) = split(old), split(new)
    return new if before == after else "\n\n".join([*packaging, *before]) + "\n"


def _crate(old: str, new: str) -> str:
    """A crate's lint levels stand at the top of its root. One that the work only adds is a suppression like others."""
    before, after = _CRATE_LINT.findall(old), _CRATE_LINT.findall(new)
    if all(line in after or line.startswith(("#![allow", "#![expect")) for line in before):
        return new
    start = first.start() if (first := _CRATE_LINT.search(new)) else 0
    return new[:start] + "".join(before) + _CRATE_LINT.sub("", new[start:])
