"""A worker's worktree: make or adopt it, and see what is uncommitted in it."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from harness.system import git_filters
from harness.system.errors import BadInput
from harness.system.git import NO_HOOKS, GitError, Repo
from harness.system.locks import is_held, lock
from harness.system.record import Record
from harness.system.text import digest

# The sandbox forbids writing these, and leaves empty files in their place that come and go.
SANDBOX_NAMES = (".claude/*", ".mcp.json")
HOST_BRANCH_PREFIX = "worktree-agent-"


@dataclass(kw_only=True)
class Workspace(Record):
    """It has the id of the agent that works in it, and is stored before the folder exists."""

    task: str
    path: str
    branch: str
    host_branch: str = ""  # what Claude Code left behind when the worktree was adopted
    variables: dict[str, str] = field(default_factory=dict)
    generated: list[str] = field(default_factory=list)  # what `setup` left uncommitted
    pinned: list[str] = field(default_factory=list)  # tracked files that the sandbox would not let git write
    remarks: list[str] = field(default_factory=list)  # what its worker should know about how it was prepared
    kept: bool = False  # its last snapshot is taken, and it is being removed

    @property
    def kept_ref(self) -> str:
        return f"refs/harness/{self.mission}/{self.task}-{self.id}"


def adoptable(repo: Repo, host_id: str, protected: str) -> str | None:
    """The branch of the caller's linked worktree, if that was made for it and holds nothing of anyone's."""
    if not (repo.root / ".git").is_file():
        return None
    branch = repo.branch() or ""
    if branch == protected or branch.startswith("harness/"):
        return None
    if host_id:
        # Where isolation failed, a worker stands in the lead's folder, which may be a linked worktree too.
        return branch if host_id in repo.root.name else None
    if repo.root == repo.home().root:
        return None
    own_commits = repo.git("rev-list", "-1", "HEAD", "--not", f"--exclude={branch}", "--branches", "--remotes")
    return None if own_commits or repo.git("status", "--porcelain", "--ignored") else branch


@contextmanager
def checking(repo: Repo) -> Iterator[None]:
    """Say that a check is running for this working tree, so that it is not removed meanwhile."""
    file = repo.lock_file("checking", digest(str(repo.root)), os.urandom(4).hex())
    with lock(file):
        try:
            yield
        finally:
            file.unlink(missing_ok=True)


def is_being_checked(repo: Repo, workspace: Workspace) -> bool:
    return any(map(is_held, repo.state.glob(f"locks/checking-{digest(workspace.path)}-*")))


def editable_folder(repo: Repo, name: str) -> Path:
    """The one place where Claude Code lets an agent edit a second checkout without asking."""
    return repo.home().root / ".claude/worktrees" / name


def hide(repo: Repo, folder: Path) -> None:
    """Keep an editable folder out of the main checkout's status."""
    if repo.at(folder.parents[2]).attempt("check-ignore", "--quiet", str(folder)).returncode:
        (folder.parent / ".gitignore").write_text("*\n")


def require_room(repo: Repo) -> None:
    if repo.resolve("refs/heads/harness"):
        raise BadInput(
            "Workers' branches are named harness/..., which git forbids while a branch is named harness.\n"
            "Rename it: git branch -m harness harness-setup"
        )


def create(repo: Repo, workspace: Workspace, commit: str) -> None:
    here = repo.at(workspace.path)
    # Concurrent `worktree add` and `remove` corrupt each other's bookkeeping. Writing the files needs no lock.
    with lock(repo.lock_file("worktrees")):
        if here.root != repo.root:
            repo.git("worktree", "add", "--quiet", "--force", "--no-checkout", "--detach", workspace.path, commit)
    git_filters.share_state(repo, Path(here.git("rev-parse", "--absolute-git-dir")))
    try:
        _switch(here, workspace, commit)
    except GitError:
        require_room(repo)
        raise


def _switch(here: Repo, workspace: Workspace, commit: str) -> None:
    switch = (*NO_HOOKS, "checkout", "--quiet", "--force", "--no-track", "-B", workspace.branch, commit)
    if not is_sandboxed():
        here.git(*switch)
        return
    # The sandbox pins Claude Code's own settings. git writes everything else, and must not see those as edits.
    here.attempt(*switch)
    here.git("update-ref", f"refs/heads/{workspace.branch}", commit)
    here.git("symbolic-ref", "HEAD", f"refs/heads/{workspace.branch}")
    here.git("reset", "--quiet")
    if pinned := [name for name in here.names("diff-files", "--name-only") if name.startswith(".")]:
        here.git("update-index", "--skip-worktree", "--", *pinned)
        workspace.pinned = sorted({*workspace.pinned, *pinned})


def is_sandboxed() -> bool:
    return os.environ.get("SANDBOX_RUNTIME") == "1"


def sandbox_files(repo: Repo) -> list[str]:
    """The names that the Bash sandbox covers with a device or an empty file. They are nobody's work."""
    devices = [path for path in repo.root.glob(".*") if path.is_char_device()]
    empty = [path for name in SANDBOX_NAMES for path in repo.root.glob(name) if _is_empty(path)]
    return [str(path.relative_to(repo.root)) for path in (*devices, *empty)]


