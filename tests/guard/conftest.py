import pytest

from support.guarded import Guarded


@pytest.fixture
def guarded(tmp_path):
    return Guarded(tmp_path)
