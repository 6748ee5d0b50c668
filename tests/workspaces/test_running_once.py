"""A gate runs once for a tree, whoever asks, but a pass in one environment says nothing of another."""

from support import missions


def runs(box):
    return len((box.folder / "runs").read_text().split())


def test_a_workers_check_serves_the_check_after_submit_and_the_door(box):
    as_in_bash = "CLAUDECODE=1 AI_AGENT=claude GIT_EDITOR=true SHELL=/bin/zsh harness check"
    env = {"PYTHONPATH": "$PWD/src:$PYTHONPATH", "URL": "http://localhost:$PORT/$HARNESS_WORKSPACE"}
    box.env["PYTHONPATH"] = "/opt/shared"
    box.write({".env": "A=1\n"})
    gates = {"lint": {"run": "echo run >>$OUT/runs"}}
    files = {".gitignore": ".env\n"}
    missions.set_up(box, f"{missions.WORKER} && {as_in_bash}", gates=gates, files=files, env=env, copy=[".env"])
    missions.plan(box)
    box.harness("run")
    assert missions.states(box) == {"T1": "merged"}
    assert runs(box) == 1


def test_a_pass_from_another_environment_lands_nothing(box):
    box.opt_in(gates={"lint": {"run": 'test "$SKIP" = lint || ! grep TODO *.md'}})
    box.git("switch", "-qc", "work")
    box.commit({"README.md": "TODO\n"})
    box.harness("check", env={"SKIP": "lint"})
    box.harness("merge", expect=1)
    assert box.git("show", "main:README.md") == "hello"


def test_a_pass_does_not_outlive_the_packages_that_it_borrowed(box):
    box.write({"node_modules/left/index.js": ""})
    files = {".gitignore": "node_modules\n", "package.json": {"dependencies": {}}}
    box.opt_in(files, gates={"lint": {"run": "test -e node_modules/left"}})
    box.harness("check")
    (box.root / "node_modules/left").rename(box.root / "node_modules/right")
    box.harness("check", expect=1)


def test_two_who_ask_at_the_same_moment_share_each_run(box):
    # Each gate goes on only once both callers have started, which the gate `meet` shows.
    wait = "until [ $(wc -l <$OUT/met) -ge 2 ]; do sleep 0.05; done"
    gates = {"meet": {"run": "echo >>$OUT/met; false"}, "lint": {"run": f"{wait}; echo lint >>$OUT/runs"}}
    gates["tests"] = {"tests": f"{wait}; echo tests >>$OUT/runs; python -m unittest", "needs": []}
    test = "import unittest\nclass T(unittest.TestCase):\n    def test_one(self): pass\n"
    missions.set_up(box, gates=gates, files={"test_one.py": test})
    (box.folder / "met").touch()
    callers = [missions.spawn(box, "check") for _ in range(2)]
    assert all("lint" in caller.communicate()[0] for caller in callers)
    assert sorted((box.folder / "runs").read_text().split()) == ["lint", "tests"]
