"""The conflicts of a merge that is under way in a workspace, so that a worker's first request can resolve them."""

from __future__ import annotations

from harness.briefs.layout import cut
from harness.engine.building.collisions.lock_files import is_lock_file
from harness.system.diffs import PLAIN_DIFF
from harness.system.git import Repo
from harness.system.text import plain
from harness.workspaces import worktrees

MAX_FILES = 30
DIFF_SIZE = 5500
LEGEND = (
    "This is `git diff`, whose first two columns are not in the files. Each conflict has this task's lines after "
    "`<<<<<<<`, what both began from after `|||||||`, and what merged first after `=======`."
)


def in_workspace(workspace: Repo) -> str:
    paths = [path for path in worktrees.unmerged(workspace) if not is_lock_file(path)][:MAX_FILES]
    if not paths:
        return ""
    diff = workspace.git(*PLAIN_DIFF, "--", *(f":(top,literal){path}" for path in paths))
    return f"{LEGEND}\n\n{cut(plain(diff), DIFF_SIZE, 'see: git diff')}"
