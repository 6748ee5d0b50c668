"""What becomes of work that takes a shortcut."""

from support.missions import APPROVE, COMMIT, attempts, plan, set_up, states

SILENCED = "total = missing  # noqa: F821"


def test_check_holds_for_each_kind_and_not_for_what_was_moved_or_is_a_test(box):
    old = "try:\n    start()\nexcept Exception:\n    pass\n"
    files = {"old.py": old, "tests/test_fee.py": "def test_fee():\n    assert fee(90) == 1000\n"}
    box.opt_in(files, gates={"lint": {"run": "true"}})
    box.git("switch", "-qc", "work")
    fee = "def fee(days):\n    if days == 90:\n        return 1000\n    return days * 25\n"
    ignored = {"old.py": None, "new.py": old, "tests/test_more.py": SILENCED, "vendor/a.py": SILENCED, "a.rb": "1"}
    box.commit({"fee.py": fee + SILENCED, **ignored})
    (report,) = (each for each in box.harness("check", "--json", expect=3).json["gates"] if "shortcuts" in each["gate"])
    found = [(each["hold"], each["file"], each["line"]) for each in report["findings"]]
    assert found == [("test_answered", "fee.py", 2), ("suppression", "fee.py", 5)]
    assert report["summary"].endswith("a.rb")


def test_a_shortcut_goes_back_once_and_is_then_held_until_a_person_agrees(box):
    set_up(box, f'echo "{SILENCED}" > a.py && echo $HARNESS_ATTEMPT > a.txt && {COMMIT}')
    plan(box)
    box.harness("run", expect=3)
    assert (states(box)["T1"], attempts(box)["T1"]) == ("held", 2)
    box.person("approve", "T1")
    box.harness("run")
    assert box.git("show", "main:a.py") == SILENCED


def test_a_reason_lets_the_work_go_on_and_is_shown_to_the_reviewer(box):
    reason = 'test "$HARNESS_ATTEMPT" = 1 || why=" - the loader defines it"'
    set_up(box, f'{reason}; echo "{SILENCED}$why" > a.py && {COMMIT}', f'cat > "$OUT/brief"; {APPROVE}')
    plan(box)
    box.harness("run")
    assert (states(box)["T1"], attempts(box)["T1"]) == ("merged", 2)
    assert "The reason given: the loader defines it" in (box.folder / "brief").read_text()
