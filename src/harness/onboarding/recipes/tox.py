"""tox's environments. What each installs is given as a call of pip."""

from __future__ import annotations

import configparser
import re
import shlex
from typing import Any

from harness.onboarding.recipes.recipe import Recipe
from harness.onboarding.survey import Survey, dig, strings
from harness.system import braces
from harness.system.record import Json

BASE = "tests"  # what the environment that the others build on is called here
_UNUSUAL = re.compile(r"main|master|latest|dev|tip|nightly|pre|min|old|low|pypy")
_CONDITION = re.compile(r"([\w{},.! -]+): +(.*)")
_PLACES = {
    r"\{env_?site_?packages_?dir\}": ".",
    r"\{env_?python\}": "python",
    r"\{env_?bin_?dir\}/": "",
    r"\{tox_?(ini_?dir|root)\}": ".",
    r"\{/\}": "/",
}
MAX_ENVIRONMENTS = 500


def read(survey: Survey, folder: str) -> list[Recipe]:
    table = survey.table(folder, "tox.toml") or dig(survey.table(folder, "pyproject.toml"), "tool", "tox")
    ini = survey.text(folder, "tox.ini") or str(table.get("legacy_tox_ini", ""))
    return from_ini(ini, survey.python_minor) if "[testenv" in ini else _from_toml(table)


def from_ini(text: str, minor: int) -> list[Recipe]:
    """The base environment is read as the one for Python 3.`minor`."""
    parser = configparser.ConfigParser(interpolation=None, strict=False, inline_comment_prefixes=("#",))
    try:
        parser.read_string(text)
    except configparser.Error:
        return []
    listed = parser.get("tox", "envlist", fallback="") or parser.get("tox", "env_list", fallback="")
    environments = {BASE: ("testenv", _usual(_expanded(listed), minor))}
    environments |= {name[8:]: (name, name[8:]) for name in parser.sections() if name.startswith("testenv:")}
    found = []
    for name, (section, environment) in environments.items():
        keys = ("deps", "extras", "dependency_groups", "commands", "setenv", "set_env")
        settings = {key: _lines(parser, section, key, set(environment.split("-"))) for key in keys}
        pairs = [line.partition("=") for line in (*settings["setenv"], *settings["set_env"])]
        found.append(_recipe(name, settings, {key.strip(): value.strip() for key, _, value in pairs if value}))
    return found


def _from_toml(table: Json) -> list[Recipe]:
    base, found = dig(table, "env_run_base"), []
    for name in dict.fromkeys([BASE, *dig(table, "env")]) if table else ():
        merged = base | dig(table, "env", name)
        settings = {key: strings(merged.get(key)) for key in ("deps", "extras", "dependency_groups")}
        commands = merged.get("commands")
        settings["commands"] = [_line(words) for words in commands] if isinstance(commands, list) else []
        env = {key: value for key, value in dig(merged, "set_env").items() if isinstance(value, str)}
        found.append(_recipe(name, settings, env))
    return found


def _line(words: Any) -> str:
    parts = [[word] if isinstance(word, str) else strings(dig(word).get("default")) for word in words or ()]
    return shlex.join(word for part in parts for word in part)


def _recipe(name: str, settings: dict[str, list[str]], env: dict[str, str]) -> Recipe:
    recipe = Recipe.of(name, _filled_in("\n".join(settings["commands"])))
    recipe.env |= {key: _filled_in(value) for key, value in env.items()}
    install = ["pip", "install", f".[{','.join(settings['extras'])}]"]
    for line in map(_filled_in, settings["deps"]):
        install += line.split() if line.startswith("-") else [line]
    for group in re.findall(r"[\w.-]+", " ".join(settings["dependency_groups"])):
        install += ["--group", group]
    recipe.calls.insert(0, install)
    return recipe


def _filled_in(text: str) -> str:
    for pattern, value in _PLACES.items():
        text = re.sub(pattern, value, text)
    return re.sub(r"\{posargs:?([^{}]*)\}", r"\1", text)


def _lines(parser: configparser.ConfigParser, section: str, key: str, factors: set[str]) -> list[str]:
    """A setting's lines that apply to an environment with these factors."""
    value = parser.get(section, key, fallback=parser.get("testenv", key, fallback=""))
    for _ in range(2):
        value = re.sub(r"\{\[([^\]]+)\](\w+)\}", lambda named: parser.get(named[1], named[2], fallback=""), value)
    found = []
    for line in filter(None, value.replace("\\\n", " ").splitlines()):
        if not (conditional := _CONDITION.fullmatch(line)):
            found.append(line)
        elif any(_holds(condition, factors) for condition in _expanded(conditional[1])):
            found.append(conditional[2])
    return found


def _holds(condition: str, factors: set[str]) -> bool:
    return all((each.lstrip("!") in factors) != each.startswith("!") for each in condition.split("-"))


def _usual(environments: list[str], minor: int) -> str:
    """The one for this Python with the newest released dependencies, or else the oldest of all."""
    released = [name for name in environments if re.search(r"(^|-)(py)?3", name) and not _UNUSUAL.search(name)]
    own = [name for name in released if {f"py3{minor}", f"py3.{minor}", f"3.{minor}"} & set(name.split("-"))]
    return max(own, default=released[0] if released else f"py3{minor}")


def _expanded(listed: str) -> list[str]:
    """`py{310,311}-a, lint` as three names."""

    def spelt_out(span: re.Match[str]) -> str:
        return ",".join(map(str, range(int(span[1]), int(span[2]) + 1)))

    listed = re.sub(r"(?<=[{,]) *(\d{1,3})-(\d{1,3})(?= *[,}])", spelt_out, listed)
    listed = re.sub(r"\{([^,{}]*)\}", r"\1", listed)
    names = re.findall(r"(?:\{[^}]*\}|[^,\s{])+", listed)
    return [each for name in names for each in braces.expand(name.replace(" ", ""), 2 * MAX_ENVIRONMENTS) or ()]
