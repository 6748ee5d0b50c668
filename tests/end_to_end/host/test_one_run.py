"""The real Claude Code adds variables to a worker's shell, which must not make its `check` count for nothing."""

import json

import pytest

from support import actors, missions, tools
from support.model import bash


def worker(opening):
    name, _, _, _ = yield from actors.claim(opening)
    yield from actors.ok(bash("touch made && git add made && git commit -m Make && harness check"))
    yield from actors.ok(bash(f"harness submit {name}"))


@pytest.mark.parametrize("sandboxed", [False, True])
def test_a_workers_check_is_the_only_run_of_a_gate(box, host, set_up, sandboxed):
    runs = box.root / ".git/harness/ran"
    set_up(gates={"counted": {"run": f"test ! -e made || env >>{runs}"}})
    if sandboxed:
        tools.system("bwrap", "bubblewrap")
        tools.system("socat")
        (box.home / ".claude/settings.json").write_text(json.dumps({"sandbox": {"enabled": True}}))
    missions.plan(box)
    with host.model(actors.cast(None, worker)):
        box.harness("run")
    assert missions.states(box) == {"T1": "merged"}
    assert runs.read_text().count("HARNESS_WORKSPACE=") == 1
    assert ("SANDBOX_RUNTIME=" in runs.read_text()) == sandboxed
