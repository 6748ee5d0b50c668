"""cargo test: stable Rust prints its results only as text, so read that."""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

from . import for_nextest
from .record import Record, plan

# These would hide the names, or mix a test's output with them.
_DROPPED = re.compile(r"-q|--quiet|-v+|--verbose|--no-?capture|--(no-)?fail-fast|--(color|format|message-format)=.*")
_TARGET = re.compile(r"\s+(?:Running .*\((.+)\)|Doc-tests \S+)$")
_TEST = re.compile(r"^test (.+?)(?: - should panic| - compile fail|( - compile))? \.\.\. (ignored)?", re.M)
_DOC_TEST = re.compile(r"(.+?) - (.*?) ?\(line \d+\)")


def main(program: str, *arguments: str) -> int:
    verb = next((word for word in arguments if word[:1] not in "+-"), "")
    if verb == "nextest":
        return for_nextest.main(program, *arguments)
    if verb not in ("test", "t") or {"--no-run", "--list", "--help"} & set(arguments):
        return subprocess.call([program, *arguments])
    wanted = plan()
    results = _Results(Path(wanted["root"]))
    env = dict(os.environ, CARGO_TERM_COLOR="never", CARGO_TERM_QUIET="false", CARGO_TERM_VERBOSE="false")
    env.pop("RUST_TEST_NOCAPTURE", None)
    command = [program, *_arguments(list(arguments), verb, wanted)]
    with subprocess.Popen(
        command, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8", errors="replace"
    ) as child:
        for line in child.stdout or ():
            sys.stdout.write(results.read(line))
    results.finish_target()
    if child.returncode and not results.targets:
        results.record.add(os.getcwd(), "", "failed")
    results.record.close()
    return 0 if results.record.carries_on else child.returncode


def _arguments(given: list[str], verb: str, wanted: dict[str, Any]) -> list[str]:
    joined = re.sub("(--color|--format|--message-format)\0", r"\1=", "\0".join(given)).split("\0")
    words = [word for word in joined if not _DROPPED.fullmatch(word)]
    at = words.index(verb) + 1
    words[at:at] = ["--no-fail-fast", "--message-format=json-render-diagnostics"]
    # A test in the documentation goes by the name of its file.
    only = {name for name in wanted["names"] or () if not name.startswith("doc ")}
    only |= {os.path.basename(file) for file in wanted["files"] or ()}
    if wanted["names"] and sum(map(len, only)) < 100_000:
        words += sorted(only) if "--" in words else ["--", *sorted(only)]
    return words


class _Results:
    def __init__(self, root: Path) -> None:
        self.root, self.record = root, Record("cargo test")
        self.sources: dict[str, str] = {}
        self.source, self.lines, self.targets = "", [""], 0

    def read(self, line: str) -> str:
        if line.startswith('{"reason":"') and not self.targets:
            message = json.loads(line)
            if message.get("executable"):
                self.sources[os.path.basename(message["executable"])] = message["target"]["src_path"]
            return ""
        if target := _TARGET.match(line):
            self.finish_target()
            self.source = self.sources.get(os.path.basename(target[1] or ""), "")
            self.targets += 1
        self.lines.append(line)
        return line

    def finish_target(self) -> None:
        text, self.lines = "".join(self.lines), []
        runs = re.split(r"^running \d+ tests?\n", text, flags=re.M)[1:]
        for run in runs:
            if not re.search(r"^test result: ", run, re.M):
                self.record.add(self.source or os.getcwd(), "", "failed", "It ended before its last test.\n" + run)
                continue
            listing, *reports = re.split(r"^failures:\n", run, flags=re.M)
            failed = set(re.findall(r"^    (.+)", reports[-1], re.M)) if reports else set()
            output = dict(re.findall(r"^---- (.+?) stdout ----\n((?:(?!---- ).*\n)*)", "".join(reports[:-1]), re.M))
            for name, only_built, ignored in _TEST.findall(listing):
                outcome = "failed" if name in failed else "skipped" if ignored or only_built else "passed"
                self.record.add(*self._place(name), outcome, output.get(name, ""))

    def _place(self, name: str) -> tuple[str, str]:
        if doc := _DOC_TEST.fullmatch(name):
            folders = [Path.cwd(), *Path.cwd().parents, self.root]
            folder = next((folder for folder in folders if (folder / doc[1]).exists()), self.root)
            return os.path.normpath(folder / doc[1]), f"doc {doc[2] or 'crate'}"
        return for_nextest.file_of(self.source, name), name
