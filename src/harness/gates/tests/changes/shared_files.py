"""Files that hold both code and tests, or a runner's settings among others: take each part from its own version."""

from __future__ import annotations

import ast
import json
import re
from collections import Counter
from collections.abc import Iterable
from posixpath import basename
from typing import Any

from harness.gates.tests.changes import blocks, build_files
from harness.gates.tests.changes.blocks import Block

_SECTIONS = {
    "pyproject.toml": r"tool\.(pytest|tox|poe|pdm\.scripts|hatch\.envs\.[\w-]+\.scripts)",
    "setup.cfg": r"tool:pytest",
    "Cargo.toml": r"\[test\]|profile\.test",
}
_PACKAGE_KEYS = ("jest", "vitest", "mocha", "ava", "tap", "c8", "nyc", "config")
MANIFESTS = (*_SECTIONS, "package.json", *build_files.NAMES)


def blend(path: str, code: str, tests: str, commands: str) -> str:
    """`code`, with whatever belongs to the tests as it is in `tests`. `commands` is what the gate runs."""
    if basename(path) == "package.json":
        return _blend_package(code, tests, commands)
    if basename(path) in build_files.NAMES:
        return build_files.blend(basename(path), code, tests)
    if heading := _SECTIONS.get(basename(path)):
        section = re.compile(
            rf"""^[ \t]*\[(?:{heading}).*\n?(?:(?![ \t]*\[\[?[\w.:"'-]+\]\]?\s*(?:#.*)?$).*\n?)*""", re.M
        )
        theirs = _all(section, tests)
        return code if _all(section, code) == theirs else "\n".join([section.sub("", code), *theirs, ""])
    return _blend_source(path, code, tests)


def holds_code(path: str, text: str) -> bool:
    """Whether a file in which a runner found tests has anything else that others could use."""
    if path.endswith(blocks.SCRIPT):
        return bool(re.search(r"^export |\bexports\b|import\.meta\.vitest", text, re.M))
    if path.endswith(".py"):
        tests = {block.name for block in blocks.find(path, text) if block.kind != "doc"}
        defined = [node for node in blocks.parse_python(text).body if isinstance(node, ast.FunctionDef | ast.ClassDef)]
        return not tests or any(node.name not in tests for node in defined)
    return path.endswith(".rs")


def package(text: str) -> dict[str, Any]:
    try:
        data = json.loads(text.removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        return {}
    return data if isinstance(data, dict) and isinstance(data.get("scripts", {}), dict) else {}


def scripts_reached(data: dict[str, Any], commands: str) -> dict[str, str]:
    """The scripts of a package.json that `commands` may come to run."""
    scripts = {name: str(line) for name, line in data.get("scripts", {}).items()}
    reached: dict[str, str] = {}
    while True:
        words = set(re.findall(r"[\w:.*-]+", " ".join(["test", commands, *reached.values()])))
        stems = tuple(word.rstrip("*") for word in words if word.endswith(":*"))
        found = {
            name: line
            for name, line in scripts.items()
            if {name, name.removeprefix("pre"), name.removeprefix("post")} & words or name.startswith(stems)
        }
        if found == reached:
            return reached
        reached = found


def _blend_package(code: str, tests: str, commands: str) -> str:
    ours, theirs = package(code), package(tests)
    if not ours or not theirs:
        return code
    dropped = scripts_reached(ours, commands)
    scripts = {name: line for name, line in ours.get("scripts", {}).items() if name not in dropped}
    scripts |= scripts_reached(theirs, commands)
    blended = {key: value for key, value in ours.items() if key not in _PACKAGE_KEYS}
    blended |= {key: theirs[key] for key in _PACKAGE_KEYS if key in theirs}
    if scripts or "scripts" in ours:
        blended["scripts"] = scripts
    return code if blended == ours else json.dumps(blended, indent=2) + "\n"


def _all(section: re.Pattern[str], text: str) -> list[str]:
    return [match[0].strip() for match in section.finditer(text)]


def _blend_source(path: str, code: str, tests: str) -> str:
    ours, theirs = (_keyed(blocks.outermost(blocks.find(path, text))) for text in (code, tests))
    for key, block in reversed(ours.items()):
        current = code[block.start : block.end]
        wanted = tests[theirs[key].start : theirs[key].end] if key in theirs else None
        if block.kind == "doc" and (wanted is None or _examples(path, wanted) == _examples(path, current)):
            continue
        # The code itself may have come to need a new helper, and a class may not be left empty.
        needed = block.kind == "support" and not _replaces_code(block, code)
        if wanted is not None or not (needed or (block.owner and path.endswith(".py"))):
            code = code[: block.start] + (wanted or "") + code[block.end :]
    gone = [block for key, block in theirs.items() if key not in ours and block.kind != "doc" and not block.owner]
    return "\n".join([code, *(tests[block.start : block.end] for block in gone)])


def _replaces_code(block: Block, code: str) -> bool:
    """A Rust item that exists only for tests, in place of a twin that exists only outside them."""
    return bool(re.search(rf"#\[cfg\(not\(test\)\)\][^{{;]*\b{re.escape(block.name)}\b", code))


def _keyed(found: Iterable[Block]) -> dict[object, Block]:
    seen: Counter[object] = Counter()
    keyed: dict[object, Block] = {}
    for block in found:
        identity = block.kind, block.name, block.owner
        seen[identity] += 1
        keyed[identity, seen[identity]] = block
    return keyed


def _examples(path: str, doc: str) -> list[str]:
    return re.findall(r">>>.*(?:\n.*\S.*)*" if path.endswith(".py") else r"```[\s\S]*?```", doc)
