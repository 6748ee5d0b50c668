"""The door for pull requests, with the real gh against the stand-in."""

import json

import pytest

from support import missions
from support.missions import task


def set_up(box, hub, ci=lambda head: "success", **config):
    missions.set_up(box, deliver="pr", ci={"grace": 0}, **config)
    box.git("push", "-q", "origin", "main")
    hub.require("build")
    hub.ci = lambda head: hub.check(
        head, "build", ci(head), "2027-01-01T00:00:00.0Z \x1b[31mboom\x1b[0m\n##[error]exit 1\nclean-up"
    )


def publish(box, hub, **config):
    set_up(box, hub, **config)
    missions.plan(box)
    box.harness("run", expect=3)
    hub.pulls[1]["draft"] = False


def test_a_mission_ends_in_a_draft_that_one_command_merges(box, hub):
    worker = f'cat >"$OUT/brief-$HARNESS_TASK"; test -f theirs.txt && {missions.WORKER}'
    set_up(box, hub, lambda head: "success" if "delivery.txt" in hub.files(head) else "failure", worker=worker)
    start = hub.push({"theirs.txt": "not yet fetched\n"})
    hub.fail("POST", "/pulls", "lose reply")
    missions.plan(box, task("T1"), task("T2", "T1"), goal="Thank @everyone ``` and close #7")
    assert "harness merge m1" in box.harness("run", expect=3).out

    (pull,) = hub.pulls.values()
    assert pull["draft"] and "T2: Build T2" in pull["body"] and pull["body"].count("```") == 2
    assert hub.tip() == start and hub.count("POST", "/pulls") == 1
    repair = (box.folder / "brief-delivery").read_text()
    assert "The check build fails" in repair and "boom" in repair and "clean-up" not in repair
    assert "It is a draft" in box.person("merge", expect=1).err

    pull["draft"] = False
    key = f"merge-1-{pull['head']['sha'][:12]}"
    assert f"harness approve {key}" in box.harness("merge", "m1", expect=3).err
    box.person("approve", key)
    box.harness("merge", "m1")
    assert hub.files() >= {"theirs.txt", "T1.txt", "T2.txt", "delivery.txt"}
    assert box.git("rev-parse", "main") == hub.tip()
    assert missions.status(box)["mission"]["state"] == "complete"
    done = [
        data["what"].split()[0]
        for _, text, _ in missions.events(box, "action")
        if (data := json.loads(text))["state"] == "done"
    ]
    assert done == ["push", "open", "push", "merge"]
    missions.assert_tidy(box)


def test_a_push_that_lacks_the_workflow_scope_says_how_to_get_it(box, hub):
    set_up(box, hub)
    refusal = "refusing to allow an OAuth App to create or update workflow `ci.yml` without `workflow` scope"
    (hook := hub.bare / "hooks/pre-receive").write_text(f"#!/bin/sh\necho '{refusal}'; exit 1\n")
    missions.plan(box)
    assert "gh auth refresh --scopes workflow" in box.harness("run", expect=3).text
    hook.unlink()
    box.person("resume")
    assert "harness merge m1" in box.harness("run", expect=3).out


def test_tasks_that_are_one_commit_each_are_not_squashed_into_one(box, hub):
    publish(box, hub, merge="squash")
    box.person("merge")
    assert hub.method == "rebase"


def test_a_merge_whose_reply_is_lost_is_not_sent_again(box, hub):
    publish(box, hub)
    hub.fail("PUT", "/merge", "lose reply")
    box.person("merge")
    assert hub.count("PUT", "/merge") == 1
    assert missions.states(box)["delivery"] == "merged"


def test_what_lands_was_gated_on_the_tip_that_it_lands_on(box, hub):
    publish(box, hub, gates={"alone": {"run": "! { test -f T1.txt && test -f rival.txt; }"}})
    tip = hub.push({"rival.txt": "fine without T1\n"})
    assert "alone fails" in box.person("merge", expect=1).out
    assert hub.tip() == tip and missions.states(box)["delivery"] == "rejected"


def test_a_branch_that_must_be_up_to_date_is_brought_up_to_date(box, hub):
    publish(box, hub)
    hub.mergeable = lambda pull: "clean" if "late.txt" in hub.files(pull["head"]["sha"]) else "behind"
    hub.push({"late.txt": "fine\n"})
    box.person("merge")
    assert hub.files() >= {"late.txt", "T1.txt"}


