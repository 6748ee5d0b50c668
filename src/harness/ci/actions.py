"""What a step on GitHub Actions is given, and what it hands on."""

from __future__ import annotations

import json
import os
from pathlib import Path

from harness.door.github.api import GitHub
from harness.system.errors import BadInput
from harness.system.record import Json
from harness.system.text import each_text, plain


def setting(name: str) -> str:
    if not (value := os.environ.get(name)):
        raise BadInput(f"{name} is not set. This command is a step of the workflows that `harness ci init` writes.")
    return value


def event() -> Json:
    found: Json = json.loads(Path(setting("GITHUB_EVENT_PATH")).read_bytes())
    return found


def run_url(github: GitHub) -> str:
    return f"{setting('GITHUB_SERVER_URL')}/{github.name}/actions/runs/{setting('GITHUB_RUN_ID')}"


def output(**values: object) -> None:
    """Set the step's outputs. Anything but text goes as JSON, which holds no line break."""
    with open(setting("GITHUB_OUTPUT"), "a", encoding="utf-8") as file:
        for name, value in values.items():
            file.write(f"{name}={value if isinstance(value, str) else json.dumps(value)}\n")


def summarise(markdown: str) -> None:
    """Write on the run's page. In the log, somebody else's text could pass for a command to the runner."""
    with open(setting("GITHUB_STEP_SUMMARY"), "a", encoding="utf-8") as file:
        file.write(plain(markdown) + "\n")


def write_artifact(path: Path, content: Json) -> None:
    """Write JSON with its secrets masked, which GitHub does for logs and not for artifacts."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(each_text(content, plain), ensure_ascii=False), encoding="utf-8")
