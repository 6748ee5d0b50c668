"""harness report"""

from __future__ import annotations

from pathlib import Path

import click

from harness.cli.context import Context, say
from harness.engine.state.history import History
from harness.model.records import Mission
from harness.report import page
from harness.system.errors import BadInput


@click.command("report")
@click.argument("name", metavar="[MISSION]", required=False)
@click.option(
    "--html",
    "file",
    metavar="[FILE]",
    is_flag=False,
    flag_value="",
    help="Where to write it, or - for standard output. With no FILE it goes with the run state, outside your work.",
)
@click.option("--open", "show", is_flag=True, help="Open it in your browser.")
@click.pass_obj
def command(context: Context, name: str | None, file: str | None, show: bool) -> None:
    """Write the mission as one self-contained page, with what needs your eyes first."""
    # The page holds the workers' notes and every file's diff, and this writes wherever it is told to.
    # A command typed after `!` has no identity. It may write the page in its usual place, and is shown only the path.
    if file or context.caller.kind != "unknown":
        context.caller.require("write a report", "person", "script", "session")
    if file and not name and context.project.store.get(Mission, file):  # as in: --html m1
        name, file = file, None
    mission = context.mission(name)
    content = page.render(History(context.project, mission)).encode(errors="replace")
    if file == "-":
        click.echo(content)
        return
    target = Path(file or context.repo.state / mission.id / "report.html").absolute()
    try:
        if not target.suffix and not target.exists():
            raise BadInput(f"{file} names neither a mission nor a page.\nGive a name that ends in .html.")
        if target.is_file() and target.stat().st_size and target.suffix.lower() not in (".html", ".htm"):
            raise BadInput(f"{file} exists, and is not a page.\nGive a name that ends in .html.")
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(content)
    except OSError as error:
        raise BadInput(f"Cannot write {target}: {error.strerror}.\nGive --html a file that you can write.") from None
    say(str(target))
    if show:
        click.launch(str(target))
