"""What each step does in a real browser. One run holds many scenarios, since starting the browser is the cost."""

from harness.gates.browser.steps import REDIRECT_ADVICE
from support.web import SITE, files_of, gate, qa, scenario, summaries, verdicts


def test_every_kind_of_step_passes_on_a_page_that_works(web):
    files = scenario(
        "HP-controls",
        "open: /",
        "click: {role: button, name: Late}",
        "see: {role: status, text: late}",
        "see: 11 items, all fresh",
        "not_see: 1 item",
        "not_see: Transparent",
        "not_see: For screen readers",
        "not_see: Folded away",
        """fill: {label: Name, text: '--json "é" $(x) \\ 🥛'}""",
        """see: '[--json "é" $(x) \\ 🥛]'""",
        "fill: {label: Name, text: ''}",
        "see: {label: Name, value: ''}",
        "fill: {placeholder: Search, text: 007}",
        "press: Enter",
        "see: searched 007",
        "fill: {label: Day, text: 2030-01-02}",
        "see: {role: status, text: 2030-01-02}",
        "select: {label: Size, option: Large}",
        "see: size l",
        "check: Gift wrap",
        "check: Gift wrap",
        "see: {label: Gift wrap, state: checked}",
        "uncheck: Gift wrap",
        "see: {label: Gift wrap, state: unchecked}",
        "upload: {label: Photo, file: README.md}",
        "see: README.md holds hello",
        "fill: {role: textbox, name: Notes, text: new}",
        "see: {label: Notes, value: new}",
        "click: {role: button, name: In a card}",
        "see: shadow",
        "click: {role: button, name: Drop, near: milk}",
        "see: drop milk",
        "click: {text: Drop, nth: 2}",
        "see: drop oat",
        "see: {role: listitem, count: 3}",
        "see: {role: button, name: Pay, state: disabled}",
        "click: {text: Erase, confirm: false}",
        "see: kept",
        "click: Erase",
        "see: erased",
        "click: {text: Rename, answer: tea}",
        "see: renamed tea",
        "click: Greet",
        "see: alerted",
        "click: Abort",
        "click: Far down",
        "see: {role: status, text: far}",
    )
    files |= scenario(
        "HP-moving",
        "open: /",
        "click: {role: link, name: Elsewhere}",
        "see_url: /other.html",
        "see: Cookie [], storage []",
        "go: reload",
        "see: Cookie [seen=1], storage [1]",
        "go: back",
        "click: New tab",
        "see: {role: heading, name: Other page}",
    )
    files |= scenario("HP-storage", "open: /other.html", "see: Cookie [], storage []", "see: Mouse at 1280")
    files |= scenario("HP-phone", "open: /other.html", "see: Finger at 390", device="mobile")
    files |= scenario(
        "ERR-expected",
        "open: {path: /status/404, status: 404}",
        "open: /",
        "click: Track",
        "click: Reject",
        "click: Send",
        "response: {url: /slow-failure, status: 500}",
    )
    options = gate(ignore_requests=["/dropped", "key=abc"], ignore_errors="unhandled")
    web.opt_in(files_of(SITE) | files, gates=options)
    report = qa(web, expect=None)
    assert summaries(report) == []
    assert list(verdicts(report).values()) == ["passed"] * 5


def test_a_step_that_cannot_be_done_fails_and_says_why(web):
    reasons = {
        "click: {role: button, name: Add}": "no button has that as its whole name",
        "check: eggs": "no field has that label. Name one that has none as in {role: checkbox, near: eggs}",
        "click: Pay": "it is disabled",
        "click: Buried": "something covers it, or it is off the screen",
        "click: Drop": "2 elements match. Add near, within or nth",
        "click: {text: Drop, near: eggs}": "no match is in a row with that text",
        "see: Transparent": "it is in the page, but hidden",
        "see: {label: Name, value: new}": "it holds another value",
        "not_see: eggs": "it is on the page",
        "see_url: /other.html": "the page is /",
        "response: {url: /api, status: 200}": "no such request was answered",
        "open: {path: /other.html, status: 403}": "it answered 200",
        "open: {path: /redirect, status: 200}": "it redirected to /other.html",
        # It answers 302, which must not pass for another kind of redirect.
        "open: {path: /redirect, status: 301}": f"it redirected to /other.html. {REDIRECT_ADVICE}",
        "response: {url: /redirect, status: 302}": f"no such request was answered. {REDIRECT_ADVICE}",
        "upload: {label: Photo}": "outside is not a file of the repository under 5 MB",
    }
    files = {}
    for number, step in enumerate(reasons, 10):
        files |= scenario(f"EDG-{number}", "open: /", step.replace("Photo", "Photo, file: outside"), "see: More")
    # The page itself answered 200, but that was before the click.
    files |= scenario("ERR-stale", "open: /", "click: Greet", "response: {url: /, status: 200}")
    # It expects one failure, and that is no excuse for an earlier one.
    twice = ("click: Broken", "see: Status page", "go: reload", "response: {url: /status/500, status: 500}")
    files |= scenario("ERR-early", "open: /", *twice)
    (web.root / "outside").symlink_to(web.home / ".gitconfig")
    web.opt_in(files_of(SITE) | files, gates=gate(step_timeout=0.01))
    report = qa(web, expect=1)
    *found, early, stale = summaries(report)
    assert early.endswith("it answered so before the last action too, where no step expects that")
    assert stale.endswith("no such request was answered")
    assert found == [
        f"P1 EDG-{number} fails at step 2 ({step}): {reason}"
        for number, (step, reason) in enumerate(reasons.items(), 10)
    ]
    first = report["findings"][0]
    assert (first["file"], first["line"]) == (".harness/scenarios/EDG-10.scenario.md", 5)
    assert 'button "Add to cart"' in first["detail"]


