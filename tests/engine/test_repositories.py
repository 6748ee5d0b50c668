"""Repositories as people really have them: their shapes, settings, hooks and unfinished business."""

import os
import signal

import pytest

from support import missions
from support.missions import COMMIT, WORKER, task
from support.repos import Sandbox, write_tree


def clone(box, *options):
    box.git("config", "uploadpack.allowFilter", "true")
    box.git("clone", "-q", *options, f"file://{box.root}", box.folder / "clone")
    box.root = box.folder / "clone"


def add_submodule(box):
    library = box.folder / "library"
    box.git("config", "--global", "protocol.file.allow", "always")
    box.git("init", "-q", library)
    box.commit({"code": "1\n"}, cwd=library)
    box.git("submodule", "add", "-q", "../library", "vendor")
    return "git submodule update --init --quiet"


@pytest.mark.parametrize("options", [["--depth=1"], ["--filter=blob:none", "--sparse"]], ids=["shallow", "partial"])
def test_a_clone_that_lacks_history_or_content_works(box, options):
    missions.set_up(box, gates={"whole": {"run": "git log --oneline && grep -q 1 far/away"}})
    box.commit({"far/away": "1\n"})
    clone(box, *options)
    missions.plan(box)
    box.harness("run")


@pytest.mark.parametrize("shape", ["bare", "submodule"])
def test_copied_files_are_found_where_the_git_directory_is_elsewhere(box, shape):
    missions.set_up(box, f"test -f .env && {WORKER}", copy=[".env"], files={".gitignore": ".env\n"})
    if shape == "bare":
        clone(box, "--bare")
        box.git("worktree", "add", "-q", box.folder / "outer/app", "main")
    else:
        box.git("init", "-q", box.folder / "outer")
        box.git("-c", "protocol.file.allow=always", "submodule", "add", box.root, "app", cwd=box.folder / "outer")
    box.root = box.folder / "outer/app"
    box.write({".env": "A=1\n"})
    missions.plan(box)
    box.harness("run")
    assert (box.root / "T1.txt").exists()


def test_hooks_and_submodules_do_not_stop_a_workspace_and_work_in_a_submodule_is_kept(box):
    edit = "cd vendor && echo 2 > code && git commit -qam Mine && echo 3 > loose && exit 1"
    worker = f"if [ $HARNESS_ATTEMPT = 1 ]; then {edit}; else {WORKER}; fi"
    missions.set_up(box, worker, setup=add_submodule(box), gates={"there": {"run": "test -f vendor/code"}})
    box.git("config", "submodule.recurse", "true")
    write_tree(box.root / ".git/hooks", {"post-checkout": "#!/bin/sh\ntest -d node_modules\n"})
    missions.plan(box)
    kept = box.root / ".git/harness/m1/kept/a1"
    assert str(kept) in "".join(box.harness("run").out.split())
    assert box.git("log", "-1", "--format=%s", cwd=kept / "vendor") == "Mine"
    assert box.git("status", "--porcelain", cwd=kept / "vendor") == "?? loose"
    assert [path.name for path in kept.parent.iterdir()] == ["a1"]


def test_no_other_branch_is_taken_for_the_protected_one(tmp_path):
    box = Sandbox(tmp_path, "stable")
    roles = {"worker": {"command": WORKER}}
    config = {"version": 1, "gates": {"lint": missions.NO_BAD}, "roles": roles, "approvals": {"plan": "auto"}}
    box.commit({".harness/config.yaml": config})
    missions.plan(box, task("T1"), task("T2"))
    missions.claim(box, "T2")
    missions.build(box, "T1")
    box.harness("step")
    assert "T1.txt" in missions.on_main(box)
    box.git("branch", "a-topic")
    assert "Add `branch: NAME`" in box.harness("check", expect=2).err
    box.git("branch", "-m", "develop")
    for name, config in {
        "a-broken": "gates: [",
        "a-usurper": {"version": 1, "branch": "a-usurper", "gates": {}},
    }.items():
        box.git("switch", "-qc", name)
        box.commit({".harness/config.yaml": config})
    box.harness("merge", expect=3)


