"""What the page, the status and the receipt make of a mission that went less well than its last state says."""

import json
import re

from report.test_page import Page
from support import missions, nights
from support.missions import task
from support.nights import UNSURE, finding, play, script
from workflows.plans import terms

XSS = "The title reaches innerHTML unescaped"
NOTE = "Set the key before the first start. " * 12 + "That is all."


def words(text):
    return " ".join(text.split())


def test_the_worst_comes_first_and_only_what_was_right_at_once_is_a_first_try(box):
    nights.set_up(box)
    script(box, "asked-1", review=UNSURE, note=NOTE)
    script(box, "xss-1", review=[finding("P0", XSS, "xss.txt", 1)])
    script(box, "cart-1", {"cart.py": "tax = 1\n"})
    script(box, "good-1", {"good.py": "x = 1\n"})
    play(box, *map(task, ("asked", "cart", "good", "xss", "audited")), expect=3)
    box.person("approve", "asked")
    box.harness("run")
    assert nights.brief(box, "xss-2").count(XSS) == 1
    assert "4 of 5 on the first try" in box.harness("status").out

    box.person("audit", "audited", "--faulty", "It drops the last row")
    script(box, "tax-1", {"cart.py": "tax = 2\n"})
    play(box, task("tax", kind="fix", title="Mend the tax"))

    shown = words(box.harness("status", "m1").out)
    order = ["audited found faulty", f"xss P0 repaired: {XSS}", "asked reviewer unsure", "cart fixed later: m2/tax"]
    assert [shown.index(each) for each in order] == sorted(shown.index(each) for each in order)
    assert NOTE in shown and "2 of 5 on the first try. Found broken later: cart, audited." in shown
    page = Page(box.harness("report", "m1", "--html", "-").out).sections
    assert re.findall(r"Build (\w+)", page["flagged"]) == ["audited", "xss", "asked", "cart"]
    assert "2 of 5" in page[""] and "Held." in page["waits"]
    (wait,) = box.harness("receipt", "m1", "--json").json["waits"]
    assert wait["task"] == "asked" and wait["is_over"] and "low confidence" in wait["reason"]
    assert box.harness("stats", "--json").json["missions"][0]["first_pass"] == 2


def test_what_an_evaluator_found_counts_against_its_task_and_the_repair_for_none(box):
    terms.set_up(box)
    terms.answers(box, terms.report(fail=["2"]), terms.report())
    play(box, task("T1", covers=[1]), task("T2", covers=[2]), contract="CONTRACT.md")
    assert box.harness("receipt", "--json").json["first_tries"] == {
        "on the first try": ["T1"],
        "found broken later": ["T2"],
        "added as repairs": ["fix1"],
    }
    shown = words(box.harness("status").out)
    assert "T2 found broken: The evaluator found: Criterion 2 fails" in shown and "(repaired by fix1)" in shown
    total = box.harness("stats", "--json").json["total"]
    assert (total["first_pass"], total["judged"], total["repairs"]) == (1, 2, 1)


def test_a_task_is_not_blamed_for_lines_that_the_fix_of_another_tasks_criterion_touched(box):
    terms.set_up(box, nights.WORKER)
    terms.answers(box, terms.report(fail=["2"]), terms.report())
    script(box, "T1-1", {"page.py": "days = 7\n"})
    script(box, "T2-1", {"drop.py": "zone = 0\n"})
    script(box, "fix1-1", {"page.py": "days = [7]\n", "drop.py": "zone = 1\n"})
    play(box, task("T1", covers=[1]), task("T2", covers=[2]), contract="CONTRACT.md")
    outcomes = box.harness("receipt", "--json").json["first_tries"]
    assert (outcomes["on the first try"], outcomes["found broken later"]) == (["T1"], ["T2"])


def test_a_task_whose_criterion_failed_is_no_first_try_though_the_fix_was_in_another_tasks_lines(box):
    terms.set_up(box, nights.WORKER)
    terms.answers(box, terms.report(fail=["2"]), terms.report())
    script(box, "T1-1", {"header.py": "takes_clicks = False\n"})
    script(box, "T2-1", {"button.py": "place = 'header'\n"})
    script(box, "fix1-1", {"header.py": "takes_clicks = True\n"})
    play(box, task("T1", covers=[1]), task("T2", covers=[2]), contract="CONTRACT.md")
    assert "0 of 2 on the first try. Found broken later: T1, T2." in words(box.harness("status").out)


def test_a_task_that_only_read_is_not_called_merged(box):
    answer = json.dumps({"results": []})
    roles = {"researcher": {"command": f"echo '{answer}'"}, "verifier": {"command": "echo 'verdicts: []'"}}
    missions.set_up(box, roles=roles)
    play(box, {"id": "look", "title": "Look", "output": {"type": "object", "properties": {"file": {"type": "string"}}}})
    page = Page(box.harness("report", "--html", "-").out).sections
    assert "verified" in page["cleared"] and "merged" not in page["cleared"]
    assert "\nverified, " in box.harness("status", "look").out
