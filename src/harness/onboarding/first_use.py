"""What a typed /harness:mission does before the model plans: set up a folder that is not set up, and say what it is."""

from __future__ import annotations

import os
import shutil
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from harness.config import loading, optin
from harness.config.empty_project import is_empty
from harness.gates.browser import programs
from harness.onboarding import changes
from harness.system import process
from harness.system.errors import BadInput
from harness.system.git import NO_HOOKS, Repo
from harness.system.globs import matching
from harness.system.places import plugin_root
from harness.system.text import one_line

NEW_PROJECT = "skills/mission/references/new-project.md"
EXISTING_PROJECT = "skills/mission/references/first-mission.md"
TOOLS = ("node", "npm", "python3", "uv", "cargo", "go")
_FIRST_FILES = ("/README*", "/LICENSE*", "/AGENTS.md", "/CLAUDE.md", "/.editorconfig", "/.gitattributes")
MAX_ENTRIES = 200  # no folder with more counts as empty


@dataclass(frozen=True)
class Welcome:
    repo: Repo
    for_person: str
    for_model: str


def prepare(folder: Path) -> Welcome:
    """Raises BadInput where the person has something to do first."""
    try:
        repo = Repo.find(folder)
    except BadInput:
        repo = _new_repository(folder)
        return Welcome(repo, _first_commit(repo), _for_new_project())
    _refuse_inner_folder(repo, folder)
    has_commits = bool(repo.git("for-each-ref", "--count=1") or repo.resolve("HEAD"))
    if optin.committed_config(repo):
        is_new = is_empty(repo.files(loading.load(repo).tip(repo)))
        return Welcome(repo, "", _for_new_project() if is_new else "")
    if not has_commits:
        return Welcome(repo, _first_commit(repo), _for_new_project())
    if (repo.root / optin.CONFIG_PATH).exists():
        loading.load(repo)  # raises, and says that the person's own draft waits for their commit
    if not is_empty(repo.files("HEAD")):
        return Welcome(repo, "", _text(EXISTING_PROJECT))  # trying its commands takes too long for a hook
    changes.write(repo, changes.plan(repo, local=True))
    return Welcome(repo, "harness is set up in this clone, with nothing to commit.", _for_new_project())


def _refuse_inner_folder(repo: Repo, folder: Path) -> None:
    if repo.root != folder.resolve() and not any(folder.iterdir()) and not optin.committed_config(repo):
        raise BadInput(
            f"This folder is empty, and lies inside the repository {repo.root}.\n"
            "For a project of its own, run `git init` here. To work on that repository, start Claude Code in it."
        )


def _new_repository(folder: Path) -> Repo:
    if folder.resolve() == Path.home().resolve() or not _holds_no_code(folder):
        raise BadInput(
            f"{folder} has files and is not a git repository. For a new project, start in an empty folder.\n"
            "For this one, commit what belongs to it first: git init && git add -A && git commit -m Start"
        )
    Repo(folder, folder).git("init", "--quiet", "--initial-branch", optin.USUAL[0])
    return Repo.find(folder)


def _holds_no_code(folder: Path) -> bool:
    with os.scandir(folder) as entries:
        names = [entry.name for entry in islice(entries, MAX_ENTRIES) if entry.name != ".git"]
    return len(names) < MAX_ENTRIES - 1 and is_empty(names)


def _first_commit(repo: Repo) -> str:
    if not _holds_no_code(repo.root):
        raise BadInput(
            "This repository has files and no commit, and gates judge only committed work.\n"
            "Commit what belongs to the project, then type the command again: git add -A && git commit -m Start"
        )
    repo.require_identity()
    planned = changes.plan(repo)
    changes.write(repo, planned)
    files = [name for name in (optin.CONFIG_PATH, changes.SETTINGS, ".gitignore") if (repo.root / name).exists()]
    # Left untracked, these would be in the way of the scaffold's own.
    files += matching(_FIRST_FILES, repo.names("ls-files", "--others", "--exclude-standard"))
    repo.git("add", "--force", "--", *files)
    repo.git(*NO_HOOKS, "commit", "--quiet", "--message", "Set up harness", "--", *files)
    return f"harness is set up: it committed {', '.join(files)} on {planned.config.branch}."


def _text(name: str) -> str:
    return (plugin_root() / name).read_text(encoding="utf-8")


def _for_new_project() -> str:
    """With what is installed, so that the model can choose a stack and runs no command to find out."""
    lines = [_text(NEW_PROJECT), "## This machine"]
    for tool in filter(shutil.which, TOOLS):
        asked = [tool, "version" if tool == "go" else "--version"]
        answer = process.run(asked, cwd=Path("/"), env=os.environ, timeout=10)
        if answer.ok:  # a version manager's stand-in may have no program behind it
            lines.append(f"- {tool}: {one_line(answer.output, 60)}")
    missing = programs.missing(fetch=False)  # the project may have no pages
    return "\n".join([*lines, *(f"- {one_line(text, 400)}" for text in missing or ["A browser gate can run."])])
