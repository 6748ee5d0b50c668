"""Nothing that one scenario leaves in the browser reaches the next."""

import socket

import pytest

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


@pytest.mark.parametrize(
    "send", ["navigator.sendBeacon('/goodbye')", "fetch('/goodbye', {method: 'POST', keepalive: true})"]
)
def test_an_answer_that_comes_after_its_page_has_gone_sets_no_cookie_for_the_next(web, send):
    files = files_of(SITE) | {
        "leaves.html": f"<p>Here</p><script>onpagehide = () => {send}</script>",
        "waits.html": "<p id=p></p><script>setTimeout(() => p.append(`Cookies [${document.cookie}]`), 1000)</script>",
    }
    files |= scenario("HP-1", "open: /leaves.html", "see: Here") | scenario(
        "HP-2", "open: /waits.html", "see: Cookies []"
    )
    web.opt_in(files, gates=gate())
    assert summaries(qa(web, expect=None)) == []


def test_a_proxy_in_the_environment_is_not_used_to_reach_the_browser(web):
    web.opt_in(files_of(SITE) | scenario("HP-plain", *CLEAN), gates=gate())
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        web.env |= {"http_proxy": f"http://127.0.0.1:{refusing.getsockname()[1]}", "no_proxy": "", "NO_PROXY": ""}
        qa(web)
