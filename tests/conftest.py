import pytest

from support import tools
from support.repos import Sandbox


def pytest_collection_modifyitems(items):
    lines = (tools.ROOT / "tests/long.txt").read_text().splitlines()
    long = {f"tests/{line}" for line in lines if not line.startswith("#")}
    for item in items:
        if item.nodeid in long:
            item.add_marker(pytest.mark.long)


@pytest.fixture(scope="session", autouse=True)
def private_environment():
    return tools.private_environment()


@pytest.fixture
def box(tmp_path):
    return Sandbox(tmp_path)
