"""A plan's `config`: gates and set-up that a person approves with the plan, and that then judge all of its work.

Approval puts them in the config before any task starts. So work still never supplies its own rules.
"""

from __future__ import annotations

import os
import re

from harness.config import additions, optin
from harness.config.additions import Edit
from harness.config.empty_project import is_empty
from harness.config.optin import CONFIG_PATH
from harness.config.settings import Config
from harness.config.validating import validated
from harness.door import branch, message_hook
from harness.model.records import Mission
from harness.model.spec import SCAFFOLD
from harness.project import Project
from harness.system.documents.parsing import Document
from harness.system.errors import BadInput
from harness.system.git import Repo
from harness.system.locks import lock
from harness.system.reach import reachable
from harness.system.record import Json
from harness.system.text import one_line


def edits(project: Project, plan: Json) -> list[Edit]:
    """What approving the plan would change."""
    return additions.edits(_text(project), plan["config"]) if "config" in plan else []


def planned(project: Project, plan: Json) -> Config:
    """The config that will judge the plan's work."""
    if not (changes := edits(project, plan)):
        return project.config
    text = _edited(project, changes)
    try:
        return Config.of(project.config.ref, validated(text.encode(errors="surrogateescape"), "config"))
    except BadInput as error:
        # The line number is of a text that is in no file.
        problem = re.sub(r"^config:\d+: ", "", str(error))
        raise BadInput(f"The plan would leave the config invalid. {problem}") from error


def scaffolds(plan: Json) -> list[str]:
    return [task["id"] for task in plan["tasks"] if task.get("kind") == SCAFFOLD]


def check(document: Document, project: Project) -> None:
    plan = document.data
    try:
        config = planned(project, plan)
    except BadInput as error:
        document.fail(("config",), str(error))
    if config is not project.config and config.pull_requests and not optin.is_local(project.repo):
        problem = f"With `deliver: pr`, only origin/{config.branch} holds the config, and approval pushes nothing."
        document.fail(("config",), f"{problem} Remove this, and change {CONFIG_PATH} in a pull request first.")
    for gate in project.config.review_gates:
        is_replaced = gate.name in config.gates and not config.gates[gate.name].agent
        if is_replaced and gate.name not in plan["config"].get("remove_gates", []):
            problem = f"'{gate.name}' is the name of a reviewer's gate, which this would replace."
            document.fail(("config", "gates", gate.name), f"{problem} Choose another name.")
    if first := scaffolds(plan):
        _check_scaffold(document, config, first)
    elif "setup" in plan.get("config", {}) and is_empty(project.repo.files(config.tip(project.repo))):
        problem = "There is no project yet for `setup` to prepare."
        document.fail(("tasks", 0), f"{problem} Give the task that creates it `kind: {SCAFFOLD}`.")


def _check_scaffold(document: Document, config: Config, first: list[str]) -> None:
    plan = document.data
    if first[1:]:
        document.fail(("tasks",), f"{' and '.join(first[:2])} are both scaffolds. Make them one task.")
    if not config.tests_gates:
        example = "`config: {gates: {tests: {tests: npx vitest run}}}`"
        document.fail(("config",), f"No gate would run the scaffold's tests. Give the plan one, as in {example}.")
    needs = {entry["id"]: entry.get("needs", []) for entry in (*plan["tasks"], *plan.get("milestones", []))}
    for number, task in enumerate(plan["tasks"]):
        if "output" not in task and first[0] not in (task["id"], *reachable(needs[task["id"]], needs.__getitem__)):
            document.fail(("tasks", number), f"The gates cannot pass before the scaffold. Add `needs: [{first[0]}]`.")


def adopt(project: Project, mission: Mission, plan: Json) -> None:
    """For the person who approves the plan. Raises Waiting if their own edits to the file are in the way."""
    if "config" not in plan:
        return
    repo = project.repo
    with lock(repo.lock_file("door")):
        project.reload()
        config, tip = project.config, project.config.tip(repo)
        if planned(project, plan) is config:
            return
        text = _edited(project, edits(project, plan))
        if optin.is_local(repo):
            _replace_local(repo, text)
        else:
            commit = _commit(repo, config, tip, text, plan["title"])
            branch.advance(repo, config.branch, tip, commit)
            project.store.log("landed", mission.id, branch=config.branch, old=tip, new=commit, with_plan=True)
        project.reload()


def _replace_local(repo: Repo, text: str) -> None:
    """In one step, since hooks read the file at any time."""
    draft = optin.local_path(repo).with_suffix(".new")
    draft.write_bytes(optin.LOCAL_START + os.fsencode(text).removeprefix(optin.LOCAL_START))
    draft.replace(optin.local_path(repo))


def _commit(repo: Repo, config: Config, tip: str, text: str, title: str) -> str:
    blob = repo.git("hash-object", "-w", "--stdin", stdin=text)
    tree = repo.tree_with(tip, [f"100644 blob {blob}\t{CONFIG_PATH}"])
    body = f"\n\nApproved with the plan: {one_line(title)}\n"
    message = message_hook.first_accepted(repo, config, (f"Set the gates{body}", f"chore: set the gates{body}"))
    return repo.commit(tree, tip, message=message)


def _edited(project: Project, changes: list[Edit]) -> str:
    from harness.config import rewriting  # noqa: PLC0415 - YAML is slow to load, and few plans have a config

    return rewriting.edited(_text(project), changes)


def _text(project: Project) -> str:
    if optin.is_local(project.repo):
        return os.fsdecode(optin.local_path(project.repo).read_bytes())
    return project.repo.read(project.config.ref, CONFIG_PATH) or ""
