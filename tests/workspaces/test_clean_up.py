"""What goes with a workspace or a mission, and what never does."""

import os
import shutil
import subprocess
import time
from pathlib import Path

import psutil
import pytest

from harness.system import locks
from support import missions
from support.repos import write_tree
from support.tools import HARNESS

KEPT = "refs/harness/m1/T1-a1"


def claimed(box, **config):
    missions.set_up(box, None, **config)
    missions.plan(box)
    return Path(missions.claim(box, "T1"))


def stop(box, **options):
    box.harness("stop", **options)
    box.harness("step", "m1", **options)


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_workspace_is_emptied_before_others_have_to_wait_for_its_removal(box):
    workspace = claimed(box, files={"src/a.py": "A = 1\n"})
    write_tree(box.folder, {"outside/mine.txt": "mine\n"})
    (workspace / "link").symlink_to(box.folder / "outside")
    box.harness("stop")
    with locks.lock(box.root / ".git/harness/locks/worktrees"):
        step = missions.spawn(box, "step", "m1")
        missions.until(lambda: not (workspace / "src").exists(), seconds=30)
    step.communicate()
    missions.assert_tidy(box)
    assert box.git("show", f"{KEPT}:src/a.py") == "A = 1"
    assert (box.folder / "outside/mine.txt").exists() and not workspace.exists()


def test_a_server_that_a_worker_started_ends_with_its_workspace_and_a_persons_shell_does_not(box):
    server = "python3 -c \"import subprocess as s; print(s.Popen(['sleep', '300'], start_new_session=True).pid)\""
    # From a subshell, or it would be the worker's own child for as long as the worker lives.
    bystander = '(env -i "$(which setsid)" sleep 300 & echo $! > "$OUT/bystander")'
    missions.set_up(box, f'{server} > "$OUT/server"; {bystander}; {missions.WORKER}')
    missions.plan(box)
    box.harness("run")
    pids = {name: int((box.folder / name).read_text()) for name in ("server", "bystander")}
    alive = [name for name, pid in pids.items() if is_alive(pid)]
    for name in alive:
        psutil.Process(pids[name]).kill()
    assert alive == ["bystander"]


def test_a_workspace_outlasts_a_check_that_runs_in_it(box):
    workspace = claimed(box, gates={"slow": {"run": 'touch "$OUT/began"; until test -e "$OUT/go"; do sleep 0.1; done'}})
    box.commit({"T1.txt": "x\n"}, cwd=workspace)
    with subprocess.Popen([HARNESS, "check"], cwd=workspace, env=box.env, stdin=subprocess.DEVNULL) as check:
        try:
            missions.until((box.folder / "began").exists)
            stop(box)
            assert (workspace / "T1.txt").exists()
        finally:
            (box.folder / "go").touch()
    assert check.returncode == 0
    box.harness("step", "m1")
    missions.assert_tidy(box)


def test_edits_that_git_status_hides_are_kept(box):
    workspace = claimed(box, files=dict.fromkeys(["assumed", "skipped", "sparse"], "shared\n"))
    box.git("update-index", "--assume-unchanged", "assumed", cwd=workspace)
    box.git("update-index", "--skip-worktree", "skipped", "sparse", cwd=workspace)
    box.harness("explain", "git reset --hard", cwd=workspace)
    write_tree(workspace, {"assumed": "mine\n", "skipped": "mine\n", "sparse": None})
    assert "assumed" in box.harness("explain", "git reset --hard", cwd=workspace, expect=1).text
    stop(box)
    assert box.git("diff", "--name-status", "main", KEPT).split() == ["M", "assumed", "M", "skipped"]


@pytest.mark.parametrize("damage", ["git checkout -q --orphan new", "git rm -rq --cached .", "rm .git; git init -q"])
def test_a_workspace_that_cannot_be_snapshotted_is_set_aside_without_its_secrets(box, damage):
    box.write({".env": "KEY=secret-value-1\n", ".git/info/exclude": ".env\n"})
    workspace = claimed(box, copy=[".env"])
    assert box.run(["sh", "-c", f"echo precious > draft.txt; {damage}"], cwd=workspace).status == 0
    stop(box)
    aside = box.root / ".git/harness/m1/kept/a1"
    assert (aside / "draft.txt").exists() and not (aside / ".env").exists()
    assert str(aside) in box.harness("status").out.replace("\n", "")
    missions.assert_tidy(box)