def test_a_set_up_that_cannot_work_is_named_before_anything_starts(box):
    box.commit({"first": "1\n"})
    missions.set_up(box)
    clone(box)
    box.git("reset", "-q", "--hard", "HEAD~")
    assert "git pull" in missions.plan(box, expect=2).err
    box.git("pull", "-q")
    box.git("branch", "harness")
    assert "git branch -m harness" in missions.plan(box, expect=2).err
    box.git("branch", "-m", "harness", "other")
    missions.plan(box, missions.task("T1"))
    box.git("branch", "harness")
    assert "git branch -m harness" in box.harness("claim", "T1", expect=2).err
    box.git("branch", "-m", "harness", "harness-setup")
    assert "Attempt 1" in box.harness("claim", "T1").out


def test_shipping_keeps_its_title_and_leaves_out_a_file_that_was_untracked(box):
    missions.set_up(box, files={"local.cfg": "shared\n"})
    # Stands in for gpg, both to sign and to comment on a signature.
    signer = "cat >/dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; echo '-----BEGIN PGP SIGNATURE-----'"
    write_tree(box.folder, {"gpg": f"#!/bin/sh\n{signer}\n"})
    for setting in ("commit.gpgSign=true", "log.showSignature=true", f"gpg.program={box.folder}/gpg", "merge.ff=false"):
        box.git("config", *setting.split("="))
    box.git("rm", "-q", "--cached", "local.cfg")
    box.write({".gitignore": "local.cfg\n", "local.cfg": "private\n"})
    box.harness("merge", "-m", "Untrack it")
    assert "local.cfg" not in missions.on_main(box)
    assert (box.root / "local.cfg").read_text() == "private\n"
    assert "\n\nUntrack it\n" in box.git("cat-file", "commit", "main")


def test_a_rebase_is_neither_shipped_half_done_nor_disturbed(box):
    missions.set_up(box)
    box.commit({"a": "1\n"})
    tip = box.commit({"b": "1\n"})
    box.run(["git", "rebase", "--exec", "false", "HEAD~2"])
    box.write({"c": "1\n"})
    for options in ([], ["-m", "More"]):
        assert "rebase is under way" in box.harness("merge", *options, expect=1).err
    missions.plan(box)
    assert "A git rebase" in box.harness("run", expect=3).out
    assert box.git("rev-parse", "main") == tip
    box.git("rebase", "--abort")
    box.harness("run")


def test_a_task_can_be_merged_from_its_own_workspace(box):
    missions.set_up(box)
    missions.plan(box)
    workspace = missions.claim(box, "T1")
    box.commit({"T1.txt": "done\n"}, cwd=workspace)
    box.person("submit", "T1", cwd=workspace)
    box.person("merge", "T1", cwd=workspace)
    missions.assert_tidy(box)


@pytest.mark.parametrize("upset", ["renamed branch", "moved repository", "line endings"])
def test_uncommitted_work_is_kept_whatever_became_of_its_workspace(box, upset):
    missions.set_up(box)
    missions.plan(box)
    workspace = missions.claim(box, "T1")
    write_tree(workspace, {"précis 1.txt": "precious\r\n"})
    if upset == "renamed branch":
        box.git("branch", "-m", "mine", cwd=workspace)
    elif upset == "moved repository":
        box.root = box.root.rename(box.folder / "moved")
    else:
        box.git("config", "core.autocrlf", "input")
        box.git("config", "core.safecrlf", "true")
    box.harness("resume")
    box.harness("run")
    assert box.git("show", "refs/harness/m1/T1-a1:précis 1.txt") == "precious"


def test_a_verdict_dies_when_a_repair_only_moves_a_line(box):
    worker = f"if [ $HARNESS_ATTEMPT = 1 ]; then echo check >> f; else printf 'check\\nwrite\\n' > f; fi; {COMMIT}"
    late = "echo '{verdict: request_changes, findings: [{severity: P0, summary: It checks too late.}]}'"
    reviewer = f"if head -1 f | grep -q check; then {missions.APPROVE}; else {late}; fi"
    missions.set_up(box, worker, reviewer, {"review": {"agent": "critic", "paths": ["f"]}}, {"f": "write\n"})
    missions.plan(box)
    box.harness("run")
    assert missions.attempts(box) == {"T1": 2}


def test_a_commit_that_a_person_dropped_does_not_come_back_with_a_task(box):
    missions.set_up(box, "true")
    box.commit({"mistake": "1\n"})
    missions.plan(box)
    missions.build(box, "T1")
    box.git("reset", "-q", "--hard", "HEAD~")
    box.harness("run")
    assert {"mistake", "T1.txt"} & missions.on_main(box) == {"T1.txt"}


