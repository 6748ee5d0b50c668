"""harness fetches the browser driver for itself, so that nobody has to type a line to install it."""

import pytest

from harness.gates.browser import programs
from support import missions, nights
from support import new_project as new

NPM = f"""#!/bin/sh
[ "$1" = install ] || exit 0
echo "$@" >> "$OUT/npm.log"
mkdir -p "$3/node_modules/.bin" && cd "$3/node_modules/.bin" || exit 1
printf '#!/bin/sh\\necho {programs.VERSION}\\n' > agent-browser && chmod +x agent-browser
[ ! -e "$OUT/offline" ] || {{ echo 'npm error ENOTFOUND'; exit 1; }}
"""
GATES = {"browser": {"serve": "true", "paths": ["web/**"]}}


@pytest.fixture
def machine(box):
    """An npm that needs no network, a driver of another version, and a cache with only harness's own Python."""
    folder, cache = box.folder / "programs", box.folder / "own-cache"
    folder.mkdir()
    for name, text in {"npm": NPM, "agent-browser": "#!/bin/sh\necho 0.27.0\n"}.items():
        (folder / name).write_text(text)
        (folder / name).chmod(0o755)
    cache.mkdir()
    for environment in box.folder.joinpath(box.env["HARNESS_CACHE"]).glob("env-*"):
        (cache / environment.name).symlink_to(environment)
    del box.env["HARNESS_AGENT_BROWSER"]
    box.env |= {"PATH": f"{folder}:{box.env['PATH']}", "HARNESS_CACHE": str(cache), "OUT": str(box.folder)}
    box.env["AGENT_BROWSER_EXECUTABLE_PATH"] = "true"
    return box


def approve(box):
    return box.hook("UserPromptExpansion", command_name="harness:approve", env={"CLAUDE_CODE_SESSION_ATTENDED": "1"})


def test_a_plan_with_a_browser_gate_fetches_the_pinned_driver_once(machine):
    missions.set_up(machine, gates=GATES, approvals={"plan": "human"})
    assert "no browser gate can run" not in missions.plan(machine).out
    assert "no browser gate can run" not in missions.plan(machine).out
    (words,) = (line.split() for line in (machine.folder / "npm.log").read_text().splitlines())
    assert words[-1] == f"agent-browser@{programs.VERSION}" and "--ignore-scripts" in words and "-g" not in words


def test_a_fetch_that_failed_says_why_and_is_tried_again_at_approval(machine):
    missions.set_up(machine, gates=GATES, approvals={"plan": "human"})
    (machine.folder / "offline").touch()
    shown = missions.plan(machine).out
    assert "ENOTFOUND" in shown and programs.INSTALL_DRIVER in shown
    (machine.folder / "offline").unlink()
    assert "You can leave" in approve(machine).out


def test_a_new_project_fetches_nothing_before_its_plan_has_pages(machine):
    new.empty_folder(machine)
    assert "A browser gate can run." in str(nights.typed(machine, "mission", "a counter"))
    assert not (machine.folder / "npm.log").exists()


def test_a_new_project_is_not_offered_a_tool_that_does_not_run(machine):
    new.empty_folder(machine)
    cargo = machine.folder / "programs/cargo"
    cargo.write_text("#!/bin/sh\necho no toolchain; exit 1\n")
    cargo.chmod(0o755)
    told = str(nights.typed(machine, "mission", "a counter"))
    assert "- python3: Python" in told and "- cargo" not in told
