import pytest

from support import missions
from support.host import Host


@pytest.fixture
def host(box):
    return Host(box)


@pytest.fixture
def set_up(box, host):
    """Opt in with the plugin's own agents, under the permission settings that `init` writes and no others."""

    def set_up(reviewers=(), gates=None, **config):
        agents = {name: {"agent": f"reviewer-{name}"} for name in reviewers}
        missions.set_up(box, worker=None, gates={"lint": {"run": "sh lint.sh"}, **agents, **(gates or {})}, **config)
        box.write({"lint.sh": missions.NO_BAD["run"] + "\n"})
        box.harness("init", "--yes")
        box.commit()

    return set_up
