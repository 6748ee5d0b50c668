"""Push a branch and open its pull request, each through the ledger."""

from __future__ import annotations

import re
import time

from harness.door import ledger
from harness.door.github.api import Declined, GitHub, NoAnswer
from harness.door.ledger import Action, NotDone
from harness.project import Project
from harness.system import remote
from harness.system.errors import Refused
from harness.system.record import Json
from harness.system.text import cut, digest, plain, tail

# GitHub ends a request after 10 seconds. Well past that, what it does not show did not happen.
SETTLED_SECONDS = 60
MAX_TEXT = 60_000  # GitHub takes 65,536 characters
_NEVER_SENT = re.compile(r"Could not resolve|Failed to connect|read Username|Authentication failed|error: 40[13]")
_CUT_OFF = re.compile(r"fatal:|remote failure|RPC failed|disconnect|timed out")
_WORKFLOW_REFUSED = re.compile(r"refusing to allow .* workflow")
_WORKFLOW_SCOPE = (
    "The work changes a workflow, which GitHub lets a token push only with a right of its own.\n"
    "For gh's sign-in, run: gh auth refresh --scopes workflow\n"
    "A fine-grained token needs write access to Workflows. In Actions, put such a token in HARNESS_GITHUB_TOKEN."
)


def absent(action: Action) -> bool | None:
    """The answer of a lookup that found nothing."""
    return False if time.time() - action.began > SETTLED_SECONDS else None


def fenced(text: str, size: int = MAX_TEXT) -> str:
    """Markdown in which `text` stays text: it mentions nobody, closes no issue and loads no image."""
    text = plain(text).replace("```", "`\u200b`\u200b`")
    return f"```text\n{cut(text, size)}\n```"


def push(project: Project, mission: str, commit: str, branch: str, by: str, replaces: str = "") -> None:
    """Push a commit to a branch. The only commit that it may overwrite is `replaces`, from an earlier push."""
    repo, ref = project.repo, f"refs/heads/{branch}"
    if branch == project.config.branch:
        raise Refused(f"{branch} moves only through a pull request.")
    lease = [f"--force-with-lease={ref}:{replaces}"] if replaces and not repo.contains(commit, replaces) else []

    def run() -> str:
        options = ("--porcelain", "--no-follow-tags", "--recurse-submodules=no", *lease)
        done = repo.attempt("push", *options, "origin", f"{commit}:{ref}", env=remote.NO_PROMPT)
        if done.returncode == 0:
            return ""
        said = tail(done.stdout + done.stderr, 600)
        if _WORKFLOW_REFUSED.search(done.stdout + done.stderr):
            raise NotDone(f"git could not push {branch}. {_WORKFLOW_SCOPE}")
        # With no word of the connection, a status of 1 is a refusal: the remote's, or the user's own hook's.
        turned_down = _NEVER_SENT.search(said) or (done.returncode == 1 and not _CUT_OFF.search(said))
        raise (NotDone if turned_down else Refused)(f"git could not push {branch}.\n{said}")

    def look(action: Action) -> bool | None:
        try:
            return remote.tip(repo, ref) == commit or absent(action)
        except remote.Unreachable:
            return None

    what = f"push {commit} to {branch} on origin"
    key = f"push-{mission}-{digest(what, replaces if lease else '')[:8]}"
    ledger.perform(project, Action(id=key, what=what, about=mission, by=by), run, look)


def find(github: GitHub, branch: str) -> Json | None:
    """The branch's open pull request. One that is closed may be about other work, under a name used again."""
    found = github.pages("pulls", state="open", head=f"{github.name.partition('/')[0]}:{branch}")
    return max(found, key=lambda pull: pull["number"], default=None)


def create(project: Project, github: GitHub, mission: str, commit: str, by: str, fields: Json) -> Json:
    """`fields` are GitHub's own: head, base, title, body and draft."""
    made: list[Json] = []

    def run() -> str:
        try:
            made.append(github.send("POST", "pulls", **fields))
        except Declined as error:
            if "draft pull requests are not supported" not in str(error).lower():
                raise
            made.append(github.send("POST", "pulls", **{**fields, "draft": False}))
        return str(made[0]["html_url"])

    def look(action: Action) -> bool | None:
        try:
            return bool(find(github, fields["head"])) or absent(action)
        except (Declined, NoAnswer):
            return None

    what = f"open a pull request from {fields['head']}"
    wanted = Action(id=f"open-{mission}-{digest(what, commit)[:8]}", what=what, about=mission, by=by)
    # An attempt whose reply was lost is settled first, so that the ledger agrees with what is found.
    if earlier := ledger.current(project, wanted.id):
        ledger.reconcile(project, earlier, look)
    if found := find(github, fields["head"]):
        return found
    ledger.perform(project, wanted, run, look)
    if not (found := made[0] if made else find(github, fields["head"])):
        raise Refused(
            f"GitHub shows no pull request from {fields['head']}.\nOpen one: gh pr create -H {fields['head']}"
        )
    return found
