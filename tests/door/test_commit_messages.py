"""What the door writes in the history."""

import pytest

from harness.door.conventions import Convention
from harness.door.messages import Commit, Message, wrapped_prose
from harness.engine.state.commit_messages import of_task
from harness.system.git import Author
from support import missions
from support.missions import task
from support.repos import write_tree

TYPED = ["feat(cart): add coupons", "fix: round once", "Set up harness"]
UPKEEP = ["build: mocha@9", "build: eslint@7", "docs: add an example", "ci: cache"]
UNTYPED = ["Release 3.1", "Fix rounding", "Add coupons"]
NAMES = "Harness-Task: m1/T1\nHarness-Receipt: m1"


@pytest.mark.parametrize(
    ("history", "written", "expected"),
    [
        ([], [], "Filter posts by tag"),
        (["Add coupons", "Round once"], ["feat: x"], "Filter posts by tag"),
        (["Added coupons.", "Rounded once."], [], "Filter posts by tag."),
        (TYPED, [], "feat: filter posts by tag"),
        (TYPED, ["wip", "fix(blog): x"], "fix(blog): filter posts by tag"),
        (UPKEEP + UNTYPED, [], "Filter posts by tag"),
        (UPKEEP + UNTYPED + TYPED, [], "feat: filter posts by tag"),
        ([*UPKEEP, "Set up harness", "Initial commit"], [], "feat: filter posts by tag"),
        (["feat: Add coupons", "fix: Round once"], [], "feat: Filter posts by tag"),
        (["cart: add coupons", "blog: paginate"], [], "blog: filter posts by tag"),
        (["cart: add coupons", "net/http: retry"], [], "posts: filter posts by tag"),
        (["[cart] Add coupons", "[Blog] Paginate"], [], "[Blog] Filter posts by tag"),
        (["SHOP-1 Add coupons", "SHOP-2 Round"], [], "Filter posts by tag"),
        (["SHOP-1 Add coupons", "SHOP-2 Round"], ["SHOP-9 x"], "SHOP-9 Filter posts by tag"),
        (["✨ Add coupons", "🐛 Round"], ["✨ x"], "✨ Filter posts by tag"),
    ],
)
def test_a_subject_follows_the_history(history, written, expected):
    paths = ["blog/posts/views.py"]
    assert (
        Convention.of(history).subject("Filter posts by tag", written=written, kind="feature", paths=paths) == expected
    )


def test_a_body_of_one_long_line_is_wrapped_and_a_list_is_not():
    listed = "- " + "item " * 30
    first, second = wrapped_prose(f"{'Because ' * 30}\n\n{listed}").split("\n\n")
    assert max(map(len, first.splitlines())) <= 72 and second == listed


def test_upkeep_keeps_its_type_where_features_have_none():
    assert (
        Convention.of(UPKEEP + UNTYPED).subject("Add a guide", written=[], kind="docs", paths=[]) == "docs: add a guide"
    )


def test_names_keep_their_case():
    assert Convention.of(TYPED).subject("API keys expire", written=[], kind="fix", paths=[]) == "fix: API keys expire"


@pytest.mark.parametrize(
    ("original", "expected"),
    [
        (["Let readers narrow the list"], "Let readers narrow the list"),
        (["wip on the list"], "Filter posts by tag"),
        (["changes"], "Filter posts by tag"),
        (["Add tests for filtering posts by tag", "Filter the posts by their tag"], "Filter the posts by their tag"),
        (["Add the model", "Add the view"], "Filter posts by tag"),
    ],
)
def test_the_workers_subject_is_kept_where_it_describes_the_task(original, expected):
    texts = [*original, "Escape the tag when filtering posts\n\nIt allowed XSS."]
    work = [Commit(text, Author("A", "a@x"), Message.parse(text)) for text in texts]
    assert str(of_task("Filter posts by tag", "Why.", work, work[:-1]).message) == f"{expected}\n\nWhy.\n"


@pytest.mark.parametrize("rest", [", and so keep the filter", " and to the feeds"])
def test_a_long_subject_ends_where_it_makes_sense_and_loses_nothing(rest):
    short = Message(f"feat: add tags to posts{rest}", "Why.").within(32)
    assert short == Message("feat: add tags to posts", f"Add tags to posts{rest}\n\nWhy.")


