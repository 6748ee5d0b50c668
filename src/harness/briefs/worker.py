"""A worker's brief."""

from __future__ import annotations

from dataclasses import replace

from harness.agents import refusals
from harness.briefs import conflicts, other_work, research
from harness.briefs.layout import DETAIL_SIZE, bullets, first, page, task_parts
from harness.config.settings import Config
from harness.engine.state import lookup, rounds, targets
from harness.gates.browser import how_to
from harness.gates.report import Finding, Report, render
from harness.gates.tests import known_failures
from harness.knowledge.guidance import for_brief
from harness.model.causes import Cause
from harness.model.records import Mission, Task, TaskState
from harness.model.transitions import repairs_left
from harness.project import Project
from harness.system.reach import reachable
from harness.system.text import OWN_HEADINGS, count, one_line
from harness.workflows.evaluation import terms
from harness.workflows.loops import results
from harness.workspaces import worktrees
from harness.workspaces.worktrees import Workspace

MAX_FILES = 40
MAX_RED = 10


def for_worker(project: Project, task: Task, workspace: Workspace | None = None) -> str:
    mission = lookup.mission_of(project.store, task)
    config = project.config
    program = bool(config.role(task.role).command)
    given = research.for_any(project, mission, task, program=program)
    if task.read_only:
        parts = task_parts(project.store, mission, task) | {"What to repair": _repairs(project, task)} | given
        parts[OWN_HEADINGS] = for_brief(project.repo, config.ref, task.role, task.spec.paths)
        return page(task, f"{task.ref}: {task.title}", parts | research.for_researcher(project, task, program=program))
    repairs = _repairs(project, task)
    if repairs and task.round and config.browser_gates:
        repairs += f"\n{how_to.REPAIR_NEEDS_SCENARIO}"
    return page(
        task,
        f"{task.ref}: {task.title}",
        {
            "Workspace": workspace_part(project, task, workspace) if workspace else "",
            **task_parts(project.store, mission, task),
            "What to repair": repairs,
            "Conflicts to resolve": _conflicts(project, task, workspace) if workspace else "",
            "The other side of the conflict": _other_side(project, mission, task),
            "Files in its paths": _files(project, task, workspace) if workspace else "",
            "Other tasks": other_work.siblings(project.store, task),
            "The whole": terms.for_builder(project.store, mission) if mission.target != config.branch else "",
            **given,
            "What earlier tasks left": _upstream(project, task),
            "Notes on this task": _notes(project, task),
            "Gates": _gates(config),
            "Tests that already fail": _already_red(project),
            "Scenarios": _scenarios(config, task, program=program),
            "The scaffold": _scaffold(config) if task.spec.is_scaffold else "",
            "Commands": "" if program else refusals.for_brief(project, mission, task),
            "Commit message": _commit_message(project),
            OWN_HEADINGS: for_brief(project.repo, config.ref, "worker", task.spec.paths),
        },
    )


def _scaffold(config: Config) -> str:
    prepared = f"after only `{config.setup}`" if config.setup else "with nothing installed"
    return bullets(
        [
            f"You create the project. The gates above are settled, and must pass in a clean checkout {prepared}.",
            "Write the files yourself. A generator asks questions or empties the folder, since it is not empty.",
            "Commit the lock file. Add what is installed or built to .gitignore, and keep the lines that it has.",
            "Bring a real test of the project's own code, and see that each gate covers that code.",
            "You may write a short AGENTS.md, and a CLAUDE.md that says `@AGENTS.md`. Change nothing under .claude/, "
            "and under .harness/ only scenarios. Those changes, and CI workflows, would wait for a person.",
        ]
    )


def _commit_message(project: Project) -> str:
    if not project.config.squashes:
        return ""
    subjects = project.repo.recent_subjects(project.config.ref, 5)
    return (
        "Your commits land as one. Give the main one a subject for the whole task, and a body that says why. "
        f"Subjects here look like this:\n{bullets(one_line(subject, 100) for subject in subjects)}"
    )


def _gates(config: Config) -> str:
    lines = [f"{name}: `{command}`" for name, command in config.commands.items()]
    for gate in config.browser_gates:
        files = ", ".join(gate.listed_paths) or "a page, a component or a style"
        lines.append(f"{gate.name}: if you change {files}, a scenario must cover each such file.")
    return bullets(lines)


def _already_red(project: Project) -> str:
    names = {name for gate in project.config.tests_gates for name in known_failures.accepted(project.repo, gate)}
    if not names:
        return ""
    listed = first([one_line(name) for name in sorted(names)], MAX_RED)
    return f"A person accepted these, so they block nothing. Leave them, unless your task is to mend them.\n{listed}"


def _scenarios(config: Config, task: Task, *, program: bool) -> str:
    if not config.browser_gates:
        return ""
    parts = [how_to.write_scenario(["<the UI files that it goes through>"])]
    if task.spec.change_kind in ("feature", "fix"):
        parts.insert(0, how_to.NEEDS_SCENARIO)
    if not program:
        parts.append(
            f"To look at your app, or to reproduce a bug, `harness try {task.ref} <<'EOF'` runs a script while your "
            "files are served at $HARNESS_URL. In it, `agent-browser` has a fresh browser: open $HARNESS_URL, "
            "snapshot, find role button click --name Add --exact, find label Title fill milk --exact, press Enter, "
            "errors, screenshot $HARNESS_EVIDENCE/page.png (then Read it)."
        )
    return "\n".join(parts)


