"""Merging on GitHub or GitLab: by their commands, their APIs, or an MCP server."""

from __future__ import annotations

import re

from harness.guard.checkout import Checkout
from harness.guard.effects import Effects
from harness.guard.options import Options
from harness.guard.scene import Scene
from harness.guard.shell.command import Command
from harness.guard.shell.state import EITHER, UNKNOWN, Outcome, State, known

_CLI = (
    "R|repo= h|help X|method= f|raw-field|F|field= H|header= q|jq= t|template= input= hostname= cache= preview= "
    "b|body= subject= title= message= description= json= disable-auto"
)
_CURL = "X|request|method= d|data|data-raw|data-binary|data-urlencode|json|F|form|field= H|header= u= o= w= A= url="
_MERGES = "merge a pull request without the door"
_MUTATIONS = r"\b(mergePullRequest|enablePullRequestAutoMerge|enqueuePullRequest|mergeRequestAccept)\s*\("


def run(scene: Scene, command: Command, state: State) -> Outcome | None:
    effects = scene.effects
    checkout = scene.checkout(command.cwd, state) or effects.home
    options = Options(command.argv[1:], _CURL if command.name == "curl" else _CLI)
    if not (checkout and (policy := effects.policy(checkout))) or options.has("help"):
        return None
    verb, slug, fact = options.operands[:2], options.value("repo") or command.env.get("GH_REPO", ""), None
    if verb in (["pr", "checkout"], ["mr", "checkout"]) or verb[:1] == ["co"]:
        state.remember(("head", checkout.private), UNKNOWN)
        effects.mutated_trees.append(checkout.root)
        return Outcome()
    if any("defaultBranchRef" in word or "default_branch" in word for word in options.values("jq")):
        return Outcome(output=f"{policy.branch}\n")
    if verb in (["pr", "merge"], ["mr", "merge"], ["mr", "accept"]) or (
        verb[:1] == ["mr"] and options.has("auto-merge")
    ):
        fact = None if options.has("disable-auto") else _MERGES
        slug = next((url.partition("/pull/")[0] for url in options.operands if "/pull/" in url), slug)
    elif verb[:1] == ["api"] or command.name == "curl":
        body = _body(scene, command, options, state)
        method = options.value("method") or ("POST" if options.has("field", "input") else "GET")
        for url in options.operands + options.values("url"):
            if fact := _request(method.upper(), url, body, policy.branch):
                slug = match[1] if (match := re.search(r"repos/([\w.-]+/[\w.-]+)/", url)) else slug
                break
    if fact and _is_ours(checkout, slug):
        effects.flag("forge", checkout, command, fact)
    return None if command.name == "curl" else Outcome(EITHER)


def tool(effects: Effects, name: str, action: str, slug: str, branch: str) -> None:
    if not (effects.home and (policy := effects.policy(effects.home)) and _is_ours(effects.home, slug)):
        return
    if re.match(r"(merge|accept)_(pull|merge|pr|mr)|enable.*auto_?merge", action):
        effects.flag("forge", effects.home, name, _MERGES)
    elif branch == policy.branch and re.match(r"(push|create|update|delete).*(file|commit|branch)", action):
        effects.flag("forge", effects.home, name, f"change {branch} on the remote without the door")


def _body(scene: Scene, command: Command, options: Options, state: State) -> str:
    """Everything sent, with fields that name a file read in."""
    pieces = []
    for field in options.values("field") + [f"@{name}" for name in options.values("input")]:
        key, at, name = field.partition("@")
        if at and key[-1:] in ("", "="):
            path = command.path(name)
            field = key + (command.stdin() if name == "-" else scene.read(path, state) if path else UNKNOWN)
        pieces.append(field)
    return "\n".join(pieces)


def _request(method: str, url: str, body: str, branch: str) -> str | None:
    path, _, query = url.partition("?")
    path = path.rstrip("/")
    changes = f"change {branch} on the remote without the door"
    if method in ("GET", "HEAD"):
        return None
    if path.endswith("graphql"):
        if "mutation" in body and re.search(_MUTATIONS, body):
            return _MERGES
        named = re.search(rf"""["'=/]{re.escape(branch)}(["'\s]|$)""", body)
        return changes if named and re.search(r"\b(mergeBranch|createCommitOnBranch|updateRefs?)\s*\(", body) else None
    if re.search(r"(pulls|merge_requests)/[^/]*/merge$", path):
        return _MERGES
    if re.search(rf"(git/refs/heads|/branches|/protected_branches)/{re.escape(branch)}($|/protection|/rename)", path):
        return changes
    if re.search(
        r"repos/.*/(merges$|contents/)|projects/.*/repository/(commits$|files/|commits/.*/(cherry_pick|revert))", path
    ):
        target = re.search(
            r"""(?:^|[\n&{,\s])["']?(?:base|branch)["']?\s*[=:]\s*["']?([^\s"'&,}]+)""", f"{query}\n{body}"
        )
        return changes if not target or target[1] == branch or not known(target[1]) else None
    return None


def _is_ours(checkout: Checkout, slug: str) -> bool:
    """Whether `slug` may name this repository on a forge. In doubt, it does."""
    name = "/".join(slug.removesuffix(".git").lower().split("/")[-2:])
    if not re.fullmatch(r"[\w.-]+/[\w.-]+", name):
        return True
    urls = [url.lower() for url in checkout.remote_urls()]
    hosted = [url.rstrip("/").removesuffix(".git") for url in urls if ":" in url and not url.startswith("file:")]
    # The owner is left out, since a fork's pull requests are merged in its parent.
    return not hosted or any(url.endswith(name[name.index("/") :]) for url in hosted)
