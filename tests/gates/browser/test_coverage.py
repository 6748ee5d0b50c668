"""The check before review. It needs no browser, and these sandboxes have none."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness.gates.browser.scenarios import parse
from harness.gates.browser.weakening import losses
from harness.system.errors import BadInput
from support.web import gate, path_of, qa, scenario, summaries

STEPS = ("open: /", "click: Add", "see: Added")
KEYS = {"covers": ["web/cart/**"], "device": ["desktop", "mobile"]}
BASELINE = ".harness/scenarios/baselines/VIS-home.desktop.png"


def built(steps):
    (text,) = scenario("VIS-a", "open: /", *steps).values()
    return parse(text.encode(), "file", [])


@pytest.fixture
def branch(box):
    files = {"web/cart/page.html": "cart", "web/legacy.html": "old", BASELINE: b"picture"}
    box.opt_in(
        files | scenario("HP-cart", *STEPS, **KEYS) | scenario("VIS-home", "open: /"), gates=gate(paths=["web/**"])
    )
    box.git("switch", "-qc", "work")
    return box


def check(box, files, expect):
    box.commit(files)
    reports = box.harness("check", "--json", expect=expect).json["gates"]
    return next(report for report in reports if report["gate"] == "scenario coverage")


def test_only_the_changed_ui_needs_a_scenario_and_the_finding_shows_how_to_write_it(branch):
    change = {"web/cart/page.html": "new", "web/[id].html": "new", "web/a.test.js": "", "web/README.md": "", "x.py": ""}
    (finding,) = check(branch, change, 1)["findings"]
    assert finding["summary"] == "No scenario covers web/[id].html"
    template = "---\n" + finding["detail"].split("---\n")[1].replace("<name>", "item") + "---\n"
    assert check(branch, {path_of("HP-item"): template}, 0)["findings"] == []


def test_without_paths_the_ui_is_known_by_its_file_names(box):
    box.opt_in(gates=gate())
    box.write({"src/Cart.tsx": "", "src/db.ts": "", "static/app.js": "", "api.py": "", "docs/a.html": ""})
    assert summaries(qa(box, "--coverage", expect=1)) == ["P1 No scenario covers src/Cart.tsx, static/app.js"]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({path_of("HP-cart"): None}, "HP-cart was deleted"),
        (scenario("HP-cart", "open: /", "click: Add", "see: Add", **KEYS), "lost or changed step 3"),
        (scenario("HP-cart", *STEPS[:2], "go: reload", STEPS[2], **KEYS), "new or different action"),
        (scenario("HP-cart", *STEPS, "response: {url: '*', status: 500}", **KEYS), "lets a request fail"),
        (scenario("HP-cart", *STEPS, covers=KEYS["covers"]), "no longer runs on mobile"),
        (scenario("HP-cart", *STEPS, device=KEYS["device"]), "no longer covers web/cart/page.html"),
        ({path_of("HP-cart"): scenario("EDG-cart", *STEPS, **KEYS)[path_of("EDG-cart")]}, "HP-cart was deleted"),
        (scenario("VIS-home", "open: /", mask=["body"]), "it masks body"),
        ({BASELINE: b"other"}, "baseline was replaced"),
        ({BASELINE: None}, "baseline was deleted"),
    ],
)
def test_deleting_or_weakening_a_scenario_waits_for_a_person(branch, change, expected):
    (finding,) = check(branch, change, 3)["findings"]
    assert finding["hold"] == "lost_scenario"
    assert expected in finding["summary"] + finding["detail"]


def test_an_answer_about_one_change_does_not_cover_the_next(branch):
    first, second = (summaries(check(branch, {BASELINE: picture}, 3)) for picture in (b"one", b"two"))
    assert first != second


def test_a_scenario_may_move_and_grow(branch):
    (text,) = scenario(
        "HP-cart", STEPS[0], "see: Cart", *STEPS[1:], "click: Pay", **KEYS | {"covers": "web/**"}
    ).values()
    assert check(branch, {path_of("HP-cart"): None, path_of("shop/HP-cart"): text}, 0)["findings"] == []


def test_six_new_scenarios_are_the_limit(branch):
    for number in range(6):
        branch.write(scenario(f"HP-{number}", *STEPS))
    check(branch, {}, 0)
    assert "adds 7 scenarios" in summaries(check(branch, scenario("HP-6", *STEPS), 1))[0]


def test_a_new_visual_scenario_needs_its_baseline(branch):
    assert summaries(check(branch, scenario("VIS-cart", "open: /"), 1)) == ["P1 VIS-cart has no baseline for desktop"]
    check(branch, {BASELINE.replace("home", "cart"): b"picture"}, 0)


def test_each_invalid_scenario_is_refused_with_its_place_and_the_fix(branch):
    cases = {
        ":3: steps: This scenario asserts nothing": scenario("HP-a", "open: /", "click: Add"),
        "quote any text that has a comma": scenario("HP-comma", "open: /", "fill: {label: A, text: milk, two eggs}"),
        ":5: steps[1].clik: Unknown key. Did you mean 'click'?": scenario("HP-b", "open: /", "clik: Add"),
        "Begin with '- open: /'": scenario("HP-c", "see: Added"),
        "starts with one '/'": scenario("HP-d", "open: http://localhost:3000/", "see: Added"),
        "exactly one of: text, secret": scenario("HP-e", "open: /", "fill: {label: Title}", "see: Added"),
        "Say which element": scenario("HP-f", "open: /", "fill: {text: milk}", "see: Added"),
        "Write the text on the page": scenario("HP-g", "open: /", "see: ' '"),
        "one verb with its value": scenario("HP-h", "open: /", "see:"),
        "belongs to see steps only": scenario("HP-i", "open: /", "not_see: {text: a, count: 2}"),
        "Did you mean 'browser'?": scenario("HP-j", *STEPS, gate="browsr"),
        "HP- (happy path)": scenario("add", *STEPS),
        "has this id too": scenario("HP-CART", *STEPS),
        "would never be replayed": {".harness/scenarios/HP-k.md": "---\n---\n"},
        "frontmatter is missing": {path_of("HP-l"): "Just prose"},
    }
    found = summaries(check(branch, {path: text for case in cases.values() for path, text in case.items()}, 1))
    for expected in cases:
        assert any(expected in summary for summary in found), expected
    assert "asserts nothing" in branch.harness("qa", expect=2).err


def test_every_fault_of_a_scenario_is_told_at_once():
    steps = ("open: x", "clik: Add", "see: {text: a, in: b, at: c}", "drag: {from: a}", "see: {text: a, within: }")
    (text,) = scenario("add", *steps, "drag: {from: a, to: {nth: 1}}", gate="none").values()
    with pytest.raises(BadInput) as raised:
        parse(text.encode(), "file", [])
    places = [line.split(": ")[1] for line in str(raised.value).splitlines()]
    steps = ["[0].open", "[1].clik", "[2].see.in", "[2].see.at", "[3].drag", "[4].see.within", "[5].drag.to"]
    assert places == ["id", "gate", *(f"steps{place}" for place in steps)]


@pytest.mark.parametrize(
    ("loose", "strict"),
    [
        ("see: milk", "see: Added milk"),
        ("see: milk", "see: {text: milk, within: Done, count: 1}"),
        ("see: Done", "see: {role: heading, name: Done}"),
        ("see: {label: Name}", "see: {label: Name, state: focused}"),
        ("not_see: {text: Error 5, near: milk}", "not_see: Error"),
        ("see_url: /items/*", "see_url: /items/3"),
        ("open: /a", "open: {path: /a, status: 200}"),
        ("click: Add", "click: {text: Add, within: Done}"),
    ],
)
def test_a_stricter_step_is_no_loss_and_the_way_back_is(loose, strict):
    assert not losses(built([loose]), built([strict]), [])
    assert losses(built([strict]), built([loose]), [])


@pytest.mark.parametrize(
    ("old", "new", "is_loss"),
    [
        ("see: {text: a, near: Done}", "see: {text: a, within: Done}", False),
        ("see: {text: a, near: Done}", "see: {text: a, within: Doing}", True),
        ("see: {text: a, count: 2}", "see: {text: a, count: 2, within: Done}", True),
        ("see: {text: a, nth: 2, state: checked}", "see: {text: a, nth: 2, state: checked, near: b}", True),
        ("see: saved", "see: unsaved", True),
        ("see: 1 item", "see: 11 item", True),
        ("open: /a", "open: {path: /a, status: 500}", True),
    ],
)
def test_a_step_that_only_looks_stricter_is_a_loss(old, new, is_loss):
    assert bool(losses(built([old]), built([new]), [])) is is_loss


def test_a_scenario_saved_on_windows_is_the_same_scenario(branch):
    text = (branch.root / path_of("HP-cart")).read_text()
    assert check(branch, {path_of("HP-cart"): "\ufeff" + text.replace("\n", "\r\n")}, 0)["findings"] == []


def test_qa_names_what_is_missing(branch):
    assert "Did you mean 'HP-cart'?" in branch.harness("qa", "HP-crat", expect=2).err
    branch.git("switch", "-q", "main")
    branch.opt_in()
    assert "no browser gate" in branch.harness("qa", expect=2).err


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(["click: A", "click: B", "see: A", "not_see: B", "press: Tab"]), min_size=1), st.data())
def test_removing_any_step_is_a_loss_and_adding_an_assertion_never_is(middle, data):
    at = data.draw(st.integers(0, len(middle) - 1))
    assert losses(built(middle), built(middle[:at] + middle[at + 1 :]), [])
    assert not losses(built(middle), built([*middle[:at], "see: A", *middle[at:]]), [])