def workspace_part(project: Project, task: Task, workspace: Workspace) -> str:
    mission = lookup.mission_of(project.store, task)
    left = count(max(0, repairs_left(task, project.config.budgets.repairs)), "repair")
    lines = [f"Work only in {workspace.path}", f"Attempt {task.attempts}, with {left} left after it."]
    lines.append(f"$PORT ({workspace.variables['PORT']}) and $HARNESS_WORKSPACE are yours alone.")
    unmerged = worktrees.unmerged(project.repo.at(workspace.path)) if task.commit else []
    if unmerged:
        lines.append(f"A merge of the current tip is under way. Resolve and commit it first: {', '.join(unmerged)}")
    elif task.commit and not project.repo.contains(targets.tip(project, mission, task), task.commit):
        lines.append("The earlier attempt's commits are here already. Build on them.")
    lines += workspace.remarks
    kept = [event for event in project.store.events(task.mission, task.id, "kept") if event.data["uncommitted"]]
    if kept and kept[-1].data["ref"] != workspace.kept_ref:
        staged = not unmerged and project.repo.at(workspace.path).names("diff", "--name-only", "--cached")
        where = "It is staged here." if staged else f"See it with: git show {kept[-1].data['ref']}"
        lines.append(f"An earlier attempt left uncommitted work. {where}")
    return bullets(lines)


def _files(project: Project, task: Task, workspace: Workspace) -> str:
    """So that a worker's first request can read them, with no search before it."""
    paths = [path[1:] if path.startswith("./") else path for path in task.spec.paths]
    patterns = [f"--exclude={path}" for path in paths]
    if not patterns:
        return ""
    listed = project.repo.at(workspace.path).attempt("ls-files", "-z", "--cached", "--ignored", *patterns)
    if listed.returncode:  # the workspace is gone
        return ""
    return first(list(dict.fromkeys(filter(None, listed.stdout.split("\0")))), MAX_FILES) or "None exists yet."


def _conflicts(project: Project, task: Task, workspace: Workspace) -> str:
    return conflicts.in_workspace(project.repo.at(workspace.path)) if task.commit else ""


def _other_side(project: Project, mission: Mission, task: Task) -> str:
    if not task.commit:
        return ""
    tip = targets.tip(project, mission, task)
    return other_work.other_side(project.repo, task.commit, tip, also_without_conflict=Cause.CONFLICT in task.faults)


def _repairs(project: Project, task: Task) -> str:
    store = project.store
    reasons = [event.data for event in store.events(task.mission, task.id, "transition")]
    last = next((data["reason"] for data in reversed(reasons) if data["new"] == TaskState.REJECTED), "")
    failures = store.events(task.mission, task.id, "failure")
    if failures and one_line(failures[-1].data["reason"], 300) == last:
        last = failures[-1].data["reason"]
    comments = [
        f"{event.data['by']} sent it back: {event.data['comment']}"
        for event in store.events(task.mission, task.id, "approval")
        if "comment" in event.data
    ]
    reports = _to_repair(project, task)
    for finding in (finding for report in reports for finding in report.findings):
        last = last.removesuffix(f": {one_line(finding.summary, 160)}")  # it follows in full
    return "\n".join(filter(None, [*dict.fromkeys([last, *comments]), render(reports, room=DETAIL_SIZE)]))


def _to_repair(project: Project, task: Task) -> list[Report]:
    """The latest reports, with each finding once. What the plan declared or a person waived is nothing to repair."""
    reports = [report.without_excused() for report in rounds.latest_reports(project.store, task)]
    reports.sort(key=lambda report: report.status != "failed")
    told: set[Finding] = set()
    found = []
    for report in reports:
        if report.status == "passed":
            told.update(filter(known_failures.is_old_news, report.findings))
        if new := tuple(finding for finding in report.findings if finding not in told):
            found.append(replace(report, findings=new))
            told.update(new)
    return found


def _upstream(project: Project, task: Task) -> str:
    """Direct needs with their files, and the notes of everything further up."""
    store, lines = project.store, []
    changed = project.repo.changed_by([need.merged for need in results.needs_of(store, task) if need.merged])
    for name in reachable(task.needs, lambda name: store.require(Task, name, task.mission).needs):
        need = store.require(Task, name, task.mission)
        notes = _notes(project, need)
        if need.merged and name in task.needs:
            files = one_line(", ".join(changed[need.merged]), 400)
            lines.append(f"{need.id} ({need.title}) changed: {files}\n{notes}".strip())
        elif notes:
            lines.append(f"{need.id} ({need.title}):\n{notes}")
    return "\n".join(lines)


def _notes(project: Project, task: Task) -> str:
    return bullets(event.data["text"] for event in project.store.events(task.mission, task.id, "note"))
