"""The `harness` command: runs a subcommand, and turns errors into messages and exit statuses."""

from __future__ import annotations

import os
import signal
import sys

from harness.cli import parser
from harness.cli.context import Context, tell
from harness.cli.crashes import explain
from harness.system.errors import HarnessError


def invoke(args: list[str], context: Context) -> int:
    # The PreToolUse hook puts the caller's token first. A second one is left for the parser to refuse.
    if args[:1] == ["--as"] and len(args) > 1:
        context.token, args = args[1], args[2:]
    else:
        context.token = os.environ.get("HARNESS_TOKEN", "")
    try:
        return parser.run(args, context)
    except HarnessError as error:
        tell(f"{error.label}: {error}")
        return error.status
    except KeyboardInterrupt as error:
        tell(f"Interrupted. {error}".strip())
        return 130
    except BrokenPipeError:
        return 1
    except Exception as error:
        tell(explain(error))
        return 2


def main() -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as it is under nohup
        signal.signal(signal.SIGHUP, signal.default_int_handler)
    return invoke(sys.argv[1:], Context())
