"""A working tree as it is on disk, read from git's own files where that saves starting git."""

from __future__ import annotations

import os

from harness.guard.limits import MAX_QUESTIONS, TooComplex


def first_line(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.readline(4096)).strip()
    except (OSError, ValueError):
        return ""


class Checkout:
    def __init__(self, root: str, private: str, common: str = "") -> None:
        self.root = root
        self.private = private  # this working tree's own git directory
        self.common = common or os.path.normpath(os.path.join(private, first_line(f"{private}/commondir")))
        self._answers: dict[tuple[str, ...], tuple[int, str]] = {}

    @classmethod
    def at(cls, root: str) -> Checkout | None:
        dot_git = os.path.join(root, ".git")
        if os.path.isdir(dot_git):
            return cls(root, dot_git)
        if root.endswith(".git") and not root.endswith("/.git") and os.path.isdir(f"{root}/objects"):
            return cls(root, root)  # a bare repository
        link = first_line(dot_git).removeprefix("gitdir: ")
        return cls(root, os.path.realpath(os.path.join(root, link))) if link else None

    @classmethod
    def around(cls, path: str | None) -> Checkout | None:
        return next(filter(None, map(cls.at, upwards(path))), None) if path else None

    def attempt(self, *args: str, cwd: str = "") -> tuple[int, str]:
        """The status and output of a git command that only reads. Each is asked once."""
        if (key := (cwd, *args)) not in self._answers:
            if len(self._answers) > MAX_QUESTIONS:
                raise TooComplex(f"depends on more than {MAX_QUESTIONS} facts about the repository")
            here = os.path.isdir(self.private)
            place = [f"--git-dir={self.private}", f"--work-tree={self.root}"] if here else [f"--git-dir={self.common}"]
            folder = (cwd or self.root) if here else self.common
            settings = ["-c", "core.quotePath=false", "-c", "core.fsmonitor=false", "-c", "color.ui=false"]
            self._answers[key] = _spawn(["git", "-C", folder, *place, *settings, *args])
        return self._answers[key]

    def ask(self, *args: str) -> str:
        status, output = self.attempt(*args)
        return "" if status else output.removesuffix("\n")

    def commit(self, revision: str) -> str:
        return self.ask("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")

    def contains(self, commit: str, ancestor: str) -> bool:
        return commit == ancestor or self.attempt("merge-base", "--is-ancestor", "--", ancestor, commit)[0] == 0

    def branch(self) -> str:
        """Empty on a detached HEAD."""
        head = first_line(f"{self.private}/HEAD")
        if head.endswith("/.invalid"):  # the refs are in a reftable
            head = f"ref: {self.ask('symbolic-ref', '--quiet', 'HEAD')}"
        return head.removeprefix("ref: refs/heads/") if head.startswith("ref: refs/heads/") else ""

    def rebased_branch(self) -> str:
        """The branch that a rebase under way will move when it ends."""
        names = (first_line(f"{self.private}/{folder}/head-name") for folder in ("rebase-merge", "rebase-apply"))
        return next((name.removeprefix("refs/heads/") for name in names if name.startswith("refs/heads/")), "")

    def refs(self) -> list[str]:
        return self.ask("for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes").splitlines()

    def remote_tips(self, branch: str) -> list[str]:
        """The refs of each remote's branch of this name."""
        return [ref for ref in self.refs() if ref.startswith("refs/remotes/") and ref.split("/", 3)[3:] == [branch]]

    def has_ref(self, ref: str) -> bool:
        return os.path.isfile(f"{self.common}/{ref}") or ref in self.refs()

    def settings(self) -> list[tuple[str, str]]:
        entries = (entry.partition("\n") for entry in self.ask("config", "--list", "-z").split("\0") if entry)
        return [(key, value) for key, _, value in entries]

    def remote_urls(self) -> list[str]:
        return [url for key, url in self.settings() if key.startswith("remote.") and key.endswith("url")]

    def siblings(self) -> list[Checkout]:
        """Every working tree of the repository."""
        linked = f"{self.common}/worktrees"
        names = os.listdir(linked) if os.path.isdir(linked) else []
        dot_gits = [self.common, *(os.path.join(linked, name, first_line(f"{linked}/{name}/gitdir")) for name in names)]
        roots = [os.path.realpath(os.path.dirname(path)) for path in dot_gits if path.endswith("/.git")]
        return list(filter(None, map(Checkout.at, roots)))


def upwards(path: str) -> list[str]:
    """A path with its links resolved, and each folder above it."""
    found = [os.path.realpath(path)]
    while found[-1] != "/":
        found.append(os.path.dirname(found[-1]))
    return found


def inside(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def _spawn(argv: list[str]) -> tuple[int, str]:
    """A program's status and output. Importing subprocess for this would add a third to the guard's time."""
    env = {name: value for name, value in os.environ.items() if name[:4] != "GIT_" or name[4:10] == "CONFIG"}
    reader, writer = os.pipe()
    quiet = [(os.POSIX_SPAWN_OPEN, number, os.devnull, os.O_RDWR, 0) for number in (0, 2)]
    with open(reader, "rb") as output:
        try:
            actions = [*quiet, (os.POSIX_SPAWN_DUP2, writer, 1)]
            child = os.posix_spawnp("git", argv, env | {"LC_ALL": "C", "GIT_OPTIONAL_LOCKS": "0"}, file_actions=actions)
        except (ValueError, OSError) as error:
            if isinstance(error, FileNotFoundError):
                raise
            return 1, ""  # an argument that no program could be given
        finally:
            os.close(writer)
        text = os.fsdecode(output.read())
    return os.waitpid(child, 0)[1], text
