"""Lock files and generated files, whose diffs a brief reduces to a line or two."""

from __future__ import annotations

import re

from harness.engine.building.attempts import LOCK_FILES
from harness.gates import generated_files
from harness.system.diffs import FileDiff
from harness.system.git import Repo
from harness.system.globs import matching
from harness.system.text import at_most, one_line

SMALL = 1000  # characters of diff that cost little more than their summary, and may be an edit by hand
MAX_READ = 50  # files whose first lines are looked at
MAX_NAMED = 15
_LOCKS = (*LOCK_FILES, "*.lock.json", "*.lockfile", "*.lock.hcl", "Package.resolved", "pylock.toml", "go.work.sum")
_PACKAGE = re.compile(
    r"""\s*"(?:\S*/)?node_modules/(\S+)": \{"""  # npm
    r"""|name = "(\S+)"$"""  # uv, Poetry, Cargo
    r"""|\s*"name": "(\S+/\S+)",$"""  # Composer
    r"""|\ {0,2}["']?/?(@?[\w./-]+)@\S+.*:(?: \{\})?$"""  # Yarn, pnpm
    r"""|\s*"\S+": \["(@?[^@"]+)@"""  # Bun
    r"""|(\S+) v\S+ h1:"""  # Go
    r"""|\ {4}([\w-]+) \(\d"""  # Bundler
)
_NEW_VERSION = re.compile(r'\+\s*"?version\b')
_HOST = re.compile(r"\b[a-z+]{3,12}://(?:[^\s/@\"']*@)?([\w.-]+)")


def summaries(repo: Repo, base: str, diffs: list[FileDiff]) -> dict[str, str]:
    """By path. Only the base can declare a file generated, so that work cannot hide its code from review."""
    large = {diff.path: diff for diff in diffs if len(diff.text) > SMALL}
    found = {path: _of_lock(large[path]) for path in matching(_LOCKS, large)}
    rest = [path for path in large if path not in found]
    generated = {*matching(generated_files.NAMES, rest), *_declared(repo, base, rest)}
    for path in sorted(rest, key=lambda path: -len(large[path].text))[:MAX_READ]:
        if large[path].status == "M" and generated_files.has_banner(repo.read(base, path) or ""):
            generated.add(path)
    return found | {path: f"generated, {size_of(large[path])}" for path in generated}


def claims_to_be_generated(diff: FileDiff) -> bool:
    return diff.status == "A" and generated_files.has_banner(diff.text.partition("\n@@ ")[2])


def size_of(diff: FileDiff) -> str:
    return f"+{len(diff.added)} -{len(diff.removed)} lines"


def _declared(repo: Repo, base: str, paths: list[str]) -> list[str]:
    """Those that the base's .gitattributes marks `linguist-generated`."""
    if not paths:
        return []
    with repo.index_of(base) as env:
        asked = ("check-attr", "--cached", "--stdin", "-z", "linguist-generated")
        words = repo.git(*asked, stdin="\0".join(paths), env=env).split("\0")
    return [path for path, value in zip(words[::3], words[2::3], strict=False) if value in ("set", "true")]


def _of_lock(diff: FileDiff) -> str:
    added, removed = _packages(diff.added), _packages(diff.removed)
    facts = {
        "Adds": added - removed,
        "Removes": removed - added,
        "Changes": (added & removed) | (_with_new_version(diff) - (added ^ removed)),
        # A package that comes from an odd place is the one thing in a lock file that is worth a finding.
        "Hosts in added lines": {host for line in diff.added for host in _HOST.findall(line[:500])},
    }
    listed = {what: ", ".join(at_most(sorted(names), MAX_NAMED)) for what, names in facts.items() if names}
    told = [f"{what}: {one_line(names, 600)}" for what, names in listed.items()]
    return ". ".join([f"lock file, {size_of(diff)}", *told])


def _packages(lines: list[str]) -> set[str]:
    matches = (_PACKAGE.match(line[:300]) for line in lines)
    return {match[match.lastindex or 0] for match in matches if match}


def _with_new_version(diff: FileDiff) -> set[str]:
    """Most formats give a package's version just below its name, which then stands unchanged in the diff."""
    found, name = set(), set[str]()
    for line in diff.text.split("\n"):
        if line.startswith("@@"):
            name = set()
        elif _NEW_VERSION.match(line):
            found |= name
        else:
            name = _packages([line[1:]]) or name
    return found
