"""No assertion is wider than it reads: each against a page on which it must fail, all in one browser."""

import json
import os
import re

import pytest

from harness.config.settings import Gate
from harness.gates.browser import traffic
from harness.gates.browser.browsers import browsers
from harness.gates.browser.page import App, Page
from harness.gates.browser.scenarios import Step, parse
from harness.gates.browser.secrets import Secrets
from harness.gates.browser.steps import Player, StepFailed
from support import web

CARD = "<div class=card><span>Write docs</span> <button>Done</button></div>"
COLUMNS = {
    "sections": "<section><h2>{title}</h2><ul>{cards}</ul></section>",
    "named lists": "<ul aria-label='{title}'>{cards}</ul>",
    "divs with headings": "<div><div><h3>{title} (2)</h3><button>+</button></div><div>{cards}</div></div>",
    "divs alone": "<div class=column><div class=title>{title}</div>{cards}</div>",
    "divs with a count": "<div><div><span>{title}</span> <span>2</span></div><div>{cards}</div></div>",
    "flat headings": "<h2>{title}</h2><div>{cards}</div>",
    "cards with headings": "<div><header><h3>{title}</h3></header><div><div><h3>Card</h3>{cards}</div></div></div>",
}
ROWS = "<div><div class=row><span>milk</span> <i>Paid</i></div><div class=row><span>eggs</span></div></div>"
SIZES = "<select aria-label=Size><option value=2>1<option>> 5<optgroup disabled><option value=3>2<option>&lt; 5"
AWAY = "it is not on the page"
HIDDEN = "it is in the page, but hidden"
ELSEWHERE = "no match is in a row with that text"
# A page, a step, and why it fails there. No reason means that it passes.
CASES = [
    (ROWS, "see: {text: Paid, near: eggs}", ELSEWHERE),
    (ROWS, "see: {text: Paid, near: milk}", ""),
    (ROWS, "not_see: {text: Paid, near: eggs}", ""),
    (ROWS, "not_see: {text: Paid, near: tea}", "'tea' is not on the page, so nothing is near it"),
    (ROWS, "not_see: {text: Paid, within: tea}", "no part of the page is 'tea'"),
    ("<div><b>eggs</b> <button>Drop</button></div><p>Paid", "see: {text: Paid, near: eggs}", ELSEWHERE),
    ("<div><b>eggs</b> <button>Drop</button></div><p>Paid", "see: {text: Drop, near: eggs}", ""),
    ("<p>eggs<p>Paid", "see: {text: Paid, near: eggs}", ELSEWHERE),
    ("<table><tr><td>milk<td>Paid<tr><td>eggs<td>Due</table>", "see: {text: Paid, near: eggs}", ELSEWHERE),
    ("<table><tr><td>milk<td>Paid<tr><td>eggs<td>Due</table>", "see: {text: Due, near: eggs}", ""),
    ("<ul><li>a</ul><ul><li>b</ul>", "see: {text: a, within: {role: list}}", "2 parts of the page are 'list'"),
    ("<ul><li>a</ul><ul><li>b</ul>", "see: {text: a, within: {role: list, nth: 2}}", "it is elsewhere"),
    ("<ul><li>a</ul><ul><li>b</ul>", "see: {role: listitem, count: 1, within: {role: list, nth: 2}}", ""),
    ("<p>Unsaved changes", "see: saved", AWAY),
    ("<p>Payment failed", "see: Pay", AWAY),
    ("<p>1 items", "see: 1 item", AWAY),
    ("<p>Total 10.50", "see: Total 10", AWAY),
    ("<p>1,500 left", "see: 500 left", AWAY),
    ("<p>Balance -5", "see: 5", AWAY),
    ("<p>Total 10. Thanks", "see: Total 10", ""),
    ("<p>milk<span>new</span> <b>H</b>ello (a-b)", "see: milk", ""),
    ("<p>milk<span>new</span> <b>H</b>ello (a-b)", "see: Hello (a-b)", ""),
    ("<p>保存しました", "see: 保存", ""),
    ("<button>5</button>", "see: {role: button, name: '-5'}", "no button has that as its whole name"),
    ("<button>C#</button>", "see: {role: button, name: C++}", "no button has that as its whole name"),
    ("<p>Note<textarea>hello</textarea>", "see: hello", AWAY),
    ("<p style='color: transparent'>Saved", "see: Saved", AWAY),
    ("<p style='font-size: 0'>Saved", "see: Saved", AWAY),
    ("<p style='position: absolute; top: -999px'>Saved", "see: Saved", HIDDEN),
    ("<p style='position: fixed; left: 100%'>Saved", "see: Saved", HIDDEN),
    ("<div style='height: 20px; overflow: hidden'><div style='height: 40px'></div><p>Saved", "see: Saved", HIDDEN),
    ("<div style='height: 20px; overflow: auto'><div style='height: 40px'></div><p>Saved", "see: Saved", ""),
    ("<div id=end style='overflow: auto'><p style='width: 50px'>Saved<p style='width: 9999px'>.", "see: Saved", ""),
    ("<div id=root></div>", "not_see: Error", "the page is blank"),
    ("<button>Go</button>", "not_see: {role: buton}", "there is no role buton"),
    ("<li>milk <input type=checkbox checked>", "see: {text: milk, state: unchecked}", "it cannot be unchecked"),
    ("<li>milk <input type=checkbox checked>", "not_see: {text: milk, state: checked}", "it cannot be checked"),
    ("<label>milk <input type=checkbox checked></label>", "see: {text: milk, state: unchecked}", "it is not unchecked"),
    ("<b role=checkbox aria-checked=mixed>All</b>", "see: {role: checkbox, state: unchecked}", "it is not unchecked"),
    ("<label>Name <input disabled></label>", "see: {text: Name, state: enabled}", "it is not enabled"),
    ("<h1>Pay</h1><button disabled>Pay</button>", "see: {text: Pay, state: enabled}", "it is not enabled"),
    ("<input aria-label=Find value=a><button>Find</button>", "see: {label: Find, value: ''}", "it holds another"),
    ("<input aria-label=Find value=a>", "see: {label: Find, value: }", "it holds another value"),
    ("<input aria-label=A id=focus><input aria-label=B>", "see: {label: B, state: focused}", "it is not focused"),
    ("<input aria-label=A id=focus><input aria-label=B>", "see: {label: A, state: focused}", ""),
    ("<button aria-label=Gift>x</button>", "uncheck: Gift", "it is not a checkbox"),
    (SIZES, "select: {label: Size, option: '< 5'}", "it has no such option"),
    (SIZES, "select: {label: Size, option: '2'}", "it has no such option"),
    (SIZES, "select: {label: Size, option: '> 5'}", ""),
    ("<p>a<p>b", "drag: {from: a, to: c}", "`to`: no part of the page is 'c'"),
]


