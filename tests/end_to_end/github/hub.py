"""A stand-in for one repository on GitHub, over a bare git repository."""

import itertools
import time

from end_to_end.github.server import HOST, NAME, Server, route
from support.repos import write_tree

URL = f"http://{HOST}/{NAME}"
ACTIONS = {"id": 15368, "slug": "github-actions"}
# A workflow's token names its permissions. Nobody pushes to main but the stand-in itself.
PRE_RECEIVE = """#!/bin/sh
case ${GH_TOKEN-} in dummy) exit 0 ;; job:*contents=write*) ! grep -q ' refs/heads/main$' ;; *) exit 1 ;; esac
"""


def user(login):
    return {"login": login, "type": "Bot" if login.endswith("[bot]") else "User"}


def now():
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


class Hub(Server):
    def __init__(self, box):
        super().__init__()
        self.box, self.bare, self.ids = box, box.folder / "remote.git", itertools.count(1000)
        self.pulls, self.comments, self.inline, self.reviews, self.resolved = {}, [], [], [], set()
        self.check_runs, self.statuses, self.runs, self.logs, self.dispatches = [], [], [], {}, []
        self.rules, self.protected_checks, self.settings, self.queue = [], [], {}, []
        self.classic, self.issues = set(), {}  # what classic protection asks for, by its GraphQL name
        self.is_admin = False
        self.permissions = {"dev": "write", "lead": "admin", "guest": "read"}
        self.mergeable, self.ci = "clean", None  # `ci` is called once for each new head
        box.git("init", "-q", "--bare", "-b", "main", self.bare)
        write_tree(self.bare, {"hooks/pre-receive": PRE_RECEIVE})
        box.git("config", "--global", f"url.{self.bare}.insteadOf", URL)
        box.git("remote", "add", "origin", URL)

    def git(self, *args):
        return self.box.git(*args, cwd=self.bare)

    def tip(self, branch="main"):
        return self.box.run(["git", "rev-parse", "-q", "--verify", f"refs/heads/{branch}"], cwd=self.bare).out.strip()

    def files(self, branch="main"):
        return set(self.git("ls-tree", "-r", "--name-only", branch).splitlines())

    def push(self, files, branch="main", start="main"):
        """A colleague's commit."""
        clone = self.box.folder / f"colleague-{next(self.ids)}"
        self.box.git("clone", "-q", "-b", branch if self.tip(branch) else start, self.bare, clone)
        commit = self.box.commit(files, "A colleague's change", cwd=clone)
        self.box.git("push", "-q", "origin", f"HEAD:refs/heads/{branch}", cwd=clone)
        return commit

    def open(self, head, base="main", author="dev", fork=False, **fields):
        number = len(self.pulls) + 1
        self.pulls[number] = {
            "number": number,
            "node_id": f"PR_{number}",
            "html_url": f"{URL}/pull/{number}",
            "user": user(author),
            "state": "open",
            "draft": False,
            "merged": False,
            "merge_commit_sha": None,
            "updated_at": now(),
            "head": {"ref": head, "sha": "", "repo": {"full_name": f"{author}/app" if fork else NAME}},
            "base": {"ref": base, "repo": {"full_name": NAME}},
            **fields,
        }
        return self.pull(number)

    def pull(self, number):
        pull = self.pulls[int(number)]
        if pull["state"] == "open" and (head := self.tip(pull["head"]["ref"])) != pull["head"]["sha"]:
            pull["head"]["sha"] = head
            self.git("update-ref", f"refs/pull/{number}/head", head)
            if self.ci:
                self.ci(head)
        state = self.mergeable(pull) if callable(self.mergeable) else self.mergeable
        return pull | {"mergeable_state": state, "rebaseable": state == "clean"}

    def check(self, head, name, conclusion="success", log="", app=ACTIONS, suite=1):
        self.logs[number := next(self.ids)] = log
        self.check_runs.append(
            {"id": number, "head_sha": head, "name": name, "conclusion": conclusion, "app": app}
            | {"status": "completed" if conclusion else "in_progress", "html_url": f"{URL}/runs/{number}"}
            | {"check_suite": {"id": suite}, "output": dict.fromkeys(("title", "summary", "text"))}
        )

    def run(self, head="", workflow="ci.yml", status="completed", conclusion="success", **fields):
        number = next(self.ids)
        self.runs.append(
            {"id": number, "head_sha": head, "status": status, "conclusion": conclusion, "workflow_id": 1}
            | {"name": workflow, "html_url": f"{URL}/actions/runs/{number}", **fields}
        )
        return self.runs[-1]

    def require(self, *names, app=None):
        checks = [{"context": name} | ({"integration_id": app} if app else {}) for name in names]
        parameters = {"required_status_checks": checks, "strict_required_status_checks_policy": False}
        self.rules.append({"type": "required_status_checks", "parameters": parameters})

    def say(self, login, body, where=None, **fields):
        number, insider = next(self.ids), self.permissions.get(login) in ("write", "admin")
        item = {"id": number, "node_id": f"C_{number}", "user": user(login), "body": body}
        item |= {"html_url": f"{URL}/pull/1#comment-{number}", "author_association": "MEMBER" if insider else "NONE"}
        if where is not self.reviews:
            item |= dict.fromkeys(("created_at", "updated_at"), now())
        (self.comments if where is None else where).append(item := item | fields)
        return item

    def status(self, head, context="harness"):
        return next((s for at, s in reversed(self.statuses) if (at, s["context"]) == (head, context)), None)

    def merge(self, number, method="merge"):
        pull, base = self.pulls[int(number)], self.tip()
        tree = self.git("merge-tree", "--write-tree", base, pull["head"]["sha"])
        parents = ["-p", base, *(["-p", pull["head"]["sha"]] if method == "merge" else [])]
        commit = self.git("commit-tree", *parents, "-m", f"Merge #{number}", tree)
        self.git("update-ref", "refs/heads/main", commit)
        self.method = method
        pull |= {"state": "closed", "merged": True, "merge_commit_sha": commit}
        return commit


