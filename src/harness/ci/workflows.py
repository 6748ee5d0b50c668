"""The workflow files, where they get harness from, and the settings that make them a boundary."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

import jinja2

from harness.ci.coordinator import MISSION_WORKFLOW
from harness.config.settings import Config
from harness.door.github.checks import ACTIONS_APP, GATE_CHECK, GATE_WORKFLOW, REQUEST_WORKFLOW
from harness.system import remote
from harness.system.errors import BadInput, Refused
from harness.system.git import Repo
from harness.system.places import plugin_root
from harness.system.text import one_line

_HOW = "Say where the workflows get harness: harness ci init --source URL[#REF], or a folder of this repository."


class Source(NamedTuple):
    place: str  # a git URL, or a folder of the repository
    commit: str = ""


def find_source(repo: Repo, config: Config, given: str | None) -> Source:
    """A URL is pinned to a commit, so that nobody changes the judge by moving a branch."""
    if given is None:
        return _earlier(repo) or _installed_from()
    if "${{" in given or not given.isprintable() or given.startswith("-"):
        raise BadInput(f"'{one_line(given)}' is neither a URL nor a folder.\n{_HOW}")
    if "://" not in given:
        folder = given.removeprefix("./").rstrip("/")
        if not repo.resolve(f"{config.ref}:{folder}/bin/harness"):
            raise BadInput(f"{config.branch} has no {one_line(folder)}/bin/harness.\n{_HOW}")
        return Source(folder)
    url, _, ref = given.partition("#")
    if re.match(r"[^/]*//[^/]*@", url):
        raise BadInput("A URL with a user or a token in it would be committed. Give an https URL with neither.")
    if re.fullmatch(r"[0-9a-f]{40}", ref):
        return Source(url, ref)
    return Source(url, _commit_of(repo, url, ref or "HEAD"))


def _commit_of(repo: Repo, url: str, ref: str) -> str:
    listed = repo.attempt("ls-remote", url, ref, f"{ref}^{{}}", env=remote.NO_PROMPT)
    # git also lists every ref that only ends in the name, such as `topic/main` for `main`.
    commits = {name: commit for commit, _, name in (line.partition("\t") for line in listed.stdout.splitlines())}
    for name in (ref, f"refs/{ref}", f"refs/tags/{ref}", f"refs/heads/{ref}"):
        if name in commits:
            return commits.get(f"{name}^{{}}", commits[name])
    raise BadInput(f"{url} has no {ref}. {one_line(listed.stderr)}\nGive a full commit id: URL#COMMIT")


def _earlier(repo: Repo) -> Source | None:
    with suppress(OSError, ValueError):
        text = (repo.root / GATE_WORKFLOW).read_text(encoding="utf-8")
        if found := re.findall(r'^  HARNESS_(?:SOURCE|COMMIT): (".*")$', text, re.M)[:2]:
            return Source(*map(json.loads, found))
    return None


def _installed_from() -> Source:
    with suppress(metadata.PackageNotFoundError, KeyError):
        record = json.loads(metadata.distribution("claude-harness").read_text("direct_url.json") or "{}")
        if re.match(r"https://[^/@]+/", record["url"]):
            return Source(record["url"], record["vcs_info"]["commit_id"])
    clone = Repo(plugin_root(), plugin_root() / ".git")
    # Only a commit that the remote has is of use to a runner.
    if clone.common.exists() and (address := remote.address(clone)):
        commit = clone.git("rev-parse", "HEAD")
        if clone.git("for-each-ref", "--contains", commit, "refs/remotes/origin"):
            return Source("https://" + "/".join(address), commit)
    raise BadInput(f"This copy of harness does not say where it came from.\n{_HOW}")


def render(config: Config, source: Source) -> dict[str, str]:
    templates = jinja2.Environment(
        "<%", "%>", "<<", ">>", "<#", "#>",
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        trim_blocks=True,
        keep_trailing_newline=True,
        undefined=jinja2.StrictUndefined,
    )  # fmt: skip
    facts = {"branch": json.dumps(config.branch), "source": source}
    paths = [REQUEST_WORKFLOW, GATE_WORKFLOW, *([MISSION_WORKFLOW] if config.pull_requests else [])]
    return {path: templates.get_template(f"{Path(path).name}.j2").render(facts) for path in paths}


def write(repo: Repo, files: dict[str, str], *, force: bool) -> list[str]:
    """The paths that changed. Nothing is written if someone's edits would be lost."""
    there = {path: (repo.root / path).read_bytes() for path in files if (repo.root / path).exists()}
    changed = [path for path in files if there.get(path, b"").replace(b"\r\n", b"\n") != files[path].encode()]
    differing = [path for path in changed if path in there]
    if differing and not force:
        raise Refused(f"these differ from what would be written: {', '.join(differing)}\nReplace them with --force.")
    if differing and (unsaved := repo.names("status", "--porcelain", "--ignored", "--", *differing)):
        raise Refused(f"replacing {unsaved[0][3:]} would lose uncommitted edits.\nCommit or delete it first.")
    for path in changed:
        (repo.root / path).parent.mkdir(parents=True, exist_ok=True)
        (repo.root / path).write_text(files[path], encoding="utf-8")
    return changed


def settings(repo: Repo, config: Config, source: Source) -> str:
    _, name = remote.address(repo) or ("", "{owner}/{repo}")
    approval = {
        "required_approving_review_count": 0,
        "require_code_owner_review": True,
        "dismiss_stale_reviews_on_push": True,
        "require_last_push_approval": False,
        "required_review_thread_resolution": False,
    }
    required = {
        "strict_required_status_checks_policy": True,
        "required_status_checks": [{"context": GATE_CHECK, "integration_id": ACTIONS_APP}],
    }
    ruleset = {
        "name": "harness",
        "enforcement": "active",
        "conditions": {"ref_name": {"include": [f"refs/heads/{config.branch}"], "exclude": []}},
        "rules": [
            {"type": "deletion"},
            {"type": "non_fast_forward"},
            {"type": "pull_request", "parameters": approval},
            {"type": "required_status_checks", "parameters": required},
        ],
    }
    owned = ", ".join(["/.github/", "/.harness/", *([] if source.commit else [f"/{source.place}/"])])
    steps = [
        f"Name code owners for {owned} in .github/CODEOWNERS.\n"
        f"   Without that, a pull request can add a workflow that reports a check called {GATE_CHECK}.",
        f"Get these files onto {config.branch}, which must be the default branch.",
        f"Give the reviewers a key: gh secret set ANTHROPIC_API_KEY -R {name}",
    ]
    if config.pull_requests:
        steps.append("For missions, allow Actions to create pull requests: Settings, Actions, General.")
    steps.append(
        f"Protect {config.branch}: pull requests only, up to date, with the check {GATE_CHECK} and no bypass.\n\n"
        f"gh api repos/{name}/rulesets --input - <<'EOF'\n{json.dumps(ruleset)}\nEOF"
    )
    return "\n".join(f"{number}. {step}" for number, step in enumerate(steps, 1))
