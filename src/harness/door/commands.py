"""Any command as an outside action."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from harness.door import ledger
from harness.door.ledger import Action, NotDone
from harness.project import Project
from harness.system import process
from harness.system.errors import Refused
from harness.system.secrets import masking
from harness.workspaces import worktrees
from harness.workspaces.provision import Site

SECONDS = 3600
LOOKUP_SECONDS = 120


def perform(project: Project, wanted: Action, argv: Sequence[str], timeout: float) -> Action:
    """Run `argv` in the current folder, with the caller's terminal. An approval covers these files and no others."""
    repo, site = project.repo, Site(Path.cwd(), {})
    head = repo.git("rev-parse", "HEAD")
    files = worktrees.snapshot(repo, frozenset(project.copied_files()))
    terms = f"commit {head[:12]}" + ("" if files == head else f" with uncommitted changes ({files[:12]})")

    def run() -> str:
        try:
            done = process.run_to_end(argv, env=site.env, timeout=timeout, terminal=True)
        except OSError as error:
            raise NotDone(f"{argv[0]} could not be started: {error.strerror}.") from None
        if done.timed_out:
            raise Refused(f"It was ended after {timeout:g} seconds.")
        if status := done.status:
            # A publish whose reply was lost fails just as one that was turned down does.
            raise Refused(f"It exited {status}." if status > 0 else f"It was ended by signal {-status}.")
        return ""

    what = masking.mask(shlex.join(argv))
    options = ["--lookup", wanted.lookup] if wanted.lookup else []
    if timeout != SECONDS:
        options += ["--timeout", f"{timeout:g}"]
    # With a secret masked, it would be another command.
    again = shlex.join(["harness", "act", wanted.id, *options, "--", *argv]) if what == shlex.join(argv) else ""
    wanted = replace(wanted, what=what, terms=terms, folder=str(site.path), again=again)
    return ledger.perform(project, wanted, run, look_up)


def look_up(action: Action) -> bool | None:
    """Whether the action happened, by the yes or no that its lookup prints. Exit status 1 could mean either."""
    if not action.lookup or not Path(action.folder).is_dir():
        return None
    site = Site(Path(action.folder), {})
    result = process.run(action.lookup, cwd=site.path, env=site.env, timeout=LOOKUP_SECONDS, split=True)
    answer = result.output.strip().rpartition("\n")[2].strip().lower()
    return {"yes": True, "no": False}.get(answer) if result.ok else None
