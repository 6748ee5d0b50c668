"""Screenshots: taking them, comparing them with baselines, and keeping only the recent ones."""

from __future__ import annotations

import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from harness.gates.browser.driver import DriverError
from harness.gates.browser.page import Page
from harness.gates.browser.scenarios import Scenario
from harness.gates.report import Finding
from harness.model.severity import Severity
from harness.system.git import Repo

MAX_RUNS = 200
MAX_BYTES = 200_000_000
MAX_HEIGHT = 10_000  # of a longer page, only the screen is taken
# Less than this is the edge of one letter, drawn a shade differently.
TOLERATED_PIXELS = 20
COLOUR_DISTANCE = 0.03


def new_folder(repo: Repo) -> Path:
    """A folder for one run's screenshots. The oldest runs make room for it."""
    home = repo.state / "screenshots"
    home.mkdir(parents=True, exist_ok=True)
    size = 0
    with suppress(FileNotFoundError):  # another run is making room too
        for age, run in enumerate(sorted(home.iterdir(), key=lambda run: -run.stat().st_mtime), 1):
            size += sum(file.stat().st_size for file in run.iterdir())
            if age >= MAX_RUNS or size > MAX_BYTES:
                shutil.rmtree(run, ignore_errors=True)
    return Path(tempfile.mkdtemp(prefix="run-", dir=home))


def take(page: Page, scenario: Scenario, secrets: set[str], file: Path) -> list[str]:
    """Returns the options with which the driver takes the same picture again."""
    size = page.ask("pose", scenario.mask, sorted(secrets))
    # For a full picture the browser lays the page out again, which doubles the time.
    options = [] if size["fits"] or size["height"] > MAX_HEIGHT else ["--full"]
    page.browser.send(["screenshot", *options, file])
    return options


def drift(page: Page, scenario: Scenario, file: Path, options: list[str]) -> Finding | None:
    name = scenario.baseline(page.browser.device)
    baseline, subject = page.app.root / name, f"{scenario.id} on {page.browser.device}"
    if not baseline.is_file():
        return Finding(
            Severity.P2, f"{subject} has no baseline", name, detail=f"Record one with: harness qa {scenario.id}"
        )
    if baseline.read_bytes() == file.read_bytes():
        return None
    marked = file.with_suffix(".diff.png")
    accept = f"If the new look is intended: harness qa --update {scenario.id}"
    try:
        (diff,) = page.browser.send(
            ["diff", "screenshot", "--baseline", baseline, "--output", marked, "--threshold", COLOUR_DISTANCE, *options]
        )
    except DriverError as error:
        return Finding(
            Severity.P1, f"{subject} cannot be compared with its baseline", name, detail=f"{error}\n{accept}"
        )
    if diff["differentPixels"] <= TOLERATED_PIXELS:
        return None
    if sizes := diff["dimensionMismatch"]:
        was, now = ("{width} by {height}".format(**sizes[key]) for key in ("expected", "actual"))
        detail = f"The page is {now} pixels, and was {was}."
    else:
        detail = f"{diff['differentPixels']} pixels ({diff['mismatchPercentage']:.2f}%) differ, marked red in {marked}"
    return Finding(Severity.P2, f"{subject} differs from its baseline", name, detail=f"{detail}\n{accept}")
