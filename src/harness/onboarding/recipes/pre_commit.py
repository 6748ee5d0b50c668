"""pre-commit's hooks: which version of a tool the project is clean by, and on which files."""

from __future__ import annotations

import posixpath
import re
from dataclasses import dataclass

from harness.onboarding.recipes.pipelines import loaded
from harness.onboarding.survey import Survey, dig, strings

FILE = ".pre-commit-config.yaml"


@dataclass(frozen=True)
class Hook:
    id: str
    version: str  # empty where it is not a release's
    args: list[str] | None  # None leaves the hook's own
    dependencies: list[str]
    wanted: tuple[str, ...]  # regular expressions that a file must all match
    unwanted: tuple[str, ...]

    def reads(self, path: str) -> bool:
        try:
            is_wanted = all(re.search(pattern, path) for pattern in self.wanted)
            return is_wanted and not any(re.search(pattern, path) for pattern in self.unwanted)
        except re.error:
            return True


def hooks(survey: Survey) -> list[Hook]:
    config, found = loaded(survey, FILE), []
    frozen = dict(re.findall(r"rev: *(\S+) +# *(?:frozen: *)?(\S+)", survey.text("", FILE)))
    for repo in map(dig, config["repos"] if isinstance(config.get("repos"), list) else ()):
        revision = str(repo.get("rev", ""))
        version = re.fullmatch(r"v?(\d+(\.\d+)+((a|b|rc)\d+)?)", frozen.get(revision, revision))
        for hook in map(dig, repo["hooks"] if isinstance(repo.get("hooks"), list) else ()):
            if strings(hook.get("stages")) != ["manual"]:
                found.append(
                    Hook(
                        id=str(hook.get("id")),
                        version=version[1] if version else "",
                        args=strings(hook["args"]) if "args" in hook else None,
                        dependencies=strings(hook.get("additional_dependencies")),
                        wanted=tuple(str(each["files"]) for each in (config, hook) if each.get("files")),
                        unwanted=tuple(str(each["exclude"]) for each in (config, hook) if each.get("exclude")),
                    )
                )
    return found


def covering(chosen: set[str], files: list[str]) -> list[str]:
    """The fewest folders and files, below the top, that hold all of `chosen` and none of the other `files`."""
    mixed = {folder for name in files if name not in chosen for folder in _above(name)}
    return sorted({next(place for place in (*_above(name), name) if place not in mixed) for name in chosen})


def _above(name: str) -> list[str]:
    parts = name.split("/")
    return [posixpath.join(*parts[:length]) for length in range(1, len(parts))]
