"""harness act: approval first, and never a repeat on a guess."""

import random
import subprocess

import pytest

from support.tools import HARNESS


@pytest.fixture
def sent(box):
    """The lines that reached the outside world."""
    box.opt_in()
    outside = box.folder / "outside"
    outside.touch()
    box.env["OUTSIDE"] = str(outside)
    return lambda: outside.read_text().split()


def send(then="true"):
    return ["--", "sh", "-c", f'echo sent >>"$OUTSIDE"; {then}']


def test_an_action_waits_for_a_person_then_runs_once(box, sent):
    assert "harness approve v1" in box.harness("act", "v1", *send(), expect=3).err
    box.harness("approve", "v1", expect=1)
    assert sent() == []
    box.person("approve", "v1")
    box.harness("act", "v1", *send())
    assert "already done" in box.harness("act", "v1", *send()).err
    assert "was used for" in box.person("act", "v1", *send("echo other"), expect=1).err
    assert sent() == ["sent"]


@pytest.mark.parametrize("change", ["command", "lookup", "files"])
def test_an_approval_covers_only_what_was_shown(box, sent, change):
    box.harness("act", "v1", *send(), expect=3)
    box.person("approve", "v1")
    if change == "files":
        box.write({"README.md": "other\n"})
    call = {"command": send("echo more"), "lookup": ["--lookup", "echo no", *send()], "files": send()}[change]
    box.harness("act", "v1", *call, expect=3)
    assert "you have not seen" in box.person("approve", "v1", expect=1).err
    assert sent() == []


@pytest.mark.parametrize("ending", ["exit 1", "kill -9 $PPID", "exec sleep 600"])
def test_an_unknown_result_is_never_repeated(box, sent, ending):
    options = ["--timeout", "3"] if "sleep" in ending else []
    assert box.person("act", "v1", *options, *send(ending), expect=None).status in (3, -9)
    assert "nobody knows" in box.person("act", "v1", *send(ending), expect=3).err
    assert "whether v1 happened" in box.person("act", "v1-again", *send(ending), expect=3).err
    box.harness("act", "v1", "--did-not-happen", expect=1)
    box.harness("act", "v1", "--lookup", "echo no", expect=1)
    assert sent() == ["sent"]
    box.person("act", "v1", "--happened")
    box.harness("act", "v1", *send(ending))
    assert sent() == ["sent"]


def test_an_inconclusive_lookup_leaves_the_key_blocked(box, sent):
    answer = box.folder / "answer"
    call = ["act", "v1", "--lookup", f"sh {answer}", *send("exit 1")]
    box.person(*call, expect=3)
    for inconclusive in ("exit 1", "true", "echo no; exit 1", "echo no such host"):
        answer.write_text(inconclusive)
        box.harness(*call, expect=3)
    answer.write_text("echo checking; echo yes")
    assert "v1: done" in box.harness("act", "v1").out
    assert sent() == ["sent"]


def test_one_approval_covers_three_attempts_that_did_not_happen(box, sent):
    call = ["act", "v1", "--lookup", "echo no", *send("exit 1")]
    box.person(*call, expect=1)
    assert [box.harness(*call, expect=None).status for _ in range(3)] == [1, 1, 3]
    assert len(sent()) == 3


@pytest.mark.parametrize(
    ("ending", "said"), [("kill -9 $PPID; read x <{}", "is running now"), ("(read x <{}) & exit 1", "nobody knows")]
)
def test_no_lookup_clears_a_command_that_is_still_at_work(box, sent, ending, said):
    gate = box.folder / "gate"
    box.run(["mkfifo", gate])
    call = ["act", "v1", "--lookup", "echo no", *send(f"exec >&- 2>&-; {ending.format(gate)}")]
    box.person(*call, expect=None)
    again = box.harness(*call, expect=None)
    gate.write_text("\n")
    assert said in again.err
    assert sent() == ["sent"]


def test_racing_callers_run_it_once(box, sent):
    box.harness("act", "v1", *send(), expect=3)
    box.person("approve", "v1")
    quiet = dict.fromkeys(("stdin", "stderr"), subprocess.DEVNULL)
    racers = [subprocess.Popen([HARNESS, "act", "v1", *send()], cwd=box.root, env=box.env, **quiet) for _ in range(5)]
    assert {racer.wait() for racer in racers} <= {0, 1}
    assert sent() == ["sent"]


def test_bad_input_records_nothing(box, sent):
    box.person("act", "two words", *send(), expect=2)
    box.person("act", "v1", expect=2)
    assert box.harness("act").out == "The ledger is empty.\n"
    assert "could not be started" in box.person("act", "v1", "--", "no-such-program", expect=1).err


@pytest.mark.parametrize("seed", range(3))
def test_no_sequence_of_failures_makes_an_action_happen_twice(box, sent, seed):
    from harness.door import ledger
    from harness.project import Project
    from harness.system.errors import HarnessError, Refused
    from harness.system.git import Repo

    project, dice, effects = Project(Repo.find(box.root)), random.Random(seed), []
    for _ in range(150):
        key = f"k{dice.randrange(25)}"

        def run(key=key):
            if dice.random() < 0.2:
                raise ledger.NotDone("turned down")
            if dice.random() < 0.5:
                effects.append(key)
                if dice.random() < 0.3:
                    return ""
            raise dice.choice([Refused("no reply"), KeyboardInterrupt()])

        def look(action):
            return dice.choice([None, action.id in effects])

        try:
            ledger.perform(project, ledger.Action(id=key, what=key, by="dev"), run, look)
        except (HarnessError, KeyboardInterrupt):
            continue
        assert key in effects
    assert effects
    assert len(effects) == len(set(effects))
