"""Tests that are red on the base. They check nothing, so no work passes over them until a person accepts them.

They may be red only in the gate's checkout, for want of something that the person's own has.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from posixpath import basename

from harness.config.settings import Gate
from harness.gates.report import Finding, Report
from harness.gates.tests.names import function
from harness.gates.tests.results import Run, Test, label
from harness.model.severity import Severity
from harness.system.git import Repo
from harness.system.record import Record
from harness.system.store import Store
from harness.system.text import count, digest, one_line

HOLD = "red_on_base"
UNACCEPTED = "unaccepted"  # the key of their names in a report's details
NOT_CHARGED = "failed on the base too, which is not charged to this work"
MAX_NAMED = 60
MAX_CAUSES = 8
MAX_IGNORED = 8
_ERROR = re.compile(
    r"(?:^E +|panicked at .*:\n\s*)(\S.*)|^\s*([\w.]*(?:Error|Exception|DoesNotExist)\b.*|panic: .*)", re.M
)
_LACKS = {
    r"ModuleNotFoundError|ImportError|Cannot find (module|package)|command not found": (
        "A dependency or a built file is missing: have `setup` install or build it."
    ),
    r"(?i)connection refused|ECONNREFUSED|could not connect": (
        "A service does not answer: start it, or have `setup` start it."
    ),
    r"(?i)os\.environ|(?<!` )environment variable|env var|ImproperlyConfigured": (
        "A variable may be unset: give it in `env`, or `copy` your .env file."
    ),
}
_LITTER = re.compile(r"__pycache__|.*\.py[co]|\..*[_-]cache|\.coverage|\.DS_Store|\.idea|\.vscode|\.claude|worktrees")
_BORROWED = ("node_modules", ".venv", "venv")  # which the gate's checkout gets anyway


@dataclass(kw_only=True)
class AcceptedFailures(Record):
    """What a person accepted by approving a plan or a task. The id is the gate's name."""

    names: list[str] = field(default_factory=list)


def name_of(test: Test) -> str:
    """A test is accepted with all its cases, whose names may differ from run to run."""
    return label((test[0], function(test)))


def accepted(repo: Repo, gate: Gate) -> set[str]:
    # A config that is only being tried out has no run state, and gets none.
    store = Store(repo.state)
    stored = store.get(AcceptedFailures, gate.name) if store.path.exists() else None
    return {*gate.known_failures, *(stored.names if stored else [])}


def unaccepted(repo: Repo, gate: Gate, red: Collection[Test]) -> list[Test]:
    known = accepted(repo, gate) if red else set()
    return sorted(test for test in red if name_of(test) not in known)


def accept(store: Store, gate: str, names: Iterable[str]) -> None:
    with store.transaction():
        record = store.get(AcceptedFailures, gate) or AcceptedFailures(id=gate)
        store.put(replace(record, names=sorted({*record.names, *names})))


def accept_held(store: Store, reports: Iterable[Report], finding_ids: Collection[str]) -> None:
    """A person said yes to these findings. If they were about red tests, nobody is asked about those again."""
    for report in reports:
        if any(finding.hold == HOLD and finding.id in finding_ids for finding in report.findings):
            accept(store, report.gate, report.details[UNACCEPTED])


def follow_moves(repo: Repo, gate: Gate, moved: dict[Test, Test]) -> None:
    """An accepted test stays accepted in the file that it moves to."""
    known = accepted(repo, gate) if moved else set()
    if names := {name_of(new) for old, new in moved.items() if name_of(old) in known} - known:
        accept(Store(repo.state), gate.name, names)


def forget_mended(store: Store, gate: str, run: Run) -> None:
    """A test that passes again is asked about anew if it ever turns red."""
    mended = set(map(name_of, run.passed)) - set(map(name_of, run.failed))
    with store.transaction():
        if record := store.get(AcceptedFailures, gate):
            store.put(replace(record, names=[name for name in record.names if name not in mended]))


