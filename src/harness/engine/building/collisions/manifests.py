"""Merge two changes to a manifest that git refuses only because they are on neighbouring lines."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, MutableMapping
from pathlib import PurePosixPath
from typing import Any

MAX_SIZE = 200_000
_ABSENT = object()
# The lists in which an entry means the same wherever it stands, and the tables in which it does not.
_UNORDERED_LISTS = re.compile(r"depend|requires|members|workspaces|features|extras|files|keywords|classifiers", re.I)
_ORDERED_TABLES = {"exports", "imports", "typesVersions"}


class NeedsJudgement(Exception):
    """The two sides disagree, or the file is not understood."""


def is_manifest(path: str) -> bool:
    return _merger(path) is not None


def merge(path: str, base: str, ours: str, theirs: str) -> str | None:
    """The file with both sides' changes, or None if somebody has to choose between them."""
    merger = _merger(path)
    if merger is None or max(len(base), len(ours), len(theirs)) > MAX_SIZE:
        return None
    try:
        merged = merger(*(text.replace("\r\n", "\n") for text in (base, ours, theirs)))
    except (NeedsJudgement, ValueError, RecursionError):
        return None
    return merged.replace("\n", "\r\n") if "\r\n" in ours else merged


def _merger(path: str) -> Callable[[str, str, str], str] | None:
    file = PurePosixPath(path)
    if file.name == "package.json":
        return _merge_json
    if file.name in ("pyproject.toml", "Cargo.toml"):
        return _merge_toml
    if file.name == "go.mod":
        return _merge_go_mod
    if file.suffix in (".txt", ".in") and ("requirements" in file.name or file.parent.name == "requirements"):
        return _merge_requirements
    return None


def _merge_json(base: str, ours: str, theirs: str) -> str:
    merged = _merge_value(json.loads(base), json.loads(ours), json.loads(theirs), ())
    indent = re.search(r'^([ \t]+)"', ours, re.MULTILINE)
    text = json.dumps(merged, indent=indent[1] if indent else None, ensure_ascii=False)
    # A list that was written on one line stays there, or the project's formatter would object.
    for inline in re.findall(r'\["[^\n\[\]{}]*"\]', ours + theirs):
        entries = r",\s+".join(re.escape(json.dumps(entry, ensure_ascii=False)) for entry in json.loads(inline))
        text = inline.join(re.split(rf"\[\s+{entries}\s+\]", text))
    return text + ours[len(ours.rstrip()) :]


def _merge_toml(base: str, ours: str, theirs: str) -> str:
    import tomlkit  # noqa: PLC0415 - slow to load

    try:
        merged = tomlkit.dumps(_merge_value(tomlkit.parse(base), tomlkit.parse(ours), tomlkit.parse(theirs), ()))
        before, one, other, result = (tomlkit.parse(text).unwrap() for text in (base, ours, theirs, merged))
    except tomlkit.exceptions.TOMLKitError:
        raise NeedsJudgement from None
    # tomlkit keeps our layout. What it wrote has to mean what a merge of the bare values does.
    if result != _merge_value(before, one, other, ()):
        raise NeedsJudgement
    if (_comments(ours) | _comments(theirs)) - _comments(base) - _comments(merged):
        raise NeedsJudgement
    return merged


def _comments(text: str) -> set[str]:
    return set(re.findall(r"(?:^|\s)(#.*)", text))


def _merge_value(base: Any, ours: Any, theirs: Any, keys: tuple[str, ...]) -> Any:
    """Changes `ours` in place where it can."""
    if theirs in (base, ours):
        return ours
    if ours == base:
        return theirs
    if isinstance(ours, dict) and isinstance(theirs, dict) and _ORDERED_TABLES.isdisjoint(keys):
        return _merge_table(_same_kind(base, {}), ours, theirs, keys)
    if isinstance(ours, list) and isinstance(theirs, list) and _UNORDERED_LISTS.search(".".join(keys)):
        return _merge_list(_same_kind(base, []), ours, theirs)
    raise NeedsJudgement


