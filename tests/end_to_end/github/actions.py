"""Run a workflow's own steps here: each job in a fresh clone with a fresh HOME, and artifacts as folders."""

import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatch
from pathlib import Path

import yaml

from end_to_end.github.hub import URL, user
from end_to_end.github.server import HOST
from support import tools
from support.repos import Sandbox
from support.tools import HARNESS

SECRETS = {"ANTHROPIC_API_KEY": "dummy-model-key-0123", "HARNESS_MIRROR_TOKEN": "dummy-mirror-token"}
SCRIPTED_MODEL = ("ANTHROPIC_BASE_URL", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "CLAUDE_CODE_TMPDIR")


def install(box):
    """Write and push the workflows. Their source is a repository that links to this harness."""
    source = Sandbox(box.folder / "source")
    (source.root / "bin").mkdir()
    (source.root / "bin/harness").symlink_to(HARNESS)
    source.commit()
    box.git("push", "-q", "origin", "main")
    done = box.harness("ci", "init", "--source", f"file://{source.root}")
    box.commit(message="Add the workflows")
    box.git("push", "-q", "origin", "main")
    return done


def evaluate(expression, contexts, ok=True):
    """As much of GitHub's expression language as the workflows use."""

    def look_up(path):
        value = contexts
        for part in path.split("."):
            value = value.get(part, "") if isinstance(value, dict) else ""
        return value

    def translate(token):
        word = token[0]
        return {"&&": " and ", "||": " or ", "!": " not "}.get(word, word if word[0] == "'" else f"look_up({word!r})")

    code = re.sub(r"'[^']*'|&&|\|\||!(?!=)|[a-z]\w*(?:\.[\w-]+)+", translate, " ".join(expression.split()))
    functions = {"fromJSON": json.loads, "contains": lambda text, part: part in text, "look_up": look_up}
    return eval(code.strip(), functions | {"cancelled": lambda: False, "success": lambda: ok})


def expand(text, contexts):
    def value(match):
        found = evaluate(match[1], contexts)
        return found if isinstance(found, str) else json.dumps(found)

    return re.sub(r"\$\{\{(.*?)\}\}", value, str(text))


def applies(item, contexts, ok):
    condition = item.get("if", "success()").removeprefix("${{").removesuffix("}}")
    return (ok or "cancelled()" in condition) and bool(evaluate(condition, contexts, ok))