def test_a_copy_of_the_repository_leaves_the_originals_workspace_alone(box):
    workspace = claimed(box, teardown='touch "$OUT/torn-down"')
    write_tree(workspace, {"draft.txt": "precious\n"})
    copy = shutil.copytree(box.root, box.folder / "copy")
    stop(box, cwd=copy)
    assert len(box.git("worktree", "list", cwd=copy).splitlines()) == 1
    assert not (box.folder / "torn-down").exists()
    stop(box)
    assert box.git("show", f"{KEPT}:draft.txt") == "precious"


def test_work_survives_a_rename_of_the_repository_under_a_run(box):
    missions.set_up(box, 'echo precious > draft.txt; mv "$OUT/repo" "$OUT/renamed"')
    missions.plan(box)
    assert "no longer at" in box.harness("run", expect=2).err
    box.root = box.folder / "renamed"
    stop(box)
    assert box.git("show", f"{KEPT}:draft.txt") == "precious"


def test_a_mission_leaves_one_checkout_one_ref_and_no_copied_secret(box):
    box.write({".env": "KEY=secret-value-1\n", ".git/info/exclude": ".env\n"})
    together = 'test -e .env && touch "$OUT/{}" && until test -e "$OUT/{}"; do sleep 0.1; done'
    gates = {"one": {"run": together.format(1, 2)}, "two": {"run": together.format(2, 1)}}
    missions.set_up(box, f'{missions.WORKER}; git rev-parse HEAD > "$OUT/built"', gates=gates, copy=[".env"])
    missions.plan(box)
    box.harness("run")
    pools = box.folder / "cache/checkouts"
    assert [clone.name for clone in pools.glob("*/gate-*")] == ["gate-1"]
    assert not list(pools.glob("*/*/.env"))
    built = (box.folder / "built").read_text().strip()
    for options in ([], ["--contains", built]):
        assert box.git("for-each-ref", "--format=%(refname)", *options, "refs/harness") == "refs/harness/archive"
    assert not list(box.root.glob(".git/harness/locks/*-[aT]1"))


def test_checkouts_go_once_their_repository_has_gone_or_a_week_has_passed(box):
    missions.set_up(box)
    pools, week_ago = box.folder / "cache/checkouts", time.time() - 8 * 24 * 3600
    clones = {}
    for name in ("deleted", "idle", "recent"):
        box.harness("check", cwd=shutil.copytree(box.root, box.folder / name))
        (clones[name],) = set(pools.glob("*/gate-1")) - set(clones.values())
    shutil.rmtree(box.folder / "deleted")
    for path in (clones["idle"], clones["idle"] / ".git", pools / "swept"):
        os.utime(path, (week_ago, week_ago))
    box.harness("check")
    assert [name for name, clone in clones.items() if clone.exists()] == ["recent"]
    missions.until(lambda: not any((pools / "trash").iterdir()))


def test_nobody_waits_while_expired_checkouts_are_deleted(box):
    missions.set_up(box)
    pools, week_ago = box.folder / "cache/checkouts", time.time() - 8 * 24 * 3600
    install = pools / "0123abcd/installed/key"
    write_tree(install, {"files/node_modules/index.js": ""})
    os.utime(install, (week_ago, week_ago))
    with locks.lock(pools / "trash.lock"):  # as if deleting took for ever
        box.harness("check")
        assert not install.exists() and list(pools.glob("trash/*/files/node_modules/index.js"))


def test_a_lock_whose_file_is_discarded_still_has_one_holder(tmp_path, monkeypatch):
    path, flock = tmp_path / "lock", locks.fcntl.flock

    def discard_first(*arguments):
        monkeypatch.undo()
        locks.discard(path)
        flock(*arguments)

    monkeypatch.setattr(locks.fcntl, "flock", discard_first)
    with locks.lock(path):
        locks.discard(path)
        assert locks.is_held(path)
