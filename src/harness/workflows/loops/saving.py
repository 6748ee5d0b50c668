"""Keep a loop that worked as a skill of the repository's own."""

from __future__ import annotations

import json
from pathlib import Path

import yaml

from harness.model.records import Mission, MissionState
from harness.project import Project
from harness.system.errors import Refused
from harness.system.text import one_line
from harness.workflows.plans import loop_contract, plan

SKILL = """\
---
name: {name}
description: {description}
disable-model-invocation: true
allowed-tools: Bash(harness *)
---
Run this saved loop again. Its contract is `{folder}/loop.yaml`, and you change nothing in it.

1. Read its `facts`. If one that it relies on no longer holds, tell the person and stop.
2. From the repository's root, run {commands}.
3. Unless harness says that it is approved, ask the person to type `/harness:approve`, and end your turn.
4. {drive}
{report}"""
_DRIVE_ALONE = "Run `harness loop`, and do as it says."
_DRIVE_WITH_LEAD = "Start the agent `harness:lead` with the prompt: Drive the mission."
_REPORT = "5. At the end, run `harness results`, and give the person what was found, with its gaps.\n"


def save(project: Project, mission: Mission) -> Path:
    written = plan.as_written(project.store, mission) if mission.has_plan else {}
    if (loop := loop_contract.of_plan(project.store, written)) is None:
        raise Refused(
            f"{mission.id} has no loop contract.\nPrint its plan with: harness plan --export yaml {mission.id}"
        )
    if mission.state != MissionState.COMPLETE:
        raise Refused(f"{mission.id} is not complete, so it has proved nothing yet.\nSee: harness status {mission.id}")
    folder, alone = f".claude/skills/{loop.name}", mission.is_loop
    files = {"loop.yaml": loop.terms}
    if not alone:
        # What the contract supplies, and what a glob matched this time, are worked out afresh on each run.
        files["plan.yaml"] = {k: v for k, v in written.items() if k not in ("limits", "budgets", "accept")}
        files["plan.yaml"]["loop"] = loop.name
        for task in (task for task in written["tasks"] if "glob" in task.get("each", {})):
            del task["each"]["items"]
    texts = {name: yaml.safe_dump(data, sort_keys=False, allow_unicode=True, width=120) for name, data in files.items()}
    texts["SKILL.md"] = SKILL.format(
        name=json.dumps(loop.name),
        description=json.dumps(one_line(loop.terms["objective"]), ensure_ascii=False),
        folder=folder,
        commands=", then ".join(f"`harness {name.partition('.')[0]} {folder}/{name}`" for name in files),
        drive=_DRIVE_ALONE if alone else _DRIVE_WITH_LEAD,
        report=_REPORT if any("output" in task for task in written["tasks"]) else "",
    )
    target = project.repo.root / folder
    try:
        target.mkdir(parents=True)
    except FileExistsError:
        raise Refused(f"{folder} exists already.\nMove or delete it, then run this again.") from None
    except OSError as error:
        again = f"harness loop --save {mission.id}"
        raise Refused(f"cannot write {folder}: {error.strerror}.\nRun in a terminal of your own: {again}") from None
    for name, text in texts.items():
        (target / name).write_text(text, encoding="utf-8")
    return target
