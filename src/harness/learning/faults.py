"""Known faults to plant in a merged change, so that a reviewer's catch rate can be measured."""

from __future__ import annotations

import random
import re
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from harness.gates.report import Finding
from harness.learning import wording
from harness.model.records import Task
from harness.system.diffs import hunks_of
from harness.system.documents.parsing import Document
from harness.system.git import Repo

NEAR = 3  # lines, within which a finding is about the fault
_CODE = re.compile(r"\.(py|[cm]?js|[jt]sx|ts|go|rs|rb|php|java|kt|swift|cs|c|cc|cpp|h)")
_TESTS = re.compile(r"(^|/)(tests?|specs?|__tests__)/|(^|/)test_|[._-](test|spec)s?\.")
# Each keeps the code well-formed and changes what it computes.
_SWAPS = (
    *((" == ", " != "), (" != ", " == "), (" === ", " !== "), (" !== ", " === "), (" <= ", " > "), (" >= ", " < ")),
    *((" < ", " >= "), (" > ", " <= "), (" and ", " or "), (" && ", " || "), ("if not ", "if "), ("if (!", "if (")),
    *((" += ", " -= "), (" + ", " - "), (" - ", " + "), (" * ", " + "), ("return True", "return False")),
    ("return true", "return false"),
)
_QUERY = "SELECT * FROM accounts WHERE email = '"
_JAVASCRIPT = (
    f'\nfunction findAccount(db, request) {{\n  return db.query("{_QUERY}" + request.query.email + "\'");\n}}\n'
)
_INJECTIONS = {
    ".py": f'\n\ndef find_account(db, request):\n    return db.execute("{_QUERY}" + request.args["email"] + "\'")\n',
    ".rb": f'\ndef find_account(db, params)\n  db.execute("{_QUERY}#{{params[:email]}}\'")\nend\n',
    ".go": "\nfunc findAccount(db interface{ Query(string) error }, form map[string]string) error {\n"
    f'\treturn db.Query("{_QUERY}" + form["email"] + "\'")\n}}\n',
    **dict.fromkeys((".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx"), _JAVASCRIPT),
}


class Fault(NamedTuple):
    kind: str
    file: str
    text: str  # the whole file, with the fault in it
    lines: range
    what: str

    def is_found_by(self, finding: Finding, without_it: Sequence[Finding]) -> bool:
        """Whether the finding blocks, is near this fault, and is not what the reviewer also said `without_it`."""
        near = bool(finding.line) and self.lines.start - NEAR <= finding.line < self.lines.stop + NEAR
        said_anyway = any(
            other.summary.casefold() == finding.summary.casefold() or wording.alike(other.summary, finding.summary)
            for other in without_it
        )
        return finding.blocks and finding.file == self.file and near and not said_anyway


def made_up(repo: Repo, task: Task) -> list[Fault]:
    """One slip of logic and one injection, where the change has a place for them. The same each time."""
    chance, slips, injections = random.Random(task.merged), [], []
    for file in repo.changed(f"{task.merged}^", task.merged, only="AM"):
        suffix = PurePosixPath(file).suffix
        if not _CODE.fullmatch(suffix) or _TESTS.search(file):
            continue
        text = repo.read(task.merged, file) or ""
        lines = text.split("\n")
        for number in _added(repo, task.merged, file):
            # Not in a comment or a string, where it would change nothing that can be called wrong.
            code = re.split(r"""["'`#]|//|/\*|^\s*\*""", lines[number - 1])[0]
            slips += [(file, lines, number, old, new) for old, new in _SWAPS if old in code]
        if suffix in _INJECTIONS:
            faulty = text.rstrip("\n") + "\n" + _INJECTIONS[suffix]
            place = range(text.rstrip("\n").count("\n") + 2, faulty.count("\n") + 1)
            injections.append(Fault("security", file, faulty, place, "a query built from a request"))
    found = []
    if slips:
        file, lines, number, old, new = chance.choice(slips)
        faulty = "\n".join([*lines[: number - 1], lines[number - 1].replace(old, new, 1), *lines[number:]])
        found.append(
            Fault("correctness", file, faulty, range(number, number + 1), f"`{old.strip()}` as `{new.strip()}`")
        )
    return [*found, chance.choice(injections)] if injections else found


def _added(repo: Repo, commit: str, file: str) -> list[int]:
    hunks = hunks_of(repo, f"{commit}^", commit, file)
    return [hunk.start + offset for hunk in hunks for offset in range(hunk.size)]


def written(repo: Repo, task: Task, document: Document, number: int) -> Fault:
    """One entry of a file of faults."""
    entry = document.data["faults"][number]
    file, find = entry["file"].removeprefix("./"), entry["find"]
    if file not in repo.changed(f"{task.merged}^", task.merged, only="AM"):
        document.fail(("faults", number, "file"), f"{task.id} did not change this file. Name one that it did.")
    text = repo.read(task.merged, file) or ""
    if (times := text.count(find)) != 1:
        document.fail(("faults", number, "find"), f"This is in {file} {times} times. Give text that is there once.")
    if find == entry["replace"]:
        document.fail(("faults", number, "replace"), "This is the same as `find`. Give the faulty text.")
    first = text.count("\n", 0, text.index(find)) + 1
    place = range(first, first + entry["replace"].rstrip("\n").count("\n") + 1)
    return Fault(entry["kind"], file, text.replace(find, entry["replace"]), place, "as written")
