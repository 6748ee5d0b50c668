"""Maven, Gradle and Automake, which write their results to files unasked, so no shim is used."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path

from harness.gates.tests import automake
from harness.gates.tests.results import AUTOMAKE, GRADLE, MAVEN
from harness.system.git import Repo

# A report, in the module that it belongs to.
_REPORTS = {
    MAVEN: re.compile(r"(.*?)(?<![^/])target/(?:surefire|failsafe)-reports/TEST-[^/]*\.xml"),
    GRADLE: re.compile(r"(.*?)(?<![^/])build/test-results/.*TEST-[^/]*\.xml"),
}
_SAMPLE = re.compile(r"(^|/)(target|build/tmp)/")  # a project that a test builds
_CRASH = re.compile(r"SurefireBooterForkException|There was a timeout (?:or other error )?in the fork")
_IGNORED = re.compile(r"\[(?:ERROR|WARNING)\] +(?:There are test failures|\d+ builds? failed)")


def variables(env: Mapping[str, str], carry_on: bool) -> dict[str, str]:
    """Go on past a red test, and leave no daemon behind."""
    added = {"GRADLE_OPTS": "-Dorg.gradle.daemon=false -Dorg.gradle.continue=true"}
    if carry_on:
        added["MAVEN_OPTS"] = "-Dmaven.test.failure.ignore=true"
    return {name: f"{env.get(name, '')} {options}".lstrip() for name, options in added.items()}


def reports(clone: Repo) -> dict[str, dict[Path, Path]]:
    """Each tool's reports in the checkout, with the folders of their modules."""
    found: dict[str, dict[Path, Path]] = {}
    unread = ("node_modules/", ".venv/", "**/target/debug/", "**/target/release/")
    for name in clone.names(
        "ls-files", "--others", *(f"--exclude={each}" for each in unread), "--", ":(glob)**/TEST-*.xml", "*.trs"
    ):
        if automake.is_report(clone.root / name):
            found.setdefault(AUTOMAKE, {})[clone.root / name] = clone.root
        for tool, pattern in _REPORTS.items():
            if (match := pattern.fullmatch(name)) and not _SAMPLE.search(match[1]):
                found.setdefault(tool, {})[clone.root / name] = clone.root / match[1]
    return found


def hid_a_failure(output: str, red_folders: int) -> bool:
    """Whether Maven went on past a failure that its reports do not show, in `red_folders` folders.

    The tests' process may have died, or a module may write its reports elsewhere, or write none.
    """
    return bool(_CRASH.search(output)) or len(_IGNORED.findall(output)) > red_folders
