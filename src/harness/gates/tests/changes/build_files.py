"""A C project's build file also declares the tests, so each statement is taken from its own version."""

from __future__ import annotations

import re
from difflib import SequenceMatcher

_TEST = re.compile(r"(?<![A-Za-z])(?i:c?tests?|testing)(?![a-z])|Tests?(?![a-z])")
_CMAKE_COMMAND = re.compile(r'^([ \t]*\w+[ \t]*\((?:[^()"]|"(?:\\.|[^"\\])*"|\([^()]*\))*\)[ \t]*\n?)', re.M)
_CMAKE_STRUCTURE = re.compile(r"\s*((end)?(if|foreach|while|function|macro)|else(if)?|project|add_library)\s*\(", re.I)
_MESON_TOKEN = re.compile(r"'''.*?'''|'(?:\\.|[^'\\\n])*'|#[^\n]*|\\\n|[][(){}\n]", re.S)
_MESON_STRUCTURE = re.compile(r"\s*(#|(if|elif|else|endif|foreach|endforeach|project)\b|(\w+ *= *)?\w*librar\w+ *\()")
# A variable or a rule, with its continued lines and its recipe.
_AUTOMAKE_STATEMENT = re.compile(r"(?:\\\n|\n\t|.)+\n?|\n")
_AUTOMAKE_NAME = re.compile(r"[ \t]*([\w@.-]+)[ \t]*(?:\+?=|:)")
_AUTOMAKE_CHECK = re.compile(r"^check(?![a-z])|LOG_(COMPILER|DRIVER|FLAGS)")
_AUTOCONF_CHECK = re.compile(r"LOG_(COMPILER|DRIVER|FLAGS)|TESTS_ENVIRONMENT|XFAIL_TESTS")


def blend(name: str, code: str, tests: str) -> str:
    """`code`, with the statements that concern tests as they are in `tests`. `name` is one of NAMES."""
    split, is_for_tests = _LANGUAGES[name]
    ours, theirs = split(code), split(tests)
    blended = []
    for kind, start, end, first, last in SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes():
        blended += [part for part in ours[start:end] if kind == "equal" or not is_for_tests(part)]
        if kind != "equal":
            blended += [part.rstrip("\n") + "\n" for part in theirs[first:last] if is_for_tests(part)]
    return "".join(blended)


def _cmake_commands(text: str) -> list[str]:
    return list(filter(None, _CMAKE_COMMAND.split(text)))


def _is_cmake_test(part: str) -> bool:
    return bool(_CMAKE_COMMAND.match(part) and _TEST.search(part) and not _CMAKE_STRUCTURE.match(part))


def _meson_statements(text: str) -> list[str]:
    parts, start, depth = [], 0, 0
    for token in _MESON_TOKEN.finditer(text):
        depth += (token[0] in "([{") - (token[0] in ")]}")
        if token[0] == "\n" and depth <= 0:
            parts.append(text[start : token.end()])
            start = token.end()
    return list(filter(None, [*parts, text[start:]]))


def _is_meson_test(part: str) -> bool:
    return bool(_TEST.search(part) and not _MESON_STRUCTURE.match(part))


def _automake_statements(text: str) -> list[str]:
    return _AUTOMAKE_STATEMENT.findall(text)


def _is_automake_test(part: str) -> bool:
    """By its name alone, since SUBDIRS and EXTRA_DIST list the tests among the code."""
    name = _AUTOMAKE_NAME.match(part)
    return bool(name and (_TEST.search(name[1]) or _AUTOMAKE_CHECK.search(name[1])))


def _autoconf_lines(text: str) -> list[str]:
    return text.splitlines(keepends=True)


def _is_autoconf_test(line: str) -> bool:
    """A variable that is substituted here reaches every Makefile."""
    return bool(_AUTOCONF_CHECK.search(line))


_LANGUAGES = {
    "CMakeLists.txt": (_cmake_commands, _is_cmake_test),
    "meson.build": (_meson_statements, _is_meson_test),
    "Makefile.am": (_automake_statements, _is_automake_test),
    "configure.ac": (_autoconf_lines, _is_autoconf_test),
}
NAMES = tuple(_LANGUAGES)
