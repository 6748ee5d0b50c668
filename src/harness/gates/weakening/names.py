"""What a file's name says about its part in a gate."""

from __future__ import annotations

import re
from functools import cache
from posixpath import basename

from harness.gates.tests.changes.blocks import SCRIPT
from harness.gates.tests.changes.sides import SOURCE
from harness.system.globs import are_patterns

# Files that a checker finds by itself. Most dotfiles are such, so those that are not are listed instead.
_FOUND_BY_TOOLS = re.compile(
    r"\.[\w.-]*(rc|ignore|rc\.[\w.]+|\.(ya?ml|jsonc?|json5|toml|ini|cfg|conf))|\.(flake8|pycodestyle|pydocstyle|bandit)"
    r"|\.(editorconfig|flowconfig|clang-(tidy|format)|pyre_configuration|dependency-cruiser\.\w+|size-limit\.\w+)"
    r"|(ruff|ty|pyrefly|clippy|rustfmt|deny|audit|tarpaulin|revive|_?typos|taplo|bunfig|pytest|tox|tach)\.toml"
    r"|(mypy|tox|pytest)\.ini|pylintrc(\.toml)?|staticcheck\.conf|noxfile\.py|(lefthook|analysis_options)\.ya?ml"
    r"|([jt]sconfig[\w.-]*|pyrightconfig|biome|rome|deno|knip|cspell|turbo|nx|node\.config)\.jsonc?"
    r"|(\w*lint\w*|prettier|jest|vitest|xo|knip|nyc|c8|ava|cspell|stryker|karma)([.-][\w.-]+)?\.(conf|config)\.[\w.]+"
    r"|vitest\.workspace\.\w+|[\w.-]*(lint|phpstan|psalm|phpcs|checkstyle|detekt)[\w.-]*\.(jsonc?|ya?ml|toml|xml|neon)"
)
_NOT_FOR_CHECKERS = re.compile(
    r"\.(env|nvm|yarn|npm|pnpm|babel|swc|postcss|browserslist|docker|vscode|vercel|helm|gcloud|travis|gitlab|appveyor"
    r"|readthedocs|goreleaser|release|bumpversion|codecov|mcp|gitpod|devcontainer|copier|cruft|mise|bash|zsh|vim).*"
)
# Files that are mostly about building, and count only if they say one of these things.
_IN_PART = {
    re.compile(r"vite\.config\.\w+"): r"thresholds|coverage",
    re.compile(r"next\.config\.\w+"): r"ignoreBuildErrors|ignoreDuringBuilds",
    re.compile(r"\.npmrc"): r"script-shell|ignore-scripts|if-present|node-options",
}
_EXCEPTIONS = re.compile(
    r"baseline|suppress|ignore|(allow|white|skip)[-_]?list|known[-_]|exclu(de|sion)|exceptions|todo|betterer", re.I
)
_LIMITS = re.compile(
    r"lint|check|limit|budget|threshold|cover|floor|allow|rules|strict|(\b|_)(min|max)(imum)?(\b|_)", re.I
)
_TOOLING_FOLDER = re.compile(r"(^|/)(\.[\w-]+|scripts?|tools?|tooling|ci|hack|dev|devtools|xtask|[\w-]*lint[\w-]*)/")
_CHECKER = re.compile(r"lint|check|verify|validate|audit|coverage|guard|enforce|smoke|(\b|_)(gate|ci|qa)(\b|_)", re.I)
_GENERATOR = re.compile(r"(\b|_)(code)?gen(erate)?(\b|_)", re.I)
_PRODUCT_FOLDER = re.compile(r"(^|/)(src|lib|app)/")
_BUNDLER_CONFIG = re.compile(
    r"(rollup|webpack|vite|tsup|esbuild|build|babel|next|nuxt|astro|svelte|tailwind)\.config\."
)
_SAMPLES = re.compile(r"(^|/)(_*fixtures?_*|test[-_]?data|node_modules|templates?|\.harness|workflows)/")
_PINS = re.compile(
    r".*(\.lock|\.lockb|-lock\.\w+)|npm-shrinkwrap\.json|go\.(mod|sum)|[\w.-]*(requirements|constraints)[\w.-]*\.(txt|in)"
    r"|Pipfile|pnpm-workspace\.yaml|rust-toolchain(\.toml)?|\.(nvmrc|tool-versions|(node|python)-version)"
)
CRATE_ROOTS = ("lib.rs", "main.rs")
PACKAGE_MANIFESTS = ("package.json", "pyproject.toml", "Cargo.toml", "go.mod")


