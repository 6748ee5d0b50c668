"""A plan as the person sees it before approving."""

from __future__ import annotations

import os
from pathlib import Path

from harness.agents import budgets, permissions
from harness.config.optin import CONFIG_PATH, is_local
from harness.engine.judging import baseline
from harness.engine.state import lookup
from harness.knowledge.specs import open_questions
from harness.model.records import Amendment, Mission, MissionState, Stage, Task, TaskKind
from harness.project import Project
from harness.report import iteration, loop, quote
from harness.system.documents.parsing import read_bytes
from harness.system.errors import BadInput
from harness.system.record import Json
from harness.system.text import count, one_line
from harness.workflows.evaluation import negotiation, terms
from harness.workflows.plans import amending, own_config, plan, plan_warnings

MAX_TASKS_SHOWN = 100
MAX_WAVES_SHOWN = 20
MAX_WARNINGS = 12


def render(project: Project, mission: Mission) -> str:
    if mission.iteration:
        return iteration.render(project, mission)
    if mission.is_loop:
        agreed = loop.terms(project, lookup.current_plan(project.store, mission))
        caps = quote.caps_line(project.config, budgets.account(project.store, mission.id), agents=False)
        return "\n".join([f"{mission.id}: {mission.title}", *agreed, caps])
    if mission.amendment:
        return _amendment(project, mission, mission.amendment)
    shown = whole(project, lookup.current_plan(project.store, mission), mission)
    return "\n".join([shown, *baseline.lines(project.store, mission)])


def whole(project: Project, content: Json, mission: Mission | None = None) -> str:
    """A plan as a person reads it before approving. With no mission, it is a preview."""
    tasks = plan.tasks_of(project, content, mission)
    facts = f"{loop.size(content)}, hash {plan.hash_of(content)[:8]}"
    name = mission.id if mission else "Not stored"
    lines = [f"{name}: {one_line(content['title'], 500)} ({facts})", *_goal(content)]
    lines += loop.terms(project, content)
    listed = loop.as_written(content, tasks)
    for task in listed[:MAX_TASKS_SHOWN]:
        lines += _task(task)
    if len(listed) > MAX_TASKS_SHOWN:
        lines.append(f"  and {len(listed) - MAX_TASKS_SHOWN} more: harness plan --export yaml")
    if tasks[-1].stage == Stage.DELIVERY:
        after = ", once the evaluator has passed them" if "frozen" in content else ""
        lines.append(f"The tasks land on a branch of their own, and go to {project.config.branch} as a whole{after}.")
    lines += _issue(project, content)
    lines += [*_terms(project, content), *_config(project, content), *_permitted(project, content)]
    return "\n".join([*lines, *_outlook(project, mission, content, tasks)])


def _config(project: Project, content: Json) -> list[str]:
    """In full, however long: this is all that the person sees of the change."""
    if not (edits := own_config.edits(project, content)):
        # A local config may be minutes old, and in no file that the person has seen.
        gates = project.config.gates.values() if is_local(project.repo) else ()
        named = [f"{gate.name} (`{line}`)" if (line := gate.run or gate.tests) else gate.name for gate in gates]
        return [f"Gates, from your local config: {one_line(', '.join(named), 2000)}"] if named else []
    from harness.config.rewriting import as_line  # noqa: PLC0415 - YAML is slow to load, and few plans have a config

    effect = f"commits this to {CONFIG_PATH} on {project.config.branch}"
    if is_local(project.repo):
        effect = "puts this in your local config"
    lines = [f"Approving {effect}. It judges these tasks and later work:"]
    for edit in edits:
        values = {"-": edit.old, "+": edit.new}
        lines += [f"  {sign} {as_line('.'.join(edit.key), v)}" for sign, v in values.items() if v is not None]
    changed = {edit.key for edit in edits}
    if others := [name for name in project.config.gates if ("gates", name) not in changed]:
        lines.append(f"These gates stay: {', '.join(others)}")
    return lines


def _permitted(project: Project, content: Json) -> list[str]:
    builds = any("output" not in task for task in content["tasks"]) and not project.config.role("worker").command
    lines = permissions.for_approval(project.config) if builds else []
    if content.get("allow"):
        lines.append(f"This plan also lets its agents run: {permissions.quoted(content['allow'])}")
    return lines


def _amendment(project: Project, mission: Mission, amendment: Amendment) -> str:
    old, new = lookup.current_plan(project.store, mission), amending.proposed(project, mission)
    before, after = ({task.id: task for task in plan.tasks_of(project, each, mission)} for each in (old, new))
    lines = [f"Amendment to {mission.id}: {one_line(new['title'], 500)} (hash {amendment.hash[:8]})"]
    lines += _goal(new) if new.get("goal") != old.get("goal") else []
    for verb, names in (("added", amendment.added), ("changed", amendment.changed), ("removed", amendment.removed)):
        lines += [f"{verb.title()}:"] if names else []
        for name in names:
            lines += _task(before[name])[:1] if verb == "removed" else _task(after[name])
    for kind in ("contract", "rubric"):
        was, now = (each.get("frozen", {}).get(kind) for each in (old, new))
        if was != now:
            lines.append(f"The {kind} is {'changed' if was and now else 'added' if now else 'removed'}.")
    gone = {n: text for n, text in terms.agreed(old).items() if terms.agreed(new).get(n) != text}
    lines += [f"  no longer: {number}. {one_line(text, 400)}" for number, text in gone.items()]
    lines += _terms(project, new) if old.get("frozen") != new.get("frozen") else []
    others = (old.keys() | new.keys()) - {"title", "goal", "tasks", "milestones", "contract", "rubric", "frozen"}
    others.discard("config")
    lines += _config(project, new)
    lines += loop.terms(project, new) if old.get("loop") != new.get("loop") else []
    lines += [f"{key}: {new.get(key, 'the default')}" for key in sorted(others) if old.get(key) != new.get(key)]
    lines.append("Merged work stays. The tasks listed here wait for your decision, and the others go on.")
    return "\n".join([*lines, *_outlook(project, mission, new, list(after.values()))])


