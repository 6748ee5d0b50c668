"""The files one import away from a change, in either direction, for any language.

It matches names in import lines against file names, so it errs towards too many.
"""

from __future__ import annotations

import re
from pathlib import PurePosixPath

from harness.git import Repo

_KEYWORDS = "import|from|require|require_relative|use|using|mod|include"
# The last alternative is a line of a Go import block.
_IMPORT = rf'(^|[^A-Za-z_])({_KEYWORDS})[ (<"\']|^[[:space:]]+([A-Za-z_]+ )?"[^" ]+"$'
_NAMED_BY_FOLDER = ("__init__", "index", "mod", "lib")
_SETTINGS = re.compile(r".*\.(toml|json|ya?ml|cfg|ini|mod|gradle|lock)|.*\.config\..*|requirements.*|.*file|pom\.xml")


def neighbours(repo: Repo, commit: str, changed: list[str]) -> list[str]:
    """Also the manifests and settings above each changed file, and the rest of a Go package."""
    touched = set(changed)
    names = {_name(path) for path in changed}
    imported: set[str] = set()
    found: set[str] = set()
    for line in repo.attempt("grep", "-I", "-z", "--full-name", "-E", _IMPORT, commit, "--", ":/").stdout.split("\n"):
        path, _, text = line.removeprefix(f"{commit}:").partition("\0")
        words = set(re.findall(r"[\w-]+", text[:500]))
        if path in touched:
            imported |= words
        elif not names.isdisjoint(words):
            found.add(path)
    above = {parent for path in changed for parent in PurePosixPath(path).parents}
    packages = {PurePosixPath(path).parent for path in changed if path.endswith(".go")}
    for path in repo.files(commit):
        file = PurePosixPath(path)
        if (
            _name(path) in imported
            or file.parent in packages
            or (file.parent in above and _SETTINGS.fullmatch(file.name))
        ):
            found.add(path)
    return sorted(found - touched)


def _name(path: str) -> str:
    """The word that an import of this file would hold."""
    file = PurePosixPath(path)
    stem = file.name.lstrip(".").partition(".")[0]
    return file.parent.name if stem in _NAMED_BY_FOLDER or file.suffix == ".go" else stem