@route("GET", "", "")
def _(hub, query):
    return 200, {"allow_merge_commit": True, "allow_squash_merge": True, "allow_rebase_merge": True} | hub.settings


@route("GET", "/branches/{branch}", "contents=read")
def _(hub, query, branch):
    checks = [{"context": name, "app_id": None} for name in hub.protected_checks]
    return 200, {"protection": {"required_status_checks": {"contexts": hub.protected_checks, "checks": checks}}}


@route("GET", "/branches/{branch}/protection", "")
def _(hub, query, branch):
    if not hub.is_admin:
        return 404, {"message": "Not Found"}
    return 200, {"required_linear_history": {"enabled": "requiresLinearHistory" in hub.classic}}


@route("GET", "/rules/branches/{branch}", "", paged="")
def _(hub, query, branch):
    return 200, hub.rules


@route("GET", "/collaborators/{username}/permission", "")
def _(hub, query, login):
    return (200, {"permission": hub.permissions[login]}) if login in hub.permissions else (404, {"message": "No"})


@route("GET", "/pulls", "pull-requests=read", paged="")
def _(hub, query):
    found = []
    for pull in map(hub.pull, hub.pulls):
        head = f"{pull['head']['repo']['full_name'].partition('/')[0]}:{pull['head']['ref']}"
        facts = {"state": pull["state"], "base": pull["base"]["ref"], "head": head}
        if all(query.get(name, value) == value for name, value in facts.items()):
            found.append({key: pull[key] for key in pull.keys() - {"merged", "mergeable_state", "rebaseable"}})
    return 200, found


@route("POST", "/pulls", "pull-requests=write")
def _(hub, body):
    if any((pull["head"]["ref"], pull["state"]) == (body["head"], "open") for pull in hub.pulls.values()):
        return 422, {"message": "Validation Failed", "errors": [{"message": "A pull request already exists."}]}
    return 201, hub.open(author=hub.user, **body)


@route("GET", "/pulls/{pull_number}", "pull-requests=read")
def _(hub, query, number):
    if hub.queue and int(number) == hub.queue[0]:
        hub.merge(hub.queue.pop(), "squash")
    return (200, hub.pull(number)) if int(number) in hub.pulls else (404, {"message": "Not Found"})


@route("PUT", "/pulls/{pull_number}/merge", "contents=write")
def _(hub, body, number):
    pull = hub.pull(number)
    if pull["state"] != "open" or pull["draft"]:
        return 405, {"message": "Pull Request is not mergeable"}
    if body["sha"] != pull["head"]["sha"]:
        return 409, {"message": "Head branch was modified. Review and try the merge again."}
    return 200, {"sha": hub.merge(number, body["merge_method"]), "merged": True, "message": "Merged"}


