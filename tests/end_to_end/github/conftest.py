import pytest

from end_to_end.github import programs
from end_to_end.github.hub import Hub


@pytest.fixture
def hub(box):
    """`origin` is on the stand-in, and the real gh talks to it with a dummy token."""
    stand_in = Hub(box)
    box.env |= stand_in.env | {"GH_TOKEN": "dummy", "GH_CONFIG_DIR": str(box.folder / "gh")}
    box.env["PATH"] = f"{programs.conda('gh')}:{box.env['PATH']}"
    yield stand_in
    stand_in.close()
    assert stand_in.problems == []
