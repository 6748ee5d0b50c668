"""The package stays in folders that a newcomer can take in."""

from collections import Counter

from support.tools import ROOT

PACKAGE = ROOT / "src/harness"


def test_no_folder_but_the_commands_has_over_25_files_and_few_modules_lie_loose():
    sizes = Counter(path.parent for path in PACKAGE.rglob("*.*") if "__pycache__" not in path.parts)
    assert [folder for folder, size in sizes.items() if size > 25] == [PACKAGE / "cli/commands"]
    assert len(list(PACKAGE.glob("*.py"))) <= 6
