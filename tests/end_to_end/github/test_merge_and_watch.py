"""What `merge --pr` and `watch` refuse, and how they meet GitHub's pages, limits and silences."""

import time

import pytest

from harness.door.github.bots import is_high
from support import missions


@pytest.fixture
def head(box, hub):
    """The head of pull request 1, which has passed."""
    missions.set_up(box, deliver="pr", ci={"grace": 0}, files={".gitignore": "*.local\nnode_modules\n"})
    box.git("push", "-q", "origin", "main")
    commit = hub.push({"a.txt": "a\n"}, "topic")
    hub.open("topic")
    hub.check(commit, "harness")
    return commit


def test_merge_names_every_obstacle(box, hub, head):
    hub.pulls[1]["draft"], hub.page_size = True, 2
    hub.require("red", "slow", "gone")
    hub.require("forged", app=15368)
    hub.protected_checks = ["classic"]
    for name, conclusion in {"optional": "failure", "slow": None, "red": "failure"}.items():
        hub.check(head, name, conclusion)
    hub.check(head, "forged", app={"id": 7, "slug": "other"})
    hub.say("rabbit[bot]", "![P1 Badge](p1.svg) Rows leak", hub.inline)
    hub.push({"b.txt": "b\n"}, "child", "topic")
    hub.open("child", base="topic")
    said = box.person("merge", "--pr", "1", expect=1).err
    for fact in ("a draft", "failed  red", "pending slow", "absent  gone", "absent  forged", "absent  classic"):
        assert fact in said
    assert "Rows leak" in said and "#2 is stacked" in said and "optional" not in said
    assert not hub.count("PUT", "/merge")


def test_a_pull_request_that_nothing_gated_is_refused(box, hub, head):
    hub.check_runs[0]["name"] = "build"
    assert "harness: nothing is running" in box.person("merge", "--pr", "1", expect=1).err


def test_an_administrator_does_not_walk_past_a_rule(box, hub, head):
    hub.mergeable = "blocked"
    assert "required review" in box.person("merge", "--pr", "1", expect=1).err


def test_a_finding_on_the_last_page_blocks_until_it_is_answered(box, hub, head):
    hub.page_size = 2
    hub.say("rabbit[bot]", "Nit: a high value here reads oddly.", hub.inline)
    replied, resolved, last = (
        hub.say("rabbit[bot]", f"**High Severity**\n{n}", hub.inline) for n in ("r", "s", "Last")
    )
    hub.say("dev", "Fixed.", hub.inline, in_reply_to_id=replied["id"])
    for login in ("rabbit[bot]", "guest"):
        hub.say(login, "No answer.", hub.inline, in_reply_to_id=last["id"])
    hub.resolved.add(resolved["id"])
    review = hub.say("owl[bot]", "Please rework.", hub.reviews, state="CHANGES_REQUESTED")
    assert "2 high-severity findings" in box.person("merge", "--pr", "1", expect=1).err
    hub.resolved.add(last["id"])
    hub.say("dev", f"{review['html_url']} is mistaken.")
    box.person("merge", "--pr", "1")


@pytest.mark.parametrize(
    ("text", "high"),
    [
        ("_⚠️ Potential issue_ | _🔴 Critical_", True),
        ("_🛠️ Refactor suggestion_ | _🟠 Major_", True),
        ("![security-high](https://example.com/high.svg)", True),
        ("<sub>Severity: HIGH | Confidence: 0.9</sub>", True),
        ("[P0] The token is logged", True),
        ("### Critical issue: injection", True),
        ("_⚠️ Potential issue_ | _🟡 Minor_", False),
        ("![P2 Badge](p2.svg) High-level naming", False),
        ("No high-severity issues found.", False),
        ("| Critical | 0 |", False),
        ("High cohesion is critical here.\nConfidence: high", False),
        ("```\nseverity: high\n```", False),
    ],
)
def test_a_label_is_told_from_a_word(text, high):
    assert is_high(text) == high


