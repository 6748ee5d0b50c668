"""Results from JUnit files: any runner's, and those that bun is asked to write."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

from harness.gates.tests.results import Case

MAX_BYTES = 256_000_000


def read(report: Path, root: Path) -> list[Case]:
    """The report's test cases. A report that cannot be read is one failure, so it never passes for a green one."""
    try:
        if report.stat().st_size > MAX_BYTES:
            raise ValueError(f"it is larger than {MAX_BYTES // 1_000_000} MB")
        top = ElementTree.parse(report).getroot()
    except (ElementTree.ParseError, ValueError, LookupError, OSError) as error:
        return [Case(str(report), "", "failed", f"This JUnit file cannot be read: {error}")]

    @cache
    def locate(name: str) -> str:
        """A runner names files from where it ran, which is at or above its report."""
        folders = (folder for folder in report.parents if folder.is_relative_to(root))
        return next((str(folder / name) for folder in folders if _is_file(folder / name)), "") if name else ""

    cases = []
    for groups, element in _walk(top):
        name, owner = element.get("name", ""), element.get("classname", "")
        file = locate(element.get("file", "")) or locate(owner) or locate(owner.replace(".", "/") + ".py")
        if top.get("name") == "bun test":
            names = [*groups[1:], "" if name == "(unhandled error)" else name]
        else:
            names = [*([] if locate(owner) else [owner] if owner else groups), name]
        problems = [child for child in element if child.tag in ("failure", "error")]
        skipped = element.find("skipped") is not None or element.get("status") in ("notrun", "disabled", "skipped")
        if name or problems:
            message = "\n".join(child.text or child.get("message", "") for child in problems)
            outcome = "failed" if problems else "skipped" if skipped else "passed"
            cases.append(Case(file, " > ".join(filter(None, names)), outcome, message))
    return cases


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
