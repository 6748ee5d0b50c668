"""One git command in the repository that it acts on."""

from __future__ import annotations

from harness.guard.git.view import View, branch_named
from harness.guard.options import Options
from harness.guard.scene import Scene
from harness.guard.shell import calls
from harness.guard.shell.command import Command
from harness.guard.shell.state import FAILED, UNKNOWN, Outcome, State, known
from harness.guard.shell.walker import Walker


class Call:
    def __init__(self, scene: Scene, walker: Walker, command: Command, view: View, cwd: str) -> None:
        self.scene, self.walker, self.command, self.view, self.cwd = scene, walker, command, view, cwd
        self.checkout, self.state = view.checkout, view.state
        self.policy = scene.effects.policy(view.checkout)
        self.verb = ""
        self.args: list[str] = []
        # In a scratch tree, such as a clone that this script makes, only some kinds of hazard count.
        kinds = self.state.world.get(("scratch", self.checkout.private))
        self.only = kinds if isinstance(kinds, tuple) else None

    def options(self, spec: str) -> Options:
        return Options(self.args, spec)

    def flag(self, kind: str, fact: str, remedy: str = "") -> None:
        if self.only is None or kind in self.only:
            self.scene.effects.flag(kind, self.checkout, self.command, fact, remedy)

    def mutates(self) -> None:
        if self.only is None:
            self.scene.effects.mutated_trees.append(self.checkout.root)

    def protects(self, branch: str) -> bool:
        return bool(self.policy and branch == self.policy.branch)

    def in_shell(self, text: str, arguments: list[str]) -> Outcome:
        """Follow a script that git itself would start, from the top of the working tree."""
        passed = " ".join(f"'{key}={value}'" for key, value in self.view.overrides.items())
        env = self.command.env | {"GIT_CONFIG_PARAMETERS": passed}

        def body(states: list[State]) -> list[State]:
            states[0].cwd = self.checkout.root
            return calls.shell(self.walker, text, arguments, states[0], env)

        if text in self.walker.calling:
            return Outcome(FAILED)
        self.walker.calling.append(text)
        outcome = self.walker.captured(self.state, body)
        self.walker.calling.pop()
        return outcome

    def add_commits(self, kind: str = "commit", sources: list[str] | None = None) -> None:
        """The current branch gains new commits, or takes in `sources`."""
        branch = self.view.branch()
        if not self.protects(branch):
            self.view.set_head(UNKNOWN)
        elif sources is None or not all(self._brings_nothing_new(branch, source) for source in sources):
            self.flag(kind, f"{'commit on' if kind == 'commit' else 'merge into'} {branch} without the door")

    def move(self, branch: str, revision: str) -> None:
        """A branch is set to a revision, or deleted if that is empty."""
        target = revision and self.view.resolve(revision)
        if self.protects(branch) and (fact := self._wrong_with(branch, target)):
            self.flag("move", fact)
        elif target not in (branch, f"refs/heads/{branch}"):
            self.view.set_ref(f"refs/heads/{branch}", target)

    def _brings_nothing_new(self, branch: str, source: str) -> bool:
        target = self.view.resolve(source)
        if (theirs := self.view.remote_branch(target)[1]) not in ("", "HEAD"):
            return theirs == branch
        # One question settles the usual case. Its pattern is looser than the names of the tips.
        tips = (f"--branches={branch[:-1]}[{branch[-1]}]", f"--remotes=*/{branch}")
        beyond = ("rev-list", "-1", "--not", *tips, "--not")
        if not known(target) or self.checkout.ask(*beyond, "--end-of-options", target, "--"):
            return False
        if self.checkout.contains(f"refs/heads/{branch}", target):
            return True
        return any(self.checkout.contains(tip, target) for tip in self.checkout.remote_tips(branch))

    def _wrong_with(self, branch: str, target: str) -> str | None:
        """What is wrong with moving the protected branch to `target`. It may only follow upstream, losing no commit."""
        ref, checkout = f"refs/heads/{branch}", self.checkout
        if not target:
            return f"delete {branch}"
        if target in (branch, ref):
            return None
        if self.view.remote_branch(target)[1] != branch:
            commit = known(target) and checkout.commit(target)
            if not (commit and self._brings_nothing_new(branch, target)):
                return f"move {branch} without the door"
            if checkout.contains(commit, ref):
                return None
            if commit not in map(checkout.commit, checkout.remote_tips(branch)):
                return f"rewind {branch} without the door"
        noted = {key[2]: value for key, value in self.state.world.items() if key[:2] == ("ref", checkout.common)}
        if any(value in (branch, ref) for value in noted.values()):
            return None
        # A branch that the script has deleted or reset no longer keeps them.
        moved = [branch_named(name) for name, value in noted.items() if value != UNKNOWN]
        excluded = [f"--exclude={name}" for name in (branch, *moved)]
        if checkout.ask("rev-list", "-1", ref, "--not", *excluded, "--branches", "--remotes"):
            return f"drop commits that only {branch} holds"
        return None
