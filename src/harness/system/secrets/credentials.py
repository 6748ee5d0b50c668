"""Read files of settings, such as .env, and tell which of their values and of the environment's are secret."""

from __future__ import annotations

import codecs
import io
import json
import os
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import unquote

if TYPE_CHECKING:
    from dotenv.parser import Binding

MAX_BYTES = 1_000_000  # a larger file holds data rather than settings
SMALL_FILE = 20_000  # up to this size, a random value is taken for a secret whatever it is called
SHORTEST = 6
# NAME=value, name: value or "name": "value". A line that is none of these is all value, as in a key file.
_SETTING = r"""(?:export\s+|-\s+)?["']?([^\s"'=]+?)["']?\s*(?:=|:\s)\s*(?:"([^"]*)"|'([^']*)'|(.*?)(?:\s#.*)?$)"""
_URL_PASSWORD = r"://[^\s/:@]*:([^\s/]+)@"
_INNER_SETTING = r"[?&;]\s?(\w+)=([^&;\s]+)"  # in a URL's query or a connection string

# These are matched against the words of a name, joined by underscores.
_PASSWORD = r"(^|_)(pass|pwd|pw)(_|$)|passw(or)?d|passphrase"
_CREDENTIAL = (
    rf"{_PASSWORD}|secret|token(?!iz)|credential"
    r"|(api|access|private|signing|encryption|master|licen[cs]e|app|auth)_?key"
)
_PERHAPS_CREDENTIAL = r"keys?(_|$)|(^|_)(auth|salt|pat|sig|cookie)(_|$)"
_NOT_SECRET = (
    r"(^|_)(public|publishable)_"
    r"|(^|_)(ids?|names?|user|username|email|host|domain|port|region|bucket|file|path|dir|sock|type|mode|method|header"
    r"|prefix|scopes?|provider|backend|algorithm|issuer|audience|length|limit|ttl|timeout|expiry|expires|expiration"
    r"|lifetime|at|in|version|release|revision|commit|sha|arn|fingerprint)$"
)
_DEFAULTS = frozenset(
    ("password", "postgres", "secret", "changeme", "default", "example", "testing", "development", "undefined")
)
# PWD is the working folder, and harness's own token has to reach the agent that it names.
_NOT_SECRET_VARIABLES = ("PWD", "OLDPWD", "HARNESS_TOKEN")


class Credential(NamedTuple):
    value: str
    source: str  # what to call it, such as "the value of API_KEY in .env"
    certain: bool = True  # False where it only looks random, as a public identifier may


def is_dotenv(path: Path) -> bool:
    return path.name.startswith(".env.") or path.name.endswith(".env")


def dotenv(files: Iterable[Path]) -> dict[str, str]:
    """The settings of the .env files among these, with `${NAME}` filled in. The first file to set one wins."""
    found: dict[str, str] = {}
    for path in filter(is_dotenv, files):
        found = dict(_dotenv_settings(_read(path))) | found

    def filled(use: re.Match[str]) -> str:
        return found.get(use[1], use[0] if use[2] is None else use[2])

    return {name: re.sub(r"\$\{(\w+)(?::-([^}]*))?\}", filled, value) for name, value in found.items()}


def overridden(content: bytes, variables: Mapping[str, str]) -> bytes:
    """A .env file in which these variables have their new values, for programs that prefer it to the environment."""
    mark = codecs.BOM_UTF8 if content.startswith(codecs.BOM_UTF8) else b""
    parts = []
    for binding in _bindings(os.fsdecode(content.removeprefix(mark))):
        written = binding.original.string
        if binding.key and binding.key in variables and binding.value is not None:
            line_break = written[len(written.rstrip("\r\n")) :]
            written = f"{written.partition('=')[0]}={shlex.quote(variables[binding.key])}{line_break}"
        parts.append(written)
    return mark + os.fsencode("".join(parts))


def in_file(name: str, path: Path) -> Iterator[Credential]:
    text = _read(path)
    for key, value in _settings(path, text):
        source = f"the value of {key} in {name}" if key else f"a key in {name}"
        named = list(_secret_parts(key, value))
        yield from (Credential(part, source) for part in named)
        if not named and len(text) <= SMALL_FILE and not re.search(_NOT_SECRET, _words(key)):
            is_key_file = text.strip() == value  # as Rails' master.key is
            runs = re.findall(r"[\w+=-]{20,}" if "://" in value else r"[\w+/=-]{20,}", value)
            yield from (Credential(run, source, is_key_file) for run in runs if is_random(run))


def in_environment() -> Iterator[Credential]:
    for name, value in os.environ.items():
        if name not in _NOT_SECRET_VARIABLES:
            yield from (Credential(part, f"the value of ${name}") for part in _secret_parts(name, value))


