"""What macOS refuses, imposed on harness's own Python. The projects' programs run as usual."""

from support import tools
from support.guarded import ENVIRONMENT
from support.repos import write_tree

# Each is a condition on one of Python's audit events.
BIND = "event == 'socket.bind' and isinstance(args[1], tuple)"  # in Claude Code's Bash sandbox
ENVIRONMENTS = "event == 'open' and str(args[0]).endswith('/environ')"  # of system programs, and here of all

_PYTHON = """#!{python} -ISXutf8
import sys

def refuse(event, args):
    if {condition}:
        raise PermissionError(1, "Operation not permitted")

sys.addaudithook(refuse)
sys.executable, place = sys.argv[0], sys.argv.index("-c")
code = sys.argv.pop(place + 1)
del sys.argv[:place]
exec(code)
"""


def refuse(box, condition):
    environment = tools.CACHE / ENVIRONMENT
    write_tree(box.folder, {"mac/python": _PYTHON.format(python=environment / "python", condition=condition)})
    box.env["HARNESS_PYTHON"] = str(box.folder / "mac/python")
    box.env["HARNESS_PYTHONPATH"] = f"{tools.ROOT / 'src'}:{environment / 'site'}"
