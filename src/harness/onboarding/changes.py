"""The files that `harness init` would write. Nothing is written until all of them are known."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field

from harness.agents import permissions
from harness.config import optin
from harness.config.loading import in_working_tree, load
from harness.config.settings import SCENARIOS, Config
from harness.config.validating import validated
from harness.knowledge.pages import KB, RULES
from harness.onboarding import staging
from harness.onboarding.detect import Draft, draft
from harness.onboarding.proving import Prover
from harness.onboarding.survey import dig, is_within, parse_table
from harness.system import claude_settings
from harness.system.documents.parsing import read_bytes
from harness.system.errors import BadInput
from harness.system.git import Repo
from harness.system.record import Json

SETTINGS = ".claude/settings.json"
LOCAL_SETTINGS = ".claude/settings.local.json"
EXCLUDE = "info/exclude"  # in the git directory
WORKTREES = ".claude/worktrees/"
# What `init` and the bootstrap interview write.
SET_UP = (
    *(optin.CONFIG_PATH, KB, RULES, SCENARIOS),
    *(SETTINGS, ".gitignore", ".prettierignore", ".editorconfig", "AGENTS.md", "CLAUDE.md"),
)


@dataclass
class Changes:
    config: Config
    files: dict[str, bytes] = field(default_factory=dict)  # by their path from the top of the checkout
    draft: Draft | None = None  # what a new config is made from
    is_local: bool = False


def plan(repo: Repo, local: bool = False) -> Changes:
    """With `local`, only files that git does not see."""
    if (repo.root / optin.CONFIG_PATH).exists():
        config = in_working_tree(repo)
    elif found := optin.committed_config(repo):
        config = Config.of(*found)
        if optin.is_local(repo):
            return Changes(config, _private_files(repo, []), is_local=True)
    else:
        return of_draft(draft(repo), local)
    if local:
        raise BadInput(
            f"This repository has a {optin.CONFIG_PATH}, and a committed config wins over a local one.\n"
            "To use it, run: harness init --yes"
        )
    return Changes(config, _shared_files(repo, [], uses_prettier=False))


def of_draft(first: Draft, local: bool) -> Changes:
    repo, source = first.repo, first.text.encode()
    config = Config.of(f"refs/heads/{first.branch}", validated(source, optin.CONFIG_PATH))
    if local:
        files = {local_name(repo): optin.LOCAL_START + source} | _private_files(repo, first.litter)
    else:
        files = {optin.CONFIG_PATH: source} | _shared_files(repo, first.litter, first.uses_prettier)
    return Changes(config, files, first, local)


def proved(first: Draft, local: bool, tell: Callable[[str], None]) -> Changes:
    """The changes for a draft, once each of its commands has been tried."""
    tree = staging.project_tree(first.repo, [*first.litter, *first.kept.copy])

    def stage(current: Draft) -> tuple[Config, str]:
        changes = of_draft(current, local)
        files = {} if local else staging.to_be_committed(first.repo, changes.files)
        return changes.config, staging.commit_with(first.repo, tree, files)

    if first.projects:
        Prover(first, stage, tell).prove()
    return of_draft(first, local)


def promotion(repo: Repo) -> Changes:
    """The files that give the local config to the whole team."""
    if not optin.is_local(repo):
        raise BadInput("No local config is in force here, so there is none to promote.\nRun: harness init --yes")
    source = read_bytes(optin.local_path(repo)).removeprefix(optin.LOCAL_START)
    path = repo.root / optin.CONFIG_PATH
    if path.exists() and path.read_bytes() != source:
        raise BadInput(f"Another {optin.CONFIG_PATH} is there already. Commit that one, or remove it first.")
    first = draft(repo)
    files = {optin.CONFIG_PATH: source} | _shared_files(repo, first.litter, first.uses_prettier)
    return Changes(load(repo), files)


def local_name(repo: Repo) -> str:
    return os.path.relpath(optin.local_path(repo), repo.root)


def _shared_files(repo: Repo, litter: list[str], uses_prettier: bool) -> dict[str, bytes]:
    unignored = [pattern for pattern in (WORKTREES, *litter) if not _is_ignored_by_all(repo, pattern)]
    # Otherwise committing harness's own files could turn the format gate red.
    unformatted = _with_lines(repo, ".prettierignore", [".harness/", ".claude/"] if uses_prettier else [])
    return _settings(repo, SETTINGS) | _with_lines(repo, ".gitignore", unignored) | unformatted | _editor_config(repo)


def _editor_config(repo: Repo) -> dict[str, bytes]:
    """Where a tool holds every file to .editorconfig, harness's own files would turn the project's lint red."""
    path, section = repo.root / ".editorconfig", "[{.harness,.claude}/**]"
    if not path.is_file() or section.encode() in path.read_bytes():
        return {}
    users = ("package.json", ".pre-commit-config.yaml", ".github/workflows")
    if repo.attempt("grep", "-qwE", "eclint|editorconfig-checker", "--", *users).returncode:
        return {}
    before = path.read_bytes()
    lines = ["", section, "indent_style = unset", "indent_size = unset", "max_line_length = off"]
    return {path.name: before + b"".join(line.encode() + _newline(before) for line in lines)}


def _private_files(repo: Repo, litter: list[str]) -> dict[str, bytes]:
    unignored = [pattern for pattern in (WORKTREES, LOCAL_SETTINGS, *litter) if not is_ignored(repo, pattern)]
    settings = {} if repo.names("ls-files", "--", LOCAL_SETTINGS) else _settings(repo, LOCAL_SETTINGS)
    return settings | _with_lines(repo, os.path.relpath(repo.common / EXCLUDE, repo.root), unignored)


def write(repo: Repo, changes: Changes) -> None:
    for name, content in changes.files.items():
        try:
            (repo.root / name).parent.mkdir(parents=True, exist_ok=True)
            (repo.root / name).write_bytes(content)
        except OSError as error:
            raise BadInput(f"Cannot write {name}: {error.strerror}. Mend that, then run: harness init --yes") from None
    if changes.is_local and changes.draft and (tip := repo.resolve(changes.config.ref)):
        optin.begin_local(repo, tip)


def uncommitted(repo: Repo) -> list[str]:
    """The set-up files that wait for a commit, whichever run wrote them. The config counts even if git ignores it."""
    dirty = [line[3:] for line in repo.names("status", "--porcelain", "--no-renames", "-uall", "--", *SET_UP)]
    dirty += repo.names("ls-files", "--others", "--", optin.CONFIG_PATH)
    return [name for name in SET_UP if any(is_within(path, name) for path in dirty)]


def is_ignored(repo: Repo, pattern: str) -> bool:
    """Whether git ignores what a line of .gitignore would."""
    return repo.attempt("check-ignore", "--quiet", "--", _sample(pattern)).returncode == 0


def _is_ignored_by_all(repo: Repo, pattern: str) -> bool:
    """Not only in this clone, as after `init --local`."""
    source = repo.attempt("check-ignore", "--verbose", "--", _sample(pattern)).stdout
    return is_ignored(repo, pattern) and f"{EXCLUDE}:" not in source


def _sample(pattern: str) -> str:
    return pattern.lstrip("/").replace("*", "any") + ("any" if pattern.endswith("/") else "")


def _settings(repo: Repo, name: str) -> dict[str, bytes]:
    path = repo.root / name
    settings = parse_table(repo.root, name) if path.exists() else {}
    granted = settings.setdefault("permissions", {})
    allowed = granted.setdefault("allow", []) if isinstance(granted, dict) else None
    if not isinstance(allowed, list):
        raise BadInput(f'{name}: permissions: It must look like {{"allow": [...]}}. Mend it, then run this again.')
    if not (new := [rule for rule in permissions.FOR_SESSIONS if rule not in allowed]):
        return {}
    allowed += new
    if name == SETTINGS:
        _enable_for_team(settings)
    before = path.read_bytes() if path.exists() else b""
    # A new file is laid out as the project's formatter is likely to want it, or the lint gate would fail on it.
    package = repo.root / "package.json"
    indent = re.search(rb'\n([ \t]+)"', before or (package.read_bytes() if package.is_file() else b""))
    text = json.dumps(settings, indent=indent[1].decode() if indent else 2, ensure_ascii=False) + "\n"
    if not before:
        text = re.sub(r"(?s)\[.*\]", lambda _: json.dumps(allowed), text)
    return {name: text.encode(errors="backslashreplace").replace(b"\n", _newline(before))}


def _enable_for_team(settings: Json) -> None:
    """Done here, since Claude Code asks before a model edits its settings. What the team has chosen stays."""
    known = claude_settings.marketplace("harness")
    plugins = dig(settings, "enabledPlugins")
    if known is None or any(name.startswith("harness@") for name in plugins):
        return
    settings["enabledPlugins"] = plugins | {"harness@harness": True}
    # A folder is on this machine alone, and another kind of address may hold a credential.
    source = dig(known, "source")
    if source.get("source") == "github":
        offered = {"harness": {"source": {"source": "github", "repo": source.get("repo")}}}
        settings["extraKnownMarketplaces"] = offered | dig(settings, "extraKnownMarketplaces")


def _with_lines(repo: Repo, name: str, wanted: list[str]) -> dict[str, bytes]:
    path = repo.root / name
    before = path.read_bytes() if path.exists() else b""
    if not (new := [line.encode() for line in wanted if line.encode() not in before.splitlines()]):
        return {}
    lines = [b"", *new] if before and not before.endswith(b"\n") else new
    return {name: before + b"".join(line + _newline(before) for line in lines)}


def _newline(content: bytes) -> bytes:
    return b"\r\n" if b"\r\n" in content else b"\n"
