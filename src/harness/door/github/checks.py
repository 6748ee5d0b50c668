"""What a pull request's checks say of one commit, and whether those that are missing can still arrive."""

from __future__ import annotations

import re
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from urllib.parse import quote

from harness.config.settings import Config
from harness.door.github.api import Declined, GitHub, NoAnswer
from harness.door.github.bots import MARKER
from harness.system import process
from harness.system.record import Json
from harness.system.text import one_line, tail

GATE_CHECK = "harness"
GATE_WORKFLOW = ".github/workflows/harness-gate.yml"
REQUEST_WORKFLOW = ".github/workflows/harness-request.yml"
WATCH_SECONDS = 5400
MAX_POLL_SECONDS = 30
ACTIONS_APP = 15368  # GitHub Actions, as the app that reports a check
_UNREADABLE = "this token cannot read the checks of other apps than Actions. Use a classic one, or run: gh auth login"
_CONCLUSIONS: dict[str | None, str] = {
    "success": "passed",
    "neutral": "passed",
    "skipped": "passed",
    "failure": "failed",
    "timed_out": "failed",
    "pending": "pending",
    None: "pending",
}


@dataclass(frozen=True)
class Check:
    name: str
    state: str  # passed, failed, pending, absent, or stuck: it will not pass or fail unless somebody steps in
    note: str = ""
    url: str = ""
    app: int | None = None
    job: int | None = None  # a GitHub Actions job, which has a log
    output: str = ""

    def describe(self) -> str:
        return f"{self.state:8}" + one_line(f"{self.name}{': ' if self.note else ''}{self.note} {self.url}", 400)


@dataclass(frozen=True)
class _Reported:
    checks: list[Check]
    is_whole: bool  # a fine-grained token sees only Actions' jobs and commit statuses


@dataclass(frozen=True)
class PullChecks:
    pull: Json
    checks: list[Check]  # those that count

    @property
    def state(self) -> str:
        """passed, failed, pending or stuck. A failure waits for the rest, so that one repair sees them all."""
        states = {check.state.replace("absent", "pending") for check in self.checks}
        return next((state for state in ("pending", "failed", "stuck") if state in states), "passed")

    def describe(self) -> str:
        return "\n".join(f"  {check.describe()}" for check in self.checks if check.state != "passed")


def rules(github: GitHub, branch: str) -> list[Json]:
    try:
        return github.pages(f"rules/branches/{quote(branch, safe='')}")
    except Declined as error:
        if error.code == 404 or "upgrade" in str(error).lower():  # a plan or a server that has no rulesets
            return []
        raise


def required(github: GitHub, branch: str) -> list[tuple[str, int | None]]:
    """Each check that rulesets or classic protection ask for, and the app that must report it."""
    classic = github.get(f"branches/{quote(branch, safe='')}").get("protection", {}).get("required_status_checks", {})
    named = [(check["context"], check["app_id"]) for check in classic.get("checks", [])]
    named = named or [(name, None) for name in classic.get("contexts", [])]
    for rule in rules(github, branch):
        if rule["type"] == "required_status_checks":
            wanted = rule["parameters"]["required_status_checks"]
            named += [(check["context"], check.get("integration_id")) for check in wanted]
    return [(name, app if app != -1 else None) for name, app in named]


def of_pull(github: GitHub, config: Config, number: int, also: Collection[str] = ()) -> PullChecks:
    """A pull request's checks that count: those in `also`, and the required ones, or all if none is required."""
    pull = github.get(f"pulls/{number}")
    reported, wanted = _reported(github, pull["head"]["sha"]), required(github, pull["base"]["ref"])
    installed = [GATE_CHECK] if _has_gate(github, config) else []
    checks = [] if wanted else _unlisted(github, pull, reported)
    wanted = wanted or [(check.name, None) for check in reported.checks]
    for name, app in dict.fromkeys([*wanted, *((name, None) for name in (*also, *installed))]):
        # GitHub does not say which app set a commit status. It checks that itself, at the merge.
        matching = [each for each in reported.checks if each.name == name and (app is None or each.app in (app, None))]
        checks += [check for check in matching or [Check(name, "absent")] if check not in checks]
    if pull["state"] != "open":
        closed = [] if pull["merged"] else [Check("pull request", "stuck", "it was closed")]
        return PullChecks(pull, closed)
    return PullChecks(pull, _with_stuck_marked(github, config, pull, checks, reported))