def test_not_see_waits_for_the_end_of_an_answer_that_is_streamed(web):
    files = scenario("HP-fetch", "open: /", "click: Order", "not_see: Sold out")
    files |= scenario("HP-page", "open: /", "click: Stock", "not_see: Sold out")
    web.opt_in(files_of(SITE) | files, gates=gate(step_timeout=0.01))
    assert summaries(qa(web, expect=1)) == [
        f"P0 HP-{name} fails at step 3 (not_see: Sold out): it is on the page" for name in ("fetch", "page")
    ]


def test_a_drag_works_the_browsers_way_and_a_librarys_on_seeded_storage(web):
    cards = [{"title": "Native", "native": True}, {"title": "Pointer", "native": None}, {"title": "Stuck"}]
    steps = ["open: /board.html"]
    for title in ("Native", "Pointer", "Stuck"):
        steps.append(f"drag: {{from: {{text: {title}, within: To do}}, to: Done}}")
    steps += ["go: reload", *(f"see: {{text: {card['title']}, within: Done}}" for card in cards)]
    files = scenario("HP-drag", *steps, storage={"local": {"cards": cards}})
    web.opt_in(files_of(SITE) | files, gates=gate(step_timeout=0.01))
    assert summaries(qa(web, expect=1)) == [
        "P0 HP-drag fails at step 8 (see: {text: Stuck, within: {text: Done}}): it is elsewhere on the page"
    ]


def test_a_form_that_reloads_the_page_by_accident_is_caught(web):
    forms = {
        "nameless": "<form>",
        "handler": '<form onsubmit="localStorage.saved = 1"><input type=hidden name=q>',
        "react": "<form><input type=hidden name=q><script>document.forms[0].__reactProps$x = {onSubmit() {}}</script>",
        "prevented": '<form onsubmit="event.preventDefault()">',
        "search": "<form><input type=hidden name=q>",
        "declared": '<form method=get onsubmit="localStorage.saved = 1">',
    }
    files = {}
    for name, form in forms.items():
        files[f"{name}.html"] = f"<!doctype html>{form}<input aria-label=Title><button>Add</button></form>"
        submit = "press: Enter" if name == "handler" else "click: Add"
        files |= scenario(f"HP-{name}", f"open: /{name}.html", "fill: {label: Title, text: milk}", submit, "see: Add")
    web.opt_in(files_of(SITE) | files, gates=gate())
    assert summaries(qa(web, expect=1)) == [
        f"P0 Submitting a form reloads the page /{name}.html" for name in ("handler", "nameless", "react")
    ]


def test_faults_behind_a_page_that_looks_right_are_caught(web):
    files = scenario("HP-late", "open: /", "click: Send", "see: sent")
    files |= scenario("ERR-quiet", "open: /", "click: Track", "click: Reject", "click: Picture", "see: pictured")
    files |= scenario("EDG-page", "open: /", "click: Broken", "see: Status page")
    web.opt_in(files_of(SITE) | files, gates=gate())
    assert summaries(qa(web, expect=1)) == [
        "P0 GET /slow-failure answered 500",
        "P1 GET /dropped failed with net::ERR_EMPTY_RESPONSE",
        "P1 GET /fallback.png is missing: the server sent a page instead",
        "P1 GET /status/404 answered 404",
        "P1 GET /status/500 answered 500",
        "P1 The page threw Error: unhandled",
    ]