@route("GET", "/pulls/{pull_number}/comments", "pull-requests=read", paged="")
def _(hub, query, number):
    return 200, hub.inline


@route("GET", "/pulls/{pull_number}/reviews", "pull-requests=read", paged="")
def _(hub, query, number):
    return 200, hub.reviews


@route("GET", "/issues/{issue_number}", "issues=read")
def _(hub, query, number):
    return (200, hub.issues[int(number)]) if int(number) in hub.issues else (404, {"message": "Not Found"})


@route("GET", "/issues/{issue_number}/comments", "pull-requests=read", paged="")
def _(hub, query, number):
    return 200, hub.comments


@route("POST", "/issues/{issue_number}/comments", "pull-requests=write")
def _(hub, body, number):
    return 201, hub.say(hub.user, body["body"])


@route("PATCH", "/issues/comments/{comment_id}", "pull-requests=write")
def _(hub, body, number):
    (comment := next(each for each in hub.comments if each["id"] == int(number))).update(body)
    return 200, comment


@route("GET", "/commits/{ref}/check-runs", "checks=read", paged="check_runs")
def _(hub, query, head):
    return 200, [run for run in hub.check_runs if run["head_sha"] == head]


@route("GET", "/commits/{ref}/status", "statuses=read", paged="statuses")
def _(hub, query, head):
    return 200, list({status["context"]: status for at, status in hub.statuses if at == head}.values())


@route("POST", "/statuses/{sha}", "statuses=write")
def _(hub, body, head):
    assert len(body["description"]) <= 140
    hub.statuses.append((head, body))
    return 201, body


@route("GET", "/actions/runs", "actions=read", paged="workflow_runs")
def _(hub, query):
    return 200, [run for run in hub.runs if run["head_sha"] == query["head_sha"]]


@route("GET", "/actions/runs/{run_id}", "actions=read")
def _(hub, query, number):
    return 200, next(run for run in hub.runs if run["id"] == int(number))


@route("GET", "/actions/runs/{run_id}/jobs", "actions=read", paged="jobs")
def _(hub, query, number):
    run = next(run for run in hub.runs if run["id"] == int(number))
    jobs = [job for job in hub.check_runs if job["app"] == ACTIONS and job["head_sha"] == run["head_sha"]]
    return 200, [{key: job[key] for key in ("id", "name", "status", "conclusion", "html_url")} for job in jobs]


@route("GET", "/actions/workflows/{workflow_id}/runs", "actions=read", paged="workflow_runs")
def _(hub, query, workflow):
    return 200, [run for run in reversed(hub.runs) if run["name"] == workflow]


@route("POST", "/actions/workflows/{workflow_id}/dispatches", "actions=write")
def _(hub, body, workflow):
    hub.dispatches.append((workflow, body["inputs"]))
    return 204, ""


@route("GET", "/actions/jobs/{job_id}/logs", "actions=read")
def _(hub, query, number):
    return 302, f"http://api.{HOST}/logs/{number}"


@route("POST", "/graphql", "pull-requests=read")
def _(hub, body):
    given = body["variables"]
    if "reviewThreads" in body["query"]:
        start, threads = int(given["after"] or 0), [c for c in hub.inline if "in_reply_to_id" not in c]
        nodes = [
            {"isResolved": c["id"] in hub.resolved, "comments": {"nodes": [{"id": c["node_id"]}]}} for c in threads
        ]
        end = start + hub.page_size
        page = {"nodes": nodes[start:end], "pageInfo": {"hasNextPage": end < len(nodes), "endCursor": str(end)}}
        return 200, {"data": {"repository": {"pullRequest": {"reviewThreads": page}}}}
    pull = hub.pull(given["id"].removeprefix("PR_"))
    if "refUpdateRule" in body["query"]:
        rule = {name: name in hub.classic for name in ("requiresLinearHistory", "requiresSignatures")}
        base = {"refUpdateRule": None if hub.is_admin else rule}
        return 200, {"data": {"node": {"isMergeQueueEnabled": "isMergeQueueEnabled" in hub.classic, "baseRef": base}}}
    if "enqueuePullRequest" in body["query"]:
        assert given["head"] == pull["head"]["sha"]
        hub.queue.append(pull["number"])
        return 200, {"data": {"enqueuePullRequest": {"mergeQueueEntry": {"id": "MQE_1"}}}}
    return 200, {"data": {"node": {"merged": pull["merged"], "isInMergeQueue": pull["number"] in hub.queue}}}