def watch(
    github: GitHub, config: Config, number: int, seconds: float, tell: Callable[[PullChecks], None], head: str = ""
) -> PullChecks:
    """Wait until no check is pending, or for `seconds`. Just after a push, GitHub may not yet show `head`."""
    began, pause = time.monotonic(), 0.5
    while True:
        found = of_pull(github, config, number)
        waited = time.monotonic() - began
        behind = found.pull["state"] == "open" and head not in ("", found.pull["head"]["sha"])
        lagging = behind and waited < config.ci.grace
        tell(found)
        if (found.state != "pending" and not lagging) or waited >= seconds:
            return found
        process.pause(min(pause, seconds - waited))
        pause = min(pause * 2, MAX_POLL_SECONDS)


def gate_comment(github: GitHub, number: int) -> Json | None:
    """The gate's comment on a pull request. Its author is checked, since anyone can paste the marker."""
    comments = [each for each in github.pages(f"issues/{number}/comments") if (each["body"] or "").startswith(MARKER)]
    return next((each for each in comments if (each["user"] or {}).get("login") == "github-actions[bot]"), None)


def under_way(github: GitHub, workflow: str) -> list[int]:
    """The newest runs of a workflow file that have not ended."""
    runs = github.get(f"actions/workflows/{workflow.rpartition('/')[2]}/runs", per_page="100")["workflow_runs"]
    return [run["id"] for run in runs if run["status"] != "completed"]


def evidence(github: GitHub, number: int, check: Check) -> str:
    """What a failed check printed, up to its last error: clean-up steps follow that."""
    if check.name == GATE_CHECK and (comment := gate_comment(github, number)):
        return str(comment["body"][:6000])
    log = ""
    if check.job:
        with suppress(Declined, NoAnswer):
            log = re.sub(r"^\ufeff?\d{4}-\S+Z ", "", github.text(f"actions/jobs/{check.job}/logs"), flags=re.M)
    errors = list(re.finditer(r"^##\[error\].*", log, re.M))
    return tail(f"{check.output}\n{log[: errors[-1].end()] if errors else log}")


def _reported(github: GitHub, commit: str) -> _Reported:
    try:
        found, is_whole = _check_runs(github, commit), True
    except Declined as error:
        if error.code != 403 or "not accessible" not in str(error):
            raise
        found, is_whole = _jobs(github, commit), False
    for each in github.pages(f"commits/{commit}/status", "statuses"):
        state = _CONCLUSIONS.get(each["state"], "stuck")
        found.append(Check(each["context"], state, each["description"] or "", each["target_url"] or ""))
    return _Reported(found, is_whole)


def _check_runs(github: GitHub, commit: str) -> list[Check]:
    # A workflow that ran twice leaves two runs of one name, and the newer counts.
    latest: dict[tuple[str, int | None, object], Check] = {}
    runs = github.pages(f"commits/{commit}/check-runs", "check_runs")
    suites = _workflow_of_suite(github, commit) if len({run["name"] for run in runs}) < len(runs) else {}
    for run in sorted(runs, key=lambda run: run["id"]):
        app, said = run["app"] or {}, run["output"]
        state = _CONCLUSIONS.get(run["conclusion"], "stuck")
        latest[run["name"], app.get("id"), suites.get((run["check_suite"] or {}).get("id"))] = Check(
            run["name"],
            state,
            f"it ended as {run['conclusion']}" if state == "stuck" else said["title"] or "",
            run["html_url"] or "",
            app.get("id"),
            run["id"] if app.get("slug") == "github-actions" else None,
            "\n".join(filter(None, (said["summary"], said["text"]))),
        )
    return list(latest.values())


def _jobs(github: GitHub, commit: str) -> list[Check]:
    """The check runs that Actions made, read without the Checks API."""
    latest: dict[tuple[str, int], Check] = {}
    for run in sorted(_runs(github, commit), key=lambda run: run["id"]):
        for job in github.pages(f"actions/runs/{run['id']}/jobs", "jobs"):
            state = _CONCLUSIONS.get(job["conclusion"], "stuck")
            note = f"it ended as {job['conclusion']}" if state == "stuck" else ""
            check = Check(job["name"], state, note, job["html_url"] or "", ACTIONS_APP, job["id"])
            latest[job["name"], run["workflow_id"]] = check
    return list(latest.values())