def names(tests: Iterable[Test]) -> list[str]:
    return sorted(set(map(name_of, tests)))


def is_old_news(finding: Finding) -> bool:
    """Whether it only notes the tests that were red before the work."""
    return finding.summary.endswith(NOT_CHARGED)


def question(repo: Repo, tests: list[Test], run: Run) -> Finding:
    listed = names(tests)
    # The digest keeps a yes to these tests from covering any others.
    summary = (
        f"Nobody has accepted the {count(len(listed), 'test')} that the base fails too, so what they cover is "
        f"unchecked (set {digest(*listed)[:8]})"
    )
    return Finding(Severity.P1, summary, detail=explanation(repo, tests, run), hold=HOLD)


def advice(repo: Repo, gate: Gate, tests: list[Test], run: Run) -> Finding:
    """Tell a person who sets the gate up how to mend or accept tests that fail on the protected branch."""
    listed = "".join(f"\n  - {_quoted(name)}" for name in names(tests)[:MAX_NAMED])
    accept = f"To go on without them, add this to the gate `{gate.name}`:\nknown_failures:{listed}"
    causes = [
        f"  {one_line(alike[0], 120)}{f' and {len(alike) - 1} more' if alike[1:] else ''}: {cause}"
        for cause, alike in _by_cause(tests, run).items()
    ]
    detail = "\n".join([*causes[:MAX_CAUSES], *_remedies(repo, tests, run), accept])
    return Finding(Severity.P2, "No work passes until these tests are mended or accepted", detail=detail)


def explanation(repo: Repo, tests: list[Test], run: Run) -> str:
    """The failing tests grouped by cause, and what the gate's checkout may lack."""
    causes = _by_cause(tests, run)
    lines, room = [], MAX_NAMED
    for number, cause in enumerate(causes):
        # One common cause must leave room for the others.
        shown = causes[cause][: max(room - min(len(causes) - number - 1, MAX_CAUSES), 0)]
        room -= len(shown)
        if shown:
            lines += [cause, *(f"  {one_line(name, 300)}" for name in shown)]
    if rest := len(names(tests)) - (MAX_NAMED - room):
        lines.append(f"and {rest} more, all named under `{UNACCEPTED}` by: harness check --json")
    return "\n".join([*lines, *_remedies(repo, tests, run)])


def _by_cause(tests: list[Test], run: Run) -> dict[str, list[str]]:
    """The tests' names, with the commonest cause first."""
    found = defaultdict(list)
    for test in {name_of(test): test for test in tests}.values():
        found[_cause(run.explain(test))].append(name_of(test))
    return dict(sorted(found.items(), key=lambda pair: -len(pair[1])))


def _cause(message: str) -> str:
    errors = [marked or plain for marked, plain in _ERROR.findall(message)]
    lines = [line for line in message.splitlines() if line.strip()]
    return one_line((errors or lines or ["It gives no reason."])[0], 160)


def _remedies(repo: Repo, tests: list[Test], run: Run) -> list[str]:
    said = "\n".join({run.explain(test) for test in tests})
    found = [remedy for pattern, remedy in _LACKS.items() if re.search(pattern, said)]
    listed = repo.home().names("ls-files", "--others", "--ignored", "--exclude-standard", "--directory")
    ignored = {path: basename(path.rstrip("/")) for path in listed}
    ignored = {path: name for path, name in ignored.items() if not _LITTER.fullmatch(name) and name not in _BORROWED}
    mentioned = [path for path, name in ignored.items() if name in said]
    if paths := one_line(", ".join((mentioned or list(ignored))[:MAX_IGNORED]), 300):
        facts = "The errors mention what git ignores in your checkout" if mentioned else "git ignores these of yours"
        found.append(f"{facts}: {paths}. A gate has such files only if `setup` makes them or `copy` names them.")
    return found or ["If they pass in your own checkout, `setup`, `env` or `copy` lacks something that they need."]


def _quoted(name: str) -> str:
    return "'" + name.replace("'", "''") + "'"
