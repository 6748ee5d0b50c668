"""Merge a pull request: exactly the head that was checked, by the repository's own rules."""

from __future__ import annotations

import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from urllib.parse import quote

from harness.config.settings import Config
from harness.door import ledger
from harness.door.github import bots, checks, pulls
from harness.door.github.api import Declined, GitHub, NoAnswer
from harness.door.ledger import Action
from harness.project import Project
from harness.system import process
from harness.system.errors import Refused
from harness.system.record import Json
from harness.system.text import count

_ALLOWED_BY = {"merge": "allow_merge_commit", "squash": "allow_squash_merge", "rebase": "allow_rebase_merge"}
_ENQUEUE = """mutation($id: ID!, $head: GitObjectID!) {
  enqueuePullRequest(input: {pullRequestId: $id, expectedHeadOid: $head}) { mergeQueueEntry { id } } }"""
_PROTECTION = """query($id: ID!) { node(id: $id) { ... on PullRequest {
  isMergeQueueEnabled baseRef { refUpdateRule { requiresLinearHistory requiresSignatures } } } } }"""
_QUEUED = "query($id: ID!) { node(id: $id) { ... on PullRequest { merged isInMergeQueue } } }"
# An administrator's merge would go through all the same, so these are refused here.
_HELD_BACK = {
    "dirty": "It conflicts with {base}.",
    "behind": "It is behind {base}, which requires it to be up to date.",
    "blocked": "A rule on {base} is not met, such as a required review.",
    "unknown": "GitHub has not yet worked out whether it can merge.",
}


def merge(
    project: Project,
    github: GitHub,
    number: int,
    head: str,
    asked: Action,
    also: Collection[str] = (),
    *,
    apart: bool = False,
) -> Json:
    """The pull request, once GitHub confirms that it merged. `asked` says who asks, and for which mission.

    With `apart`, each of its commits is a task, and they are not squashed if they can be rebased.
    """
    config = project.config
    found = checks.of_pull(github, config, number, also)
    pull = _with_mergeability(github, found.pull)
    head, base = head or found.pull["head"]["sha"], pull["base"]["ref"]
    what = f"merge {pull['html_url']} at {head} into {base}"
    wanted = replace(asked, id=_key(number, head), what=what)

    def look(action: Action) -> bool | None:
        try:
            for pause in (0.5, 2, 0):
                if any(_progress(github, pull).values()):
                    return True
                process.pause(pause)
        except (Declined, NoAnswer):
            return None
        return pulls.absent(action)

    if earlier := ledger.current(project, wanted.id):
        ledger.reconcile(project, earlier, look)
    if pull["merged"]:
        return pull
    rules = checks.rules(github, base) + _classic_rules(github, pull)
    queue = any(rule["type"] == "merge_queue" for rule in rules)
    if problems := _obstacles(github, config, replace(found, pull=pull), head, queue=queue):
        raise Refused(f"{pull['html_url']} cannot merge.\n" + "\n".join(problems))
    method = "" if queue else _method(github, config, rules, rebase=apart and bool(pull.get("rebaseable")))

    def run() -> str:
        if queue:
            github.graphql(_ENQUEUE, id=pull["node_id"], head=head)
            return "It is in the merge queue."
        return str(github.send("PUT", f"pulls/{number}/merge", sha=head, merge_method=method)["message"])

    return _confirmed(project, github, pull, ledger.perform(project, wanted, run, look), queue=queue)


def note_merged(project: Project, pull: Json) -> None:
    """Settle an attempt of unknown result, now that the pull request is seen to be merged."""
    if earlier := ledger.current(project, _key(pull["number"], pull["head"]["sha"])):
        ledger.reconcile(project, earlier, lambda _: True)


def _key(number: int, head: str) -> str:
    return f"merge-{number}-{head[:12]}"


