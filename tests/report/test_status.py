"""`harness status`, piped and on a terminal."""

import random
import re

from rich.cells import cell_len

from harness.model.records import Task
from harness.report import lanes
from support import missions, nights
from support.host import Terminal
from support.missions import plan, task, until
from support.tools import HARNESS


def on_terminal(box, command):
    terminal = Terminal(box)
    terminal.tmux("new-session", "-d", "-x", "80", "-y", "40", "-c", str(box.root), f"{command}; echo ended; sleep 200")
    return terminal


def test_piped_it_is_plain_fits_80_columns_and_gives_the_commands_that_answer(night):
    shown = night.harness("status").out
    assert not re.search(r"[\x00-\x09\x0b-\x1f│●]", shown)
    assert max(map(cell_len, shown.splitlines())) <= 80
    assert "3 of 6 merged" in shown and "cost unknown" in shown and "$0" not in shown and "Caps: $" in shown
    assert "\nwaiting for you, 3 of 6 merged" in shown
    assert "note: Money is in cents." in shown
    assert "P1 repaired: The export skips the owner check." in shown
    assert re.search(r"T3 +held .*attempt 1, 1 left", shown) and re.search(r"T4 +failed .*attempt 2, 0 left", shown)
    assert "after T2, T4" in shown
    waiting = shown.partition("Waiting for you")[2]
    assert re.search(r"harness approve m1/T3 --at \w{8}\n", waiting) and "harness approve m1/T4 --repairs 1" in waiting


def test_a_terminal_gets_the_graph_and_agents_cannot_steer_it(night):
    terminal = on_terminal(night, f"'{HARNESS}' status")
    try:
        terminal.see("ended")
        screen = terminal.screen()
        assert re.search(r"├─● +T2 +merged", screen) and "[bold]" in screen
        assert screen.startswith("m1: Export to CSV [bold]")  # nothing cleared the screen
        assert terminal.tmux("display", "-p", "#{pane_title}").strip() != "x"
    finally:
        terminal.tmux("kill-server")


def test_watch_follows_a_mission_and_ends_with_it(box):
    nights.set_up(box)
    plan(box, *(task(f"T{number}") for number in range(60)))
    terminal, piped = on_terminal(box, f"'{HARNESS}' status --watch"), missions.spawn(box, "status", "--watch")
    try:
        terminal.see("in all: 60 ready")
        terminal.see("Nothing is driving it")
        assert piped.stdout.readline() == "m1: Test\n"
        missions.claim(box, "T59")
        until(lambda: re.search(r"\n *\n◐ T59 +in progress", terminal.screen()))  # what moves comes first
        box.harness("stop")
        terminal.see("ended")
        assert "stopped, 0 of 60 merged" in piped.communicate(timeout=120)[0] and piped.returncode == 0
    finally:
        piped.kill()
        terminal.tmux("kill-server")


def test_the_copies_of_a_long_titled_task_are_told_apart_by_their_items(box):
    missions.set_up(box)
    title = "Replace every call of the old logger with the structured one in {item}"
    plan(box, task("T1", title=title, each={"items": ["src/cart.py", "src/pay.py"]}))
    shown = box.harness("status").out
    assert "  src/cart.py\n" in shown and "  src/pay.py\n" in shown


def test_a_need_that_others_imply_gets_no_line():
    needs = {"whole": ["a", "b", "c", "d"], "a": [], "b": ["a"], "c": ["b"], "d": []}
    drawn = lanes.simplified([Task(id=name, title="", needs=own) for name, own in needs.items()])
    assert {each.id: each.needs for each in drawn} == needs | {"whole": ["c", "d"]}


def test_the_lines_of_the_graph_lead_to_exactly_what_each_task_needs():
    chance = random.Random(7)
    for _ in range(300):
        tasks = []
        for number in range(chance.randint(1, 8)):
            needs = chance.sample([each.id for each in tasks], chance.randint(0, min(3, number)))
            tasks.append(Task(id=f"T{number}", title="", needs=needs))
        chance.shuffle(tasks)
        ordered = lanes.in_order(tasks)
        rows, carried = lanes.draw(ordered), {}
        assert len(ordered) == len(tasks)
        for each in ordered:
            row, below = (text[::2] for text in rows[each.id])
            assert {carried[lane] for lane, cell in enumerate(row) if cell in "╰├╯┤┴┼*" and lane in carried} == {
                *each.needs
            }
            carried[row.index("*")] = each.id
            carried = {lane: name for lane, name in carried.items() if below[lane] == "│"}
        assert not carried


def test_a_finished_mission_offers_lessons_only_if_a_reviewer_caught_something(box):
    nights.set_up(box)
    nights.script(box, "T1-1", review=[nights.finding("P1", "It skips the owner check.", "T1.txt", 1)])
    nights.play(box, task("T1"))
    assert "harness learn m1" in box.harness("status").out
    nights.play(box, task("T2"))
    assert "harness learn" not in box.harness("status", "m2").out
