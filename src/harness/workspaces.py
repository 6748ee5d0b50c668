"""A worker's worktree: make or adopt it, keep what is in it, remove it."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from pathlib import Path

from harness.git import Repo
from harness.locks import lock
from harness.store import Record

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
    kept: bool = False  # its last snapshot is taken, and it is being removed

    @property
    def kept_ref(self) -> str:
        return f"refs/harness/{self.mission}/{self.task}-{self.id}"


def adoptable(repo: Repo, host_id: str, protected: str) -> bool:
    """Whether the caller stands in a linked worktree that was made for it and holds nothing of anyone's."""
    if not (repo.root / ".git").is_file() or repo.root == next(iter(repo.worktrees())):
        return False
    branch = repo.branch() or ""
    if branch == protected or branch.startswith("harness/"):
        return False
    if host_id:
        # Where isolation failed, a worker stands in the lead's folder, which may be a linked worktree too.
        return host_id in repo.root.name
    own_commits = repo.git("rev-list", "-1", "HEAD", "--not", f"--exclude={branch}", "--branches", "--remotes")
    return not own_commits and not repo.git("status", "--porcelain", "--ignored")


def editable_folder(repo: Repo, name: str) -> Path:
    """The one place where Claude Code lets an agent edit a second checkout without asking."""
    return next(iter(repo.worktrees())) / ".claude/worktrees" / name


def hide(repo: Repo, folder: Path) -> None:
    """Keep an editable folder out of the main checkout's status."""
    if repo.at(folder.parents[2]).attempt("check-ignore", "--quiet", str(folder)).returncode:
        (folder.parent / ".gitignore").write_text("*\n")


def create(repo: Repo, workspace: Workspace, commit: str) -> None:
    here = repo.at(workspace.path)
    # Concurrent `worktree add` and `remove` corrupt each other's bookkeeping. Writing the files needs no lock.
    with lock(repo.state / "locks" / "worktrees"):
        if here.root != repo.root:
            repo.git("worktree", "add", "--quiet", "--force", "--no-checkout", "--detach", workspace.path, commit)
    switch = ("checkout", "--quiet", "--force", "--no-track", "-B", workspace.branch, commit)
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
    file = repo.state / workspace.mission / f"{workspace.id}.ignore"
    file.parent.mkdir(exist_ok=True)
    file.write_bytes((own.read_bytes() if own.is_file() else b"") + patterns)
    slot = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    setting = {f"GIT_CONFIG_KEY_{slot}": "core.excludesFile", f"GIT_CONFIG_VALUE_{slot}": str(file)}
    return {"GIT_CONFIG_COUNT": str(slot + 1), **setting}


def uncommitted(repo: Repo, ignoring: frozenset[str] = frozenset()) -> list[str]:
    entries = repo.names("status", "--porcelain", "--no-renames", "--untracked-files=all")
    ignored = ignoring.union(sandbox_files(repo))
    return [entry[3:] for entry in entries if entry[3:] not in ignored]


def snapshot(repo: Repo, secrets: frozenset[str] = frozenset()) -> str:
    """HEAD, or a commit on top of it that holds the uncommitted files. The index and the files stay as they are."""
    import tempfile

    head = repo.git("rev-parse", "HEAD")
    names = [name for name in uncommitted(repo, secrets) if not name.endswith("/")]
    if not names:
        return head
    with tempfile.TemporaryDirectory() as folder:
        env = {"GIT_INDEX_FILE": os.path.join(folder, "index")}
        repo.git("read-tree", head, env=env)
        repo.git("update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin="\0".join(names), env=env)
        return repo.scratch_commit(repo.git("write-tree", env=env), head, message="harness: uncommitted work")


def keep(repo: Repo, workspace: Workspace, secrets: frozenset[str]) -> tuple[str, str]:
    """Put the workspace's commits and uncommitted files under its ref. Returns its last commit and the snapshot."""
    here = repo.at(workspace.path)
    on_branch = repo.resolve(f"refs/heads/{workspace.branch}") or ""
    # With no index the files were never written, and their absence is not a change.
    whole = (here.root / ".git").exists() and here.git("ls-files", "--full-name", ":/") if on_branch else ""
    head, kept = (here.git("rev-parse", "HEAD"), snapshot(here, secrets)) if whole else (on_branch, on_branch)
    if on_branch and head != on_branch and not repo.contains(kept, on_branch):
        kept = repo.scratch_commit(f"{kept}^{{tree}}", kept, on_branch, message="harness: uncommitted work")
    if kept:
        repo.git("update-ref", workspace.kept_ref, kept)
    return head, kept


def remove(repo: Repo, workspace: Workspace) -> None:
    """Call `keep` first."""
    import shutil

    here = repo.at(workspace.path)
    if (here.root / ".git").exists():
        # A repository inside the workspace cannot be kept in a commit.
        for nested in (name for name in here.names("ls-files", "--others", "--exclude-standard") if name[-1] == "/"):
            target = repo.state / workspace.mission / "kept" / workspace.id / nested
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(here.root / nested, target)
    with lock(repo.state / "locks" / "worktrees"):
        trees = repo.worktrees()
        home = repo.at(next(iter(trees)))
        if here.root in trees and home.attempt("worktree", "remove", "-ff", workspace.path).returncode:
            shutil.rmtree(here.root, ignore_errors=True)
            home.attempt("worktree", "remove", "-ff", workspace.path)
        for branch in filter(None, (workspace.branch, workspace.host_branch)):
            home.git("update-ref", "-d", f"refs/heads/{branch}")


def forget_removed(repo: Repo) -> None:
    """Finish the removals that began in the sandbox, where git's own list of worktrees is read-only."""
    with lock(repo.state / "locks" / "worktrees"):
        for path, branch in repo.worktrees().items():
            if branch.startswith("harness/") and not path.exists():
                repo.attempt("worktree", "remove", "-ff", str(path))
