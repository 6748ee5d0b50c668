"""harness explain"""

from __future__ import annotations

import os
import sys

import click

from harness.cli.context import say
from harness.guard import policy, tools
from harness.system.text import one_line


@click.command("explain")
@click.argument("line", metavar="'COMMAND'")
def command(line: str) -> int:
    """Show whether the guard would let an agent run a shell command here, and why. Exits 1 if it would not.

    The command is not run. Give `-` to read it from standard input.
    """
    text = sys.stdin.read() if line == "-" else line
    found = tools.effects_of({"tool_name": "Bash", "cwd": os.getcwd(), "tool_input": {"command": text}})
    if refusal := found.refusal():
        say(f"Refused: {refusal}")
    elif found.hazards and (pause := policy.pause(found.hazards[0].common)):
        say(f"Allowed: the guard is {pause}.")
        say(f"Otherwise {found.hazards[0]}")
    elif own := found.policy(found.home):
        say(f"Allowed: as far as can be seen, it leaves {own.branch}, the git hooks and uncommitted work alone.")
        say("That is the guard's answer. A worker also needs permission, such as `allow` in the config.")
    else:
        say("Allowed: it touches no repository that opted in.")
    say("\nRead as:")
    for each in dict.fromkeys(_describe(str(each), each.cwd) for each in found.commands):
        say(f"  {each}")
    return 1 if refusal else 0


def _describe(text: str, cwd: str | None) -> str:
    return one_line(text, 100) + ("" if cwd == os.getcwd() else f"   (in {cwd or 'an unknown folder'})")
