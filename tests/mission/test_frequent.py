"""The calls that agents make on every turn, whose time goes mostly to imports."""

import sys
import sysconfig

from support import missions
from support.tools import ROOT

HEAVY = {"click", "dataclasses", "hashlib", "jinja2", "jsonschema", "pathspec", "pygments", "rich", "shutil", "yaml"}
HEAVY |= {"harness.mission.history", "harness.report.board"}


def test_next_status_and_claim_import_nothing_heavy(box):
    missions.set_up(box, files={".harness/rules/worker.md": "Be brief."})
    missions.plan(box)
    box.write({"../python": f'#!/bin/sh\nexec {sys.executable} -X importtime "$@"\n'})
    packages = f"{ROOT}/src:{sysconfig.get_path('purelib')}"
    env = {"HARNESS_PYTHON": str(box.folder / "python"), "HARNESS_PYTHONPATH": packages}
    for call, answer in (("next --json", "T1"), ("status --json", "ready"), ("claim T1", "Be brief.")):
        done = box.harness(*call.split(), env=env)
        loaded = {line.rpartition("|")[2].strip() for line in done.err.splitlines()}
        assert answer in done.out and "harness.store" in loaded
        needed = {"hashlib", "shutil"} if call.startswith("claim") else set()  # to find and copy dependencies
        assert not (HEAVY - needed) & loaded, call


def test_a_brief_names_the_files_of_each_merged_need(box):
    missions.set_up(box, worker=None)
    missions.plan(box, missions.task("A"), missions.task("B"), missions.task("C", "A", "B"))
    missions.build(box, "A", {"a": "", "a two.txt": ""})
    missions.build(box, "B", {"b.txt": ""})
    box.harness("step")
    assert "A (Build A) changed: a, a two.txt\nB (Build B) changed: b.txt" in box.harness("claim", "C").out
