"""Which steps of `setup` install dependencies, and what is left of `setup` once they are installed."""

from __future__ import annotations

import re
from collections.abc import Collection
from enum import Enum


class Kind(Enum):
    NODE = "node"
    PYTHON = "python"


_QUOTED = r"""'[^']*'|"(?:\\.|[^"\\])*\""""
_STEP = re.compile(rf"""(?:{_QUOTED}|\\.|[^&;()\n'"\\])+""", re.DOTALL)
_VARIABLES = r"(env +)?(\w+=\S* +)*"
_NODE_OPTIONS = r"( +(--(prefix|dir|cwd|filter|workspace)|-[CFw]) +\S+| +(?!-g\b|--global|--version)-[\w=./@-]+)*"
_NODE_INSTALL = re.compile(
    rf"{_VARIABLES}(corepack +|npx +--yes +)?"
    rf"((npm|pnpm|bun)(@[\d.]+)?{_NODE_OPTIONS} +(ci|i|install)|yarn(@[\d.]+)?( +install)?){_NODE_OPTIONS}"
)
_PYTHON = r"(\S*/)?python[\d.]*"
_NEW_ENVIRONMENT = re.compile(rf"{_VARIABLES}({_PYTHON} +-m +(venv|virtualenv)|virtualenv|uv +venv)( .*)?")
_PYTHON_INSTALL = re.compile(
    rf"{_VARIABLES}(uv +(sync|pip +(install|sync))|(poetry|pdm|pipenv) +(install|sync)"
    rf"|(?P<pip>{_PYTHON} +-m +pip|(\S*/)?pip[\d.]*) +install)( .*)?"
)
_INSTALLS_ELSEWHERE = re.compile(r" (--system|--user|--target|-t|--prefix|--root)\b")


def steps(setup: str, kind: Kind, *, active: bool = False) -> list[str]:
    """The steps that install this kind. `active` says that a bare `pip` is the one in the checkout."""
    return [step.strip() for step in _STEP.findall(setup) if _kind_of(step, setup, active) is kind]


def remainder(setup: str, *, done: Collection[Kind], present: Collection[Kind], active: bool = False) -> str:
    """`setup` without the installs that are `done`. Those that are only `present` run over what is there."""

    def replace(match: re.Match[str]) -> str:
        step = match[0]
        kind = _kind_of(step, setup, active)
        if kind in done or (kind in present and _NEW_ENVIRONMENT.fullmatch(step.strip())):
            return " true "
        if kind in present:
            # `npm ci` would start by deleting everything.
            return re.sub(r"\b(npm\b.*?) ci\b", r"\1 install --no-save --no-audit --no-fund", step)
        return step

    rest = _STEP.sub(replace, setup)
    is_idle = all(step.strip() in ("", "true") for step in _STEP.findall(rest))
    return "" if is_idle else rest


def _kind_of(step: str, setup: str, active: bool) -> Kind | None:
    step = step.replace("\\\n", " ").strip()
    # A pipe, a redirection, a substitution or a here-document makes it more than an install.
    if "<<" in setup or re.search(r"[|<>`$#]", re.sub(_QUOTED, "", step)) or re.search(r"`|\$\(", step):
        return None
    if _NODE_INSTALL.fullmatch(step):
        return Kind.NODE
    if _NEW_ENVIRONMENT.fullmatch(step):
        return Kind.PYTHON
    install = _PYTHON_INSTALL.fullmatch(step)
    if not install or _INSTALLS_ELSEWHERE.search(step):
        return None
    pip = install["pip"]
    if not pip or re.match(r"[\w.][^ ]*/", pip) or active or "bin/activate" in setup:
        return Kind.PYTHON
    return None
