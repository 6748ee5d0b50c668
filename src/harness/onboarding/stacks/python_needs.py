"""What a recipe installs before it runs a Python tool."""

from __future__ import annotations

import posixpath
import re
from dataclasses import dataclass, field

from harness.onboarding.recipes.recipe import Recipe, is_literal, unwrapped

# These start, publish or report on a run. None is part of it.
_AROUND_A_RUN = re.compile(
    r"pip|wheel|build|twine|uv|poetry|pdm|pipenv|pipx|hatch|flit|nox|tox(-.*)?|virtualenv|pre-commit|prek|coveralls|codecov"
)
ALL = "*"  # among extras
_REQUIREMENT = re.compile(r"[A-Za-z][\w.-]*(\[[\w, -]*\])? *([<>=!~;][^/]*)?")
_OPTION = re.compile(r"(-[rcGEe]|--[\w-]+)=?(.*)")
_LISTS = {
    **dict.fromkeys(("-r", "--requirement", "--with-requirements"), "files"),
    **dict.fromkeys(("-G", "--group", "--only-group"), "groups"),
    **dict.fromkeys(("-E", "--extra", "--extras"), "extras"),
}
_OTHER_VALUES = ("-c", "--constraint", "--python", "--only-binary", "--no-binary", "--resolution", "--upgrade-strategy")


@dataclass
class Needs:
    packages: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)  # of requirements
    extras: list[str] = field(default_factory=list)
    groups: list[str] = field(default_factory=list)

    def __or__(self, other: Needs) -> Needs:
        return Needs(**{name: list(dict.fromkeys([*own, *vars(other)[name]])) for name, own in vars(self).items()})


def of_recipe(recipe: Recipe) -> Needs:
    needs = Needs()
    for call in recipe.calls:
        words = call if call[0] in ("uv", "poetry", "pdm") else unwrapped(call)
        words = words[1:] if words[:2] == ["uv", "pip"] else words
        if words[:2] in (["pip", "install"], ["pip3", "install"]):
            _read(needs, words[2:], names_packages=True)
        elif words[1:2] in (["sync"], ["install"], ["run"]) and words[0] in ("uv", "poetry", "pdm"):
            _read(needs, words[2 : len(words) - len(unwrapped(words)) if words[1] == "run" else None], False)
    return needs | Needs()


def of_setup_script(source: str) -> list[str]:
    """The `tests_require` of a setup.py, which only `setup.py test` ever installed."""
    listed = re.search(r"""\btests_require["']?\s*[=:]\s*[\[(]((?:\s*(?:"[^"]*"|'[^']*')\s*,?)*)""", source)
    quoted = re.findall("\"[^\"]*\"|'[^']*'", listed[1]) if listed else []
    names = [each[1:-1] for each in quoted if is_installable(each[1:-1])]
    return [name for name in names if not _AROUND_A_RUN.fullmatch(requirement_name(name))]


def _read(needs: Needs, arguments: list[str], names_packages: bool) -> None:
    words = iter(arguments)
    for word in words:
        if word == "--all-extras":
            needs.extras.append(ALL)
        if option := _OPTION.fullmatch(word):
            word = option[2] or (next(words, "") if option[1] in (*_LISTS, *_OTHER_VALUES) else "")
            if option[1] in _LISTS and is_literal(word):
                vars(needs)[_LISTS[option[1]]] += [posixpath.normpath(each) for each in word.split(",")]
            if option[1] != "-e":
                continue
        if own := re.fullmatch(r"\./?\[(.*)\]", word):
            needs.extras += re.findall(r"[\w.-]+", own[1])
        elif names_packages and is_installable(word) and not _AROUND_A_RUN.fullmatch(requirement_name(word)):
            needs.packages.append(word)


def is_installable(requirement: str) -> bool:
    """Whether it names a package of the index, and not a path or an address."""
    return is_literal(requirement) and bool(_REQUIREMENT.fullmatch(requirement))


def requirement_name(requirement: str) -> str:
    return re.split(r"[^\w.-]", requirement.strip())[0].lower().replace("_", "-")
