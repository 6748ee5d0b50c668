"""cargo nextest run: read the status line that it prints for each test."""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
from pathlib import Path

from .record import Record

# These would hide results, or stop at the first failure.
_DROPPED = re.compile(
    r"--(no-)?fail-fast|--n?ff|--no-?capture|--no-output-indent"
    r"|--(color|max-fail|status-level|final-status-level|failure-output|success-output)=.*"
)
_VALUED = re.compile("(--(?:color|max-fail|status-level|final-status-level|failure-output|success-output))\0")
_OPTIONS = (
    *("--no-fail-fast", "--color=never", "--status-level=all", "--final-status-level=none"),
    *("--failure-output=immediate", "--success-output=immediate"),
)
# As in: TRY 2 PASS [   0.007s] (2/6) calc::api totals::rounds
_STATUS = re.compile(r" *(TRY \d+ )?([A-Z][A-Z0-9 +-]*?) \[[ \d.s]*\] +(?:\(.*?\) )?(\S+) +(\S.*)")
_SUMMARY = re.compile(r" *Summary \[.*\] (\d+/)?\d+ tests? run")
_OUTCOMES = {"PASS": "passed", "LEAK": "passed", "TMPASS": "passed", "TIMEOUT-PASS": "passed", "SKIP": "skipped"}
_NO_RESULT = re.compile(r"START|RETRY|DELAY|SLOW|TERMINATING|TRMNTG|SETUP")


def main(program: str, *arguments: str) -> int:
    words = [word for word in _VALUED.sub(r"\1=", "\0".join(arguments)).split("\0") if not _DROPPED.fullmatch(word)]
    at = words.index("nextest") + 1
    verb = next((word for word in words[at:] if word in ("run", "r")), "")
    if not verb or {"--no-run", "--help", "-h"} & set(words):
        return subprocess.call([program, *arguments])
    at = words.index(verb, at) + 1
    record, results = Record("cargo nextest"), _Results()
    command = [program, *words[:at], *_OPTIONS, *words[at:]]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8", errors="replace"
    ) as child:
        for line in child.stdout or ():
            results.read(line)
            sys.stdout.write(line)
    sources = _sources(program, words)
    for (binary, name), outcome in results.outcomes.items():
        printed = "".join(results.output[binary, name])
        if outcome != "failed" and "running 1 test" in printed and "test result: " not in printed:
            # To nextest, a test whose process exits 0 has passed.
            outcome, printed = "failed", f"{printed}\nIts process exited before the test's end."
        message = printed if outcome == "failed" else ""
        record.add(file_of(sources.get(binary, ""), name), name, outcome, message)
    if child.returncode and not results.outcomes and not results.complete:  # it could not build them
        record.add(os.getcwd(), "", "failed")
    elif not results.complete:
        return child.returncode
    record.close()
    return 0 if record.carries_on else child.returncode


class _Results:
    def __init__(self) -> None:
        self.outcomes: dict[tuple[str, str], str] = {}
        self.output: dict[tuple[str, str], list[str]] = {}
        self.latest: list[str] = []
        self.complete = False

    def read(self, line: str) -> None:
        if summary := _SUMMARY.match(line):
            self.complete, self.latest = not summary[1], []
        elif not (status := _STATUS.match(line)):
            self.latest.append(line)
        elif not _NO_RESULT.match(status[2]):
            retried, word, binary, name = status.groups()
            outcome = _OUTCOMES.get(word, "failed")
            self.outcomes[binary, name] = "flaky" if retried and outcome == "passed" else outcome
            self.latest = self.output[binary, name] = []


def _sources(program: str, words: list[str]) -> dict[str, str]:
    """The top source file of each test binary, by the name that nextest gives the binary."""
    manifest = re.search(r"--manifest-path[=\0]([^\0]+)", "\0".join(words))
    command = [program, "metadata", "--no-deps", "--format-version=1"]
    if manifest:
        command.append(f"--manifest-path={manifest[1]}")
    listed = subprocess.run(command, capture_output=True).stdout
    found = {}
    for package in json.loads(listed)["packages"] if listed else []:
        for target in package["targets"]:
            kind = target["kind"][0]
            if kind == "test":
                found[f"{package['name']}::{target['name']}"] = target["src_path"]
            elif kind in ("bin", "bench", "example"):
                found[f"{package['name']}::{kind}/{target['name']}"] = target["src_path"]
            elif kind != "custom-build":
                found[package["name"]] = target["src_path"]
    return found


def file_of(source: str, test: str) -> str:
    """The file that holds a test such as `totals::tests::rounds`. `source` is the top file of its binary."""
    file = Path(source or ".")
    folder = file.parent
    for module in test.split("::")[:-1]:
        folder /= module
        file = next((path for path in (folder.with_suffix(".rs"), folder / "mod.rs") if path.is_file()), file)
    return str(file)
