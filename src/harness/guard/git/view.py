"""A repository as it would stand at one point in a script: what is on disk, under what the script did so far."""

from __future__ import annotations

from harness.guard.checkout import Checkout
from harness.guard.shell.state import UNKNOWN, State, known


def setting_key(key: str) -> str:
    """git ignores case in a key's first and last parts."""
    section, _, rest = key.partition(".")
    middle, dot, name = rest.rpartition(".")
    return f"{section.lower()}.{middle}{dot}{name.lower()}"


def branch_named(ref: str) -> str:
    return ref.removeprefix("refs/").removeprefix("heads/") if ref.startswith(("refs/heads/", "heads/")) else ref


class View:
    def __init__(self, checkout: Checkout, state: State, overrides: dict[str, str] | None = None) -> None:
        self.checkout, self.state = checkout, state
        self.overrides = overrides or {}  # `git -c`

    def noted(self, *key: str) -> str | None:
        value = self.state.world.get(key)
        return value if isinstance(value, str) else None

    def is_changed(self) -> bool:
        return any(key[1] in (self.checkout.private, self.checkout.common) for key in self.state.world)

    def branch(self) -> str:
        """Empty on a detached HEAD."""
        head = self.noted("head", self.checkout.private)
        return self.checkout.branch() if head is None else head

    def previous(self) -> str:
        before = self.noted("previous", self.checkout.private)
        if before is None:
            return branch_named(self.checkout.ask("rev-parse", "--symbolic-full-name", "@{-1}")) or UNKNOWN
        return before

    def switch(self, branch: str, detached_at: str = UNKNOWN) -> None:
        self.state.remember(("previous", self.checkout.private), self.branch() or UNKNOWN)
        self.state.remember(("head", self.checkout.private), branch)
        self.state.remember(("detached", self.checkout.private), detached_at)

    def has_ref(self, ref: str) -> bool:
        value = self.noted("ref", self.checkout.common, ref)
        return self.checkout.has_ref(ref) if value is None else bool(value)

    def has_branch(self, name: str) -> bool:
        return self.has_ref(f"refs/heads/{name}")

    def set_ref(self, ref: str, revision: str) -> None:
        """Note that the script moves a ref to `revision`, as `resolve` names it. An empty one deletes the ref."""
        self.state.remember(("ref", self.checkout.common, ref), revision)

    def set_head(self, revision: str) -> None:
        if branch := self.branch():
            self.set_ref(f"refs/heads/{branch}", revision)
        else:
            self.state.remember(("detached", self.checkout.private), revision)

    def resolve(self, revision: str) -> str:
        """A name for this commit that is valid before the script has run. UNKNOWN if the script makes the commit."""
        cut = min((at for at in map(revision.find, "~^") if at > 0), default=len(revision))
        name, suffix = revision[:cut], revision[cut:]
        if name in ("-", "@{-1}"):
            name = self.previous()
        elif name in ("HEAD", "@"):
            name = self.branch() or self.noted("detached", self.checkout.private) or "HEAD"
        elif name.lower().endswith(("@{u}", "@{upstream}")):
            owner = name.rpartition("@")[0]
            remote, branch = self.upstream(self.branch() if owner in ("", "HEAD") else owner)
            name = branch if remote == "." else f"refs/remotes/{remote}/{branch}"
        for prefix in ("", "refs/", "refs/heads/", "refs/tags/", "refs/remotes/"):
            if (value := self.noted("ref", self.checkout.common, prefix + name)) is not None:
                return (value or UNKNOWN) + suffix
        return name + suffix

    def settings(self, key: str) -> list[str]:
        if key in self.overrides:
            return [self.overrides[key]]
        if (value := self.noted("setting", self.checkout.common, key)) is not None:
            return [value] if value else []
        return [value for name, value in self.checkout.settings() if name == key]

    def setting(self, key: str) -> str:
        return "".join(self.settings(key)[-1:])

    def set_setting(self, key: str, value: str) -> None:
        self.state.remember(("setting", self.checkout.common, key), value)

    def upstream(self, branch: str) -> tuple[str, str]:
        """The remote and the branch there that a branch follows."""
        return self.setting(f"branch.{branch}.remote"), branch_named(self.setting(f"branch.{branch}.merge"))

    def follow(self, branch: str, start: str) -> None:
        """Make a branch follow `start`, if that is a remote's branch."""
        remote, name = self.remote_branch(start)
        if remote:
            self.set_setting(f"branch.{branch}.remote", remote)
            self.set_setting(f"branch.{branch}.merge", name)

    def remote_branch(self, revision: str) -> tuple[str, str]:
        """`origin/main` as its remote and its branch, or two empty strings."""
        remote, slash, name = revision.removeprefix("refs/").removeprefix("remotes/").partition("/")
        return (remote, name) if slash and known(revision) and self.setting(f"remote.{remote}.url") else ("", "")
