import pytest

from support import missions
from support.host import Host


@pytest.fixture
def host(box):
    return Host(box)


@pytest.fixture
def set_up(box, host):
    """Opt in with the plugin's own agents, and the permissions that a worker needs to commit."""

    def set_up(**config):
        allow = ["Bash(harness *)", "Bash(git add *)", "Bash(git commit *)", "Edit", "Write"]
        files = {".claude/settings.json": {"permissions": {"allow": allow}}, ".gitignore": ".claude/worktrees/\n"}
        missions.set_up(box, worker=None, files=files, **config)

    return set_up
