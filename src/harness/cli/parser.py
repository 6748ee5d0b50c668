"""The command line's grammar."""

from __future__ import annotations

import os
from importlib import import_module
from itertools import takewhile

import click

from harness import __version__
from harness.cli.context import Context

_COMMANDS = os.path.join(os.path.dirname(__file__), "commands")


class _Commands(click.Group):
    """Each module in commands/ is a command. Importing them all would load all of harness for every call."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(name[:-3] for name in os.listdir(_COMMANDS) if name.endswith(".py") and name[0] != "_")

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = import_module(f"harness.cli.commands.{cmd_name}").command
        return command


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
@click.version_option(__version__, prog_name="harness", message="%(prog)s %(version)s")
def cli() -> None:
    """Approve a plan, walk away, and trust what reached main.

    Exit status: 0 done or passed, 1 refused or failed, 2 bad input or set-up, 3 waiting for a person.
    """


def _quoting(command: click.Command, args: list[str]) -> str:
    """The likeliest cause of words left over."""
    takes_text = {name for option in command.params if option.type is click.STRING for name in option.opts}
    for number, arg in enumerate(args):
        words = list(takewhile(lambda word: not word.startswith("--"), args[number + 1 :]))
        if arg.startswith("-") and arg in takes_text and len(words) > 1:
            return f'\nPut double quotes around text that has spaces: {arg} "{" ".join(words)}"'
    return ""


def run(args: list[str], context: Context) -> int:
    try:
        return int(cli.main(args, "harness", standalone_mode=False, obj=context) or 0)
    except click.ClickException as error:
        if isinstance(error, click.UsageError) and error.ctx and "unexpected extra argument" in error.message:
            error = click.UsageError(error.message + _quoting(error.ctx.command, args), error.ctx)
        error.show()
        return 2
    except click.Abort as error:
        raise KeyboardInterrupt(error.__cause__ or "") from None
