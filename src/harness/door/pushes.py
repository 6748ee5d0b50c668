"""A push of the protected branch or of a tag: what it would publish, and what in that skipped the gates."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from harness.config.optin import CONFIG_PATH, local_since
from harness.door import upstream
from harness.door.ledger import Action
from harness.model.records import Mission, Task, TaskState
from harness.project import Project
from harness.system import process
from harness.system.errors import Refused
from harness.system.git import Repo, clean_environment
from harness.system.remote import NO_PROMPT
from harness.system.text import at_most, count, digest, one_line, tail

REMOTE_SECONDS = 60
MAX_LISTED = 15
MAX_REFS = 200
MAX_REBASED = 200  # the door's latest moves, among which a rebased commit is looked for
UNGATED = "skipped the gates"


class Update(NamedTuple):
    source: str  # as git names it: a ref, or HEAD
    ref: str  # on the remote
    old: str  # empty if the remote has no such ref
    new: str  # the object itself, which for a tag may not be a commit


@dataclass(frozen=True)
class Push:
    remote: str
    addresses: list[str]
    updates: list[Update]

    @property
    def argv(self) -> list[str]:
        """It names objects, so it publishes the same however the branches and tags move afterwards."""
        return ["git", "push", "--no-follow-tags", self.remote, *(f"{each.new}:{each.ref}" for each in self.updates)]


def dry_run(repo: Repo, remote: str, arguments: Sequence[str]) -> Push:
    """Ask git and the remote what `git push` would do with these arguments. Nothing is sent, and no hook runs."""
    argv = ["git", "push", "--dry-run", "--porcelain", "--no-verify", *arguments]
    done = process.run(argv, cwd=repo.root, env=clean_environment() | NO_PROMPT, timeout=REMOTE_SECONDS, split=True)
    lines = done.output.splitlines()
    updates = []
    for flag, refs, summary in (line.split("\t", 2) for line in lines if line.count("\t") >= 2):
        source, _, ref = refs.rpartition(":")
        if flag == "!" and ref.startswith("refs/heads/"):
            raise Refused(
                f"{remote} has commits on {_short(ref)} that are not here.\n"
                "Run `git pull --no-rebase` on that branch, then push again."
            )
        if flag in "!+-":
            raise Refused(f"this would replace or delete {_short(ref)} on {remote}.\nThe person does that themselves.")
        if flag != "=":
            old = summary.partition("..")[0] if flag == " " else ""
            updates.append(Update(source, ref, old, repo.git("rev-parse", "--verify", "--end-of-options", source)))
        if len(updates) > MAX_REFS:
            raise Refused(f"this would publish over {MAX_REFS} branches and tags.\nName the ones to push.")
    if not done.ok:
        raise Refused(f"git cannot make this push.\n{tail(done.errors, 600) or 'The remote did not answer.'}")
    addresses = [line.removeprefix("To ") for line in lines if line.startswith("To ")]
    return Push(remote, addresses, list({each.ref: each for each in updates}.values()))


def needs_a_yes(project: Project, push: Push) -> bool:
    return any(each.ref.startswith("refs/tags/") or _is_protected(project, each) for each in push.updates)


def as_action(project: Project, push: Push) -> Action:
    """What the person is asked, in `terms`. Raises Refused if the protected branch would get ungated work."""
    lines = [f"{push.remote} ({', '.join(push.addresses)})"]
    for update in push.updates:
        lines += _describe(project, push, update)
    listing = shlex.join(["git", "ls-remote", push.remote, *(each.ref for each in push.updates)])
    wanted = " ".join(f"-e {shlex.quote(f'{each.new} {each.ref}')}" for each in push.updates)
    lookup = f"[ $({listing} | tr '\\t' ' ' | grep -cxF {wanted}) = {len(push.updates)} ] && echo yes || echo no"
    what = shlex.join(push.argv)
    key = f"publish-{digest(what, *push.addresses, *(each.old for each in push.updates))[:8]}"
    return Action(id=key, what=what, terms="\n".join(lines), lookup=lookup, folder=str(project.repo.home().root))


def _describe(project: Project, push: Push, update: Update) -> list[str]:
    repo, name = project.repo, _short(update.ref)
    # Being on another branch of the remote does not make a commit part of its protected one.
    public = [update.old] if update.old else []
    if not _is_protected(project, update):
        public += filter(None, [repo.resolve(f"refs/remotes/{push.remote}/{project.config.branch}")])
    rows = repo.git("log", "--no-show-signature", "--format=%H %s", update.new, "--not", *public, "--").splitlines()
    subjects = {commit: subject for commit, _, subject in (row.partition(" ") for row in rows)}
    remarks = _remarks(project, update.new, public, set(subjects))
    ungated = [commit for commit in subjects if remarks.get(commit) == UNGATED]

    def listed(commits: list[str]) -> list[str]:
        lines = [
            f"{commit[:8]} {one_line(subjects[commit], 72)}" + (f" [{remarks[commit]}]" if commit in remarks else "")
            for commit in commits
        ]
        return [f"  {line}" for line in at_most(lines, MAX_LISTED)]

    if ungated and _is_protected(project, update):
        raise Refused(
            f"{count(len(ungated), 'commit')} that this would put on {push.remote}'s {name} did not come through the "
            "door.\n" + "\n".join(listed(ungated)) + "\nWork on a branch gets there with `harness merge`. What the "
            f"person committed on {name} is theirs to push, by typing: ! git push {push.remote} {name}"
        )
    kind = "The tag" if update.ref.startswith("refs/tags/") else "The branch"
    at = (repo.resolve(f"{update.new}^{{commit}}") or update.new)[:8]
    if not subjects:
        return [f"{kind} {name}, at {at}, with no commit that is not on {push.remote}'s {project.config.branch}."]
    verdict = f"{len(remarks)} did not pass the gates in full" if remarks else "Nothing skipped the gates"
    doubtful_first = sorted(subjects, key=lambda commit: commit not in remarks)
    return [f"{kind} {name}, at {at}, with {count(len(subjects), 'new commit')}. {verdict}.", *listed(doubtful_first)]


def _remarks(project: Project, tip: str, public: list[str], commits: set[str]) -> dict[str, str]:
    """For each of these commits that did not simply pass the gates, what happened instead."""
    repo, store = project.repo, project.store
    events = [event for mission in store.all(Mission) for event in store.events(mission.id, kind="landed")]
    events = sorted((each for each in events if each.data["branch"] == project.config.branch), key=lambda each: each.at)
    moves = {event.data["new"]: event.data["old"] for event in events}
    gated: set[str] = set()
    for new in commits & moves.keys():
        gated.update(repo.git("rev-list", f"{moves[new]}..{new}", "--").split())
    remarks = dict.fromkeys(commits - gated, UNGATED)
    if remarks:
        remarks |= dict.fromkeys(_rebased(repo, set(remarks), moves), "passed the gates, and was rebased since")
        for row in repo.git(
            "log", "--merges", "--no-show-signature", "--format=%H %T %P", tip, "--not", *public, "--"
        ).splitlines():
            commit, tree, *parents = row.split()
            if commit in remarks and upstream.is_clean_merge(repo, tree, *parents):
                remarks[commit] = "git's own merge, whose result the gates have not run on"
        remarks |= dict.fromkeys(_up_to_set_up(project, public) & remarks.keys(), f"{UNGATED}: before they were on")
    for event in events:
        if event.data.get("with_plan") and event.data["new"] in commits:
            remarks[event.data["new"]] = "a change to the config, approved with a plan"
    for task in store.all(Task, state=TaskState.MERGED):
        if task.merged in commits and (waivers := [why for why in task.waived.values() if why.startswith("waived")]):
            remarks[task.merged] = f"{count(len(waivers), 'finding')} {one_line(waivers[0], 80)}"
    return remarks


def _up_to_set_up(project: Project, public: list[str]) -> set[str]:
    """The commit at which the repository was set up, and those before it. There was no door for them to take."""
    repo = project.repo
    added = repo.git(
        "log", "--no-show-signature", "--format=%H", "--diff-filter=A", project.config.tip(repo), "--", CONFIG_PATH
    )
    start = added.split()[-1] if added else local_since(repo)
    return set(repo.git("rev-list", start, "--not", *public, "--").split()) if start else set()


def _rebased(repo: Repo, commits: set[str], moves: dict[str, str]) -> set[str]:
    """Those that make the very change that a commit of the door's made, as after `git pull --rebase`."""
    latest = list(moves.items())[-MAX_REBASED:]
    landed = [
        commit for new, old in latest for commit in repo.attempt("rev-list", f"{old}..{new}", "--").stdout.split()
    ]
    known = set(_patch_ids(repo, landed).values())
    return {commit for commit, patch in _patch_ids(repo, sorted(commits)[:MAX_REBASED]).items() if patch in known}


def _patch_ids(repo: Repo, commits: list[str]) -> dict[str, str]:
    patches = repo.git("diff-tree", "--stdin", "-p", "--full-index", stdin="".join(f"{commit}\n" for commit in commits))
    rows = repo.git("patch-id", "--stable", stdin=f"{patches}\n").splitlines()
    return {commit: patch for patch, commit in map(str.split, rows)}


def _is_protected(project: Project, update: Update) -> bool:
    return update.ref == f"refs/heads/{project.config.branch}"


def _short(ref: str) -> str:
    return one_line(ref.removeprefix("refs/heads/").removeprefix("refs/tags/"), 100)