def _obstacles(github: GitHub, config: Config, found: checks.PullChecks, head: str, *, queue: bool) -> list[str]:
    pull = found.pull
    number, base = pull["number"], pull["base"]["ref"]
    if pull["state"] != "open":
        return [f"It is closed. Reopen it: gh pr reopen {number}"]
    problems = []
    if base != config.branch:
        problems.append(f"It targets {base}, and the gates judge work for {config.branch}.")
    if pull["head"]["sha"] != head:
        problems.append(f"Its head is {pull['head']['sha'][:12]}, and {head[:12]} is what was checked.")
    if pull["draft"]:
        problems.append(f"It is a draft. When you have read it: gh pr ready {number}")
    if found.state != "passed":
        problems.append(f"Its checks have not passed:\n{found.describe()}\nFollow them: harness watch {number}")
    if findings := bots.unanswered(github, pull):
        listed = "".join(f"\n  {finding}" for finding in findings[:20])
        how = "Reply to each or resolve its thread. One that has no thread is answered by a comment with its link."
        problems.append(f"Review bots left {count(len(findings), 'high-severity finding')} unanswered:{listed}\n{how}")
    own_branch = (pull["head"]["repo"] or {}).get("full_name") == pull["base"]["repo"]["full_name"]
    for other in github.pages("pulls", state="open", base=pull["head"]["ref"]) if own_branch else []:
        problems.append(f"#{other['number']} is stacked on its branch. Move it: gh pr edit {other['number']} -B {base}")
    state = pull["mergeable_state"]
    if state in _HELD_BACK and not (state != "dirty" and (queue or problems)):
        problems.append(_HELD_BACK[state].format(base=base))
    return problems


def _with_mergeability(github: GitHub, pull: Json) -> Json:
    """GitHub starts to work it out when it is first asked."""
    for pause in (0.5, 1, 2, 4):
        if pull["mergeable_state"] != "unknown" or pull["state"] != "open":
            break
        process.pause(pause)
        pull = github.get(f"pulls/{pull['number']}")
    return pull


def _classic_rules(github: GitHub, pull: Json) -> list[Json]:
    """What classic branch protection says about how to merge, in the form of a ruleset's rules."""
    node = github.graphql(_PROTECTION, id=pull["node_id"])["node"]
    on_viewer = (node["baseRef"] or {}).get("refUpdateRule") or {}
    found = {
        "merge_queue": node["isMergeQueueEnabled"],
        "required_linear_history": on_viewer.get("requiresLinearHistory"),
        "required_signatures": on_viewer.get("requiresSignatures"),
    }
    # Those are the rules that bind the viewer. An administrator may be exempt, but alone can read them all.
    with suppress(Declined):
        protection = github.get(f"branches/{quote(pull['base']['ref'], safe='')}/protection")
        found |= {name: True for name in found if protection.get(name, {}).get("enabled")}
    return [{"type": name} for name, applies in found.items() if applies]


def _method(github: GitHub, config: Config, rules: list[Json], *, rebase: bool) -> str:
    settings = github.get("")
    allowed = [method for method, setting in _ALLOWED_BY.items() if settings.get(setting, True)]
    for rule in rules:
        if rule["type"] == "pull_request":
            allowed = [each for each in allowed if each in rule["parameters"].get("allowed_merge_methods", _ALLOWED_BY)]
        elif rule["type"] == "required_linear_history":
            allowed = [each for each in allowed if each != "merge"]
        elif rule["type"] == "required_signatures":  # GitHub cannot sign what it rebases
            rebase = False
    if rebase and "rebase" in allowed:
        return "rebase"
    if not allowed:
        raise Refused(f"the settings and the rules of {github.name} have no merge method in common.")
    return "squash" if config.squashes and "squash" in allowed else allowed[0]


def _progress(github: GitHub, pull: Json) -> Json:
    found: Json = github.graphql(_QUEUED, id=pull["node_id"])["node"]
    return found


def _confirmed(project: Project, github: GitHub, pull: Json, action: Action, *, queue: bool) -> Json:
    began, pause, missing = time.monotonic(), 0.5, 0
    while time.monotonic() - began < (checks.WATCH_SECONDS if queue else pulls.SETTLED_SECONDS):
        now: Json = github.get(f"pulls/{pull['number']}")
        if now["merged"]:
            return now
        # It leaves the queue a moment before it shows as merged.
        missing = missing + 1 if queue and not any(_progress(github, pull).values()) else 0
        if missing > 2:
            ledger.undone(project, action, "The merge queue dropped it.")
            raise Refused(f"the merge queue dropped {pull['html_url']}.\nSee why: gh pr view {pull['number']} --web")
        process.pause(pause)
        pause = min(pause * 2, checks.MAX_POLL_SECONDS)
    raise Refused(f"GitHub took the merge of {pull['html_url']}, and has not confirmed it.\nRun this again to look.")
