import pytest

from support import tools
from support.repos import Sandbox


@pytest.fixture(scope="session", autouse=True)
def private_environment():
    return tools.private_environment()


@pytest.fixture
def box(tmp_path):
    return Sandbox(tmp_path)
