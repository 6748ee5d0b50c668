"""Tools other than Bash, and decisions that depend on more of the repository's state."""

import json

from support.guarded import Guarded
from support.repos import write_tree

SETTINGS = {"enabledPlugins": {"harness@harness": True}, "permissions": {"allow": []}}


def test_editors_cannot_touch_state_hooks_or_refs(guarded):
    for name in (".git/harness/state.db", ".git/hooks/pre-commit", ".git/refs/heads/main", ".git/config"):
        assert guarded.tool("Write", {"file_path": str(guarded.root / name), "content": ""}).status == 2, name
    for name in (".git/info/exclude", ".gitignore", ".harness/config.yaml"):
        assert guarded.tool("Write", {"file_path": str(guarded.root / name), "content": ""}).status == 0, name


def test_settings_may_change_in_any_way_that_leaves_the_hooks_on(guarded):
    for folder in (guarded.root, guarded.home):
        write_tree(folder, {".claude/settings.json": SETTINGS})
        file = str(folder / ".claude/settings.json")

        def edit(old, new, file=file):
            return guarded.tool("Edit", {"file_path": file, "old_string": old, "new_string": new}).status

        assert edit("[]", '["Bash(ls)"]') == 0
        assert edit("true", "false") == 2
        assert edit('"permissions"', '"disableAllHooks": true, "permissions"') == 2
        assert guarded.tool("Write", {"file_path": file, "content": "{}"}).status == 2
        assert guarded.tool("Write", {"file_path": file, "content": json.dumps(SETTINGS | {"model": "x"})}).status == 0
        assert guarded.ask(f"rm -r {folder}/.claude").status == 2
        assert guarded.ask(f"cat {file}").status == 0


def test_every_tool_that_runs_commands_is_judged(guarded):
    guarded.git("remote", "set-url", "origin", "git@example.invalid:acme/shop.git")
    shop = {"owner": "acme", "repo": "shop"}
    for name, given, status in [
        ("PowerShell", {"command": "git push origin HEAD:main"}, 2),
        ("Monitor", {"command": "git reset --hard"}, 2),
        ("mcp__shell__run", {"command": ["git", "reset", "--hard"]}, 2),
        ("mcp__shell__run", {"command": "git", "args": ["clean", "-f"]}, 2),
        ("mcp__shell__run", {"command": "git reset --hard", "cwd": str(guarded.home)}, 0),
        ("mcp__git__git_merge", {"repo_path": str(guarded.root), "branch": "main"}, 0),
        ("mcp__git__git_push", {"repo_path": str(guarded.root), "branch": "main"}, 2),
        ("mcp__files__write_file", {"path": ".git/hooks/pre-push", "content": ""}, 2),
        ("mcp__files__read_file", {"path": ".git/hooks/pre-push"}, 0),
        ("mcp__github__merge_pull_request", shop, 2),
        ("mcp__github__merge_pull_request", {"owner": "acme", "repo": "docs"}, 0),
        ("mcp__github__push_files", shop | {"branch": "main"}, 2),
        ("mcp__github__push_files", shop | {"branch": "feature"}, 0),
        ("Bash", {"command": "gh pr merge 4 -R acme/docs"}, 0),
        ("Bash", {"command": "gh pr merge 4 -R acme/shop"}, 2),
    ]:
        assert guarded.tool(name, given).status == status, (name, given)


def test_the_command_that_a_refusal_offers_works_and_keeps_the_work(guarded):
    guarded.write({"it's here.txt": "draft"})
    command = "git reset --hard && git clean -fd"
    while (done := guarded.ask(command)).status:
        remedy = done.err.splitlines()[1].split("`")[1]
        assert guarded.ask(remedy).status == 0
        guarded.shell(remedy)
    guarded.shell(f"{command} && git stash pop && git stash pop")
    assert "TOKEN_EDIT" in (guarded.root / "app.py").read_text()
    assert (guarded.root / "it's here.txt").read_text() == "draft"


def test_a_stash_whose_changes_are_back_in_the_tree_may_be_dropped(tmp_path):
    box = Guarded(tmp_path, setup=["stash"])
    box.git("stash", "apply")
    assert box.ask("git stash drop").status == 0


def test_following_upstream_may_not_drop_commits_that_only_the_protected_branch_holds(tmp_path):
    box = Guarded(tmp_path, "main")
    box.commit()
    assert "only main holds" in box.ask("git reset --hard origin/main").err
    assert box.ask("git branch rescue && git reset --hard origin/main").status == 0
    box.git("branch", "rescue")
    assert box.ask("git reset --hard origin/main").status == 0
    assert "only main holds" in box.ask("git branch -D rescue && git reset --hard origin/main").err


def test_hooks_kept_in_the_tree_may_be_set_up_and_edited_but_not_removed(guarded):
    guarded.write({"tools/checks/pre-commit": "#!/bin/sh\n"})
    assert guarded.ask("git config core.hooksPath tools/checks").status == 2
    guarded.shell("rm .git/hooks/*")
    assert guarded.ask("git config core.hooksPath tools/checks").status == 0
    guarded.git("config", "core.hooksPath", "tools/checks")
    assert guarded.ask("echo true >> tools/checks/pre-commit").status == 0
    assert guarded.ask("rm tools/checks/pre-commit").status == 2
    assert guarded.ask("git config --unset core.hooksPath").status == 2


def test_a_stash_belongs_to_the_tree_that_made_it_whatever_is_checked_out_since(tmp_path):
    box = Guarded(tmp_path, setup=["wtclean"])
    other = box.folder / "wt"
    box.shell("git switch -q --detach; git stash -q; git switch -q feature")
    assert f"another working tree, {box.root}" in box.ask("git stash pop", cwd=other).err
    assert box.ask("git switch main && git stash pop").status == 0
    (other / "README.md").unlink()
    assert box.ask("git stash && make test; git stash pop", cwd=other).status == 0
    box.shell("git stash -q", cwd=other)
    box.git("worktree", "remove", other)
    assert box.ask("git stash pop").status == 0
