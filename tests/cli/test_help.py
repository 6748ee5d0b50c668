"""`harness --help`"""

from harness.cli.overview import GROUPS
from support.tools import ROOT


def test_each_command_is_in_one_group():
    modules = sorted(path.stem for path in ROOT.glob("src/harness/cli/commands/[a-z]*.py"))
    assert sorted(name for group in GROUPS.values() for name in group) == modules


def test_help_gives_each_summary_whole_on_one_line_under_its_group(box):
    printed = box.harness("--help", env={"COLUMNS": "80"}).out
    lines = [" ".join(line.split()) for line in printed.splitlines()]
    for title, summaries in GROUPS.items():
        start = lines.index(f"{title}:") + 1
        assert lines[start : start + len(summaries)] == [f"{name} {text}" for name, text in summaries.items()]
