"""Run a text filter on known input, in the forms that read no file, write none and start nothing."""

from __future__ import annotations

import re
import subprocess

from harness.guard.options import Options
from harness.guard.shell.command import Command
from harness.guard.shell.state import EITHER, FAILED, OK, UNKNOWN, known
from harness.guard.shell.walker import Walker

_COST = 200  # in steps, so that a loop cannot start filters without end
# Each filter's harmless options, and how many operands it takes before they become file names.
_HARMLESS = {
    "grep": ("v i E F P o q w x c z m= e=", 1),
    "egrep": ("v i o q w x c", 1),
    "head": ("n= c= 1 2 3 4 5", 0),
    "tail": ("n= c= 1 2 3 4 5", 0),
    "cut": ("d= f= c=", 0),
    "tr": ("d s", 2),
    "sort": ("u r n z", 0),
    "uniq": ("", 0),
    "wc": ("l", 0),
    "sed": ("n E r e=", 1),
    "awk": ("F=", 1),
}
_ADDRESS = r"(?:/[^/\\\n\[]*/)?"
_PROGRAMS = {
    # No brackets around the delimiter, where one sed would end the pattern and another would not.
    "sed": rf"{_ADDRESS} ?(?:[dp]|s([/@|#,:])(?:(?:\\.|\[(?:(?!\1)[^\]\[\\\n])+\]|(?!\1)[^\\\n\[])*\1){{2}}[gp]*)",
    "awk": rf'(?:{_ADDRESS}|\$\d ?[=!]= ?"[^"\\]*") ?\{{ ?print \$(?:\d|NF);? ?\}}',
}


def run(walker: Walker, command: Command) -> tuple[str, str]:
    """The status and the output."""
    if not (_is_harmless(command) and known(*command.argv) and known(text := command.stdin())):
        return EITHER, UNKNOWN
    if not walker.afford(_COST):
        return EITHER, UNKNOWN
    try:
        argv = [command.name, *command.argv[1:]]
        done = subprocess.run(argv, input=text, capture_output=True, errors="replace", timeout=2, cwd="/")
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return EITHER, UNKNOWN
    return FAILED if done.returncode else OK, done.stdout


def _is_harmless(command: Command) -> bool:
    spec, count = _HARMLESS[command.name]
    options = Options(command.argv[1:], spec)
    texts = options.values("e") + options.operands
    if not set(options.given) <= set(spec.replace("=", "").split()) or any(word[:2] == "--" for word in command.argv):
        return False
    if len(options.operands) > (0 if options.has("e") else count):
        return False
    form = _PROGRAMS.get(command.name)
    return not form or all(len(text) < 200 and re.fullmatch(form, text) for text in texts)
