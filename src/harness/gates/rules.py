"""Hold work that changes the rules which judge it."""

from __future__ import annotations

import re

from harness.config.settings import SCENARIOS
from harness.gates.report import Finding, Report
from harness.gates.rule_links import Snapshot, programs
from harness.gates.work import Work
from harness.model.severity import Severity
from harness.system.globs import matching
from harness.system.text import digest, one_line

GATE = "rules"
MAX_STEPS = 2  # named in the question
CI_FILES = (
    "/.github/workflows",
    "/.github/actions",
    "/.gitlab-ci.yml",
    "/.circleci",
    "/.buildkite",
    "/azure-pipelines.yml",
    "/Jenkinsfile",
)
FIRST_NOTES = ("AGENTS.md", "CLAUDE.md")
RULE_FILES = ("/.harness", ".claude", "CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", ".mcp.json", *CI_FILES)
_MAY_NAME_OTHERS = re.compile(r"(claude|agents)[^/]*\.md$|\.claude/", re.IGNORECASE)


def touched(work: Work) -> list[str]:
    found = _named(work, work.changed) | _reached(work, work.base)
    # A project's first notes for agents, and the new files that they import, replace no rule. Reviewers read them.
    created = set(work.repo.changed(work.base, work.head, only="A") if work.is_scaffold else ())
    for scaffold in (promise.scaffold for promise in work.promises if promise.scaffold):
        # In a delivery that holds for what is still as the scaffold left it.
        later = set(work.repo.changed(scaffold, work.head))
        created |= set(work.repo.changed(work.base, work.head, only="A")) - later
        found |= _reached(work, scaffold) & later
    found -= created.intersection(FIRST_NOTES)
    if found:  # only a change to a rule file can bring a new link or import
        found |= _reached(work, work.head) - created
    if scenarios := {path for path in found if path.startswith(f"{SCENARIOS}/")}:
        if not work.config.browser_gates:
            scenarios &= set(work.repo.changed(work.base, work.head, only="A"))
        found -= scenarios
    return sorted(found)


def _named(work: Work, paths: list[str]) -> set[str]:
    """Those that are rule files by their name."""
    # Compared without case, since on some systems claude.md is CLAUDE.md.
    folded = set(matching((pattern.lower() for pattern in RULE_FILES), (path.lower() for path in paths)))
    protected = matching(work.config.protect, paths)
    return {*protected, *(path for path in paths if path.lower() in folded)}


def _reached(work: Work, commit: str) -> set[str]:
    """The changed files that the commit's rule files lead to."""
    snapshot = Snapshot(work.repo, commit)
    likely = [path for path in snapshot.objects if path in snapshot.links or _MAY_NAME_OTHERS.search(path)]
    # A folder above one of these may itself be a link.
    fixed = [pattern.removeprefix("/") for pattern in RULE_FILES if pattern.startswith("/")]
    # A reviewer's program runs in the work's checkout, so it would be the work's own version that judged.
    judges = [role for role in work.config.roles.values() if role.name != "worker"]
    scripts = [path for role in judges for path in programs(role.command or "")]
    reach = snapshot.reach([*sorted(_named(work, likely)), *fixed], scripts)
    return set(filter(reach.covers, work.changed))


def report(work: Work) -> Report | None:
    if not (paths := touched(work)):
        return None
    objects = Snapshot(work.repo, work.head).objects
    # The content is in the summary, and so in the finding's id: approval of one change covers no other.
    content = digest(*(objects.get(path, "deleted") for path in paths))[:8]
    summary = f"It changes the rules that judge work: {one_line(', '.join(paths))} (content {content})."
    steps = _weakened_steps(work, paths)
    if steps:
        more = f", and {len(steps) - MAX_STEPS} more" if steps[MAX_STEPS:] else ""
        summary = f"It {', '.join(steps[:MAX_STEPS])}{more}. {summary}"
    detail = "\n".join(f"It {step}." for step in steps) if steps[MAX_STEPS:] else ""
    return Report(GATE, findings=(Finding(Severity.P1, summary, detail=detail, hold="rules"),))


def _weakened_steps(work: Work, paths: list[str]) -> list[str]:
    if not (files := [path for path in matching(CI_FILES, paths) if path.endswith((".yml", ".yaml"))]):
        return []
    from harness.gates import ci_steps  # noqa: PLC0415 - YAML is slow to load

    old, new = ([work.repo.read(commit, path) or "" for path in files] for commit in (work.base, work.head))
    return ci_steps.weakened(old, new)
