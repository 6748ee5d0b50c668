"""The `harness` command: finds a subcommand, and turns errors into messages and exit statuses."""

from __future__ import annotations

import os
import signal
import sys
from importlib import import_module

import click

from harness import __version__
from harness.cli.context import Context, tell
from harness.errors import HarnessError

_COMMANDS = os.path.join(os.path.dirname(__file__), "commands")


class _Commands(click.Group):
    """Each module in commands/ is a command, imported only when it is called."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(name[:-3] for name in os.listdir(_COMMANDS) if name.endswith(".py") and name[0] != "_")

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = import_module(f"harness.cli.commands.{cmd_name}").command
        return command


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="harness", message="%(prog)s %(version)s")
@click.option("--as", "tokens", multiple=True, hidden=True)
@click.pass_obj
def cli(context: Context, tokens: tuple[str, ...]) -> None:
    """Approve a plan, walk away, and trust what reached main.

    Exit status: 0 done or passed, 1 refused or failed, 2 bad input or set-up, 3 waiting for a person.
    """
    if len(tokens) > 1:
        raise click.UsageError("Leave out --as. The hook adds it.")
    context.token = tokens[0] if tokens else os.environ.get("HARNESS_TOKEN", "")


def invoke(args: list[str], context: Context) -> int:
    try:
        return int(cli.main(args, "harness", standalone_mode=False, obj=context) or 0)
    except click.ClickException as error:
        error.show()
        return 2
    except HarnessError as error:
        tell(f"{error.label}: {error}")
        return error.status
    except click.Abort:
        tell("Interrupted.")
        return 130
    except Exception as error:
        from harness.cli.crashes import explain

        tell(explain(error))
        return 2


def main() -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    return invoke(sys.argv[1:], Context())
