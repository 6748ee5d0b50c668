"""harness validate"""

from pathlib import Path

import click

from harness import validation
from harness.cli.context import Context, say
from harness.knowledge.citations import Tree
from harness.system.errors import BadInput
from harness.system.text import count


@click.command("validate")
@click.argument("files", nargs=-1, type=click.Path(path_type=Path))
@click.pass_obj
def command(context: Context, files: tuple[Path, ...]) -> None:
    """Check specs, entries, rules and the other files that harness reads.

    A file's path says what kind it is. With no FILES, checks AGENTS.md and everything under .harness/.
    """
    tree = Tree(context.repo)
    names = [validation.from_root(tree, path) for path in files] or validation.own_files(tree)
    if not names:
        raise BadInput("There is nothing under .harness/ to check.\nWrite a config with: harness init --yes")
    faults = []
    for name in names:
        if not files and not validation.check_of(name):
            if not name.endswith(".png"):  # a scenario's baseline
                say(f"not read  {name}")
        elif (outcome := validation.validate(tree, name)).ok:
            say(f"ok        {name}: {outcome.text}")
        else:
            faults.append(outcome.text)
    if faults:
        raise BadInput("\n".join([f"{count(len(faults), 'file')} to correct.", *faults]))
