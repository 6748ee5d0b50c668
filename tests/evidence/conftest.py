import pytest

from evidence.branch import Branch


@pytest.fixture
def branch(box):
    return Branch(box)
