import pytest

from support.web import with_browser


@pytest.fixture
def web(box):
    return with_browser(box)