def test_what_setup_or_a_hook_leaves_behind_holds_nothing_up(box):
    missions.set_up(box, "echo 1 > T1.txt && git add T1.txt && git commit -qm Build", setup="touch generated.lock")
    write_tree(box.root / ".git/hooks", {"post-merge": '#!/bin/sh\nsleep 300 &\necho $! > "$OUT/pid"\n'})
    missions.plan(box)
    try:
        box.harness("run")
    finally:
        os.kill(int((box.folder / "pid").read_text()), signal.SIGTERM)
    assert missions.attempts(box) == {"T1": 1}


def test_a_run_does_not_start_where_git_cannot_commit(box):
    missions.set_up(box)
    write_tree(box.home, {".gitconfig": "[user]\nuseConfigOnly = true\n"})
    missions.plan(box)
    assert "git config user.name" in box.harness("run", expect=2).err
    assert missions.attempts(box) == {"T1": 0}


def test_a_squashed_branch_does_not_merge_twice(box):
    missions.set_up(box, merge="squash")
    box.git("switch", "-qc", "topic")
    box.commit({"HEAD": "a file with a revision's name\n"})
    box.harness("merge")
    assert "nothing here" in box.harness("merge", expect=1).err


def test_tasks_that_all_add_to_one_file_take_turns_and_need_nobody(box):
    worker = (
        f'if [ $HARNESS_ATTEMPT = 1 ]; then echo $HARNESS_TASK >> log; else sed -i.old "/^[<|=>]/d" log; fi; {COMMIT}'
    )
    missions.set_up(box, worker, files={"log": "\n", ".gitignore": "*.old\n"}, budgets={"workers": 6})
    missions.plan(box, *(task(f"T{number}") for number in range(6)))
    box.harness("run")
    assert len(box.git("show", "main:log").split()) == 6


@pytest.mark.parametrize(
    ("file", "again", "status"),
    [("api", "The organisation check is still missing.", 0), ("$PWD/T1.txt", "A regression.", 1)],
    ids=["reworded", "absolute path and exit status 1"],
)
def test_a_finding_that_still_stands_blocks_however_a_program_reports_it(box, file, again, status):
    write_tree(box.folder, {"said-1": "The endpoint skips the organisation check.", "said-2": again})
    finding = f'{{severity: P1, file: {file}, line: 1, summary: $(cat "$OUT/said-$HARNESS_ATTEMPT")}}'
    reviewer = f'echo "{{verdict: request_changes, findings: [{finding}]}}"; exit {status}'
    missions.set_up(box, f"echo unchecked > api; {WORKER}", reviewer, budgets={"repairs": 1})
    missions.plan(box)
    box.harness("run", expect=1)
    assert missions.attempts(box) == {"T1": 2}


def test_shipping_comes_home_after_a_dirty_submodule_and_a_formatting_hook(box):
    add_submodule(box)
    missions.set_up(box)
    write_tree(box.root / ".git/hooks", {"pre-commit": "#!/bin/sh\necho formatted > new\n"})
    box.write({"vendor/code": "2\n", "new": "raw\n"})
    assert "submodule vendor" in box.harness("merge", "-m", "Add", expect=1).err
    box.write({"vendor/code": "1\n"})
    box.harness("merge", "-m", "Add", expect=1)
    box.harness("merge", "-m", "Format")
    missions.assert_tidy(box)


@pytest.mark.parametrize("fails", ["at the door", "for a worker"])
def test_a_signer_that_fails_spends_nothing_and_says_what_to_do(box, fails):
    missions.set_up(box, f"echo once >> drafts; {COMMIT}", budgets={"repairs": 0})
    missions.plan(box)
    if fails == "at the door":
        missions.build(box, "T1")
    write_tree(box.folder, {"gpg": "#!/bin/sh\necho 'The key is locked' >&2; exit 2\n"})
    for setting in ("commit.gpgSign=true", f"gpg.program={box.folder}/gpg"):
        box.git("config", *setting.split("="))
    said = " ".join(box.harness("run", expect=3).out.split())
    assert all(text in said for text in ("could not sign", "git config commit.gpgSign false", "harness resume m1"))
    box.git("config", "commit.gpgSign", "false")
    box.harness("resume")
    box.harness("run")
    assert missions.attempts(box) == {"T1": 1}
    assert fails == "at the door" or box.git("show", "main:drafts") == "once\nonce"
