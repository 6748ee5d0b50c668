"""Nothing that one scenario leaves in the browser reaches the next."""

from support.web import SITE, files_of, gate, qa, scenario, summaries, verdicts

CLEAN = ("open: /traces.html", "see: Found []")
LEAVE = ("click: Leave traces", "see: Left")
WAYS = {
    "plain": (*CLEAN, *LEAVE),
    # The page does find each kind of trace where there is one.
    "seen": (
        *CLEAN,
        *LEAVE,
        "block: /other.html",
        "open: /traces.html",
        "see: farewell cookie local session name history cache database responses file block]",
    ),
    "worker": (*CLEAN, "click: Start a worker", "see: Started", "open: /traces.html", "see: worker]"),
    "elsewhere": (*CLEAN, "click: Go elsewhere", "see: Found [history]", *LEAVE),
    "frame": (*CLEAN, "click: Add a frame", "see: The frame was here 0 times"),
}


def test_a_scenario_finds_no_trace_of_the_one_before(web):
    files = files_of(SITE)
    for way, steps in WAYS.items():
        files |= scenario(f"HP-{way}-1", *steps) | scenario(f"HP-{way}-2", *steps)
    web.opt_in(files, gates=gate())
    report = qa(web, expect=None)
    assert summaries(report) == []
    assert list(verdicts(report).values()) == ["passed"] * 2 * len(WAYS)
