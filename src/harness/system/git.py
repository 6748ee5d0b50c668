"""Run git in one repository."""

from __future__ import annotations

import os
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import IO, Any, NamedTuple

from harness.system.errors import FULL_DISK, BadInput
from harness.system.locks import held_here

# Inherited from a git hook or alias, these would point every call at some other repository or index.
_LOCATORS = frozenset(
    f"GIT_{name}"
    for name in ("DIR", "WORK_TREE", "INDEX_FILE", "COMMON_DIR", "OBJECT_DIRECTORY", "PREFIX", "NAMESPACE")
)
_RUNS_HOOKS = ("commit", "merge", "switch")
_MAY_PROMPT = ("commit", "commit-tree", "fetch", "push", "ls-remote")
# A remote may take the connection and never answer. A transfer can be long, and so can a pre-push hook.
_REMOTE_SECONDS = {"ls-remote": 300, "fetch": 3600, "push": 3600}
# A user's own choice of these would change what git prints, or how far a command reaches.
_SETTINGS = (
    *("-c", "core.quotePath=false", "-c", "color.ui=false", "-c", "log.showSignature=false"),
    *("-c", "status.showUntrackedFiles=normal", "-c", "submodule.recurse=false"),
)
# For harness's own checkouts, where nothing that a hook needs is installed yet.
NO_HOOKS = ("-c", "core.hooksPath=/dev/null")
# By default git moves the lines that both sides share out of a conflict, such as a closing brace. Whoever then keeps
# both sides has one such line too few.
WHOLE_SIDES = ("-c", "merge.conflictStyle=diff3")
ONLY_FETCH = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc")
SCRATCH_EMAIL = "harness@localhost"
_EVERY_POINTER = "--ignore-submodules=none"  # or `ignore = all` in .gitmodules would hide a bump
_WHOLE_INDEX = ("-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false")
_UNDER_WAY = {
    "rebase-merge": "rebase",
    "rebase-apply/applying": "am",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "BISECT_LOG": "bisect",
}


class GitError(BadInput):
    """git failed where harness expected it to work."""


class CannotCommit(GitError):
    """git makes no commit in the user's name until they have seen to their signer or their identity."""


class Author(NamedTuple):
    name: str
    email: str

    @property
    def variables(self) -> dict[str, str]:
        return {"GIT_AUTHOR_NAME": self.name, "GIT_AUTHOR_EMAIL": self.email}

    def __str__(self) -> str:
        return f"{self.name} <{self.email}>"


def clean_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _LOCATORS}


def _run_with_hooks(argv: list[str], **options: Any) -> subprocess.CompletedProcess[bytes]:
    """A hook's output goes to git's standard error, and what it starts in the background would keep a pipe open."""
    with tempfile.TemporaryFile() as errors:
        options["stderr"] = errors
        done: subprocess.CompletedProcess[bytes] = subprocess.run(argv, **options)
        errors.seek(0)
        done.stderr = errors.read()
    return done