class Run:
    """`before` maps a job's name to a function that is called with this run just before the job."""

    def __init__(self, hub, name, event_name, event, before=None):
        self.hub, self.before = hub, before or {}
        self.workflow = yaml.safe_load(hub.git("show", f"main:.github/workflows/{name}"))
        record = hub.run(workflow=name, status="in_progress", conclusion=None)
        self.github = {"event_name": event_name, "event": event, "run_id": record["id"]}
        self.artifacts = hub.box.folder / f"run-{record['id']}"
        self.artifacts.mkdir()
        self.jobs, self.log, self.matrix = {}, "", []
        for job in self.workflow["jobs"]:
            self.before.get(job, lambda _: None)(self)
            self.job(job)
        record |= {"status": "completed", "conclusion": "success"}

    @property
    def results(self):
        return {name: job["result"] for name, job in self.jobs.items()}

    def job(self, name):
        job = self.workflow["jobs"][name]
        needs = job.get("needs", [])
        needs = {need: self.jobs[need] for need in ([needs] if isinstance(needs, str) else needs)}
        contexts = {"github": self.github, "needs": needs, "secrets": SECRETS}
        self.jobs[name] = {"result": "skipped", "outputs": {}}
        if not applies(job, contexts, all(need["result"] == "success" for need in needs.values())):
            return
        matrix = [{}]
        if "strategy" in job:
            matrix = self.matrix = json.loads(expand(job["strategy"]["matrix"]["include"], contexts))
        with ThreadPoolExecutor(3) as runners:
            ends = list(runners.map(lambda entry: self._on_a_runner(job, contexts | {"matrix": entry}), matrix))
        self.jobs[name] = {"result": "success" if all(ok for ok, _ in ends) else "failure", "outputs": ends[0][1]}

    def _on_a_runner(self, job, contexts):
        hub = self.hub
        runner = Sandbox(hub.box.folder / f"runner-{next(hub.ids)}")
        temp, steps = runner.folder / "temp", {}
        temp.mkdir()
        (runner.home / ".gitconfig").write_text(f'[url "{hub.bare}"]\ninsteadOf = {URL}\n')
        (temp / "event.json").write_text(json.dumps(self.github["event"]))
        token = "job:" + ",".join(f"{scope}={level}" for scope, level in job["permissions"].items())
        contexts = contexts | {"github": self.github | {"token": token}, "runner": {"temp": str(temp)}, "steps": steps}
        runner.env |= hub.env | {
            "PATH": hub.box.env["PATH"].replace(f":{HARNESS.parent}", ""),
            "OUT": str(hub.box.folder),
        }
        runner.env |= {"RUNNER_TEMP": str(temp), "GITHUB_ACTIONS": "true", "GITHUB_RUN_ID": str(self.github["run_id"])}
        runner.env |= {"GITHUB_SERVER_URL": f"http://{HOST}", "GITHUB_EVENT_PATH": str(temp / "event.json")}
        runner.env |= {"GITHUB_STEP_SUMMARY": str(self.artifacts.with_suffix(".md")), **self.workflow.get("env", {})}
        runner.env |= {name: value for name, value in hub.box.env.items() if name in SCRIPTED_MODEL}
        ok = True
        for step in job["steps"]:
            if applies(step, contexts, ok):
                ok &= self._step(runner, step, contexts, temp / "output")
        shutil.rmtree(runner.folder, ignore_errors=True)
        return ok, {name: expand(value, contexts) for name, value in job.get("outputs", {}).items()}

    def _step(self, runner, step, contexts, output):
        if "uses" in step:
            given = {name: expand(value, contexts) for name, value in step["with"].items()}
            getattr(self, "_" + re.match(r"actions/([a-z]+)", step["uses"])[1])(runner, given)
            return True
        env = {name: expand(value, contexts) for name, value in step.get("env", {}).items()}
        output.write_text("")
        if step["run"].startswith("npm ci"):  # the same build is installed already, and a runner here has no registry
            folder = Path(expand(step["working-directory"], contexts))
            folder.mkdir(parents=True)
            (folder / "node_modules").symlink_to(tools.npm("claude"))
            return True
        done = runner.run(["bash", "-e", "-c", step["run"]], env=env | {"GITHUB_OUTPUT": str(output)})
        self.log += f"## {step['name']}: {done.status}\n{done.text}"
        contexts["steps"][step.get("id")] = {"outputs": dict(x.split("=", 1) for x in output.read_text().splitlines())}
        return done.status == 0

    def _checkout(self, runner, given):
        runner.git("remote", "add", "origin", URL)
        runner.git("fetch", "-q", "origin")
        runner.git("checkout", "-q", "-B", given["ref"], f"origin/{given['ref']}")

    def _upload(self, runner, given):
        if Path(given["path"]).exists():
            shutil.rmtree(self.artifacts / given["name"], ignore_errors=True)
            shutil.copytree(given["path"], self.artifacts / given["name"])

    def _download(self, runner, given):
        found = [
            each
            for each in self.artifacts.iterdir()
            if fnmatch(each.name, given.get("name") or given.get("pattern", "*"))
        ]
        for each in found:
            flat = len(found) == 1 or "merge-multiple" in given
            shutil.copytree(each, Path(given["path"], "" if flat else each.name), dirs_exist_ok=True)


def pushed(hub, number=1, **options):
    """The gate workflow, as the end of the request workflow starts it."""
    head = hub.pull(number)["head"]
    repository = {"id": 1, "owner": {"login": head["repo"]["full_name"].partition("/")[0]}}
    run = {"conclusion": "success", "head_branch": head["ref"], "head_repository": repository}
    return Run(hub, "harness-gate.yml", "workflow_run", {"workflow_run": run}, **options)


def commented(hub, login, body):
    event = {"issue": {"number": 1, "pull_request": {"url": URL}}, "comment": hub.say(login, body)}
    return Run(hub, "harness-gate.yml", "issue_comment", event)


def dispatched(hub, name, sender="lead", before=None, **inputs):
    return Run(hub, name, "workflow_dispatch", {"inputs": inputs, "sender": user(sender)}, before)