def test_limits_and_errors_are_waited_out(box, hub, head):
    spent = {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": int(time.time())}
    hub.fail("GET", "/check-runs", (403, {"message": "API rate limit exceeded"}, spent))
    hub.fail("GET", "/reviews", (502, "Bad gateway", {}))
    hub.fail("PUT", "/merge", (429, {"message": "secondary rate limit"}, {"Retry-After": 0}))
    box.person("merge", "--pr", "1")
    assert hub.pulls[1]["merged"] and not hub.faults


def test_a_long_limit_is_a_refusal(box, hub, head):
    hub.fail("GET", "/pulls/1", (403, {"message": "API rate limit exceeded"}, {"Retry-After": 3000}))
    assert "Try again in 50 minutes" in box.harness("watch", "1", expect=1).err


def test_a_merge_of_unknown_result_is_never_repeated(box, hub, head):
    hub.fail("PUT", "/merge", "lose request")
    assert "nobody knows" in box.person("merge", "--pr", "1", expect=3).err
    assert hub.count("PUT", "/merge") == 1
    box.person("act", f"merge-1-{head[:12]}", "--did-not-happen")
    box.person("merge", "--pr", "1")


def test_a_head_that_moves_at_the_last_moment_does_not_merge(box, hub, head):
    class Pushing(dict):
        def __ror__(self, defaults):
            hub.push({"late.txt": "unchecked\n"}, "topic")
            return defaults

    hub.settings = Pushing()  # the last thing that is read before the merge
    assert "Head branch was modified" in box.person("merge", "--pr", "1", expect=1).err
    assert not hub.pulls[1]["merged"]


@pytest.mark.parametrize("is_admin", [False, True])
def test_classic_protection_keeps_history_linear(box, hub, head, is_admin):
    hub.classic, hub.is_admin = {"requiresLinearHistory"}, is_admin
    box.person("merge", "--pr", "1")
    assert hub.method == "squash"


def test_a_fine_grained_token_reads_jobs_and_passes_nothing_that_it_cannot_see(box, hub, head):
    hub.is_fine_grained = True
    hub.run(head)
    hub.check(head, "build", "failure")
    assert "failed  build" in box.harness("watch", "1", expect=1).err
    hub.check(head, "build")
    hub.mergeable = "unstable"
    assert "cannot read the checks of other apps" in box.harness("watch", "1", expect=1).err
    hub.mergeable = "clean"
    box.person("merge", "--pr", "1")


def test_a_workflow_that_waits_for_approval_is_no_pass_unless_it_only_starts_the_gate(box, hub, head):
    hub.run(head, "request", conclusion="action_required", workflow_id=2, path=".github/workflows/harness-request.yml")
    tests = hub.run(head, "tests", conclusion="action_required")
    assert "tests: it waits for a maintainer's approval" in box.harness("watch", "1", expect=1).err
    tests["conclusion"] = "success"
    box.harness("watch", "1")


def test_doctor_asks_github_and_takes_no_other_forge_for_it(box, hub, head):
    assert "they go to acme/app" in box.harness("doctor", expect=None).out
    box.git("remote", "set-url", "origin", "http://gitlab.localhost/acme/app.git")
    said = box.harness("doctor", expect=None).out
    assert "gitlab.localhost is not a GitHub" in said and "they go to" not in said


@pytest.mark.parametrize("where", ["ruleset", "classic protection"])
def test_a_merge_queue_is_used_where_the_rules_have_one(box, hub, head, where):
    if where == "ruleset":
        hub.rules.append({"type": "merge_queue"})
    else:
        hub.classic.add("isMergeQueueEnabled")
    box.person("merge", "--pr", "1")
    assert hub.pulls[1]["merged"] and not hub.count("PUT", "/merge")


@pytest.mark.parametrize(("left", "stays"), [("node_modules/x", False), ("notes.local", True), ("draft.txt", True)])
def test_the_sweep_takes_only_worktrees_that_hold_nothing(box, hub, head, left, stays):
    box.git("fetch", "-q")
    box.git("worktree", "add", "-q", "../topic", "topic")
    box.write({f"../topic/{left}": "mine\n"})
    box.person("merge", "--pr", "1")
    assert (box.folder / "topic").exists() == stays


def test_watch_waits_and_the_newer_run_of_a_check_counts(box, hub, head):
    hub.check(head, "build", "failure")
    hub.check(head, "build", None)
    assert "is not in after 0 seconds" in box.harness("watch", "1", "--timeout", "0", expect=1).err
    watcher = missions.spawn(box, "watch", "1")
    assert any("pending build" in line for line in watcher.stdout)
    hub.check(head, "build")
    assert "has passed" in watcher.communicate()[0]


def test_one_workflow_does_not_hide_the_failure_of_another(box, hub, head):
    for number, conclusion in ((1, "failure"), (2, "success")):
        hub.run(head, workflow_id=number, check_suite_id=number)
        hub.check(head, "test", conclusion, suite=number)
    assert "failed  test" in box.harness("watch", "1", expect=1).err


def test_watch_says_why_a_check_cannot_arrive(box, hub, head):
    def reason():
        return box.harness("watch", "1", expect=1).err

    hub.require("build")
    assert "nothing is running that could report it" in reason()
    hub.mergeable = "dirty"
    assert "conflicts with main" in reason()
    run = hub.run(head, conclusion="action_required")
    assert "waits for a maintainer's approval" in reason()
    hub.statuses.append(
        (head, {"context": "build", "state": "pending", "description": "", "target_url": run["html_url"]})
    )
    assert "its run has ended" in reason()
    hub.pulls[1]["state"] = "closed"
    assert "it was closed" in reason()


def test_a_missing_sign_in_says_what_to_do(box, hub, head):
    assert "gh auth login" in box.harness("watch", "1", env={"GH_TOKEN": ""}, expect=1).err
