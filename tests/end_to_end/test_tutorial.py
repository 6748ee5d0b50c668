"""docs/tutorial.md, typed into one shell on a terminal."""

import os
import pty
import re

from plugin import prompts
from support.tools import ROOT

END = "=== exit"


def steps():
    """Each command of the page's console blocks, with the output shown for it."""
    blocks = prompts.code((ROOT / "docs/tutorial.md").read_text())
    session = "".join(block.text for block in blocks if block.language == "console")
    return [step.split("\n", 1) for step in re.split(r"^\$ ", session, flags=re.M)[1:]]


def steady(text):
    """Without ids, clock times and column widths."""
    text = re.sub(r"\b[0-9a-f]{8}\b|^\d\d:\d\d", "*", text, flags=re.M)
    return [" ".join(line.split()) for line in text.splitlines()]


def pattern(shown):
    return "".join(r"(?:.*\n)*?" if line == "..." else re.escape(line) + r"\n" for line in steady(shown))


def test_every_command_prints_what_the_tutorial_shows(box):
    script = "exec 2>&1\n" + "".join(f'{command}\necho "{END} $?"\n' for command, _ in steps())
    outer, inner = pty.openpty()
    try:
        done = box.run(["bash", "-c", script], cwd=ROOT, stdin=inner)
    finally:
        os.close(outer)
        os.close(inner)
    results = re.findall(rf"(.*?)^{END} (\d+)\n", done.out, flags=re.S | re.M)
    for (command, shown), (printed, status) in zip(steps(), results, strict=True):
        assert status in ("0", "3"), f"{command}\n{printed}"
        assert re.fullmatch(pattern(shown), "".join(f"{line}\n" for line in steady(printed))), f"{command}\n{printed}"
