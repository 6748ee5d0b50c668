"""Results from JUnit files: any runner's, and those that harness asks a runner to write."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path, PurePosixPath
from xml.etree import ElementTree

from harness.gates.tests.results import Case

MAX_BYTES = 256_000_000
Finder = Callable[[str, Path], str]  # the file of a class, in a module's folder
_JVM_SOURCE = (".java", ".kt", ".groovy", ".scala")
_DATA_SET = re.compile(r" with data set (.*)", re.S)
_SIGNATURE = re.compile(r"(?<=\w)(?:\([\w$., \[\]]*\)|\{[\w$., \[\]]*\})(?=\[|$)")


def read(report: Path, root: Path, folder: Path | None = None, find_class: Finder | None = None) -> list[Case]:
    """The report's test cases. A report that cannot be read is one failure, so it never passes for a green one.

    `folder` is where the runner ran, if harness asked for the report or knows its module.
    """
    try:
        if report.stat().st_size > MAX_BYTES:
            raise ValueError(f"it is larger than {MAX_BYTES // 1_000_000} MB")
        top = ElementTree.parse(report).getroot()
    except (ElementTree.ParseError, ValueError, LookupError, OSError) as error:
        return [Case(str(folder or report), "", "failed", f"This JUnit file cannot be read: {error}")]

    @cache
    def locate(name: str) -> str:
        """A runner names files from where it ran, which is at or above its report."""
        places = (folder, *folder.parents) if folder else report.parents
        files = (place / name for place in places if place.is_relative_to(root))
        return next((str(file) for file in files if _is_file(file)), "") if name else ""

    cases = []
    for groups, element in _walk(top):
        name, owner = element.get("name", ""), element.get("classname", "")
        file = locate(element.get("file", "")) or locate(owner) or locate(owner.replace(".", "/") + ".py")
        if top.get("name") == "bun test":
            names = [*groups[1:], "" if name == "(unhandled error)" else name]
        elif folder and find_class and find_class(owner, folder):
            file = find_class(owner, folder)
            names = [*owner.rpartition(".")[2].split("$"), _SIGNATURE.sub("", name)]
        elif folder and file.endswith(".php"):
            names = [owner.rpartition(".")[2], _DATA_SET.sub(r"[\1]", name)]
        elif folder and owner == name:  # CTest
            names = [name]
        else:
            names = [*([] if locate(owner) else [owner] if owner else groups), name]
        outcome, message = _outcome(element)
        if name or outcome == "failed":
            cases.append(Case(file, " > ".join(filter(None, names)), outcome, message))
    return cases


def class_finder(root: Path, files: Iterable[str]) -> Finder:
    """Find a JVM class among these files, by its name and then by its module and its package."""
    by_name = defaultdict(list)
    for file in files:
        if file.endswith(_JVM_SOURCE):
            by_name[PurePosixPath(file).stem].append(root / file)

    @cache
    def find(owner: str, module: Path) -> str:
        parts = tuple(owner.partition("$")[0].split("."))

        def nearness(file: Path) -> tuple[bool, bool, int]:
            return file.is_relative_to(module), file.with_suffix("").parts[-len(parts) :] == parts, -len(file.parts)

        return str(max(by_name.get(parts[-1], ()), key=nearness, default=""))

    return find


def _outcome(case: ElementTree.Element) -> tuple[str, str]:
    # PHPUnit 9 writes an error for a test that asserts nothing, although that fails no run.
    risky = [child for child in case if child.tag == "error" and "RiskyTest" in child.get("type", "")]
    if problems := [child for child in case if child.tag in ("failure", "error") and child not in risky]:
        message = "\n".join(child.text or child.get("message", "") for child in problems)
        return "failed", message if case.get("status") != "fail" else f"{message}\n{case.findtext('system-out', '')}"
    skipped = case.find("skipped")
    reason = "" if skipped is None else skipped.get("message", "")
    if case.get("status") == "notrun" and re.match("Unable to find|Required Files|Fixture dependency", reason):
        return "failed", reason  # CTest could not start it
    if risky or skipped is not None or case.get("status") in ("notrun", "disabled", "skipped"):
        return "skipped", ""
    return ("flaky" if any(child.tag in ("flakyFailure", "flakyError") for child in case) else "passed"), ""


def _walk(top: ElementTree.Element) -> Iterator[tuple[list[str], ElementTree.Element]]:
    """Each test case with the suites around it. Node puts cases directly under <testsuites>."""
    waiting: list[tuple[list[str], ElementTree.Element]] = [([], top)]
    while waiting:
        groups, element = waiting.pop()
        if element.tag == "testcase":
            yield groups, element
        else:
            inner = [*groups[:50], element.get("name", "")] if element.tag == "testsuite" else groups
            waiting += [(inner, child) for child in reversed(element)]


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:  # a class name can be too long for a file's
        return False