def _unlisted(github: GitHub, pull: Json, reported: _Reported) -> list[Check]:
    """Where every check counts, so do a workflow that may not start and a check that the token cannot see."""
    runs = sorted(_runs(github, pull["head"]["sha"]), key=lambda run: run["id"])
    found = [
        Check(run["name"], "stuck", "it waits for a maintainer's approval", run["html_url"])
        for run in {run["workflow_id"]: run for run in runs}.values()
        if _awaits_approval(run) and not _is_request(run)
    ]
    all_passed = not found and all(check.state == "passed" for check in reported.checks)
    if all_passed and not reported.is_whole and pull["mergeable_state"] == "unstable":
        return [Check("another check", "absent")]  # GitHub says that one has not passed
    return found


def _awaits_approval(run: Json) -> bool:
    """As a fork's runs do, and those of a pull request that a workflow's own token made."""
    return "action_required" in (run["status"], run["conclusion"])


def _is_request(run: Json) -> bool:
    """All that this workflow does is start the gate, and a mission's workflow does that itself."""
    return str(run.get("path", "")).startswith(REQUEST_WORKFLOW)


def _workflow_of_suite(github: GitHub, commit: str) -> dict[object, int]:
    """Two workflows may each have a job called test, and neither replaces the other."""
    return {run.get("check_suite_id"): run["workflow_id"] for run in _runs(github, commit)}


def _runs(github: GitHub, commit: str) -> list[Json]:
    return github.pages("actions/runs", "workflow_runs", head_sha=commit)


def _with_stuck_marked(
    github: GitHub, config: Config, pull: Json, checks: list[Check], reported: _Reported
) -> list[Check]:
    """Mark as stuck each check that can no longer arrive."""
    checks = [_abandoned(github, pull, check) if check.state == "pending" else check for check in checks]
    if checks and all(check.state != "absent" for check in checks):
        return checks
    runs = _runs(github, pull["head"]["sha"])
    changed = datetime.fromisoformat(pull["updated_at"].replace("Z", "+00:00")).timestamp()
    busy = any(run["status"] != "completed" and not _awaits_approval(run) for run in runs)
    busy = busy or any(check.state == "pending" and check.app for check in reported.checks)
    stopped = [run for run in runs if _awaits_approval(run) or run["conclusion"] == "startup_failure"]
    halted = min(stopped, key=_is_request, default=None)
    # The gate workflow runs on the protected branch, so it is not among the commit's runs.
    gate_due = Check(GATE_CHECK, "absent") in checks and _has_gate(github, config)
    if busy or time.time() - changed < config.ci.grace or (gate_due and under_way(github, GATE_WORKFLOW)):
        reason = ""
    elif halted:
        what = "waits for a maintainer's approval" if _awaits_approval(halted) else "could not start"
        reason = f"the workflow {halted['name']} {what}: {halted['html_url']}"
    elif pull["mergeable_state"] == "dirty":
        reason = f"the pull request conflicts with {pull['base']['ref']}, so GitHub starts no workflow for it"
    elif not checks:
        return []
    elif not reported.is_whole:
        reason = f"no workflow reports it, and {_UNREADABLE}"
    else:
        reason = "nothing is running that could report it. A filter may have skipped its workflow, or it was renamed"
    checks = checks or [Check("any check", "absent", "none has reported yet")]
    return [replace(c, state="stuck", note=reason) if reason and c.state == "absent" else c for c in checks]


def _abandoned(github: GitHub, pull: Json, check: Check) -> Check:
    """A commit status stays pending for ever once the run that set it has ended."""
    run = re.search(rf"/{re.escape(github.name)}/actions/runs/(\d+)$", check.url, re.I)
    if check.app or not run or github.get(f"actions/runs/{run[1]}")["status"] != "completed":
        return check
    if check not in _reported(github, pull["head"]["sha"]).checks:  # the run reported just before it ended
        return check
    return replace(check, state="stuck", note=f"its run has ended. {check.note}")


def _has_gate(github: GitHub, config: Config) -> bool:
    return bool(github.repo.resolve(f"{config.ref}:{GATE_WORKFLOW}"))