def may_be_input(path: str) -> bool:
    """False for prose and for ordinary source, which is all that most work changes."""
    if not path.endswith(SOURCE):
        return not path.endswith((".md", ".rst"))
    if "/" not in path or basename(path) in CRATE_ROOTS or telling_words(path):
        return True
    return any(
        sign(path) for sign in (is_found_by_tools, is_checking_program, may_hold_settings, may_be_part_of_config)
    )


@cache  # it is asked of every file in the repository, for each gate of each task
def is_found_by_tools(path: str) -> bool:
    name = basename(path)
    if _SAMPLES.search(path) or _NOT_FOR_CHECKERS.fullmatch(name):
        return False
    if _FOUND_BY_TOOLS.fullmatch(name) or re.search(r"(^|/)(\.cargo/config(\.toml)?|\.config/[^/]+)$", path):
        return True
    return bool(re.search("baseline|suppressions|betterer", path, re.I)) and _is_data(path) and _is_near_top(path)


def telling_words(path: str) -> str:
    """For a file that counts only if it has certain words: a pattern for them."""
    name = basename(path)
    for pattern, words in _IN_PART.items():
        if pattern.fullmatch(name):
            return words
    return ""


def lists_exceptions(path: str) -> bool:
    """Whether each entry excuses something, so that taking one out can only tighten a gate."""
    return bool(_EXCEPTIONS.search(path)) and not path.endswith(SOURCE)


def pins_dependencies(path: str) -> bool:
    return bool(_PINS.fullmatch(basename(path)) or re.search(r"(^|/)requirements/[^/]+$", path))


def runs_nothing(path: str) -> bool:
    """Whether it is plain settings, in which a program's name stands for a file to check or to leave out."""
    name = basename(path)
    if re.search(r"tox|pre-commit|lefthook|Taskfile|^(package|deno|project)\.json|pyproject", name):
        return False
    return name.startswith(".") or name.endswith((".toml", ".ini", ".cfg", ".json", ".jsonc", ".yml", ".yaml", ".txt"))


def belongs_to_build(path: str) -> bool:
    """Whether it says how the code is put together, so that the base's version need not suit the new code."""
    return pins_dependencies(path) or bool(_BUNDLER_CONFIG.match(basename(path)))


def is_checking_program(path: str) -> bool:
    """Of the programs that a gate starts, those that judge. The rest are the product, or generate a part of it."""
    name = basename(path)
    if _GENERATOR.search(name) and not _CHECKER.search(name):
        return False
    if name.endswith((".sh", ".bash")) or _TOOLING_FOLDER.search(path):
        return True
    return bool(_CHECKER.search(name)) and not _PRODUCT_FOLDER.search(path)


def may_hold_settings(path: str) -> bool:
    """Of the files that a gate mentions, those that look like its settings rather than like what it checks."""
    name = basename(path)
    if path.endswith(SOURCE):
        is_list = bool(re.search(r"(allow|white)[-_]?list", name))
        is_config = path.endswith(SCRIPT) and bool(re.search(r"config|lint", path))
        return (is_list or is_config) and not _PRODUCT_FOLDER.search(path)
    if _NOT_FOR_CHECKERS.fullmatch(name) or not _is_data(path):
        return False
    return name.startswith(".") or any(each.search(path) for each in (_EXCEPTIONS, _LIMITS, _TOOLING_FOLDER))


def may_be_part_of_config(path: str) -> bool:
    """Of the modules that a config in JavaScript imports, those that are not the product or its tests."""
    return path.endswith((*SCRIPT, ".json")) and not re.search(r"(^|/)(src|lib|app|tests?)/|^(index|package)\.", path)


def _is_data(path: str) -> bool:
    return not path.endswith((*SOURCE, ".md", ".rst", ".html", ".png", ".jpg", ".svg")) and not pins_dependencies(path)


def _is_near_top(path: str) -> bool:
    return not re.search(r"(^|/)(tests?|__tests__|docs?|bench\w*|src)/", path)


def patterns_in(ignore_file: str) -> list[str]:
    return [line for line in ignore_file.splitlines() if line.strip() and are_patterns(line)]


def declares_package(manifest: str) -> bool:
    return bool(re.search(r'^\[(project|package|tool\.poetry)\]|^module |"(name|scripts)"\s*:', manifest, re.M))