def _is_empty(path: Path) -> bool:
    try:
        return not path.is_dir() and not path.stat().st_size
    except FileNotFoundError:
        return True


def ignore_also(repo: Repo, workspace: Workspace, names: list[str]) -> dict[str, str]:
    """The variables that make git ignore these files too, in this workspace alone, so that `git add -A` is safe."""
    if not names:
        return {}
    usual = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "git/ignore")
    own = Path(repo.attempt("config", "--type=path", "core.excludesFile").stdout.strip() or usual)
    patterns = "".join(f"\n/{name}\n" for name in names).encode()
    file = ignore_file(repo, workspace)
    file.parent.mkdir(exist_ok=True)
    file.write_bytes((own.read_bytes() if own.is_file() else b"") + patterns)
    return _setting("core.excludesFile", str(file))


def ignore_file(repo: Repo, workspace: Workspace) -> Path:
    return repo.state / workspace.mission / f"{workspace.id}.ignore"


def _setting(key: str, value: str) -> dict[str, str]:
    slot = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    return {"GIT_CONFIG_COUNT": str(slot + 1), f"GIT_CONFIG_KEY_{slot}": key, f"GIT_CONFIG_VALUE_{slot}": value}


def uncommitted(repo: Repo, ignoring: frozenset[str] = frozenset()) -> list[str]:
    return list(_changes(repo, ignoring))


def hidden_edits(repo: Repo) -> list[str]:
    """The edits that `git status` does not show, in files marked assume-unchanged or skip-worktree."""
    flagged = ""
    for entry in repo.names("ls-files", "-v", "--stage"):
        details, _, name = entry.partition("\t")
        # A sparse checkout leaves files out, which is no edit.
        if details[0] in "hsS" and os.path.lexists(repo.root / name):
            flagged += f"{details[2:]}\t{name}\0"
    if not flagged:
        return []
    with _spare_index() as env:  # the same entries without their marks
        repo.git("-c", "core.ignoreStat=false", "update-index", "-z", "--index-info", stdin=flagged, env=env)
        repo.attempt("-c", "core.ignoreStat=false", "update-index", "-q", "--really-refresh", env=env)
        return [name for name in repo.git("diff-files", "-z", "--name-only", env=env).split("\0") if name]


@contextmanager
def _spare_index() -> Iterator[dict[str, str]]:
    with tempfile.TemporaryDirectory() as folder:
        # Keeping a file matters more than its line endings.
        yield {"GIT_INDEX_FILE": os.path.join(folder, "index"), **_setting("core.safecrlf", "false")}


def unmerged(repo: Repo) -> list[str]:
    return repo.names("diff", "--name-only", "--diff-filter=U")


def _changes(repo: Repo, ignoring: frozenset[str]) -> dict[str, str]:
    """Each path with its status. One that is listed twice, as deleted and as untracked, counts as untracked."""
    entries = repo.names("status", "--porcelain", "--no-renames", "--untracked-files=all")
    modified = [entry[3:] for entry in entries if entry.startswith(" M")]
    ignored = ignoring.union(sandbox_files(repo), git_filters.as_checked_out(repo, modified))
    return {entry[3:]: entry[:2] for entry in entries if entry[3:] not in ignored}


def stage(repo: Repo, ignoring: frozenset[str], env: dict[str, str] | None = None) -> None:
    """Put the uncommitted files in the index, or in the one that `env` names."""
    changes = {name: status for name, status in _changes(repo, ignoring).items() if not name.endswith("/")}
    # After `git rm --cached` the file is still there, and often holds just what must not be committed.
    gone = [name for name, status in changes.items() if status == "D "]
    rest = [name for name, status in changes.items() if status != "D "]
    for names, options in ((gone, ["--force-remove"]), (rest, ["--add", "--remove", "--replace"])):
        if names:
            repo.git("update-index", *options, "-z", "--stdin", stdin="\0".join(names), env=env)


def snapshot(repo: Repo, secrets: frozenset[str] = frozenset(), also: Collection[str] = ()) -> str:
    """HEAD, or a commit on top of it that holds the uncommitted files. The index and the files stay as they are."""
    head = repo.git("rev-parse", "HEAD")
    if not also and all(name.endswith("/") for name in uncommitted(repo, secrets)):
        return head
    with _spare_index() as env:
        repo.git("read-tree", head, env=env)
        stage(repo, secrets, env)
        if also:
            repo.git("update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin="\0".join(also), env=env)
        return repo.scratch_commit(repo.git("write-tree", env=env), head, message="harness: uncommitted work")


def forget_removed(repo: Repo) -> None:
    """Finish the removals that began in the sandbox, where git's own list of worktrees is read-only."""
    with lock(repo.lock_file("worktrees")):
        for path, branch in repo.worktrees().items():
            if branch.startswith("harness/") and not path.exists():
                repo.attempt("worktree", "remove", "-ff", str(path))