def _same_kind(base: Any, nothing: Any) -> Any:
    if base is _ABSENT:
        return nothing
    if not isinstance(base, type(nothing)):
        raise NeedsJudgement
    return base


def _merge_table(
    base: dict[str, Any], ours: MutableMapping[str, Any], theirs: dict[str, Any], keys: tuple[str, ...]
) -> MutableMapping[str, Any]:
    was_sorted = list(ours) == sorted(ours) and list(theirs) == sorted(theirs)
    for key in dict.fromkeys([*base, *theirs]):
        own = ours.get(key, _ABSENT)
        merged = _merge_value(base.get(key, _ABSENT), own, theirs.get(key, _ABSENT), (*keys, key))
        if merged is _ABSENT:
            ours.pop(key, None)
        elif merged is not own and merged != own:
            ours[key] = merged
    # In TOML, moving a key would part it from the comment above it.
    has_comments = hasattr(ours, "as_string") and "#" in ours.as_string()
    if was_sorted and keys and "depend" in keys[-1].lower() and not has_comments:
        for key in sorted(ours):
            ours[key] = ours.pop(key)
    return ours


def _merge_list(base: list[Any], ours: list[Any], theirs: list[Any]) -> list[Any]:
    """Our entries, without those that they removed and with those that they added."""
    if not all(isinstance(entry, str) for entry in (*base, *ours, *theirs)):
        raise NeedsJudgement
    our_changes, their_changes = _changes(base, ours), _changes(base, theirs)
    if any(our_changes.get(name, entries) != entries for name, entries in their_changes.items()):
        raise NeedsJudgement
    was_sorted = ours == sorted(ours, key=_package) and theirs == sorted(theirs, key=_package)
    for entry in base:
        if entry not in theirs and entry in ours:
            ours.remove(entry)
    position = 0
    for entry in theirs:
        if entry in ours:
            position = ours.index(entry) + 1
        elif entry not in base:
            if was_sorted:
                position = sum(_package(other) <= _package(entry) for other in ours)
            ours.insert(position, str(entry))
            position += 1
    return ours


def _changes(base: list[str], side: list[str]) -> dict[str, set[str]]:
    """Each package that the side added, changed or removed, and the entries that it has for it now."""
    names = {_package(entry) for entry in set(base) ^ set(side)} - {""}
    return {name: {entry for entry in side if _package(entry) == name} for name in names}


def _package(entry: str) -> str:
    """The name in `Flask_Login>=0.6` or `example.com/a v1.2.0`. A comment has none."""
    name = re.match(r"[\w./@-]*", entry.strip())
    return re.sub(r"[-_.]+", "-", name[0].lower()) if name else ""


def _merge_requirements(base: str, ours: str, theirs: str) -> str:
    sides = [text.splitlines() for text in (base, ours, theirs)]
    # An entry of several lines is a compiler's work, such as hashes or "# via".
    if any(line.endswith("\\") or line.startswith((" ", "\t")) for lines in sides for line in lines):
        raise NeedsJudgement
    return "".join(f"{line}\n" for line in _merge_list(*sides))


def _merge_go_mod(base: str, ours: str, theirs: str) -> str:
    """The requirements are merged and written as two blocks, as `go mod tidy` has them."""
    requirement = re.compile(r"^require \(\n(.*?)^\)\n+|^require ([^\n]+)\n+", re.MULTILINE | re.DOTALL)
    texts = [f"{text.rstrip()}\n" for text in (base, ours, theirs)]
    rest = [requirement.sub("", text).rstrip() for text in texts]
    lists = [
        [line.strip() for block, single in requirement.findall(text) for line in (block or single).splitlines() if line]
        for text in texts
    ]
    if any(line.startswith("//") for lines in lists for line in lines):
        raise NeedsJudgement
    lines = sorted(_merge_list(*lists))
    indirect = [line for line in lines if "// indirect" in line]
    parts = [_merge_value(rest[0], rest[1], rest[2], ())]
    for block in filter(None, ([line for line in lines if line not in indirect], indirect)):
        parts.append("require (\n" + "".join(f"\t{line}\n" for line in block) + ")")
    return "\n\n".join(parts) + "\n"
