"""The things that an agent may not do, each with what to run instead."""

from __future__ import annotations

_DOOR = "`harness merge`, or in a mission `harness submit TASK`"
ADVICE = {
    "commit": 'To commit on {branch}, run: `git add FILES && harness merge -m "MESSAGE"`. That one call checks '
    "the change and commits it. Work that is not ready goes on a branch (`git switch -c NAME`).",
    "merge": f"Switch to the branch that holds the work, then run {_DOOR}.",
    "move": "To undo a commit, revert it on a branch and run `harness merge`. To catch up, run `git pull --ff-only`.",
    "push": "To publish what has merged, the main session runs `git push origin {branch}` as a call of its own, with "
    "no force, and the person is asked. For other work, push a branch of your own (`git push -u origin HEAD:NAME`), "
    f"or land it with {_DOOR}.",
    "tag": "Make the tag first. Then the main session runs `git push origin TAG` as a call of its own, with no force, "
    "and the person is asked. To push a branch and no tags, add `--no-follow-tags`.",
    "forge": "Run `harness merge` on the branch, or leave the pull request for a person to merge.",
    "skip": "Run it with the hooks on, and fix what they report. If a hook itself is broken, tell the user.",
    "hook": "Leave the hooks in place, and fix what they report. If a hook itself is broken, tell the user.",
    "discard": "Set it aside instead, which cleans the files and can be undone: `{remedy}`",
    "stash": "Leave it, or bring it back with `git stash pop` or `git stash branch NAME`.",
    "foreign stash": "All working trees share one stash, and `git stash` adds no entry when there is nothing to save. "
    "Find your own in `git stash list`, and name it. To copy this one and leave it in place: `{remedy}`",
    "resolution": "A resolution is new work, so it goes through the gates. {remedy}, `git add` the files, then run: "
    '`harness merge -m "Merge upstream"`',
    "state": "Change it through harness's own commands; `harness status` shows where things stand.",
    "internals": "Use the git command that makes this change.",
    "settings": "Only a person switches the guard off, by typing `/harness:off`.",
    "rule": "{remedy}",
}


class Hazard:
    """`fact` completes "... would". `common` is the git directory of the repository that it is judged by."""

    def __init__(self, kind: str, subject: str, fact: str, common: str, branch: str, remedy: str = "") -> None:
        self.kind, self.common = kind, common
        self.subject = subject if len(subject) <= 100 else f"{subject[:97]}..."
        self.fact = fact
        self.advice = ADVICE[kind].format(branch=branch, remedy=remedy)

    def __str__(self) -> str:
        return f"`{' '.join(self.subject.split())}` would {self.fact}.\n{self.advice}"


def listed(names: list[str]) -> str:
    return ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")
