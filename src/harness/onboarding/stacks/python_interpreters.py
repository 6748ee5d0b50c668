"""Which Python a project's environment is made with."""

from __future__ import annotations

import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from harness.onboarding.recipes import pipelines
from harness.onboarding.survey import Survey, dig
from harness.system.record import Json


@dataclass(frozen=True)
class Interpreter:
    version: str = ""  # empty for whichever the machine has

    @property
    def prefix(self) -> str:
        """pyenv hides each version but the selected one."""
        versions = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv", "versions")
        is_there = self.version and any(versions.glob(f"{self.version}.*"))
        return f"env PYENV_VERSION={self.version} " if is_there else ""

    @property
    def for_uv(self) -> str:
        return f" --python {self.version}" if self.version else ""

    def new_environment(self, with_pip: bool) -> str:
        if shutil.which("uv") and (self.version or not with_pip):
            return f"{self.prefix}uv venv -q --allow-existing{' --seed' if with_pip else ''}{self.for_uv}"
        return f"{self.prefix}python{self.version or 3} -m venv .venv"


def choices(survey: Survey, folder: str, pyproject: Json) -> list[Interpreter]:
    """The machine's own, after another if the project names a version, or never runs on the machine's."""
    own = survey.python_minor
    named = survey.text(folder, ".python-version") or survey.text("", ".python-version")
    tools = survey.text("", ".tool-versions", "mise.toml", ".mise.toml")
    pinned = re.match(r"3\.(\d+)", named) or re.search(r"""(?m)^python[ ="']+3\.(\d+)""", tools)
    tested = [int(pinned[1])] if pinned else pipelines.python_versions(survey) or [own]
    required = dig(pyproject, "project").get("requires-python") or dig(pyproject, "tool", "poetry", "dependencies").get(
        "python"
    )
    oldest = re.search(r"(?:>=|\^|~=?|==) *3\.(\d+)", str(required))
    wanted = max(min(max(own, tested[0]), tested[-1]), int(oldest[1]) if oldest else 0)
    return [Interpreter()] if wanted == own else [Interpreter(f"3.{wanted}"), Interpreter(f"3.{own}")]
