"""A gate's checkout and a worker's worktree behave as the user's own does."""

import shutil

import pytest

from support import missions
from support.repos import Sandbox, write_tree

ROT13 = "tr a-z n-za-m"


def gate(command):
    return {"gate": {"run": command}}


def check_again(box, files=None, expect=0):
    box.commit(files or {"count": box.git("rev-parse", "HEAD")})
    return box.harness("check", expect=expect)


def test_branches_tags_and_remotes_are_the_users_as_they_are_now(box):
    box.opt_in(gates=gate("git for-each-ref >$OUT/refs; git remote get-url origin >$OUT/url; git tag litter"))
    box.env["OUT"] = str(box.folder)
    box.git("tag", "v1")
    box.git("branch", "topic")
    box.harness("check")
    box.git("tag", "-d", "v1")
    box.git("branch", "-m", "topic", "topic/inner")
    box.git("remote", "add", "origin", str(box.folder / "upstream"))
    box.git("update-ref", "refs/remotes/origin/trunk", "HEAD")
    box.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/trunk")
    box.git("tag", "-am", "Two", "v2")
    box.harness("check")
    assert (box.folder / "refs").read_text().strip() == box.git("for-each-ref")
    assert (box.folder / "url").read_text().strip() == str(box.folder / "upstream")


def test_a_pass_against_an_older_main_lands_nothing(box):
    box.opt_in(gates=gate("git diff --exit-code --diff-filter=M origin/main -- '*.sql'"))
    box.git("switch", "-qc", "work")
    added = box.commit({"1.sql": "a"})
    check_again(box, {"1.sql": "edited"})
    box.git("branch", "-f", "main", added)
    box.harness("merge", expect=1)


def test_a_gate_cannot_push_to_the_users_repository(box):
    box.opt_in(gates=gate("! git push origin HEAD:refs/heads/pushed"))
    box.harness("check")
    assert "pushed" not in box.git("branch")


@pytest.mark.parametrize(
    "mess",
    [
        "git update-index --skip-worktree data && echo stale >data",
        "git update-index --assume-unchanged data && echo stale >data",
        "git sparse-checkout set --no-cone /count",
        "git config filter.f.smudge 'echo stale' && echo 'data filter=f' >.git/info/attributes && rm data",
        "git replace HEAD:data $(echo stale | git hash-object -w --stdin) && rm data",
        "rm -rf .git",
    ],
)
def test_what_one_run_does_to_git_does_not_reach_the_next(box, mess):
    box.opt_in({"data": "fresh\n"}, gates=gate(f"grep fresh data && {mess}"))
    box.harness("check")
    check_again(box)


def test_a_filter_with_a_key_in_the_git_directory_works_for_workers_and_gates(box):
    write_tree(box.root, {".git/vault/key": ""})
    for direction in ("clean", "smudge"):
        box.git("config", f"filter.vault.{direction}", f'test -e "$(git rev-parse --git-dir)/vault/key" && {ROT13}')
    box.git("config", "filter.vault.required", "true")
    files = {".gitattributes": "*.dat filter=vault\n", "a.dat": "hello\n"}
    missions.set_up(box, f"grep hello a.dat && {missions.WORKER}", gates=gate("grep hello a.dat"), files=files)
    missions.plan(box)
    box.harness("run")
    assert missions.attempts(box) == {"T1": 1}
    assert (box.root / ".git/vault/key").exists()


def test_files_are_written_again_when_their_conversion_changes(box):
    box.opt_in({"a.dat": "hello\n"}, gates=gate("grep hello a.dat"))
    box.harness("check")
    included = box.folder / "included"
    included.write_text(f'[filter "rot"]\nsmudge = {ROT13}\n')
    box.git("config", "--global", f"includeIf.gitdir:{box.root}/.path", str(included))
    check_again(box)
    check_again(box, {".gitattributes": "*.dat filter=rot\n"}, expect=1)
    included.write_text("")
    box.harness("check")


def test_a_file_that_is_modified_from_checkout_is_nobodys_edit(box):
    worker = "touch -t 200001010000 old*; echo new >new && git add new && git commit -qm New"
    missions.set_up(box, worker, gates=gate("git diff --exit-code"), files={"old file.txt": "a\r\n"})
    box.write({".gitattributes": "*.txt text\n"})
    box.git("add", ".gitattributes")
    box.git("commit", "-qm", "Call it text")
    missions.plan(box, missions.task("T1"), missions.task("T2"))
    edited = missions.claim(box, "T2")
    box.commit({"other": ""}, cwd=edited)
    write_tree(edited, {"old file.txt": "b\r\n"})
    assert "old file.txt" in box.harness("submit", "T2", cwd=edited, expect=1).text
    untouched = missions.claim(box, "T1")
    assert box.run(["sh", "-c", worker], cwd=untouched).status == 0
    box.harness("check", cwd=untouched)
    box.harness("submit", "T1", cwd=untouched)


def test_nested_submodules_need_no_remote(box):
    box.git("config", "--global", "protocol.file.allow", "always")
    inner, outer = (Sandbox(box.folder / name) for name in ("inner", "outer"))
    inner.commit({"value": "1\n"})
    box.git("submodule", "-q", "add", str(inner.root), "inner", cwd=outer.root)
    outer.commit()
    box.git("submodule", "-q", "add", str(outer.root), "vendor/outer")
    update = "git submodule update --init --recursive --quiet"
    assert box.run(["sh", "-c", update]).status == 0
    for remote in (inner, outer):
        shutil.rmtree(remote.folder)
    reads = "cd vendor/outer/inner && grep 1 value && test ! -e litter"
    spoils = gate(f"{reads} && touch litter && echo 2 >value")
    missions.set_up(box, f"({reads}) && {missions.WORKER}", gates=spoils, setup=update)
    missions.plan(box, missions.task("T1"), missions.task("T2", "T1"))
    box.harness("run")
    assert missions.attempts(box) == {"T1": 1, "T2": 1}
    assert not missions.events(box, "set_aside")


@pytest.mark.parametrize("folder", [".husky/_", ".husky"], ids=["husky 9", "husky 8"])
def test_the_repositorys_commit_hooks_run_in_a_worktree(box, folder):
    missions.set_up(box, files={".husky/pre-commit": '#!/bin/sh\n. "$(dirname "$0")/_/husky.sh"\n'})
    rejects = "#!/bin/sh\n! git grep --cached BAD -- '*.txt'\n"
    box.write({".husky/_/.gitignore": "*\n", ".husky/_/pre-commit": rejects, ".husky/_/husky.sh": rejects})
    box.git("config", "core.hooksPath", folder)
    missions.plan(box)
    workspace = missions.claim(box, "T1")
    box.commit({"good.txt": "good\n"}, cwd=workspace)
    assert box.git("show", "--name-only", "--format=", cwd=workspace) == "good.txt"
    write_tree(workspace, {"good.txt": "BAD\n"})
    assert box.run(["git", "commit", "-am", "Bad"], cwd=workspace).status == 1


def test_by_default_no_folder_above_a_checkout_is_hidden(box):
    (box.home / ".cache").mkdir()
    (box.home / ".cache/harness").symlink_to(box.env.pop("HARNESS_CACHE"))
    box.opt_in(gates=gate('case "${PWD#$HOME}" in "$PWD" | */.*) exit 1 ;; esac'))
    box.harness("check")
