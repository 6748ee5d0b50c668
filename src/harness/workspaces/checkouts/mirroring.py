"""Give a clone the refs and git settings that the user's repository has now, in place of whatever it had."""

from __future__ import annotations

import re

from harness.system.git import NO_HOOKS, Repo
from harness.system.text import digest

# These describe one repository's own layout, or start programs that have no business in a gate.
_NOT_SHARED = re.compile(
    r"core\.(repositoryformatversion|bare|worktree|filemode|symlinks|ignorecase|precomposeunicode|logallrefupdates"
    r"|hookspath|fsmonitor|sparsecheckout\w*|ignorestat|splitindex|trustctime|checkstat)"
    r"|(extensions|include|includeif|index|hook|maintenance|gc|branch)\..*"
    r"|remote\..*\.(promisor|partialclonefilter|pushurl)"
)
_SHAPES_FILES = re.compile(r"filter\..*|lfs\.fetch\w+|core\.(autocrlf|eol|attributesfile)")
# Not all of refs/, since harness keeps several refs there for each task, and git would read every one.
_MIRRORED = ("refs/heads", "refs/tags", "refs/remotes", "refs/notes", "refs/replace", "refs/pull")
_MANY_REFS = 100

Setting = tuple[str, str]


def copy_refs(repo: Repo, clone: Repo, *, pinned: str = "") -> None:
    """A submodule is `pinned` to a commit, and gets no local branches: none of its commits must look like new work."""
    wanted = {name: at for name, at in _refs(repo, *_MIRRORED).items() if not name.startswith("refs/heads/harness/")}
    branches = {name: target for name, target in wanted.items() if name.startswith("refs/heads/")}
    if pinned:
        wanted = {name: target for name, target in wanted.items() if name not in branches}
        wanted["refs/remotes/harness/pinned"] = pinned
    elif not any(name.startswith("refs/remotes/origin/") for name in wanted):
        # The user's repository is then the origin.
        wanted |= {name.replace("refs/heads/", "refs/remotes/origin/", 1): at for name, at in branches.items()}
    found = _refs(clone)
    changed = {name: target for name, target in wanted.items() if found.get(name) != target}
    symbolic = {name: target for name, target in changed.items() if target.startswith("refs/")}
    deletions = [f"delete {name}\n" for name in found.keys() - wanted.keys()]
    updates = [f"update {name} {target}\n" for name, target in changed.items() if name not in symbolic]
    for commands in filter(None, (deletions, updates)):  # apart, since the branch a/b may replace the branch a
        clone.git(*NO_HOOKS, "update-ref", "--no-deref", "--stdin", stdin="".join(commands))
    for name, target in symbolic.items():
        clone.git(*NO_HOOKS, "symbolic-ref", name, target)
    if len(updates) > _MANY_REFS:
        clone.git(*NO_HOOKS, "pack-refs", "--all")


def copy_settings(repo: Repo, clone: Repo, *, may_push: bool) -> None:
    """Call this with the clone's config as `git init` wrote it."""
    seen = _settings(clone, "global", "system")
    # The user's global config may include a file only for repositories in certain folders.
    wanted = [setting for setting in _settings(repo, "global", "system") if setting not in seen]
    wanted += _settings(repo, "local", "worktree")
    if "remote.origin.url" not in dict(wanted):
        wanted.append(("remote.origin.url", str(repo.home().root)))
        wanted.append(("remote.origin.fetch", "+refs/heads/*:refs/remotes/origin/*"))
    if not may_push:
        remotes = [key.removesuffix(".url") for key in dict(wanted) if re.fullmatch(r"remote\..*\.url", key)]
        wanted += [(f"{remote}.pushurl", "/dev/null/a-gate-does-not-push") for remote in remotes]
    wanted.append(("gc.auto", "0"))
    with (clone.common / "config").open("a", errors="surrogateescape") as file:
        file.writelines(_as_config(key, value) for key, value in wanted)
    (clone.common / "info").mkdir(exist_ok=True)
    for name in ("info/attributes", "info/exclude", "shallow"):
        if (repo.common / name).is_file():
            (clone.common / name).write_bytes((repo.common / name).read_bytes())


def file_form(repo: Repo) -> str:
    """Changes with the settings that decide how a file is written when it is checked out."""
    settings = _settings(repo, "system", "global", "local", "worktree")
    relevant = [f"{key}={value}" for key, value in settings if _SHAPES_FILES.fullmatch(key)]
    attributes = repo.common / "info/attributes"
    return digest(*relevant, attributes.read_text(errors="replace") if attributes.is_file() else "")


def _refs(repo: Repo, *folders: str) -> dict[str, str]:
    """Each ref, with the ref or the object that it points to."""
    listing = repo.git("for-each-ref", "--format=%(refname) %(symref) %(objectname)", *folders)
    rows = [line.split(" ") for line in listing.split("\n") if line]
    return {name: symbolic or target for name, symbolic, target in rows}


def _settings(repo: Repo, *scopes: str) -> list[Setting]:
    words = repo.git("config", "--list", "--show-scope", "-z").split("\0")
    found = []
    for scope, entry in zip(words[::2], words[1::2], strict=False):
        key, has_value, value = entry.partition("\n")
        if scope in scopes and not _NOT_SHARED.fullmatch(key):
            found.append((key, value if has_value else "true"))
    return found


def _as_config(key: str, value: str) -> str:
    section, _, rest = key.partition(".")
    subsection, _, name = rest.rpartition(".")
    heading = f"{section} {_quoted(subsection)}" if subsection else section
    return f"[{heading}]\n\t{name} = {_quoted(value)}\n"


def _quoted(text: str) -> str:
    escaped = text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    return f'"{escaped}"'
