"""The secret values in the files that `copy` names, such as .env."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

MAX_BYTES = 100_000
# NAME=value, name: value or "name": "value". A line that is none of these is all value, as in a key file.
_SETTING = r"""(?:export\s+)?["']?([^\s"'=:]+)["']?\s*(?:=|:\s)\s*(?:"([^"]*)"|'([^']*)'|(.*?)(?:\s+#.*)?$)"""
_URL_PASSWORD = r"://[^\s/:@]*:([^\s/@]+)@"
_SECRET_NAME = r"(?i)(secret|token|key|key_base|pass|password|passwd|pwd|credentials?)$"


def settings(path: Path) -> Iterator[tuple[str, str]]:
    """Each name and value in a file of settings. The name is empty for a line that has none."""
    if path.stat().st_size > MAX_BYTES:
        return
    for line in map(str.strip, path.read_text(encoding="utf-8-sig", errors="replace").splitlines()):
        if line.startswith("#"):
            continue
        # The last line of a key ends in equals signs.
        if (match := re.match(_SETTING, line)) and not re.fullmatch(r"[A-Za-z0-9+/]{20,}=+", line):
            yield match[1], match[2] or match[3] or match[4] or ""
        else:
            yield "", line.strip("\"',")


def is_dotenv(path: Path) -> bool:
    return path.name.startswith(".env.") or path.name.endswith(".env")


def dotenv(files: Iterable[Path]) -> dict[str, str]:
    """The settings of the .env files among these, with `${NAME}` filled in. The first file to set one wins."""
    found: dict[str, str] = {}
    for path in filter(is_dotenv, files):
        found = dict(settings(path)) | found
    return {name: re.sub(r"\$\{(\w+)\}", lambda use: found.get(use[1], use[0]), found[name]) for name in found if name}


def overridden(content: bytes, variables: Mapping[str, str]) -> bytes:
    """A .env file in which these variables have their new values, for programs that prefer it to the environment."""

    def replace(line: re.Match[str]) -> str:
        return f"{line[1]}{shlex.quote(variables[line[2]])}" if line[2] in variables else line[0]

    return os.fsencode(re.sub(r"(?m)^(\ufeff?[ \t]*(?:export +)?(\w+) *=)[^\r\n]*", replace, os.fsdecode(content)))


def never_committed(files: Mapping[str, Path]) -> dict[str, str]:
    """Values that could not be in a commit by chance, each with what to call it."""
    return {
        value: f"the value of {name} in {file}"
        for file, path in files.items()
        for name, value, secret in _values(path)
        if secret and (len(value) >= 16 or (len(value) >= 8 and not value.isalpha() and re.search(r"\d", value)))
    }


def masker(files: Mapping[str, Path]) -> Callable[[Any], Any]:
    """A function that masks the files' values, in a text or in every text within JSON data."""
    # Short values and plain words, such as "true" and "development", are all over an ordinary log.
    values = {
        value
        for path in files.values()
        for _, value, secret in _values(path)
        if len(value) >= 6 and (secret or len(value) >= 12 or not value.isalpha())
    }
    longest_first = sorted(values, key=len, reverse=True)

    def mask(data: Any) -> Any:
        if isinstance(data, dict):
            return {name: mask(value) for name, value in data.items()}
        if isinstance(data, list | tuple):
            return [mask(value) for value in data]
        if isinstance(data, str):
            for value in longest_first:
                data = data.replace(value, "[secret]")
        return data

    return mask if values else lambda data: data


def _values(path: Path) -> Iterator[tuple[str, str, bool]]:
    """Each name and value, and whether it is plainly a credential."""
    for name, value in settings(path):
        yield name, value, bool(re.search(_SECRET_NAME, name))
        if password := re.search(_URL_PASSWORD, value):
            yield name, password[1], True
