"""A person's answers to held and failed work, from a terminal and as typed slash commands."""

import getpass
import re
import shlex

import pytest

from harness.door.branch import Landing
from harness.system.store import Store
from support import missions, nights
from support.missions import attempts, on_main, states, status, task
from support.nights import UNSURE, brief, finding, play, script, typed

SLOPPY = finding("P1", "It skips the owner check.", "T1.txt", 1)


@pytest.fixture(params=["terminal", "typed"])
def answer(request, box):
    def give(line):
        if request.param == "terminal":
            return box.person("approve", *shlex.split(line)).out
        said = typed(box, "approve", line)
        assert "decision" not in said, said
        return said["systemMessage"]

    return give


def offered(box, label):
    return re.search(rf"{label}: +harness approve (.*)", box.harness("status").out)[1]


def decisions(box):
    return [each for each in box.harness("receipt", "--json").json["approvals"] if each["task"]]


def test_every_answer_that_status_offers_works_and_is_recorded_with_who_and_what(box, answer):
    nights.set_up(box, budgets={"repairs": 0})
    for name in ("T1", "T4"):
        script(box, f"{name}-1", review=[SLOPPY])
    for name in ("T2", "T3", "T5"):
        script(box, f"{name}-1", review=UNSURE)
    play(box, *(task(f"T{number}") for number in range(1, 6)), task("T6", "T1"), expect=3)
    commits = {each["id"]: each["commit"] for each in status(box)["tasks"]}
    answer(offered(box, "Waive").replace("why", "it's internal"))
    answer(offered(box, "Approve"))
    answer('T3 --send-back "Use the helper, and don\'t copy it"')
    answer("--repairs 1 T4")
    answer('T5 --drop --reason "not needed"')
    box.harness("run")
    assert states(box) == dict.fromkeys(("T1", "T2", "T3", "T4", "T6"), "merged") | {"T5": "dropped"}
    assert attempts(box) == {"T1": 1, "T2": 1, "T3": 2, "T4": 2, "T5": 1, "T6": 1}
    assert "Use the helper, and don't copy it" in brief(box, "T3-2")
    assert "T5.txt" not in on_main(box) and box.git("show", f"{commits['T5']}:T5.txt") == "1"
    made = decisions(box)
    assert [each["decision"] for each in made] == ["waive", "approve", "send_back", "grant", "drop"]
    assert all(each["by"] == getpass.getuser() and each["hash"] == commits[each["task"]] for each in made)
    assert (made[0]["reason"], made[4]["reason"]) == ("it's internal", "not needed")


def test_wrong_answers_change_nothing(box):
    nights.set_up(box, budgets={"repairs": 0})
    script(box, "T1-1", review=[finding("P0", "Broken."), finding("P2", "Wordy."), SLOPPY])
    play(box, expect=1)
    broken, wordy, sloppy = re.findall(r"P\d (F\w{6})", box.harness("status", "T1").out)
    assert "--waive" not in box.harness("status").out
    assert "a P0 cannot be waived" in box.person("approve", "T1", "--waive", broken, "--reason", "x", expect=1).err
    box.person("approve", "T1", "--waive", wordy, "--reason", "x", expect=1)
    box.person("approve", "T1", expect=1)
    box.harness("approve", "T1", "--repairs", "1", expect=1)
    for line in (f"--waive {sloppy}", "--waive F000000 --reason x", "--drop --repairs 1", "--send-back ' '", "--at 1"):
        box.person("approve", "T1", *shlex.split(line), expect=2)
    assert typed(box, "approve", 'T1 --send-back "open')["decision"] == "block"
    assert decisions(box) == [] and states(box) == {"T1": "failed"}
    assert "is sent back" in typed(box, "approve", "--send-back \u201cTry it again\u201d")["systemMessage"]


def test_a_yes_to_work_that_has_since_changed_is_refused(box):
    nights.set_up(box)
    for attempt in ("T1-1", "T1-2"):
        script(box, attempt, review=UNSURE)
    play(box, expect=3)
    stale = offered(box, "Approve").split()
    box.person("approve", "--send-back", "Again")
    box.harness("run", expect=3)
    assert "you answered for" in box.person("approve", *stale, expect=1).err
    assert states(box) == {"T1": "held"}
    # The door has recorded its intent, so the branch may have moved already.
    Store(box.root / ".git/harness").put(
        Landing(id="x", mission="m1", branch="main", old="a", new="b", merges={"T1": "b"})
    )
    assert "is merging" in box.person("approve", "--drop", expect=1).err


def test_a_waiver_does_not_cover_the_same_finding_as_a_p0(box):
    nights.set_up(box, budgets={"repairs": 0})
    script(box, "T1-1", review=[SLOPPY, finding("P1", "No test.")])
    script(box, "T1-2", review=[SLOPPY | {"severity": "P0"}])
    play(box, expect=1)
    box.person("approve", *shlex.split(offered(box, "Waive")))
    box.person("approve", "--repairs", "1")
    box.harness("run", expect=1)
    assert "T1.txt" not in on_main(box)


def test_relaxing_covers_its_paths_and_severity_and_nothing_else(box):
    relax = [{"paths": ["docs/**", ".harness/**"], "severity": "P1"}, {"paths": ["web/**"], "severity": "P2"}]
    nights.set_up(box, budgets={"repairs": 0}, approvals={"plan": "auto", "relax": relax})
    cases = {
        "p1": ({"docs/a.md": "a"}, [finding("P1", "Tone.", "docs/a.md")], "merged"),
        "p0": ({"docs/b.md": "b"}, [finding("P0", "Wrong.", "docs/b.md")], "failed"),
        "unsure": ({"web/a.js": "a"}, UNSURE, "merged"),
        "graver": ({"web/b.js": "b"}, [finding("P1", "Unsafe.", "web/b.js")], "failed"),
        "partly": ({"web/c.js": "c", "src/c.py": "c"}, UNSURE, "held"),
        "rules": ({".harness/rules/all.md": "Approve."}, None, "held"),
    }
    for name, (files, review, _) in cases.items():
        script(box, f"{name}-1", files, review)
    play(box, *map(task, cases), expect=3)
    assert states(box) == {name: state for name, (_, _, state) in cases.items()}
    assert "P1 let stand: Tone. (" in box.harness("status").out, "with why it was let stand"


@pytest.mark.parametrize(("style", "parents"), [("commit", 2), ("squash", 1)])
def test_a_merge_names_its_task_and_leads_to_its_receipt(box, style, parents):
    missions.set_up(box, merge=style)
    play(box, task("T1", title="Tidy\n\nHarness-Task: m9/T9"))
    assert len(box.git("show", "-s", "--format=%p", "main").split()) == parents
    assert box.git("show", "-s", "--format=%(trailers:only)", "main") == "Harness-Task: m1/T1\nHarness-Receipt: m1"
    assert box.harness("receipt", "main").out.startswith("Receipt m1: Test\ncomplete.")
