"""The receipt: what was agreed, who did what, and what it cost. Everything in it is read from the record."""

from __future__ import annotations

import json

import yaml

from harness.agents import budgets, spend
from harness.engine.state import clock
from harness.engine.state.history import History
from harness.learning import recurrence
from harness.model.records import MISSION_STALLED, TASK_STALLED, MissionKind, TaskState, task_state_in_words
from harness.report import figures, first_tries, roles, stages
from harness.system.record import Json
from harness.system.store import Event
from harness.system.text import count, one_line

# Events that the receipt shows under a heading of their own, or sums up. Any other is listed as it is.
_SUMMED = (
    "plan",
    "amendment",
    "review",
    "tried",
    "pilot",
    "agent_started",
    "agent_ended",
    "report",
    "usage",
    "submitted",
    "failure",
    "kept",
    "restored",
    "dialog",
    "backed_off",
    clock.GATES_RAN,
)
_HEADED = {
    "transitions": ("transition", "mission"),
    "approvals": ("approval", "cleared", "audit"),
    "outside_actions": ("action", "pull_request"),
}


def facts(history: History) -> Json:
    mission, store = history.mission, history.project.store
    plans = history.of_kind("plan")
    lessons = recurrence.of_mission(history)
    known = {*_SUMMED, *(kind for kinds in _HEADED.values() for kind in kinds)}
    events = sorted([*history.events, *stages.taken_elsewhere(history)])
    ending = "It merges nothing itself." if mission.is_loop else "Every task merged or was dropped."
    if history.built and all(story.task.read_only for story in history.built):
        ending = "It only read. Every task was verified or dropped."
    return {
        "mission": {
            name: getattr(mission, name)
            for name in ("id", "title", "kind", "state", "state_in_words", "target", "base")
        },
        "stop_reason": (mission.reason or ending) if history.is_over else None,
        "contract": {"hash": mission.hash or None, "plan": plans[-1].data["plan"] if plans else None}
        | {"earlier_hashes": [event.data["hash"] for event in plans[:-1]]},
        **stages.facts(history, lessons),
        "roles": roles.of_mission(history),
        "totals": {
            "began": history.period[0],
            "seconds": round(history.seconds, 3),
            "gate_seconds": round(history.gate_seconds, 3),
            "waited_seconds": round(history.waited_seconds, 3),
            "rounds": sum(story.round_count for story in history.stories.values()),
            **history.spend._asdict(),
            "lead_dollars": spend.by_task(store, mission.id).get("", spend.Spend()).dollars,
            "caps": history.caps,
        },
        "tasks": [
            {
                **{name: getattr(story.task, name) for name in ("id", "title", "state", "attempts", "merged")},
                "state_in_words": task_state_in_words(mission, story.task),
                "rounds": story.round_count,
                **story.spend._asdict(),
            }
            for story in history.stories.values()
        ],
        "first_tries": first_tries.tally(history).tasks,
        "waits": [wait._asdict() for wait in history.waits],
        "evaluations": [
            {"task": name, "criteria": report.details["criteria"], "scores": report.details["scores"]}
            for name, story in history.stories.items()
            for report in story.latest
            if "criteria" in report.details
        ],
        "findings": [
            {"task": name, "gate": seen.gate, "id": seen.finding.id, "fate": seen.fate, **vars(seen.finding)}
            for name, story in history.stories.items()
            for seen in story.sightings
        ],
        **{name: [_event(e) for e in events if e.kind in kinds] for name, kinds in _HEADED.items()},
        "other_events": [_event(event) for event in history.events if event.kind not in known],
        "lessons": lessons,
    }


def _event(event: Event) -> Json:
    return {**event.data, "at": event.at, "task": event.task, "event": event.kind}


def sections(receipt: Json) -> dict[str, list[str]]:
    words = {task["id"]: task["state_in_words"] for task in receipt["tasks"] if task["state"] == TaskState.MERGED}
    found = {
        **stages.sections(receipt),
        "Contract": _contract(receipt),
        "Agents": [line for role in receipt["roles"] for line in roles.describe(role)],
        "Time and tokens": _totals(receipt["totals"]),
        "Waits": [_wait(clock.Wait(**wait)) for wait in receipt["waits"]],
        "Tasks": [*figures.table([_task(task) for task in receipt["tasks"]]), *_first_tries(receipt)],
        "Evaluation": [line for evaluation in receipt["evaluations"] for line in _evaluation(evaluation)],
        "Findings": [_finding(finding) for finding in receipt["findings"]],
        "Approvals": [_listed(event) for event in receipt["approvals"]],
        "Outside actions": [_listed(event) for event in receipt["outside_actions"]],
        "Lessons": [_lesson(lesson) for lesson in receipt["lessons"]],
        "Transitions": [_transition(event, words) for event in receipt["transitions"]],
        "Other events": [_listed(event) for event in receipt["other_events"]],
    }
    return {title: [" ".join(line.splitlines()) for line in lines] for title, lines in found.items()}


