"""The command line's grammar."""

from __future__ import annotations

from importlib import import_module
from itertools import takewhile

import click

from harness import __version__
from harness.cli.context import Context
from harness.cli.overview import GROUPS


class _Commands(click.Group):
    """Each module in commands/ is a command. Importing them all would load all of harness for every call."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for group in GROUPS.values() for name in group]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = import_module(f"harness.cli.commands.{cmd_name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.list_commands(ctx)))
        for title, summaries in GROUPS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(width), summary) for name, summary in summaries.items()])


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
    epilog="For a command's options, run: harness COMMAND --help",
)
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
