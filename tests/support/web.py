"""Repositories with a web app in them, and a real browser that can reach loopback only."""

import time
from contextlib import suppress

import psutil
import yaml

from support import tools

EXAMPLE = tools.ROOT / "examples/web"
SITE = tools.ROOT / "tests/gates/browser/site"
LOOPBACK_ONLY = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1"


def with_browser(box):
    box.env |= {
        "HARNESS_AGENT_BROWSER": str(tools.npm("agent-browser", "--ignore-scripts") / ".bin/agent-browser"),
        "AGENT_BROWSER_EXECUTABLE_PATH": str(tools.system("chromium")),
        "AGENT_BROWSER_ARGS": LOOPBACK_ONLY,
    }
    return box


def files_of(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def example(*scenarios):
    """The example app's files, with these of its scenarios and without its config."""
    wanted = {path_of(name) for name in scenarios}
    return {name: data for name, data in files_of(EXAMPLE).items() if name in wanted or not name.startswith(".harness")}


def edited(name, old, new):
    """One of the example app's files, changed."""
    text = (EXAMPLE / name).read_text()
    assert old in text
    return {name: text.replace(old, new)}


def path_of(name):
    return f".harness/scenarios/{name}.scenario.md"


def scenario(name, *steps, **keys):
    """A scenario file. Each step is a line of YAML."""
    head = yaml.safe_dump({"id": name, **keys}, sort_keys=False)
    return {path_of(name): f"---\n{head}steps:\n" + "".join(f"  - {step}\n" for step in steps) + "---\nProse.\n"}


def gate(**options):
    source = {} if options.keys() & {"url", "deploy"} else {"serve": "python3 server.py"}
    return {"browser": {**source, **options}}


def qa(box, *args, expect=0, **options):
    (report,) = box.harness("qa", "--json", *args, expect=expect, **options).json["gates"]
    return report


def verdicts(report):
    return {f"{run['id']} {run['device']}": run["verdict"] for run in report["details"]["scenarios"]}


def summaries(report):
    return sorted(f"{finding['severity']} {finding['summary']}" for finding in report["findings"])


def processes(box):
    """Every live process that was started in this sandbox."""
    found = set()
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get("HOME") == str(box.home):
                found |= {process, *process.children(recursive=True)}
    return alive(found)


def alive(candidates):
    found = set()
    for process in candidates:
        with suppress(psutil.Error):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                found.add(process)
    return found


def eventually(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()) and time.monotonic() < deadline:
        time.sleep(0.1)
    return result
