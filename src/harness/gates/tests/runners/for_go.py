"""go test: run it with -json, record the events, and print the text that they carry."""

from __future__ import annotations

import json
import re
import subprocess
import sys
from collections import defaultdict
from functools import lru_cache
from pathlib import Path

from .record import Record, plan

_OUTCOMES = {"pass": "passed", "fail": "failed", "skip": "skipped"}
_FAIL_FAST = re.compile(r"--?(test\.)?failfast\b")
_FILTER = re.compile(r"--?(test\.)?(run|skip)\b")
_IS_TEST = re.compile(r"Test(?!Main$|[a-z])")
_MEASURED = re.compile(r"^(Benchmark\S*?)(?:-\d+)?\s+\d+\s.*/op\b", re.M)


def main(program: str, *arguments: str) -> int:
    at = 3 if arguments[0] == "-C" else 1
    if arguments[at - 1 : at] != ("test",) or {"-c", "-list", "-n"} & set(arguments):
        return subprocess.call([program, *arguments])
    wanted = plan()
    # Go would answer from its own cache, which knows nothing of databases, and which would defeat a rerun.
    options = ["-json", "-count=1", "-failfast=false"]
    only = "|".join(sorted({re.escape(name.split("/")[0]) for name in wanted["names"] or ()}))
    if only and len(only) < 100_000:
        options.append(f"-run=^({only})$")
    command = [program, *arguments[:at], *options, *(word for word in arguments[at:] if not _FAIL_FAST.match(word))]
    results = _Results(Path(wanted["root"]), whole=not only and not any(map(_FILTER.match, arguments)))
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8", errors="replace") as child:
        for line in child.stdout or ():
            text = results.read(line)
            sys.stdout.write(line if "-json" in arguments else text)
    results.record.close()
    return 0 if results.record.carries_on else child.returncode


class _Results:
    def __init__(self, root: Path, whole: bool) -> None:
        self.root, self.whole, self.record = root, whole, Record("go test")
        self.began: dict[str, set[str]] = defaultdict(set)
        self.crashed: set[str] = set()
        self.output: dict[tuple[str, str], list[str]] = defaultdict(list)
        self.blamed: set[str] = set()
        self.passed: dict[str, list[str]] = defaultdict(list)  # until their package ends
        self.printed: dict[str, list[str]] = defaultdict(list)
        self.compiler = ""

    def read(self, line: str) -> str:
        try:
            event = json.loads(line)
            action, package, test = event["Action"], event.get("Package", ""), event.get("Test", "")
        except (ValueError, KeyError, TypeError):
            if unbuilt := re.match(r"FAIL\s+(\S+) \[\w+ failed\]", line):
                self.record.add(self._file(unbuilt[1], ""), "", "failed")
            return line
        text = str(event.get("Output", ""))
        if not test or test.startswith("Benchmark"):
            self.printed[package].append(text)
        self.began[package].add(test)
        if text.startswith(("panic: ", "fatal error: ")):
            self.crashed.add(package)
        if action == "build-output":
            self.compiler += text
        elif action in _OUTCOMES and test:
            self._finish(package, test, _OUTCOMES[action])
        elif action in _OUTCOMES:
            # A test that began and has no result ended the process.
            for _, begun in [key for key in self.output if key[0] == package and key[1]]:
                if not begun.startswith("Benchmark"):
                    self._finish(package, begun, "failed")
                    self.crashed.add(package)
            if action == "fail" and package not in self.blamed:
                self.output[package, ""].append(self.compiler)
                self._finish(package, "", "failed")
            elif action == "fail" and package in self.crashed and self.whole:
                self._cut_off(package)
            self._end(package)
        elif action == "run" or not test or (package, test) in self.output:
            self.output[package, test].append("" if text.startswith("=== ") else text)
        return "" if text.lstrip().startswith(("=== ", "--- PASS")) else text

    def _finish(self, package: str, test: str, outcome: str) -> None:
        message = "".join(self.output.pop((package, test), []))
        # Before Go 1.20, a test that ends the process is given the process's own result.
        if outcome == "passed" and "--- PASS" not in message and not test.startswith("Benchmark"):
            outcome, message = "failed", "The process ended during this test."
        if outcome == "failed":
            self.blamed.add(package)
        if outcome == "passed":
            self.passed[package].append(test)
        else:
            self.record.add(self._file(package, test), test, outcome, message if outcome == "failed" else "")

    def _cut_off(self, package: str) -> None:
        """A panic ends the package's run, so to accept its test alone would hide all the later ones."""
        folder = _folder(self.root, package)
        unrun = [name for name in _declared(folder) if _IS_TEST.match(name) and name not in self.began[package]]
        if unrun:
            message = f"The package's run ended before {len(unrun)} of its tests had begun: {', '.join(unrun[:50])}"
            self.record.add(str(folder), "", "failed", message)

    def _end(self, package: str) -> None:
        printed, passed = "".join(self.printed.pop(package, [])), self.passed.pop(package, [])
        # Go passes a test whose subtests were all filtered out, and has no event for a benchmark that ran.
        outcome = "skipped" if " [no tests to run]\n" in printed else "passed"
        for test in [*passed, *sorted(set(_MEASURED.findall(printed)) - set(passed))]:
            self.record.add(self._file(package, test), test, outcome)

    def _file(self, package: str, test: str) -> str:
        folder = _folder(self.root, package)
        return str(_declared(folder).get(test.split("/")[0], folder))


@lru_cache(None)
def _folder(root: Path, package: str) -> Path:
    modules = _modules(root)
    owners = [module for module in modules if (package + "/").startswith(module + "/")]
    if not owners:
        return Path.cwd()
    module = max(owners, key=len)
    return modules[module] / package[len(module) + 1 :]


@lru_cache(None)
def _modules(root: Path) -> dict[str, Path]:
    listed = subprocess.run(["git", "ls-files", "-z", "*go.mod"], cwd=root, capture_output=True, text=True).stdout
    files = [root / name for name in sorted(listed.split("\0"), key=len, reverse=True) if name]
    names = ((re.search(r'^module\s+"?([^\s"]+)', file.read_text(errors="replace"), re.M), file) for file in files)
    return {name[1]: file.parent for name, file in names if name}


@lru_cache(None)
def _declared(folder: Path) -> dict[str, Path]:
    return {
        name: file
        for file in sorted(folder.glob("*_test.go"))
        for name in re.findall(r"^func (\w+)\(", file.read_text(errors="replace"), re.M)
    }
