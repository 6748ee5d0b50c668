"""Ask git for a diff that the user's own settings cannot reshape."""

from __future__ import annotations

import re
from typing import NamedTuple

from harness.git import Repo

PLAIN_DIFF = ("diff", "--no-ext-diff", "--no-textconv", "--no-color")


class Hunk(NamedTuple):
    old_start: int
    old_size: int
    start: int
    size: int


def hunks_of(repo: Repo, old: str, new: str, file: str) -> list[Hunk]:
    """The runs of changed lines in one file, with no unchanged line among them."""
    diff = repo.attempt(*PLAIN_DIFF, "-U0", "--inter-hunk-context=0", old, new, "--", f":(top,literal){file}").stdout
    found = re.findall(r"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", diff, re.M)
    return [Hunk(*(int(number or 1) for number in numbers)) for numbers in found]
