"""Turn lessons into changes to their targets."""

from __future__ import annotations

import json
import os
import shlex
import textwrap
from typing import Any

import yaml

from harness.config import validating
from harness.config.optin import CONFIG_PATH
from harness.knowledge import lessons
from harness.knowledge.citations import Tree
from harness.knowledge.lessons import Lesson
from harness.knowledge.pages import parse_page
from harness.knowledge.upkeep import PAGE_BYTES, check_page
from harness.learning import recurrence
from harness.project import Project
from harness.system.documents.parsing import decode
from harness.system.errors import BadInput, Refused
from harness.system.globs import matching
from harness.system.text import one_line


class Patch:
    """The protected branch's files, as the lessons so far leave them."""

    def __init__(self, project: Project, tip: str) -> None:
        self.project, self.tip = project, tip
        self.files: dict[str, str | None] = {}

    def read(self, path: str) -> str | None:
        return self.files[path] if path in self.files else self.project.repo.read(self.tip, path)

    def add(self, lesson: Lesson, faulty: str) -> None:
        """Add a lesson's text or check. `faulty` is a commit that has the fault, where one is known."""
        if self.project.repo.git("ls-tree", "--full-tree", self.tip, "--", lesson.target).startswith("120000"):
            raise Refused(f"{lesson.target} is a link.\nName the file that it points to as the target.")
        if lesson.check:
            self._add_check(lesson, faulty)
        elif lesson.mark not in (self.read(target := self._home_of(lesson)) or ""):
            self._add_text(lesson, target)

    def _home_of(self, lesson: Lesson) -> str:
        """A lesson for fewer files than its target gets an entry of its own, so that other tasks need not read it."""
        text = self.read(lesson.target)
        if text is None or not lesson.paths or lesson.mark in text:
            return lesson.target
        files = self.project.repo.files(self.tip)
        covered = matching(parse_page(os.fsencode(text), lesson.target).paths or ["**"], files)
        return lesson.own_entry if set(matching(lesson.paths, files)) < set(covered) else lesson.target

    def _add_text(self, lesson: Lesson, target: str) -> None:
        old = self.read(target)
        if old is None:
            head = f"---\npaths: {json.dumps(lesson.paths, ensure_ascii=False)}\n---\n" if lesson.paths else ""
            new = f"{head}{_item(lesson)}"
        else:
            own = parse_page(os.fsencode(old), target).paths
            files = self.project.repo.files(self.tip)
            if lesson.paths and matching(own or ["**"], files) != matching(lesson.paths, files):
                raise Refused(
                    f"{target} is for {', '.join(own) or 'all files'}, and {lesson.id} for {', '.join(lesson.paths)}.\n"
                    "Give the lesson the same paths, or a new file as its target."
                )
            in_list = old.rstrip().rpartition("\n")[2].startswith(("- ", "  "))
            added = ("\n" if in_list else "\n\n") + _item(lesson)
            new = old.rstrip() + (added.replace("\n", "\r\n") if "\r\n" in old else added)
        if len(parse_page(os.fsencode(new), target).body.encode()) > PAGE_BYTES:
            raise Refused(
                f"{lesson.id} would take {target} past {PAGE_BYTES} bytes.\n"
                f"Choose a new target, or first shorten that one: harness apply {target} --shorter DRAFT"
            )
        if old is None:
            check_page(Tree(self.project.repo), os.fsencode(new), target)
        self.files[target] = new

    def _add_check(self, lesson: Lesson, faulty: str) -> None:
        if not (committed := self.read(CONFIG_PATH)):
            raise BadInput(f"{lesson.id} adds a check, which needs a committed config. Run: harness init --promote")
        text = decode(os.fsencode(committed), CONFIG_PATH)
        known, advice = validating.validated(text.encode(), CONFIG_PATH), one_line(lesson.text, 400)
        if command := lesson.check.get("refuse"):
            if any(rule["command"] == command for rule in known.get("guard", {}).get("refuse", [])):
                return
            text = _inserted(text, ["guard", "refuse"], [{"command": command, "message": advice}])
        elif lesson.id in known["gates"]:
            return
        else:
            run = lesson.check.get("run") or self._search(lesson, faulty)
            gate = {"run": f"{run} || {{ echo {shlex.quote(advice)}; exit 1; }}"}
            text = _inserted(text, ["gates"], {lesson.id: gate | ({"paths": lesson.paths} if lesson.paths else {})})
        validating.validated(text.encode(), f"{CONFIG_PATH} with {lesson.id}")
        self.files[CONFIG_PATH] = text
        for one in recurrence.landed(self.project):
            if one.lesson.id == lesson.repeats and not one.lesson.check:
                self._retire(one.lesson)

    def _search(self, lesson: Lesson, faulty: str) -> str:
        """A command that fails where the pattern occurs, once that is shown to tell the fault from today's code."""
        # As in .gitignore, a name with no slash in it is found at any depth.
        globs = [path.removeprefix("/") if "/" in path.rstrip("/") else f"**/{path}" for path in lesson.paths]
        places = [*(f":(glob){glob}" for glob in globs), ":!.harness", f":!{lessons.FOLDER}"]
        search = ["grep", "-nIE", "-e", lesson.check["forbid"]]
        now = self.project.repo.attempt(*search, self.tip, "--", *places)
        if now.returncode > 1:
            raise BadInput(f"{lesson.id}: {now.stderr.strip()}\nGive `forbid` an extended regular expression.")
        if now.stdout:
            place = one_line(now.stdout.split("\n")[0].removeprefix(f"{self.tip}:"))
            raise Refused(
                f"{lesson.id} would fail on today's code, at {place}\nNarrow its `forbid`, or fix that first."
            )
        if faulty and self.project.repo.attempt(*search, faulty, "--", *places).returncode == 1:
            raise Refused(
                f"{lesson.id} would not have caught the fault, in commit {faulty[:12]}.\n"
                f"Fit its `forbid` to: git show {faulty[:12]}:{lesson.file}"
            )
        return f"git {shlex.join([*search, '--', *places])}; test $? = 1"

    def _retire(self, lesson: Lesson) -> None:
        """Take a lesson's text out of the knowledge base, now that a check enforces it."""
        target = self._home_of(lesson)
        old = self.read(target) or ""
        if _item(lesson) in old:
            new = old.replace(_item(lesson), "")
            body = new.partition("\n---\n")[2] if new.startswith("---") else new
            self.files[target] = new if body.strip() else None


def _item(lesson: Lesson) -> str:
    return f"- {textwrap.indent(lesson.text, '  ')[2:]}\n"


def _inserted(text: str, place: list[str], addition: dict[str, object] | list[object]) -> str:
    """YAML with an entry or item put first at `place`. All else stays as typed, comments too."""
    node: Any = yaml.compose(text)
    for depth, key in enumerate(place):
        inner = next((value for name, value in node.value if name.value == key), None)
        if inner is None:
            for missing in reversed(place[depth:]):
                addition = {missing: addition}
            break
        node = inner
    flow = json.dumps(addition, ensure_ascii=False)
    if isinstance(node, yaml.ScalarNode):  # a key with nothing after it
        return f"{text[: node.start_mark.index]} {flow}{text[node.end_mark.index :]}"
    if node.flow_style:
        start = node.start_mark.index + 1
        return f"{text[:start]}{flow[1:-1]}{', ' if node.value else ''}{text[start:]}"
    start = text.rfind("\n", 0, node.start_mark.index) + 1
    block = yaml.safe_dump(addition, sort_keys=False, allow_unicode=True, width=1000)
    return text[:start] + textwrap.indent(block, " " * node.start_mark.column) + text[start:]
