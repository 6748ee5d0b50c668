"""Which work owes a scenario that fails on the base, and what counts as one. The replays are scripted."""

from dataclasses import dataclass, field, replace

import pytest

from harness.config import loading
from harness.gates import order
from harness.gates.browser import coverage, proof, scenarios, verdict
from harness.gates.browser.replay import Outcome
from harness.gates.browser.server import DidNotStart
from harness.gates.browser.session import Run
from harness.gates.report import Finding
from harness.gates.work import Promise, Work
from harness.model.severity import Severity
from harness.system.git import Repo
from harness.workspaces.provision import SetupFailed
from support.web import gate, scenario

FEATURE = Promise("T1", needs_failing_test=True)
PAGE = {"web/index.html": "<p>New"}
STYLE = {"web/style.css": "p {}"}
BASELINE = ".harness/scenarios/baselines/VIS-home.desktop.png"
PICTURE = {BASELINE: b"new"}
TELLING = scenario("HP-new", "open: /", "see: New")
FINDINGS = {"failed": [Finding(Severity.P1, "A step")], "drifted": [Finding(Severity.P2, "Pixels")]}
UNPROVEN = "No new or changed scenario fails without the work"


@pytest.fixture
def work_with(box):
    """Makes a feature's work of these files, each time from the same base."""
    files = {"web/index.html": "<p>Old", "web/components/Old.tsx": "old", BASELINE: b"old"}
    files |= scenario("HP-old", "open: /", "see: Old", covers="web/**") | scenario("VIS-home", "open: /")
    box.opt_in(files, gates=gate(paths=["web/**"]))
    repo = Repo.find(box.root)
    config, base = loading.load(repo), box.git("rev-parse", "main")

    def work(change):
        box.git("switch", "-qC", "work", "main")
        head = box.commit(change)
        return Work(repo, config, base, head, (head,), (FEATURE,))

    return work


@dataclass(frozen=True)
class Scripted(Run):
    verdicts: dict = field(default_factory=dict)  # by id. The others pass
    error: Exception | None = None
    commits: list = field(default_factory=list)  # that were replayed

    def replay(self, known, wanted, folder, until=None):
        self.commits.append(self.commit)
        if self.error:
            raise self.error
        return outcomes({name: known[name] for name in wanted}, self.verdicts), ""


def outcomes(known, verdicts):
    found = []
    for name, each in known.items():
        skipped = "the gate's time was up" if verdicts.get(name) == "skipped" else ""
        found.append(Outcome(each, "desktop", FINDINGS.get(verdicts.get(name), []), skipped=skipped))
    return found


def proved(work, on_base, on_head=(), *, for_test=False, **script):
    """The gate's summary and what blocks, as one text."""
    (browser,) = work.config.browser_gates
    known = scenarios.load(work.repo, work.config, work.head).scenarios
    report = verdict.report(browser, outcomes(known, dict(on_head)), "")
    run = Scripted(work.repo, work.config, browser, work.head, "work", verdicts=on_base, **script)
    report = proof.with_proof(work, run, report, for_test=for_test)
    return "\n".join([report.summary, *(f"{each.summary}\n{each.detail}" for each in report.findings if each.blocks)])


def owes(work):
    return any("scenario shows what changed" in each.summary for each in coverage.run(work, order.COVERAGE).findings)


def test_only_a_change_to_what_a_page_shows_or_does_owes_a_scenario(work_with):
    cases = {
        "a page": (PAGE, True),
        "a script that works on a page": ({"web/a.js": "document.querySelector('p').remove()"}, True),
        "a component that exists": ({"web/components/Old.tsx": "new"}, True),
        "a new component and its use": (PAGE | {"web/components/New.tsx": "new"}, True),
        "a new component alone": ({"web/components/New.tsx": "new"}, False),
        "a style sheet": (STYLE, False),
        "logic that knows no page": ({"web/sum.js": "export const sum = (a, b) => a + b"}, False),
        "a page's test": ({"web/index.test.tsx": "<Page />"}, False),
        "a page outside the gate's paths": ({"mail/welcome.html": "<p>New"}, False),
        "a page with a new scenario": (PAGE | TELLING, False),
        "a page with a new baseline": (PAGE | PICTURE, False),
        "a page with more files covered": (PAGE | scenario("HP-old", "open: /", "see: Old", covers="**"), True),
    }
    assert [name for name, (change, expected) in cases.items() if owes(work_with(change)) != expected] == []


def test_only_a_feature_or_a_fix_that_is_judged_alone_owes_one(work_with):
    work = work_with(PAGE)
    assert owes(work)
    assert not owes(replace(work, at_door=True))
    for promises in ((), (Promise("T1"),), (replace(FEATURE, gathers=True),)):
        assert not owes(replace(work, promises=promises))


def test_the_scenario_that_fails_on_the_base_must_be_the_works_own(work_with):
    work = work_with(PAGE | scenario("HP-with", "open: /", "see: New"))
    assert "HP-with fails without the work" in proved(work, {"HP-with": "failed"})
    assert UNPROVEN in proved(work, {"HP-old": "failed"})


def test_a_picture_shows_the_work_only_if_the_work_matches_it(work_with):
    work, replayed = work_with(PAGE | PICTURE), []
    drift = {"VIS-home": "drifted"}
    assert "VIS-home fails without the work" in proved(work, drift, commits=replayed)
    (base,) = replayed
    assert (work.repo.read(base, BASELINE), work.repo.read(base, "web/index.html")) == ("new", "<p>Old")
    assert UNPROVEN in proved(work, {})
    refusal = proved(work, drift, drift)
    assert UNPROVEN in refusal
    assert "harness qa --update VIS-home" in refusal
    assert "VIS-home fails without the work" in proved(work, {"VIS-home": "failed"}, drift)


def test_a_change_of_style_is_replayed_on_the_base_only_in_place_of_a_test(work_with):
    work = work_with(STYLE | PICTURE)
    assert "without the work" not in proved(work, {})
    assert UNPROVEN in proved(work, {}, for_test=True)


def test_a_base_that_cannot_be_replayed_shows_the_work_only_if_its_app_does_not_start(work_with):
    work = work_with(PAGE | TELLING)
    assert "the app does not start without the work" in proved(work, {}, error=DidNotStart("exited 1"))
    with pytest.raises(SetupFailed, match="browser stopped"):
        proved(work, {}, error=SetupFailed("The browser stopped working."))
    with pytest.raises(SetupFailed, match="time was up"):
        proved(work, {"HP-new": "skipped"})


def test_a_scaffold_in_a_repository_that_has_code_is_not_exempt(work_with):
    work = replace(work_with(PAGE | TELLING), promises=(replace(FEATURE, is_scaffold=True),))
    assert UNPROVEN in proved(work, {})