class Repo:
    """One working tree (`root`) and the git directory that it shares with its siblings (`common`)."""

    def __init__(self, root: Path, common: Path) -> None:
        self.root, self.common = root, common
        self.state = common / "harness"
        self.locks = self.state / "locks"

    @classmethod
    def find(cls, start: Path) -> Repo:
        done = cls(start, start).attempt("rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir")
        if done.returncode:
            raise BadInput(
                f"{start} is not in a git working tree ({done.stderr.strip()}).\nChange to one, or run: git init"
            )
        root, common = done.stdout.splitlines()
        return cls(Path(root), Path(common))

    def at(self, root: Path | str) -> Repo:
        """Another working tree of the same repository."""
        return Repo(Path(root), self.common)

    def lock_file(self, *name: str) -> Path:
        """The file of a lock that all of the repository's working trees share."""
        return self.locks / "-".join(name)

    def attempt(
        self, *args: str, stdin: str = "", env: Mapping[str, str] | None = None
    ) -> subprocess.CompletedProcess[str]:
        """Run git, whatever its exit status."""
        # Killed half-way, git leaves lock files or half a merge. So it finishes even if harness is killed, and
        # keeps harness's locks until then. Only what may ask for a passphrase stays with the terminal.
        apart = args[0] not in _MAY_PROMPT or (args[0] == "fetch" and "." in args)
        try:
            done = (_run_with_hooks if args[0] in _RUNS_HOOKS else subprocess.run)(
                ["git", "-C", str(self.root), *_SETTINGS, *args],
                input=os.fsencode(stdin),
                env={**clean_environment(), "LC_ALL": "C", "GIT_OPTIONAL_LOCKS": "0", **(env or {})},
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=apart,
                pass_fds=held_here() if apart else (),
                timeout=None if apart else _REMOTE_SECONDS.get(args[0]),
            )
        except subprocess.TimeoutExpired as error:
            return subprocess.CompletedProcess(args, 128, "", f"The remote took over {error.timeout:g} seconds.")
        except FileNotFoundError:
            raise BadInput("git is not on PATH. Install git 2.38 or newer.") from None
        return subprocess.CompletedProcess(args, done.returncode, os.fsdecode(done.stdout), os.fsdecode(done.stderr))

    def git(self, *args: str, stdin: str = "", env: Mapping[str, str] | None = None) -> str:
        """Run git and return its output without the final newline."""
        for _ in range(3):
            done = self.attempt(*args, stdin=stdin, env=env)
            # git gives up if a working tree is added or removed just as it reads the list of them.
            if not (done.returncode and "failed to read" in done.stderr and "/commondir:" in done.stderr):
                break
        if done.returncode and "No space left" in done.stderr:
            raise GitError(FULL_DISK)
        if done.returncode:
            raise GitError(f"git {' '.join(args)} failed in {self.root}:\n{(done.stderr or done.stdout).strip()}")
        return done.stdout.removesuffix("\n")

    @contextmanager
    def stream(self, *args: str, stdin: str) -> Iterator[IO[bytes]]:
        """The output of a git command as it comes, where it may be too large to hold."""
        with tempfile.TemporaryFile() as source:
            source.write(os.fsencode(stdin))
            source.seek(0)
            argv = ["git", "-C", str(self.root), *_SETTINGS, *args]
            with subprocess.Popen(argv, stdin=source, stdout=subprocess.PIPE, env=clean_environment()) as git:
                assert git.stdout is not None
                yield git.stdout

    def names(self, command: str, *args: str) -> list[str]:
        """The output of a git command that lists paths."""
        return [name for name in self.git(command, "-z", *args).split("\0") if name]

    def resolve(self, revision: str) -> str | None:
        return self.attempt("rev-parse", "--verify", "--quiet", "--end-of-options", revision).stdout.strip() or None

    def branch(self) -> str | None:
        """The branch that is checked out here, or None on a detached HEAD."""
        return self.attempt("symbolic-ref", "--quiet", "HEAD").stdout.strip().removeprefix("refs/heads/") or None

    def under_way(self) -> str:
        """The git command that has stopped half-way here, such as "rebase", or an empty string."""
        own = Path(self.git("rev-parse", "--absolute-git-dir"))
        return next((command for mark, command in _UNDER_WAY.items() if (own / mark).exists()), "")

    def read(self, commit: str, path: str) -> str | None:
        done = self.attempt("cat-file", "blob", f"{commit}:{path}")
        return None if done.returncode else done.stdout

    def files(self, commit: str, *folders: str) -> list[str]:
        return self.names("ls-tree", "-r", "--name-only", "--full-tree", commit, "--", *folders)

    def changed(self, old: str, new: str, only: str = "") -> list[str]:
        """Paths that differ. A rename is a deletion and an addition; `only` takes --diff-filter's letters."""
        wanted = [f"--diff-filter={only}"] if only else []
        return self.names("diff-tree", "-r", "--name-only", "--no-renames", _EVERY_POINTER, *wanted, old, new)

    def renamed(self, old: str, new: str, alike: int = 50) -> dict[str, str]:
        """The new path of each file that moved, if at least `alike` percent of it is the same."""
        words = self.names("diff-tree", "-r", "--name-status", f"-M{alike}%", "--diff-filter=R", old, new)
        return dict(zip(words[1::3], words[2::3], strict=True))

    def changed_by(self, commits: list[str]) -> dict[str, list[str]]:
        """The paths that each changes, from one call. Each is a full id, then a base if not its first parent."""
        options = ("--stdin", "-z", "-r", "--name-status", "--no-renames", "--diff-merges=first-parent", _EVERY_POINTER)
        listing = self.attempt("diff-tree", *options, stdin="\n".join([*commits, ""])).stdout if commits else ""
        found: dict[str, list[str]] = {}
        words, commit = iter(listing.split("\0")), ""
        for word in words:
            if len(word) == 1:  # a status letter, which a path follows
                found.setdefault(commit, []).append(next(words))
            else:
                commit = word
        return {each: found.get(each.split()[0], []) for each in commits}

    def recent_subjects(self, tip: str, number: int = 50) -> list[str]:
        """Newest first, and without those that a program worded."""
        lines = self.names("log", "--no-merges", f"--max-count={number}", "--format=%an%n%s", tip, "--")
        entries = (line.partition("\n") for line in lines)
        return [text for name, _, text in entries if not name.endswith("[bot]") and not text.startswith('Revert "')]

    def contains(self, commit: str, ancestor: str) -> bool:
        return self.attempt("merge-base", "--is-ancestor", ancestor, commit).returncode == 0

    def merge_tree(self, ours: str, theirs: str) -> tuple[str, list[str]]:
        """The tree of the merge and the paths that conflict, without touching a checkout."""
        done = self.attempt("merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs)
        # Exit status 1 also means a bad revision, and only a conflict prints a tree.
        if not done.stdout:
            raise GitError(f"git cannot merge {theirs} into {ours}: {done.stderr.strip()}")
        tree, *conflicts = done.stdout.strip("\0").split("\0")
        return tree, conflicts

    def apply(self, old: str, new: str, *, onto: str) -> tuple[str, list[str]]:
        """Like `merge_tree`, for `onto` with just the change from `old` to `new`, whatever their history."""
        return self.merge_tree(*(self.scratch_commit(f"{side}^{{tree}}", old) for side in (onto, new)))

    @contextmanager
    def index_of(self, tree: str) -> Iterator[dict[str, str]]:
        """The variables that give git a spare index, which holds this tree or commit."""
        with tempfile.TemporaryDirectory() as folder:
            env = {"GIT_INDEX_FILE": os.path.join(folder, "index")}
            self.git(*_WHOLE_INDEX, "read-tree", tree, env=env)
            yield env

    def tree_with(self, tree: str, entries: Iterable[str]) -> str:
        """The tree with these entries, written as `git ls-tree` prints them. Mode 0 removes a path."""
        with self.index_of(tree) as env:
            listing = "".join(f"{entry}\0" for entry in entries)
            self.git(*_WHOLE_INDEX, "update-index", "-z", "--index-info", stdin=listing, env=env)
            return self.git(*_WHOLE_INDEX, "write-tree", env=env)

    def commit(self, tree: str, *parents: str, message: str, author: Author | None = None) -> str:
        """A commit that the user makes, signed if theirs are."""
        env = author.variables if author and author.name else {}
        signed = ["-S"] if self.signs() else []
        try:
            options = (*signed, *(f"-p{parent}" for parent in parents))
            return self.git("commit-tree", *options, tree, stdin=message, env=env)
        except GitError as error:
            if str(error) == FULL_DISK:
                raise
            self.require_identity()
            if not signed:
                raise
            said = " ".join(str(error).partition("\n")[2].split())[:150]
            raise CannotCommit(
                "git could not sign a commit. No repair was spent. Unlock your key or repair the signer, or stop "
                f"signing here with `git config commit.gpgSign false`. git says: {said}"
            ) from None

    def signs(self) -> bool:
        return self.attempt("config", "--type=bool", "commit.gpgSign").stdout.strip() == "true"

    def require_identity(self) -> None:
        if self.attempt("var", "GIT_COMMITTER_IDENT").returncode:
            raise CannotCommit(
                "git does not know who you are, so nothing could be committed.\n"
                'Tell it: git config user.name "Your Name" && git config user.email you@example.com'
            )

    def scratch_commit(self, tree: str, *parents: str, message: str = "harness: scratch") -> str:
        """A commit that never lands, so it needs no identity and is the same each time."""
        fixed = {"NAME": "harness", "EMAIL": SCRATCH_EMAIL, "DATE": "2000-01-01T00:00:00Z"}
        env = {f"GIT_{who}_{key}": value for who in ("AUTHOR", "COMMITTER") for key, value in fixed.items()}
        if parents:
            # git walks history by date, so from a commit that seems older than its parents it would read all of it.
            newest = self.git("rev-list", "--no-walk", "--timestamp", *parents, "--").split()[0]
            env["GIT_COMMITTER_DATE"] = f"@{newest} +0000"
        options = [word for parent in parents for word in ("-p", parent)]
        return self.git("commit-tree", "--no-gpg-sign", *options, tree, stdin=message, env=env)

    def worktrees(self) -> dict[Path, str]:
        """Each working tree and its branch ("" when detached). The main one comes first."""
        found: dict[Path, str] = {}
        for line in self.git("worktree", "list", "--porcelain", "-z").split("\0"):
            if line.startswith("worktree "):
                path = Path(line.removeprefix("worktree "))
                found[path] = ""
            elif line.startswith("branch "):
                found[path] = line.removeprefix("branch refs/heads/")
            elif line == "bare":
                del found[path]
        if self.common.name == ".git" and self.common.parent in found:
            return found
        if self.common in found:  # git lists the git directory of a submodule, or one kept apart, in its place
            is_main = Path(self.git("rev-parse", "--absolute-git-dir")) == self.common
            top = (self if is_main else self.at(self.common)).attempt("rev-parse", "--show-toplevel").stdout
            return {Path(top[:-1]) if top and path == self.common else path: name for path, name in found.items()}
        # A bare repository has none. Its default branch's stands in, and a worker's never does.
        default = self.at(self.common).branch()
        ranks = {name: (name != default, not name or name.startswith("harness/")) for name in found.values()}
        return dict(sorted(found.items(), key=lambda tree: ranks[tree[1]]))

    def home(self) -> Repo:
        """The main working tree."""
        if self.common.name == ".git" and not _is_bare(self.common):
            return self.at(self.common.parent)
        return self.at(next(iter(self.worktrees()), self.root))


@cache
def _is_bare(common: Path) -> bool:
    return Repo(common, common).attempt("rev-parse", "--is-bare-repository").stdout.strip() != "false"
