"""The workflows that `ci init` writes, as GitHub's linters and a careful reader see them."""

import json

import pytest
import yaml

from end_to_end.github import description, programs
from support.tools import ROOT

SOURCE = f"https://example.invalid/harness.git#{'1' * 40}"


@pytest.mark.parametrize("source", [SOURCE, "./tools/harness/"])
def test_the_workflows_pass_actionlint_and_zizmor(box, source):
    box.opt_in({"tools/harness/bin/harness": "#!/bin/sh\n"}, deliver="pr")
    box.harness("ci", "init", "--source", source)
    for linter in ([programs.conda("actionlint") / "actionlint"], [programs.zizmor(), "--offline", "--pedantic", "."]):
        done = box.run(linter)
        assert done.status == 0, done.text


def test_no_job_that_runs_the_work_can_write_and_no_shell_line_holds_an_expression(box):
    box.opt_in(deliver="pr")
    printed = box.harness("ci", "init", "--source", SOURCE).out
    description.check_request("post", "/repos/{owner}/{repo}/rulesets", json.loads(printed.splitlines()[-2]))
    untrusted = []
    for path in (box.root / ".github/workflows").iterdir():
        workflow = yaml.safe_load(path.read_text())
        assert workflow["permissions"] == {}
        for name, job in workflow["jobs"].items():
            lines = "\n".join(step.get("run", "") for step in job["steps"])
            assert "${{" not in lines
            if any(f" ci {verb} " in lines for verb in ("judge", "work", "collect")):
                untrusted.append(name)
                assert job["permissions"] == {"contents": "read"} and "outputs" not in job
                assert json.dumps(job).count("secrets.") == json.dumps(job).count("secrets.ANTHROPIC_API_KEY")
    assert sorted(untrusted) == ["collect", "gates", "review", "work"]


def test_the_workflows_install_the_claude_code_that_the_tests_run():
    tested = json.loads((ROOT / "tests/tools/claude/package.json").read_text())["devDependencies"]
    locked = json.loads((ROOT / "src/harness/ci/claude/package-lock.json").read_text())["packages"]
    assert locked[""]["dependencies"] == tested
    assert not any("resolved" in package for package in locked.values())


def test_a_second_run_keeps_the_source_and_loses_no_edit(box):
    box.opt_in()
    box.harness("ci", "init", "--source", SOURCE)
    assert "up to date" in box.harness("ci", "init").out
    gate = box.root / ".github/workflows/harness-gate.yml"
    gate.write_text(gate.read_text() + "# mine\n")
    box.harness("ci", "init", expect=1)
    box.harness("ci", "init", "--force", expect=1)
    assert "# mine" in gate.read_text()
    box.commit()
    box.harness("ci", "init", "--force")
    assert "# mine" not in gate.read_text()


@pytest.mark.parametrize("ref", ["", "main", "v1", "refs/tags/v1"])
def test_the_source_is_pinned_to_the_named_ref_and_not_to_one_that_ends_like_it(box, ref):
    wanted = box.opt_in()
    box.git("tag", "-a", "v1", "-m", "Release")
    other = box.git("commit-tree", "-m", "Other", "HEAD^{tree}")
    for name in ("heads/topic/main", "tags/wip/v1", "remotes/origin/HEAD", "tags/wip/v2"):
        box.git("update-ref", f"refs/{name}", other)
    assert f" at {wanted}." in box.harness("ci", "init", "--source", f"file://{box.root}#{ref}").out
    assert "has no v2" in box.harness("ci", "init", "--source", f"file://{box.root}#v2", expect=2).err


@pytest.mark.parametrize(
    "source", ["no/such/folder", "https://me:token@example.invalid/h.git", "file:///none", "${{ x }}"]
)
def test_a_source_that_cannot_work_writes_nothing(box, source):
    box.opt_in()
    box.harness("ci", "init", "--source", source, expect=2)
    assert not (box.root / ".github").exists()


def test_the_steps_refuse_to_run_outside_a_workflow(box):
    box.opt_in(deliver="pr")
    assert "step of the workflows" in box.harness("ci", "dispatch", expect=2).err
