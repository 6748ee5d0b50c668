"""Set up the example project on which `harness demo` runs its mission."""

from __future__ import annotations

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

from harness.system.git import Repo
from harness.system.places import plugin_root

EXAMPLE = plugin_root() / "examples/demo"
PLAN = EXAMPLE / "plan.yaml"


def create() -> Repo:
    folder = Path(tempfile.mkdtemp(prefix="harness-demo-")).resolve()
    shutil.copytree(EXAMPLE / "project", folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__"))
    # In the config, so that the gates still run for someone who looks around afterwards.
    variables = {"DEMO_PYTHON": sys.executable, "DEMO_RECORDINGS": str(EXAMPLE / "recordings")}
    with (folder / ".harness/config.yaml").open("a", encoding="utf-8") as config:
        config.write(f"env: {json.dumps(variables, ensure_ascii=False)}\n")
    # The user's own git settings may sign commits or run hooks, and the demo should need nothing of theirs.
    os.environ["GIT_CONFIG_GLOBAL"] = os.devnull
    repo = Repo(folder, folder / ".git")
    repo.git("init", "--quiet", "--initial-branch=main")
    repo.git("config", "user.name", "Harness demo")
    repo.git("config", "user.email", "demo@example.invalid")
    repo.git("add", "--all")
    repo.git("commit", "--quiet", "--message=Start tally")
    return repo
