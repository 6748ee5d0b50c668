"""The example app, healthy and then broken in the ways that pass a build and a review."""

from pathlib import Path

import pytest

from support.web import EXAMPLE, edited, example, files_of, gate, processes, qa, summaries, verdicts

BASELINE = ".harness/scenarios/baselines/VIS-home.desktop.png"


def test_the_healthy_app_passes_and_each_scenario_leaves_a_screenshot(web):
    web.commit(files_of(EXAMPLE))
    report = qa(web)
    assert list(verdicts(report).values()) == ["passed"] * 7
    for run in report["details"]["scenarios"]:
        picture = Path(run["screenshot"])
        assert picture.is_relative_to(web.root / ".git/harness")
        assert int.from_bytes(picture.read_bytes()[16:20], "big") == {"desktop": 1280, "mobile": 390}[run["device"]]
    assert web.git("status", "--porcelain", "-uall") == f"?? {BASELINE}"
    assert not processes(web)


FAULTS = {
    "a submit handler that throws": (
        "HP-add",
        edited("web/app.js", "form.elements.title", "form.element.title"),
        "P0 The page threw TypeError: Cannot read properties of undefined (reading 'title')",
    ),
    "a component that is never mounted": (
        "HP-add",
        edited("web/app.js", "  mountTotal(answer.items);\n", ""),
        "P0 HP-add fails at step 2 (see: 0 to buy): it is not on the page",
    ),
    "a missing image": ("HP-add", {"web/basket.svg": None}, "P0 GET /basket.svg answered 404"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_caught(web, fault):
    name, change, finding = FAULTS[fault]
    web.opt_in(example(name), gates=gate(step_timeout=3))
    web.write(change)
    assert finding in summaries(qa(web, expect=1))


def test_a_corrupt_image_and_sideways_overflow_are_caught(web):
    web.opt_in(example("EDG-long-title"), gates=gate())
    web.write({"web/basket.svg": "<svg"} | edited("web/style.css", "overflow-wrap: anywhere;", ""))
    assert summaries(qa(web, expect=1)) == [
        "P1 The image /basket.svg cannot be shown",
        "P1 The page / scrolls sideways on a phone",
    ]


def test_a_control_shown_only_on_hover_fails_on_a_phone_alone(web):
    web.opt_in(example("HP-remove"), gates=gate(step_timeout=4))
    web.write(edited("web/style.css", "(hover: hover)", "all"))
    report = qa(web, expect=1)
    assert verdicts(report) == {"HP-remove desktop": "passed", "HP-remove mobile": "failed"}
    assert summaries(report) == [
        "P0 HP-remove fails at step 5 (click: {role: button, name: Remove, near: milk}): it is in the page, but hidden"
    ]


def test_a_shifted_layout_is_a_p2_and_only_update_replaces_the_baseline(web):
    web.opt_in(example("VIS-home"), gates=gate())
    assert f"Recorded {BASELINE}" in web.harness("qa").out
    first = (web.root / BASELINE).read_bytes()
    web.write(edited("web/style.css", "margin: 2rem auto", "margin: 35px auto"))
    report = qa(web)
    assert summaries(report) == ["P2 VIS-home on desktop differs from its baseline"]
    assert Path(report["details"]["scenarios"][0]["screenshot"]).with_suffix(".diff.png").exists()

    web.write({"web/basket.svg": None})
    qa(web, "--update", expect=1)
    assert (web.root / BASELINE).read_bytes() == first

    web.git("checkout", "web/basket.svg")
    assert qa(web, "--update", "VIS-home")["findings"] == []
    assert (web.root / BASELINE).read_bytes() != first