def _issue(project: Project, content: Json) -> list[str]:
    if not (issue := content.get("closes")):
        return []
    if project.config.pull_requests:
        return [f"Its pull request closes {issue}."]
    return [f"It makes no pull request, so {issue} stays open until you close it."]


def _goal(content: Json) -> list[str]:
    return [one_line(content["goal"], 1000)] if content.get("goal") else []


def _task(task: Task) -> list[str]:
    if task.kind == TaskKind.CHECKPOINT:
        return [f"  {task.id}  {task.title}"]
    spec, title = task.spec, f"Milestone: {task.title}" if task.is_stage else task.title
    lines = [f"  {task.id}  {title}" + (f"  (after {one_line(', '.join(task.needs))})" if task.needs else "")]
    lines += [f"      {one_line(spec.description, 1000)}"] if spec.description and not task.is_stage else []
    lines += [
        f"      - {one_line(item.text)}" + (f" (test: {one_line(item.test)})" if item.test is not None else "")
        for item in spec.criteria
        if not item.number
    ]
    asked = spec.terms["criteria"] if task.is_stage else {}
    lines += [f"      - {name}. {one_line(text)}" for name, text in asked.items()]
    facts = {
        "covers": ", ".join(spec.covers),
        "kind": "" if task.is_stage else spec.kind,
        "paths": ", ".join(spec.paths),
        "lock": spec.lock,
        "may change the tests": ", ".join(spec.changes_tests),
        "verify": spec.verify,
        **loop.of_task(spec),
    }
    return lines + [f"      {name}: {one_line(value, 12_000)}" for name, value in facts.items() if value]


def _terms(project: Project, content: Json) -> list[str]:
    frozen, lines = content.get("frozen", {}), []
    if contract := frozen.get("contract"):
        answer = negotiation.of(project.store, contract["file"]).objections_to(contract["text"])
        standing = "not seen by" if answer is None else "disputed by" if answer else "agreed with"
        lines.append(f"Contract {contract['file']}, {standing} the evaluator:")
        lines += [f"  {number}. {one_line(text, 400)}" for number, text in contract["criteria"].items()]
        if objections := negotiation.unsettled(project.store, contract):
            lines += ["Its last objections, which you overrule by approving:", negotiation.listed(objections)]
    if rubric := frozen.get("rubric"):
        bars = [f"{each['name']} {each['threshold']} (weight {each['weight']:g})" for each in rubric["dimensions"]]
        bars += [f"weighted mean {rubric['pass_mark']:g}"] if "pass_mark" in rubric else []
        lines.append(f"Rubric {rubric['file']}. The least that passes, of 5: {', '.join(bars)}")
    return lines


def _outlook(project: Project, mission: Mission | None, content: Json, tasks: list[Task]) -> list[str]:
    names = {task.id: task.spec.item or task.id for task in tasks}
    waves = [[names[name] for name in wave] for wave in plan_warnings.waves(tasks)]
    lines = ["Order, with the tasks that can run together on one line:"] if len(waves) > 1 else []
    for number, wave in enumerate(waves[:MAX_WAVES_SHOWN] if lines else [], 1):
        lines.append(f"  {number}. {one_line(', '.join(wave), 110)}")
    lines += [f"  and {len(waves) - MAX_WAVES_SHOWN} more steps"] if len(waves) > MAX_WAVES_SHOWN else []
    stored = project.store.all(Task, mission.id) if mission else []
    done = {task.id for task in stored if task.is_done}
    warnings = plan_warnings.warnings(project, content, [task for task in tasks if task.id not in done])
    more = [f"and {len(warnings) - MAX_WARNINGS} more"] if len(warnings) > MAX_WARNINGS else []
    lines += quote.lines(project, mission, content, tasks)
    return lines + [f"Warning: {warning}" for warning in (*warnings[:MAX_WARNINGS], *more)]


def unsettled(root: Path, file: Path, content: Json) -> list[str]:
    """The open questions of the spec that lies beside the plan, its contract or its rubric."""
    beside = [file, *(root / content[kind] for kind in ("contract", "rubric") if kind in content)]
    if not (spec := next((path.with_name("spec.md") for path in beside if _has_spec(path)), None)):
        return []
    name = os.path.relpath(spec)
    try:
        questions = open_questions(read_bytes(spec), name)
    except BadInput:
        return []  # `validate` says what is wrong with it
    if not questions:
        return []
    warning = f"Warning: {name} has {count(len(questions), 'open question')}. Workers guess what the plan leaves open."
    return [warning, *(f"  - {one_line(text)}" for text in questions[:MAX_WARNINGS])]


def _has_spec(path: Path) -> bool:
    return path.is_file() and path.with_name("spec.md").is_file()


def how_to_go_on(project: Project, mission: Mission, *, in_session: bool) -> str:
    if mission.iteration:
        return iteration.how_to_go_on(project, mission, in_session=in_session)
    if mission.state == MissionState.AWAITING_APPROVAL or mission.amendment:
        if in_session:
            return f"To approve it, type: /harness:approve {mission.id}"
        return f"Approve it: harness approve {mission.id}"
    if mission.is_loop:
        return f"It is approved. Go on with: harness loop --show {mission.id}"
    return "It is approved." + ("" if in_session else f" Drive it: harness run {mission.id}")