def test_a_commit_that_someone_pushed_is_judged_before_it_merges(box, hub):
    publish(box, hub)
    hub.push({"theirs.txt": "BAD\n"}, hub.pulls[1]["head"]["ref"])
    box.person("merge", expect=1)
    box.harness("step")
    assert missions.states(box)["delivery"] == "rejected" and not hub.count("PUT", "/merge")


def test_a_merge_made_on_github_completes_the_mission(box, hub):
    publish(box, hub)
    hub.merge(1, "squash")
    box.harness("run")
    missions.assert_tidy(box)


def test_ci_that_stays_red_ends_within_the_budget(box, hub):
    set_up(box, hub, lambda head: "failure")
    missions.plan(box)
    box.harness("run", expect=1)
    assert missions.status(box)["mission"]["state"] == "budget_exhausted"


def test_a_check_that_cannot_arrive_spends_no_repair(box, hub):
    set_up(box, hub, lambda head: "cancelled")
    missions.plan(box)
    assert "it ended as cancelled" in box.harness("run", expect=3).out
    assert missions.attempts(box)["delivery"] == 0


def test_a_plain_change_takes_the_same_door(box, hub):
    set_up(box, hub)
    hub.settings["allow_merge_commit"] = False
    box.write({"fix.txt": "fixed\n"})
    box.person("merge", "-m", "Fix it")
    assert "fix.txt" in hub.files() and hub.git("rev-list", "--merges", "main") == ""
    assert box.git("rev-parse", "HEAD") == hub.tip()
    missions.assert_tidy(box)


def test_work_added_after_its_pull_request_merged_gets_another(box, hub):
    set_up(box, hub)
    box.git("switch", "-qc", "topic")
    box.commit({"first.txt": "1\n"})
    box.harness("merge", expect=3)
    hub.merge(1, "squash")
    box.commit({"second.txt": "2\n"})
    assert "/pull/2" in box.person("merge").out
    assert "second.txt" in hub.files()


def test_a_push_that_is_turned_down_waits_for_a_person_and_is_not_in_doubt(box, hub):
    set_up(box, hub)
    box.write({".git/hooks/pre-push": "#!/bin/sh\necho Not on a Friday; exit 1\n", "fix.txt": "fixed\n"})
    assert "Not on a Friday" in box.person("merge", "-m", "Fix it", expect=3).out
    assert box.harness("act").out.startswith("failed")
    box.write({".git/hooks/pre-push": None})
    box.person("merge")
    assert "fix.txt" in hub.files()


def test_check_works_offline_and_work_waits_for_a_pushed_config(box, hub):
    missions.set_up(box, deliver="pr")
    assert "git push origin main" in box.harness("doctor", expect=None).out
    assert "git push origin main" in missions.plan(box, expect=2).err
    box.git("push", "-q", "origin", "main")
    hub.bare.rename(box.folder / "gone")
    box.git("switch", "-qc", "topic")
    box.commit({"a.txt": "BAD\n"})
    assert "failed  lint" in box.harness("check", expect=1).out
    assert hub.calls == []


@pytest.mark.parametrize(
    ("url", "chosen"),
    [
        ("git@github.com:acme/app.git", True),
        ("https://me@github.com/acme/app/", True),
        ("https://example.com/a/b", False),
    ],
)
def test_init_chooses_pull_requests_for_github(box, url, chosen):
    box.commit({"README.md": "hello\n"})
    box.git("remote", "add", "origin", url)
    box.harness("init", "--yes")
    assert ("deliver: pr" in (box.root / ".harness/config.yaml").read_text()) == chosen


def test_a_pull_request_merges_under_the_config_of_that_time(box, hub):
    publish(box, hub)
    config = box.git("show", "main:.harness/config.yaml")
    hub.push({".harness/config.yaml": f"{config}\nprotect: [T1.txt]\n"})
    assert "changes the rules that judge work: T1.txt" in box.person("merge", expect=3).out
    box.person("approve")
    box.harness("run", expect=3)
    hub.push({".harness/config.yaml": f"{config}\nbudgets: {{hours: 9}}\n"})
    box.person("merge")
    assert "T1.txt" in hub.files()
