"""A team's own rules, `harness explain` and `harness off`."""

from harness.system.store import Store
from support.guarded import Guarded

RULES = [
    {"command": "npm install", "message": "Use `pnpm add`."},
    {"command": "terraform apply -auto-approve", "message": "Run `terraform plan`."},
    {"command": "git push --force", "message": "Use --force-with-lease."},
]


def test_a_team_rule_matches_the_command_and_not_the_text(tmp_path):
    box = Guarded(tmp_path, guard={"refuse": RULES})
    box.git("config", "alias.shove", "push --force")
    for command in ("npm install x", "cd src && sudo npm --prefix web install", "ls\nbash -c '/usr/bin/npm install'"):
        done = box.ask(command)
        assert (done.status, "Use `pnpm add`." in done.err) == (2, True)
    assert box.ask("terraform -chdir=a apply plan.out -auto-approve").status == 2
    assert "--force-with-lease" in box.ask("git -C src shove").err
    for command in ("npm run install", "echo npm install", "pnpm install", "terraform apply", "cd / && npm install"):
        assert box.ask(command).status == 0, command
    assert box.ask("git push --force-with-lease").status == 0


def test_rules_come_from_the_protected_branch_as_it_is_now(tmp_path):
    box = Guarded(tmp_path)
    box.opt_in(guard={"refuse": RULES})
    assert box.ask("npm install").status == 0
    box.git("branch", "-f", "main", "feature")
    assert box.ask("npm install").status == 2


def test_explain_gives_the_hooks_decision_and_runs_nothing(guarded):
    command = "touch made; git checkout main && git merge feature"
    assert guarded.harness("explain", command, expect=1).out.startswith(guarded.ask(command).err)
    assert guarded.harness("explain", "git push -u origin HEAD").out.startswith("Allowed")
    assert not (guarded.root / "made").exists()


def test_only_a_person_switches_the_guard_off_and_it_is_on_the_record(guarded):
    push = "git push origin HEAD:main"
    typed = {"command_name": "harness:off", "command_args": "1h hot fix"}
    guarded.harness("off", expect=1)
    guarded.person("off", expect=1, env={"CLAUDECODE": "1"})
    guarded.hook("UserPromptExpansion", env={"CLAUDE_CODE_SESSION_ATTENDED": "0"}, **typed)
    assert guarded.ask("echo 9999999999 > .git/harness/guard-off").status == 2
    assert guarded.ask(push).status == 2

    guarded.hook("UserPromptExpansion", env={"CLAUDE_CODE_SESSION_ATTENDED": "1"}, **typed)
    assert guarded.ask(push).status == 0
    assert "off until" in guarded.harness("status").out
    assert "off until" in guarded.harness("explain", push).out
    (event,) = Store(guarded.root / ".git/harness").events("", kind="guard_off")
    assert (event.data["minutes"], event.data["reason"]) == (60, "hot fix")

    guarded.person("off", "0")
    assert guarded.ask(push).status == 2
    guarded.person("off", "25h", expect=2)
