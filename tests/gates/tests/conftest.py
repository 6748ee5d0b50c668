import pytest

from gates.tests.branch import Branch


@pytest.fixture
def branch(box):
    return Branch(box)
