import pytest

from support import tools
from support.repos import Sandbox

MAY_BE_RERUN = 75  # the exit status that tells scripts/test so


def pytest_collection_modifyitems(items):
    lines = (tools.ROOT / "tests/long.txt").read_text().splitlines()
    long = {f"tests/{line}" for line in lines if not line.startswith("#")}
    for item in items:
        if item.nodeid in long:
            item.add_marker(pytest.mark.long)
        if {"host", "web"} & set(item.fixturenames):
            item.add_marker(pytest.mark.drives_host_or_browser)


def pytest_sessionfinish(session, exitstatus):
    """A rerun would hide a race in harness, so only a test that drives Claude Code or a browser gets one."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if exitstatus == pytest.ExitCode.TESTS_FAILED and reporter:
        failures = [*reporter.stats.get("failed", []), *reporter.stats.get("error", [])]
        if failures and all("drives_host_or_browser" in report.keywords for report in failures):
            session.exitstatus = MAY_BE_RERUN


@pytest.fixture(scope="session", autouse=True)
def private_environment():
    return tools.private_environment()


@pytest.fixture
def box(tmp_path):
    return Sandbox(tmp_path)
