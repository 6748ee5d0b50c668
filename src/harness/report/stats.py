"""Missions side by side, and the record of lessons, reviewers and people's decisions."""

from __future__ import annotations

from collections import Counter, defaultdict
from pathlib import PurePosixPath

from harness.engine.judging import relaxed_review
from harness.engine.state import history as histories
from harness.engine.state.history import History, Sighting, Story
from harness.learning import recurrence
from harness.model.records import Task
from harness.model.severity import Severity
from harness.project import Project
from harness.report import figures, first_tries
from harness.system.record import Json
from harness.system.text import count, one_line
from harness.workflows.evaluation.terms import GATE as EVALUATION

ENOUGH_DECISIONS = 5
MAX_ROWS = 30
_OUTCOMES = ("let_stand", "upheld", "repaired", "relaxed", "sound", "faulty")


def facts(project: Project) -> Json:
    everything = histories.of_every_mission(project)
    worked = [history for history in everything if history.begun]
    return {
        "missions": [{"id": one.mission.id, "state": one.mission.state, **_figures([one])} for one in worked],
        "total": _figures(worked),
        "lessons": [
            {"id": one.lesson.id, "commit": one.commit, "tasks": tasks, "recurred": recurred, "replaced_by": check}
            for one, tasks, recurred, check in recurrence.tallies(project, everything)
        ],
        "reviewers": reviewers([event.data for event in project.store.events("", kind="planted")]),
        "decisions": _decisions(everything),
    }


def _figures(group: list[History]) -> Json:
    stories = [story for history in group for story in history.built]
    merged = sum(story.task.is_merged for story in stories)
    # A mission whose cost is not known would make the others look cheap.
    priced = [history for history in group if history.spend.dollars is not None and not history.spend.partial]
    dollars = sum(history.spend.dollars or 0 for history in priced)
    priced_merges = sum(story.task.is_merged for history in priced for story in history.built)
    tallies = [first_tries.tally(history) for history in group]
    return {
        "tasks": len(stories),
        "merged": merged,
        "judged": sum(tally.judged for tally in tallies),
        "first_pass": sum(tally.first for tally in tallies),
        "repairs": sum(_repairs(story.task) for history in group for story in history.stories.values()),
        "seconds": round(sum(history.seconds for history in group), 3),
        "gate_seconds": round(sum(history.gate_seconds for history in group), 3),
        "waited_seconds": round(sum(history.waited_seconds for history in group), 3),
        "dollars": dollars if priced else None,
        "dollars_per_merge": dollars / priced_merges if priced_merges else None,
    }


def _repairs(task: Task) -> int:
    """A stage, or a task that an evaluation added, has no attempt that is not a repair."""
    return task.attempts if task.is_stage or task.spec.fixes else max(0, task.attempts - 1)


def reviewers(trials: list[Json]) -> list[Json]:
    results: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
    for trial in trials:
        results[trial["gate"]][trial["kind"], trial["result"]] += 1
    return [
        {
            "gate": gate,
            "faults": {
                kind: {"caught": own[kind, "caught"], "of": own[kind, "caught"] + own[kind, "missed"]}
                for kind in sorted({kind for kind, _ in own if kind})
            },
            "false_alarms": own["", "false alarm"],
            "clean": own["", "false alarm"] + own["", "quiet"],
            "no_report": sum(number for (_, result), number in own.items() if result == "no report"),
        }
        for gate, own in results.items()
    ]


def _decisions(everything: list[History]) -> list[Json]:
    """By folder and severity, what became of the findings that `approvals.relax` could let through."""
    rows: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    audits: dict[str, Counter[str]] = defaultdict(Counter)
    for history in everything:
        for name, story in history.stories.items():
            for seen in story.sightings:
                if outcome := _outcome(story, seen):
                    files = [seen.finding.file] if seen.finding.file else history.changed[name]
                    for area in set(map(_area, files)):
                        rows[area, seen.finding.severity][outcome] += 1
            for event in story.of_kind("audit")[-1:]:
                for area in set(map(_area, history.changed[name])):
                    audits[area][event.data["verdict"]] += 1
    keys = {*rows, *((area, "") for area in audits.keys() - {area for area, _ in rows})}
    found = []
    for area, severity in sorted(keys):
        row = rows[area, severity] + audits[area]
        numbers = {key: row[key] for key in _OUTCOMES}
        earned = row["let_stand"] >= max(ENOUGH_DECISIONS, row["repaired"]) and not row["upheld"] + row["faulty"]
        found.append({"paths": area, "severity": severity, **numbers, "could_relax": earned and not row["relaxed"]})
    return found