def board_cases():
    for column in COLUMNS.values():
        for place in ("Doing", "Done"):
            columns = (column.format(title=name, cards=CARD * (name == place)) for name in ("To do", "Doing", "Done"))
            page = f"<h1>Board</h1><div>{''.join(columns)}</div><p>Moved Write docs"
            for key in ("within", "near") if "aria-label" not in column else ("within",):
                absent = "it is elsewhere" if key == "within" else ELSEWHERE
                yield page, f"see: {{text: Write docs, {key}: Done}}", "" if place == "Done" else absent
            yield page, "not_see: {text: Write docs, within: Done}", "it is on the page" if place == "Done" else ""


def test_each_assertion_fails_on_a_page_that_does_not_bear_it_out(box, monkeypatch):
    for name, value in web.with_browser(box).env.items():
        if "AGENT_BROWSER" in name:
            monkeypatch.setitem(os.environ, name, value)
    wrong = []
    with browsers({"desktop"}) as made:
        browser = made["desktop"]
        browser.start()
        browser.fit()
        page = Page(browser, App("http://localhost", box.root, Gate("browser", "browser", step_timeout=0)))
        for html, written, reason in [*CASES, *board_cases()]:
            (text,) = web.scenario("VIS-a", "open: /", written).values()
            step = parse(text.encode(), "file", []).steps[1]
            prepare = "document.querySelector('#focus')?.focus(); document.querySelector('#end')?.scrollTo(9999, 0)"
            browser.send(["eval", f"document.body.innerHTML = {json.dumps(html)}; {prepare}"])
            try:
                Player(page, Secrets({}), [step]).play(step)
                found = ""
            except StepFailed as failure:
                found = str(failure)
            if not found.startswith(reason) or bool(found) != bool(reason):
                wrong.append(f"{written} on {html}: {found or 'passed'}")
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize(
    ("pattern", "url", "expected"),
    [
        ("/done", "http://app/done?tab=1#top", True),
        ("/done", "http://other/done", False),
        ("/", "http://app/#/sign-in", False),
        ("/", "http://app/#/", True),
        ("/#/cart", "http://app/#/cart", True),
        ("/items/*", "http://app/items/3", True),
        ("done", "http://app/sign-in?next=done", False),
        ("done", "http://app/undone", False),
        ("done", "http://app/#/done", True),
        ("tab=1", "http://app/?tab=1", True),
        ("tab=1", "http://app/?tab=12", False),
        ("pay.example.com", "https://pay.example.com/start", True),
    ],
)
def test_see_url_names_a_page_of_this_app(pattern, url, expected):
    assert traffic.is_at(pattern, url, "http://app") is expected


@pytest.mark.parametrize(
    ("path", "url", "expected"),
    [
        ("/admin?tab=1", "http://app/admin?tab=1", True),
        ("/admin", "http://app/preview/admin/", True),
        ("/admin", "http://app/admin.js", False),
        ("/admin", "http://app/api/admin/users", False),
        ("/", "http://app/", True),
        ("/", "http://app/style.css", False),
    ],
)
def test_the_status_that_open_expects_excuses_only_that_page(path, url, expected):
    assert traffic.expects(Step("open", {"path": path, "status": 403}, 1), url, 403) is expected


class Scripted:
    """A browser with one request, which is under way for so many frames."""

    device = "desktop"

    def __init__(self, frames):
        self.ends, self.frame, self.asked_at = frames, 0, None

    def send(self, *commands):
        return [self.answer(command[-1]) for command in commands]

    def answer(self, last):
        if last == "requests":
            status = 200 * (self.frame >= self.ends)
            return {"requests": [{"requestId": "1", "url": "/a", "resourceType": "Fetch", "status": status}]}
        if rest := re.search(r"\.rest\(\.\.\.\[(\d?)\]\)$", last):
            self.frame += int(rest[1] or 2)
            return {"result": ["/a"] if self.frame >= self.ends else []}
        self.asked_at = self.frame
        return {"result": {}}


@pytest.mark.parametrize("written", ["not_see: Error", "see: {role: listitem, count: 1}"])
@pytest.mark.parametrize("frames", [1, 2, 3, 8])
def test_a_step_that_asserts_an_absence_lets_the_page_draw_the_last_answer(tmp_path, written, frames):
    (text,) = web.scenario("VIS-a", "open: /", written).values()
    step = parse(text.encode(), "file", []).steps[1]
    browser = Scripted(frames)
    page = Page(browser, App("http://localhost", tmp_path, Gate("browser", "browser")))
    Player(page, Secrets({}), [step]).play(step)
    assert browser.asked_at > frames
