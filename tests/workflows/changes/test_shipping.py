"""What `harness merge` takes from the person's checkout, and what becomes of submodules."""

import pytest

from support import missions
from support.missions import COMMIT, task
from support.repos import write_tree


def test_only_what_is_staged_lands_even_after_a_rejection(box):
    missions.set_up(box, files={"notes": "1\n"})
    box.write({"a.txt": "BAD\n", "notes": "half an idea\n", "private": "p\n"})
    box.git("add", "a.txt")
    said = box.harness("merge", "-m", "Add a", expect=1).err
    assert "Committed 1 file:\n  a.txt\nLeft out 2 files:\n  notes\n  private\n" in said
    box.write({"a.txt": "good\n"})
    box.harness("merge", "-m", "Mend a")
    assert box.git("diff", "--name-only", "main^", "main") == "a.txt"
    assert box.git("status", "--short", "--branch") == "## main\n M notes\n?? private"


def test_half_a_file_can_be_staged(box):
    missions.set_up(box)
    box.write({"README.md": "staged\n"})
    box.git("add", "README.md")
    box.write({"README.md": "staged\nunfinished\n"})
    box.harness("merge", "-m", "Greet")
    assert box.git("show", "main:README.md") == "staged"
    assert box.git("status", "--short", "--branch") == "## main\n M README.md"


def test_a_commit_that_a_hook_refuses_leaves_nothing_staged(box):
    missions.set_up(box)
    write_tree(box.root / ".git/hooks", {"pre-commit": "#!/bin/sh\n! grep -q raw a\n"})
    box.write({"a": "raw\n", "b": "1\n"})
    box.harness("merge", "-m", "Add", expect=1)
    box.write({"a": "fine\n"})
    box.harness("merge", "-m", "Add")
    assert box.git("show", "main:a", "main:b") == "fine\n1"


def test_a_change_that_was_reviewed_and_dropped_can_still_merge(box):
    missions.set_up(box)
    box.git("switch", "-qc", "topic")
    box.commit({"a": "1\n"})
    box.harness("merge", "--dry-run")
    box.person("approve", "m1/change", "--drop")
    box.harness("merge")
    assert "a" in missions.on_main(box)


def test_a_review_with_findings_is_no_error_in_a_session(box):
    missions.set_up(box)
    box.write({"a.txt": "BAD\n"})
    assert "a.txt:1:BAD" in missions.call(box, "harness merge --dry-run").out
    box.harness("merge", "--dry-run", expect=1)
    missions.call(box, "harness merge -m Add", expect=1)


def test_a_branch_can_go_on_after_it_was_squashed(box):
    missions.set_up(box, merge="squash")
    box.git("switch", "-qc", "topic")
    for text in ("one", "two", "three"):
        box.commit({"a": text}, f"Say {text}")
        box.harness("merge")
    assert box.git("show", "main:a") == "three"
    assert box.git("log", "-1", "--format=%B", "main").startswith("Say three\n\nHarness-Task")


@pytest.fixture
def library(box):
    """The repository of the submodule `vendor`, one commit ahead of it."""
    folder = box.folder / "library"
    box.git("config", "--global", "protocol.file.allow", "always")
    box.git("init", "-q", "-b", "main", folder)
    box.commit({"code": "1\n"}, cwd=folder)
    box.git("submodule", "add", "-q", "../library", "vendor")
    box.commit({"code": "2\n"}, cwd=folder)
    return folder


BUMP = f"git submodule -q update --init; git -C vendor pull -q origin main; {COMMIT}"


def test_a_bump_reaches_the_users_checkout_and_a_stale_one_never_undoes_it(box, library):
    missions.set_up(box, BUMP)
    old = box.git("rev-parse", "main:vendor")
    missions.plan(box)
    box.harness("run")
    missions.assert_tidy(box)
    box.git("checkout", "-q", old, cwd=box.root / "vendor")
    box.write({"README.md": "typo\n"})
    assert "Left out 1 file:\n  vendor" in box.harness("merge", "-m", "Fix a typo").err
    assert box.git("rev-parse", "main:vendor") == box.git("rev-parse", "HEAD", cwd=library)


def test_a_worker_whose_submodule_lags_does_not_undo_a_bump(box, library):
    missions.set_up(box, worker=None)
    missions.plan(box)
    workspace = missions.claim(box, "T1")
    box.git("submodule", "-q", "update", "--init", cwd=workspace)
    box.git("pull", "-q", "origin", "main", cwd=box.root / "vendor")
    bumped = box.commit()
    box.git("merge", "-q", "main", cwd=workspace)
    box.commit({"a": "1\n"}, cwd=workspace)
    box.harness("submit", "T1")
    assert "moves the submodule vendor back" in " ".join(box.harness("merge", "T1", expect=1).out.split())
    assert box.git("rev-parse", "main") == bumped


def test_a_pointer_that_nobody_can_fetch_waits_until_it_is_pushed(box, library):
    worker = "git submodule -q update --init; echo 3 > vendor/code; git -C vendor commit -qam 3"
    missions.set_up(box, f'{worker}; git clone -q vendor "$OUT/copy"; {COMMIT}')
    missions.plan(box)
    assert "nobody could fetch it" in " ".join(box.harness("run", expect=3).out.split())
    box.git("push", "-q", library, "HEAD:refs/heads/fix", cwd=box.folder / "copy")
    box.harness("run")
    assert (box.root / "vendor/code").read_text() == "3\n"


def test_a_repository_that_is_committed_by_accident_does_not_land(box):
    missions.set_up(box, f"git init -q app; git -C app commit -q --allow-empty -m App; {COMMIT}")
    missions.plan(box, task("T1"))
    assert ".gitmodules does not name" in " ".join(box.harness("run", expect=3).out.split())
