"""Nothing that one scenario leaves in the browser reaches the next."""

from support.web import SITE, files_of, gate, qa, scenario, summaries, verdicts


def test_a_scenario_finds_no_trace_of_the_one_before(web):
    steps = (
        "open: /traces.html",
        "see: Found []",
        "click: Leave traces",
        "see: Left",
        "block: /other.html",
        # The page does find each kind of trace where there is one.
        "open: /traces.html",
        "see: Found [cookie local session name history cache database responses worker file block]",
    )
    # So few scenarios share one browser.
    web.opt_in(files_of(SITE) | scenario("HP-first", *steps) | scenario("HP-second", *steps), gates=gate())
    report = qa(web, expect=None)
    assert summaries(report) == []
    assert list(verdicts(report).values()) == ["passed", "passed"]
