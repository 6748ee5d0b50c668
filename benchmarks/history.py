"""What the replays share: a throwaway repository that borrows the history of a real project."""

import os
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(ROOT / "src"), str(ROOT / "tests")]

from harness.system.git import Repo  # noqa: E402
from support import tools  # noqa: E402
from support.repos import Sandbox  # noqa: E402

CONFIG = ".harness/config.yaml"


def project(clone):
    tools.private_environment()
    return Repo(clone.resolve(), clone.resolve() / ".git")


@contextmanager
def opted_in(repo, commit, config):
    """A sandbox whose main is `commit` with this config, and which has the caller's tools."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        box = Sandbox(folder)
        box.env |= {name: os.environ[name] for name in ("PATH", "GOCACHE", "RUSTUP_HOME") if name in os.environ}
        (box.root / ".git/objects/info/alternates").write_text(f"{repo.root / '.git/objects'}\n")
        box.git("reset", "-q", "--hard", commit)
        box.commit({CONFIG: {"version": 1, "branch": "main", **config}})
        yield box
