import re
import shutil
from pathlib import Path

from support import missions
from support.missions import task
from support.repos import write_tree


def test_a_working_tree_that_vanishes_while_git_lists_them_pauses_nothing(box):
    missions.set_up(box)
    missions.plan(box)
    shim = f"""#!/bin/sh
case "$*" in *"worktree list"*) mkdir "$OUT/raced" 2>/dev/null &&
  echo 'fatal: failed to read .git/worktrees/gone/commondir: No such file or directory' >&2 && exit 128 ;; esac
exec {shutil.which("git")} "$@"
"""
    write_tree(box.folder, {"shims/git": shim})
    box.harness("run", env={"PATH": f"{box.folder}/shims:{box.env['PATH']}"})
    assert (box.folder / "raced").exists() and missions.states(box) == {"T1": "merged"}


def test_eight_parallel_tasks_leave_no_worktree_or_branch(box):
    missions.set_up(box, f'echo "$PORT $HARNESS_WORKSPACE" >> "$OUT/leases"; {missions.WORKER}', budgets={"workers": 8})
    missions.plan(box, *(task(f"T{n}") for n in range(8)))
    box.harness("run")
    assert len(set((box.folder / "leases").read_text().split())) == 16
    missions.assert_tidy(box)


def test_one_red_and_one_green_worker_each_get_their_own_verdict(box):
    worker = f'echo "$HARNESS_TASK" > "$HARNESS_TASK.txt" && {missions.COMMIT}'
    missions.set_up(box, worker, budgets={"repairs": 0})
    missions.plan(box, task("BAD"), task("GOOD"))
    box.harness("run", expect=1)
    assert missions.states(box) == {"BAD": "failed", "GOOD": "merged"}


def test_everything_removed_comes_back_with_one_printed_command(box):
    missions.set_up(box)
    missions.plan(box)
    workspace = missions.claim(box, "T1")
    box.commit({"committed.txt": "one\n"}, cwd=workspace)
    write_tree(workspace, {"committed.txt": "two\n", "new folder/caf\u00e9.txt": "three\n", "README.md": None})
    write_tree(box.folder, {"sources/precious.txt": "keep\n"})
    Path(workspace, "link").symlink_to(box.folder / "sources")
    box.harness("stop")
    box.harness("step")
    missions.assert_tidy(box)
    assert (box.folder / "sources/precious.txt").exists()
    command = re.search(r"git worktree add .*", box.harness("status").out)[0]
    assert box.run(["sh", "-c", command]).status == 0
    (restored,) = box.folder.glob("restored-*")
    assert (restored / "committed.txt").read_text() == "two\n"
    assert (restored / "new folder/caf\u00e9.txt").read_text() == "three\n"
    assert not (restored / "README.md").exists()


def test_copied_files_and_setup_arrive_and_the_secret_goes_nowhere(box):
    secret = "hunter2-very-secret"
    worker = f'test -e deps/ready && cat .env && touch loose && test "$HARNESS_ATTEMPT" = 2 && {missions.WORKER}'
    missions.set_up(
        box, worker, files={".gitignore": "deps/\n"}, copy=[".env"], setup="mkdir -p deps; touch deps/ready"
    )
    box.write({".env": f"API_KEY={secret}\n"})  # not even ignored
    missions.plan(box)
    said = box.harness("run").text
    assert missions.attempts(box) == {"T1": 2}
    assert secret not in said + box.git("log", "--all", "-p")
    assert not any(
        secret.encode() in file.read_bytes() for file in box.root.glob(".git/harness/**/*") if file.is_file()
    )


def test_a_fresh_linked_worktree_is_adopted_on_the_current_tip(box):
    missions.set_up(box)
    box.git("worktree", "add", "-q", "-b", "worktree-agent-1", "../fresh")
    box.commit({"unpushed.txt": "x\n"})
    missions.plan(box)
    assert missions.claim(box, "T1", cwd=box.folder / "fresh") == str(box.folder / "fresh")
    assert (box.folder / "fresh/unpushed.txt").exists()
    box.commit({"T1.txt": "x\n"}, cwd=box.folder / "fresh")
    box.harness("submit", "T1")
    box.harness("step")
    missions.assert_tidy(box)


def test_a_worktree_that_holds_somebodys_work_is_not_adopted(box):
    missions.set_up(box)
    box.git("worktree", "add", "-q", "-b", "mine", "../mine")
    box.commit({"mine.txt": "x\n"}, cwd=box.folder / "mine")
    missions.plan(box)
    assert missions.claim(box, "T1", cwd=box.folder / "mine") != str(box.folder / "mine")


def test_submit_refuses_nothing_a_dirty_tree_and_a_deletion_out_of_scope(box):
    missions.set_up(box, files={"src/old.txt": "x\n", "docs/guide.txt": "y\n", "yarn.lock": "z\n"})
    missions.plan(box, task("T1", paths=["src/**"]))
    workspace = missions.claim(box, "T1")
    assert "no commit changes anything" in box.harness("submit", "T1", expect=1).err
    write_tree(workspace, {"src/old.txt": None, "docs/guide.txt": None, "yarn.lock": None})
    assert "3 uncommitted files" in box.harness("submit", "T1", expect=1).err
    box.commit(cwd=workspace)
    refusal = box.harness("submit", "T1", expect=1).err
    assert "docs/guide.txt" in refusal and "src/old.txt" not in refusal and "yarn.lock" not in refusal
    box.commit({"docs/guide.txt": "y\n"}, cwd=workspace)
    box.harness("submit", "T1")
    box.harness("submit", "T1", expect=1)