def render(receipt: Json) -> str:
    mission = receipt["mission"]
    parts = [
        f"Receipt {mission['id']}: {mission['title']}\n"
        f"{mission['state_in_words']}. {receipt['stop_reason'] or 'It has not ended.'}"
    ]
    for title, lines in sections(receipt).items():
        parts.append("\n  ".join([title, *(lines or ["none"])]))
    return "\n\n".join(parts)


def _contract(receipt: Json) -> list[str]:
    mission, contract = receipt["mission"], receipt["contract"]
    place = f"on {mission['target']} from {mission['base'][:12]}"
    if contract["plan"] is None:
        return [f"A branch with no plan, {place}"]
    dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
    plan = yaml.dump(contract["plan"], Dumper=dumper, sort_keys=False, allow_unicode=True, default_flow_style=None)
    amended = [f"amended from {earlier}" for earlier in reversed(contract["earlier_hashes"])]
    return [f"hash {contract['hash']}, {place}", *amended, *plan.splitlines()]


def _totals(totals: Json) -> list[str]:
    lead = totals["lead_dollars"]
    return [
        f"began {figures.moment(totals['began'])}, took {figures.duration(totals['seconds'])}",
        f"{count(totals['rounds'], 'round')}, {figures.duration(totals['gate_seconds'])} in gates",
        f"tokens {figures.tokens(totals['tokens'])}, cost {figures.spent(totals['dollars'], totals['partial'])}",
        *([f"of which the leading session: {figures.dollars(lead)}"] if lead else []),
        f"caps: {budgets.listed(totals['caps'])}",
        f"models that answered: {', '.join(totals['models']) or figures.UNKNOWN}",
    ]


def _wait(wait: clock.Wait) -> str:
    return f"{figures.clock(wait.start)} {wait.task or 'mission'}, {figures.waited(wait)}: {wait.reason}"


def _first_tries(receipt: Json) -> list[str]:
    tally = first_tries.Tally(receipt["first_tries"])
    return [tally.describe()] if tally.judged and receipt["mission"]["kind"] != MissionKind.LOOP else []


def _task(task: Json) -> list[str]:
    cost = "" if task["dollars"] is None else figures.spent(task["dollars"], task["partial"])
    numbers = [count(task["attempts"], "attempt"), count(task["rounds"], "round"), cost]
    return [task["id"], task["state_in_words"], task["merged"][:12], *numbers, one_line(task["title"], 80)]


def _evaluation(evaluation: Json) -> list[str]:
    task = evaluation["task"]
    lines = [f"{task} {each['id']}. {each['result']}: {each['text']}" for each in evaluation["criteria"]]
    return lines + [f"{task} {each['name']}: {each['score']} of 5" for each in evaluation["scores"]]


def _finding(finding: Json) -> str:
    place = finding["file"] + (f":{finding['line']}" if finding["line"] else "")
    words = (finding["task"], finding["severity"], finding["id"], f"{finding['gate']},", f"{finding['fate']}:", place)
    line = one_line(f"{' '.join(words)} {finding['summary']}", 500)
    return f"{line} ({finding['excused']})" if finding["excused"] else line


def _transition(event: Json, words: dict[str, str]) -> str:
    """`words` has what each finished task is called: one that only read, or only passed, merged nothing."""
    new = event["new"]
    if new == TaskState.MERGED:
        new = words.get(event["task"], new)
    elif event["reason"].startswith((TASK_STALLED, MISSION_STALLED)):
        new = "stalled"
    move = f"{event['task'] or 'mission'} {event['old']} -> {new}"
    return f"{figures.clock(event['at'])} {move}{': ' + event['reason'] if event['reason'] else ''}"


def _listed(event: Json) -> str:
    data = {
        name: value for name, value in event.items() if name not in ("at", "task", "event") and value not in ("", [])
    }
    told = ", ".join(f"{name} {value if isinstance(value, str) else json.dumps(value)}" for name, value in data.items())
    return one_line(f"{figures.clock(event['at'])} {event['task']} {event['event']}: {told}", 600)


def _lesson(lesson: Json) -> str:
    return f"{lesson['id']}: {lesson['state']}, for {lesson['target']} (in {lesson['solution']})"