def never_committed(files: Mapping[str, Path]) -> dict[str, str]:
    """The secrets of these files and the environment that could not be in a commit by chance, each with a name."""
    found = [*in_environment(), *(each for name, path in files.items() for each in in_file(name, path))]
    return {each.value: each.source for each in found if each.certain and is_distinctive(each.value)}


def is_distinctive(value: str) -> bool:
    """Unlikely to turn up by chance, even inside a longer word."""
    has_both = re.search(r"\d", value) and re.search(r"[A-Za-z]", value)
    return len(value) >= 16 or (len(value) >= 8 and bool(has_both))


def is_random(value: str) -> bool:
    """Generated rather than written: it keeps switching between digits, small letters and capitals."""
    switches = len(re.findall(r"[a-z](?=[A-Z])|[A-Za-z](?=\d)|\d(?=[A-Za-z])", value))
    return switches >= max(4, 0.28 * min(len(value), 200))


def _read(path: Path) -> str:
    if path.stat().st_size > MAX_BYTES:
        return ""
    content = path.read_bytes()
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return content.decode("utf-16", "replace")
    return "" if b"\0" in content else content.decode("utf-8-sig", "replace")


def _settings(path: Path, text: str) -> Iterator[tuple[str, str]]:
    """Each name and value, in every way that a program may read the file. A line with no name has an empty one."""
    if is_dotenv(path):
        yield from _dotenv_settings(text)
    if found := list(_json_settings(text)):
        yield from found
        return
    for line in map(str.strip, text.splitlines()):
        if line.startswith("#"):
            continue
        # The last line of a key ends in equals signs.
        if (match := re.match(_SETTING, line)) and not re.fullmatch(r"[A-Za-z0-9+/]{20,}=+", line):
            yield match[1], match[2] or match[3] or match[4] or ""
        else:
            yield "", line.strip("\"',")


def _dotenv_settings(text: str) -> Iterator[tuple[str, str]]:
    return ((each.key, each.value) for each in _bindings(text) if each.key and each.value is not None)


def _bindings(text: str) -> Iterator[Binding]:
    from dotenv.parser import parse_stream  # noqa: PLC0415 - slow to load, and most repositories copy no .env

    return parse_stream(io.StringIO(text))


def _json_settings(text: str) -> Iterator[tuple[str, str]]:
    try:
        waiting = [("", json.loads(text))] if text.lstrip().startswith(("{", "[")) else []
    except (ValueError, RecursionError):
        return
    while waiting:
        name, value = waiting.pop()
        if isinstance(value, dict):
            waiting += value.items()
        elif isinstance(value, list):
            waiting += [(name, item) for item in value]
        elif isinstance(value, str):
            yield name, value


def _secret_parts(name: str, value: str) -> Iterator[str]:
    """The secrets in one setting: its value if its name says so, and any that lie inside the value."""
    if len(value) < SHORTEST:
        return
    if inner := list(_json_settings(value)):
        for key, each in inner:
            yield from _secret_parts(key, each)
        return
    for key, each in [(name, value), *re.findall(_INNER_SETTING, value)]:
        if _is_secret(key, each):
            yield from _readings(each)
    for password in re.findall(_URL_PASSWORD, value):
        if _is_secret("password", password):
            yield from _readings(password)


def _is_secret(name: str, value: str) -> bool:
    words = _words(name)
    if not re.search(f"{_CREDENTIAL}|{_PERHAPS_CREDENTIAL}", words) or re.search(_NOT_SECRET, words):
        return False
    if len(value) < SHORTEST or value.lower() in _DEFAULTS or re.fullmatch(r"\$\{.*\}|\$[A-Z_]+|<.*>", value):
        return False
    if "://" in value or re.fullmatch(r"(~|\.{0,2})/[\w./ @-]*|[\w./-]+\.(json|pem|key|txt)", value):
        return "://" not in value and is_random(value)  # it says where the secret is
    if not re.search(r"[^\d.,_-]", value):
        return bool(re.search(_PASSWORD, words)) or len(value) >= 16
    return bool(re.search(_CREDENTIAL, words)) or is_random(value)


def _readings(value: str) -> Iterator[str]:
    """The value, and what else of it a program may print: loaders differ, and one setting may hold a list."""
    yield value
    as_a_shell_has_it = re.sub(r"\\([$`\"\\ ])", r"\1", value)
    if as_a_shell_has_it != value:
        yield as_a_shell_has_it
    if "%" in value:
        yield unquote(value)
    for part in re.split(r"[\s,;:#`]+|\\n", value):
        if part != value and is_distinctive(part):
            yield part


def _words(name: str) -> str:
    """`db.apiKey2` as `db_api_key_2`."""
    return "_".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", name)).lower()