def test_footers_survive_and_no_work_can_name_another_task():
    text = "feat: x\n\nWhy.\n\nBREAKING CHANGE: tags are\nrequired\nCloses #4\n\nharness-task: m9/T9\nAcked-by: B"
    assert Message.parse(text) == Message(
        "feat: x", "Why.", ("BREAKING CHANGE: tags are\nrequired", "Closes #4", "Acked-by: B")
    )


def hook(box, script, folder=".git/hooks"):
    write_tree(box.root / folder, {"commit-msg": f"#!/bin/sh\n{script}\n"})


def landed(box, form="%B"):
    return box.git("log", "-1", f"--format={form}", "main")


def test_a_repaired_task_lands_as_one_commit_in_the_repositorys_convention(box):
    worker = """
    if [ $HARNESS_ATTEMPT = 1 ]; then
      echo BAD > a.txt; git add -A; git commit -q --author 'Ann <ann@x>' -m wip -m 'Refs: 12'
    else echo good > a.txt; git commit -qam 'fix: take out the bad line'; fi"""
    missions.set_up(box, worker, merge="squash")
    start = box.commit(message="feat: add coupons")
    missions.plan(box, task("T1", title="Tidy the list", description="Nobody finds a thing.\n\nUse a set."))
    box.harness("run")
    assert landed(box, "%P %an %cn") == f"{start} Ann Dev"
    trailers = f"Refs: 12\nCo-authored-by: Dev <dev@example.invalid>\n{NAMES}"
    assert landed(box) == f"chore: tidy the list\n\nNobody finds a thing.\n\n{trailers}"


@pytest.mark.parametrize("style", ["commit", "squash"])
def test_the_hook_chooses_among_messages_and_may_add_to_them_without_touching_the_users_edits(box, style):
    missions.set_up(
        box, "echo 1 > a; git add a; git commit -qnm 'SHOP-7 a'", merge=style, files={".gitignore": "hooks"}
    )
    hook(box, 'git checkout -q -- .; grep -q ^SHOP- "$1" && echo "Change-Id: I1" >> "$1"', "hooks")
    box.git("config", "core.hooksPath", "hooks")
    box.write({"README.md": "mine\n"})
    missions.plan(box)
    box.harness("run")
    assert landed(box, "%s%n%(trailers)") == f"SHOP-7 a\n{NAMES}\nChange-Id: I1"
    assert missions.attempts(box) == {"T1": 1} and (box.root / "README.md").read_text() == "mine\n"


def test_a_hook_that_takes_no_message_asks_a_worker_and_costs_no_repair(box):
    worker = """
    if grep -q 'name the ticket'; then git commit -q --amend -m 'SHOP-7 a'
    else echo 1 > a; git add a; git commit -qnm a; fi"""
    missions.set_up(box, worker, merge="squash", budgets={"repairs": 0})
    hook(box, 'grep -q ^SHOP- "$1" || { echo name the ticket; exit 1; }')
    missions.plan(box)
    box.harness("run")
    assert landed(box, "%s") == "SHOP-7 a"


def test_a_branch_keeps_its_words_and_waits_for_a_hook_that_cannot_run(box):
    missions.set_up(box, merge="squash")
    box.git("switch", "-qc", "topic")
    box.commit({"a": "1"}, "add a\n\nBecause.\n\nBREAKING CHANGE: x")
    box.commit({"b": "1"}, "add b")
    hook(box, "no-such-linter")
    assert "no-such-linter" in box.harness("merge", expect=3).out
    hook(box, "true")
    box.harness("merge")
    assert landed(box).startswith("add a\n\nBecause.\n\n* add b\n\nBREAKING CHANGE: x\n\nHarness-Task: m1/change")


def test_a_mission_that_is_delivered_whole_keeps_one_commit_for_each_task(box):
    missions.set_up(box, merge="squash")
    missions.plan(box, task("A"), task("B", "A"), deliver="whole")
    missions.build(box, "A")
    box.harness("merge", "A")
    mine = box.commit({"mine": "1"})
    box.harness("run")
    form = "--format=%s %(trailers:key=Harness-Task,valueonly,separator=)"
    assert box.git("log", form, f"{mine}..main") == "Build B m1/B\nBuild A m1/A"
    missions.assert_tidy(box)
