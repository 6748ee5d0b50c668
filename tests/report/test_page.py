"""`harness report`, read as markup and in a real Chromium."""

import base64
import json
import re
import tempfile
from contextlib import contextmanager
from html.parser import HTMLParser

from harness.engine.state import rounds, states
from harness.gates.report import Finding, Report
from harness.model.events import Submitted
from harness.model.records import Round, Task, TaskState
from harness.system.store import Store
from support import missions, nights, web
from support.missions import task
from workflows.plans import terms

PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
)
MEASURE = """(() => {
  document.querySelectorAll('details').forEach(fold => fold.open = true);
  const boxes = [...document.querySelectorAll('#graph rect')].map(box => box.getBoundingClientRect());
  const meet = (a, b) => a !== b && a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  return JSON.stringify({
    overflow: document.documentElement.scrollWidth - document.documentElement.clientWidth,
    background: getComputedStyle(document.body).backgroundColor,
    fetched: performance.getEntriesByType('resource').length,
    boxes: boxes.length,
    overlaps: boxes.filter(a => boxes.some(b => meet(a, b))).length,
    deadLinks: [...document.querySelectorAll('a')].filter(a => !document.querySelector(a.getAttribute('href'))).length,
    title: document.title,
  });
})()"""


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.attributes, self.sections, self.section = set(), set(), {}, ""
        self.feed(source)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes |= {name for name, _ in attrs}
        self.section = dict(attrs)["id"] if tag == "section" else self.section

    def handle_data(self, data):
        self.sections[self.section] = self.sections.get(self.section, "") + data


@contextmanager
def browser(box):
    web.with_browser(box)

    def ask(*words):
        done = box.run([box.env["HARNESS_AGENT_BROWSER"], "--json", *words], env={"AGENT_BROWSER_SOCKET_DIR": sockets})
        assert done.json["success"], done.text
        return done.json["data"]

    with tempfile.TemporaryDirectory() as sockets:  # a socket's path has to be short
        box.env["AGENT_BROWSER_ARGS"] += "\n--no-sandbox"
        try:
            yield ask
        finally:
            ask("close")


def test_what_needs_a_person_comes_first_with_its_evidence(night):
    sections = Page(night.harness("report", "--html", "-").out).sections
    assert list(sections) == [
        "",
        "waiting",
        "flagged",
        "graph",
        "timeline",
        "waits",
        "cleared",
        "unfinished",
        "receipt",
    ]
    named = {name: set(re.findall(r"Build (T\d)", text)) for name, text in sections.items()}
    assert (named["waiting"], named["flagged"], named["cleared"]) == ({"T4"}, set(), {"T1", "T6"})
    assert "low confidence" in sections["waiting"] and "harness approve m1/T4 --repairs 1" in sections["waiting"]
    # The code as the reviewer saw it, and its repair.
    assert "rows = db.all()" in sections["flagged"] and "rows = db.owned_by(user)" in sections["flagged"]
    assert "test_rows_are_scoped" in sections["cleared"] and "The name could be shorter." in sections["cleared"]


def test_text_stays_text_and_secrets_stay_out(night):
    source = night.harness("report", "--html", "-").out
    page = Page(source)
    assert not page.tags & {"script", "img", "iframe"} and not [name for name in page.attributes if name[:2] == "on"]
    assert "<script>document.title='x'</script>" in page.sections["flagged"] and "{{ 7*7 }}" in source
    assert "<b>é" in page.sections["waiting"] and "<U+202E>" in page.sections["waiting"]
    assert not re.search("swordfish|ghp_a1|\x1b|\u202e", source) and "BAD again [secret]" in source
    assert night.git("status", "--porcelain") == ""


def test_typed_after_an_exclamation_mark_it_writes_only_the_usual_page(night):
    typed = {"CLAUDECODE": "1"}
    assert night.harness("report", env=typed).out.endswith("m1/report.html\n")
    for target in ("-", "elsewhere.html"):
        assert "typed after `!`" in night.harness("report", "--html", target, env=typed, expect=1).err


def test_it_writes_where_it_is_told_and_over_nothing_but_a_page(night, tmp_path):
    assert night.harness("report").out.strip() == str(night.root / ".git/harness/m1/report.html")
    night.harness("report", "--html", tmp_path / "new/page.html")
    assert (tmp_path / "new/page.html").read_text().lstrip().startswith("<!doctype html>")
    night.harness("report", "--html", "README.md", expect=2)
    assert "neither a mission nor a page" in night.harness("report", "--html", "m99", expect=2).err
    assert (night.root / "README.md").read_text() == "hello\n"
    night.harness("report", "m7", expect=2)


