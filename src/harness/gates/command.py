"""Gates that are judged by their exit status: `run:` gates."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

from harness.config.settings import Gate
from harness.gates import cache
from harness.gates.report import Finding, Report
from harness.gates.work import Work
from harness.model.severity import Severity
from harness.system.text import digest, one_line, plain, tail
from harness.workspaces.checkouts import checkout
from harness.workspaces.provision import SetupFailed

# What differs between two runs of the same code: durations, clock times and addresses.
_NOISE = re.compile(
    r"\b\d+(\.\d+)? ?(ns|µs|ms|s|m|secs?|seconds?)\b"
    r"|(\d{4}-\d\d-\d\d[T ])?\d\d[:_]\d\d[:_]\d\d([._]\d+)?"
    r"|0x[0-9a-f]{6,}"
)
_READS_COMMITS = re.compile(r"\bgit (log|rev-list)\b|commit-?lint|gitlint|\b(cz|cog) check\b")
# What differs once the work has added a line or a file, although the faults are the same.
_PLACE = re.compile(
    r"(?<=\w)(?::\d+)+(?:-\d+)?(?![\w.])"  # a.py:12:5
    r"|(?<=\w)\(\d+(?:,\d+)*\)|\[\d+[,:] ?\d+\]"  # a.ts(12,5) and A.java:[12,5]
    r"|^\s*\d+:(?:\d+:?)?"  # 12:5 under the file's name
    r"|^\s*\d+ +(?=\+)"  # the margin of a suggested fix
    r"|\b(?:[Ll]ines?|col(?:umn)?):? \d+|^@@ .*"
)
_FILES_READ = re.compile(r"\b\d+ (?:source )?files?(?= *(?:\)|already|inspected|would be left|left))|(?<=hecked )\d+")
_QUOTED_SOURCE = re.compile(r"\s*>?\s*\d+ *[|\u2502]|\s+[|\u2502]")  # the lines around a fault, behind a margin


@dataclass(frozen=True)
class _Failure:
    ending: str
    output: str
    timed_out: bool

    @property
    def symptoms(self) -> list[str]:
        # Sorted, because tools that work in parallel print in any order.
        lines = [line for line in _NOISE.sub("", self.output).strip().splitlines() if not _QUOTED_SOURCE.match(line)]
        return sorted(" ".join(_PLACE.sub("", _FILES_READ.sub("", line)).split()) for line in lines)


def run(work: Work, gate: Gate) -> Report:
    """Run a command gate. If it fails in the same way on the base, that is an error and not the worker's fault."""
    key = _key(work, gate, work.head)
    in_context = digest(key, *_context(work, gate)) if work.changed else key
    with cache.turn(work.repo, in_context):
        if passed_before(work, gate, in_context):
            return Report(gate.name, details={"cached": True})
        if not (failure := _attempt(work, gate, work.head, in_context)):
            return Report(gate.name)
    line = one_line("; ".join(gate.run.strip().splitlines()))
    findings = (Finding(Severity.P0, f"`{line}` {failure.ending}", detail=tail(failure.output)),)
    if not work.changed or failure.timed_out or not failure.output.strip():
        return Report(gate.name, findings=findings)
    # The base runs again even if it once passed: it may be the machine that has changed.
    try:
        before = _attempt(work, gate, work.base)
    except SetupFailed:
        before = None
    if not before:
        return Report(gate.name, findings=findings)
    if (before.ending, _renamed(work, before).symptoms) != (failure.ending, failure.symptoms):
        return Report(gate.name, "it fails on the base too, but differently", findings)
    summary = f"it fails the same way without this work. Fix that on {work.config.branch}, or fix the gate's set-up."
    return Report(gate.name, summary, findings, "error")


def failure_on(work: Work, gate: Gate, commit: str) -> str:
    """What the gate prints as it fails on some other commit. Empty if it passes. Raises SetupFailed."""
    key = digest(_key(work, gate, commit), *_context(work, gate))
    if passed_before(work, gate, key) or not (failure := _attempt(work, gate, commit, key)):
        return ""
    return f"{failure.output.rstrip()}\nIt {failure.ending}."


def _renamed(work: Work, failure: _Failure) -> _Failure:
    """The base's failure, with each file under the name that the work gives it."""
    names = work.repo.renamed(work.base, work.head)
    return replace(
        failure, output=re.sub(r"[\w@-][\w./@-]*\w", lambda path: names.get(path[0], path[0]), failure.output)
    )


def _key(work: Work, gate: Gate, commit: str) -> str:
    return cache.key(work.repo, work.config, commit, "command", gate.run)


def _context(work: Work, gate: Gate) -> list[str]:
    """What a command may read besides the tree: the branch that it compares the work with, and the work's commits."""
    branches = [f"refs/{place}/{work.config.branch}" for place in ("heads", "remotes/origin")]
    found = [work.repo.git("for-each-ref", "--format=%(tree)", *branches)]
    if _READS_COMMITS.search(gate.run):
        found += work.commits
    return found


def passed_before(work: Work, gate: Gate, key: str) -> bool:
    passed = cache.load(work.repo, key)
    return passed is not None and passed["seconds"] <= gate.timeout


def ending(gate: Gate, status: int, timed_out: bool) -> str:
    return f"timed out after {gate.timeout:g} seconds" if timed_out else f"exited {status}"


def _attempt(work: Work, gate: Gate, commit: str, *more_keys: str) -> _Failure | None:
    keys = {_key(work, gate, commit), *more_keys}
    with checkout(work.repo, work.config, commit, gate.name) as site:
        result = site.run(gate.run, gate.timeout)
    if result.ok:
        # Only a pass is kept, so whoever starts the database or installs the tool gets a new run.
        for key in keys:
            cache.save(work.repo, key, {"seconds": result.seconds})
        return None
    output = site.anywhere(plain(result.output))
    return _Failure(ending(gate, result.status, result.timed_out), output, result.timed_out)
