"""One task of a mission, judged by the tests gates."""

import json

from gates.tests.projects import PYTEST
from support import missions
from support.repos import write_tree

GATES = {"tests": {"tests": "python -m pytest -q tests"}}


def mission(branch, work, *, gates=GATES, files=PYTEST.files, **task):
    """Run one task whose worker writes `work`. Returns its state, and everything that the gates said."""
    box = branch.box
    write_tree(box.folder / "work", work)
    files = files | {".gitignore": "__pycache__\ntarget\n"}
    missions.set_up(box, f'cp -R "$OUT/work/." . && {missions.COMMIT}', None, gates, files, budgets={"repairs": 0})
    missions.plan(box, missions.task("T1", **{"kind": "feature", **task}))
    box.harness("run", expect=None)
    return missions.states(box)["T1"], box.harness("show", "T1", expect=None).text + json.dumps(missions.status(box))


def planned(branch, files, command, gate=None, **tasks):
    """Approve a plan of these tasks. Returns a function that claims one, commits its work, and runs `check` there."""
    box = branch.box
    gates = {"tests": {"tests": command, **(gate or {})}} if command else {"lint": {"run": "true"}}
    ignored = {".gitignore": "__pycache__\nnode_modules\ntarget\n"}
    missions.set_up(box, None, None, gates, files | ignored, budgets={"workers": len(tasks)})
    missions.plan(box, *(missions.task(name, **fields) for name, fields in tasks.items()))
    workspaces = {}

    def check(name, expect, work=None):
        if name not in workspaces:
            workspaces[name] = missions.claim(box, name)
        if work:
            box.commit(work, cwd=workspaces[name])
        return box.harness("check", cwd=workspaces[name], expect=expect).out

    return check