def _outcome(story: Story, seen: Sighting) -> str:
    finding = seen.finding
    if not seen.reviewed or seen.gate == EVALUATION or not (finding.severity == Severity.P1 or finding.hold):
        return ""
    if finding.excused:
        by_person = finding.excused.startswith(("waived", "approved"))
        return "let_stand" if by_person else "relaxed" if finding.excused == relaxed_review.EXCUSE else ""
    decisions = [
        event.data["decision"] for event in story.of_kind("approval") if event.data["hash"] == seen.round.commit
    ]
    return (
        "upheld" if {"send_back", "drop", "grant"} & set(decisions) else "repaired" if seen.fate == "repaired" else ""
    )


def _area(file: str) -> str:
    folders = PurePosixPath(file).parts[:-1][:2]
    return f"{'/'.join(folders)}/**" if folders else f"/{file}"


def render(stats: Json) -> str:
    if not stats["missions"]:
        return "No mission has run yet. Try one with: harness demo"
    head = ["mission", "merged", "first try", "repairs", "elapsed", "in gates", "waited", "cost", "per merge"]
    rows = [_mission(one["id"], one) for one in stats["missions"][-MAX_ROWS:]]
    if len(rows) > 1:
        rows.append(_mission("all", stats["total"]))
    parts = [figures.table([head, *rows])]
    if stats["lessons"]:
        parts.append(["Lessons", *(line for lesson in stats["lessons"] for line in _lesson(lesson))])
    if stats["reviewers"]:
        parts.append(["Reviewers, on planted faults", *describe_reviewers(stats["reviewers"])])
    if stats["decisions"]:
        parts.append(["Reviewers' findings by path, and audits of what merged there", *_by_path(stats["decisions"])])
    return "\n\n".join("\n".join(lines) for lines in parts)


def _mission(name: str, one: Json) -> list[str]:
    return [
        name,
        f"{one['merged']}/{one['tasks']}",
        figures.share(one["first_pass"], one["judged"]),
        str(one["repairs"]),
        *(figures.duration(one[key]) for key in ("seconds", "gate_seconds", "waited_seconds")),
        figures.dollars(one["dollars"]),
        figures.dollars(one["dollars_per_merge"]) if one["merged"] else "-",
    ]


def _lesson(lesson: Json) -> list[str]:
    again = lesson["recurred"]
    line = (
        f"  {lesson['id']}: recurred in {len(again)} of {count(lesson['tasks'], 'task')} since {lesson['commit'][:8]}"
    )
    if lesson["replaced_by"]:
        return [line, f"    The check {lesson['replaced_by']} has replaced it."]
    if again:
        return [
            line,
            f"    Words did not hold. Draft a gate or guard rule: harness learn {again[-1].partition('/')[0]}",
        ]
    return [line]


def describe_reviewers(rows: list[Json]) -> list[str]:
    kinds = sorted({kind for row in rows for kind in row["faults"]})
    table = [["gate", *(f"{kind} caught" for kind in kinds), "false alarms", ""]]
    for row in rows:
        caught = [figures.share(*row["faults"].get(kind, {"caught": 0, "of": 0}).values()) for kind in kinds]
        silent = f"{row['no_report']} gave no report" if row["no_report"] else ""
        table.append([row["gate"], *caught, figures.share(row["false_alarms"], row["clean"]), silent])
    return [f"  {line}" for line in figures.table(table)]


def _by_path(rows: list[Json]) -> list[str]:
    table = [["paths", "", *map(figures.words, _OUTCOMES)]]
    table += [[one_line(row["paths"], 40), row["severity"], *(str(row[key]) for key in _OUTCOMES)] for row in rows]
    earned = [f'    - {{paths: ["{row["paths"]}"], severity: {row["severity"]}}}' for row in rows if row["could_relax"]]
    advice = ["  People have let every one of these stand. To stop asking, add to approvals.relax:", *earned]
    return [*(f"  {line}" for line in figures.table(table)), *(advice if earned else [])]