def test_screenshots_are_embedded_and_no_other_file_is(box):
    nights.set_up(box)
    nights.play(box)
    own, other = box.root / ".git/harness/screenshots/run-1/a.png", box.folder / "private.png"
    own.parent.mkdir(parents=True)
    own.write_bytes(PNG)
    other.write_bytes(PNG + b"private")
    store = Store(box.root / ".git/harness")
    round = store.get(Round, "T1#1", "m1")
    runs = [
        {"id": "VIS-a", "device": "mobile", "verdict": "drifted", "screenshot": str(p)}
        for p in (own, other, "gone.png")
    ]
    round.reports["browser"] = Report("browser", details={"scenarios": runs}).to_json()
    store.put(round)
    source = box.harness("report", "--html", "-").out
    assert re.findall(r'src="data:image/png;base64,(.*?)"', source) == [base64.b64encode(PNG).decode()] * 2
    assert "looks different VIS-a on mobile" in Page(source).sections["flagged"]


def test_the_app_is_shown_as_it_last_looked_with_the_way_to_start_it(box):
    gate = {"serve": "python3 -m http.server $PORT", "paths": ["web/**"]}
    nights.set_up(box, gates={"browser": gate}, setup="true")
    nights.play(box, task("T1"), task("T2", "T1"))
    store = Store(box.root / ".git/harness")
    for name in ("T1", "T2"):
        picture = box.root / f".git/harness/{name}.png"
        picture.write_bytes(PNG + name.encode())
        run = {"id": "HP-add", "device": "desktop", "verdict": "passed", "screenshot": str(picture)}
        with store.editing(Round(id=f"{name}#1", mission="m1", commit="")) as round:
            round.reports["browser"] = Report("browser", details={"scenarios": [run]}).to_json()
    app = re.search(r'<section id="app">.*?</section>', box.harness("report", "--html", "-").out, re.DOTALL)[0]
    assert re.findall(r'base64,(.*?)"', app) == [base64.b64encode(PNG + b"T2").decode()] and "<details" not in app
    assert "true\nexport PORT=4173\npython3 -m http.server $PORT</pre>" in app
    assert "Run the app, at http://localhost:4173:\n  true\n  export PORT=4173\n" in box.harness("status").out


def test_an_evaluators_verdicts_are_shown_with_their_evidence(box):
    terms.set_up(box)
    terms.answers(box, terms.report(unsure=["2"], quality=4, function=5))
    nights.play(box, contract="CONTRACT.md", rubric="rubric.yaml", expect=3)
    sections = Page(box.harness("report", "--html", "-").out).sections
    assert "not verified Criterion 2" in sections["waiting"]
    assert re.search(r"It counts. cannot-verify\s+Saw 2.", sections["evaluation-of-task-2"])
    receipt = box.harness("receipt").out
    assert "delivery 1. pass: It greets." in receipt and "evaluator: 1 planned, 1 started" in receipt


def crowd(box, size=300):
    """A mission of many tasks, put straight into the store: running it would take minutes."""
    missions.set_up(box)
    base, head = box.git("rev-parse", "HEAD"), box.commit({"src/big.py": "total = price * 2  # each\n" * 30})
    needs = [{f"T{number - 20}", f"T{number - 20 - number % 7}"} if number >= 27 else () for number in range(size)]
    missions.plan(box, *(task(f"T{number}", *sorted(needs[number])) for number in range(size)))
    store = Store(box.root / ".git/harness")
    with store.transaction():
        for number, each in enumerate(store.all(Task, "m1")):
            for state in ("ready", "claimed", "in_progress"):
                states.move(store, each, TaskState(state))
            states.record(store, each, Submitted(head))
            round = rounds.current(store, each)
            found = () if number % 40 else (Finding("P1", "It rounds early.", "src/big.py", 9, excused="waived by a"),)
            round.base, round.head, each.merged, each.attempts = base, head, head, 1
            rounds.record(store, each, round, {"review": Report("review", findings=found)})
            for state in ("checking", "approved", "merged"):
                states.move(store, each, TaskState(state))


def test_in_a_browser_it_fits_a_phone_in_both_schemes_with_6_tasks_and_with_300(night, box):
    crowd(box)
    pages = {6: night.harness("report").out.strip(), 300: box.harness("report").out.strip()}
    assert (box.root / ".git/harness/m1/report.html").stat().st_size < 3_000_000
    with browser(box) as ask:
        backgrounds = set()
        for size, width, scheme in ((6, 1280, "light"), (6, 360, "dark"), (300, 360, "light")):
            ask("open", f"file://{pages[size]}")
            ask("set", "viewport", width, 800)
            ask("set", "media", scheme)
            seen = json.loads(ask("eval", MEASURE)["result"])
            backgrounds.add(seen.pop("background"))
            assert seen.pop("title").startswith("m1: ")
            assert seen == {"overflow": 0, "fetched": 0, "boxes": size, "overlaps": 0, "deadLinks": 0}
        assert len(backgrounds) == 2
