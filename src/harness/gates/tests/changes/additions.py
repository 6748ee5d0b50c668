"""Tell an edit that only adds tests, which leaves the old ones as they were and so needs no second run.

A wrong "no" costs only time, so anything unusual gets one.
"""

from __future__ import annotations

import re
from collections import Counter

from harness.gates.tests.changes import blocks

_IMPORT = re.compile(
    r"""^(?:from [\w.]+ )?import \([^)]*\)"""
    r"""|^import\s[^;'"()=]*?\sfrom\s+['"].*['"];?"""
    r"""|^from [\w.]+ import [\w ,]+$|^import [\w., ]+$|^import "[^"]+"$"""
    r"""|^(?:const|let|var) [\w\s{},:]+= require\(['"][^'"]+['"]\)(?:\.\w+)*;?$"""
    r"""|^[ \t]*use [^;]+;""",
    re.M,
)
_SYNTAX = frozenset(("from", "import", "as", "const", "let", "var", "require", "use", "type", "super", "crate"))
_ORIGIN = re.compile(r"""^from [\w.]+|['"].*['"]|\w+::""")
# What reaches beyond one test, and is not undone after it.
_MEDDLING = re.compile(
    r"(?<![.\w])(setattr|delattr|exec)\(|sys\.(modules|path)\b|__builtins__|patch.*\.start\(\)|\.__enter__\(|pytest_plugins"
    r"|^(?!def |class |from |import |@)\w.*\b(patch|setattr)\b|^(?!pytest\.|unittest\.)[a-z_]\w*(\.\w+)+\(.*\)$"
    r"|scope=.(session|package)|^func (init|TestMain)\(|require\.cache|mock\.module\(",
    re.M,
)
# JavaScript runners keep files apart, but within a file a mock outlives its test.
_MOCKING = re.compile(r"\b(jest|vi|sinon|mock)\.|\b(spyOn|before|beforeAll|beforeEach)\(|\bObject\.(assign|define)")
_WRITES = re.compile(r"""write_text|write_bytes|[wW]riteFile|copyFile|shutil\.copy|fs::write|open\(.*['"]wb?['"]""")
_IN_PROJECT = re.compile(r"__file__|__dirname|import\.meta|golden|testdata")
_TEMPORARY = re.compile(r"tmp|temp|isolated|environ", re.I)
_ASSIGNED = re.compile(r"^[ \t]*(\w+)(?:\.\w+|\[[^\]\n]*\]|\([^)\n]*\))+ *[-+|]?=(?![=>])", re.M)


def only_adds_tests(path: str, old: str, new: str) -> bool:
    old, new = old.replace("\r\n", "\n"), new.replace("\r\n", "\n")
    known = {block.name for block in blocks.find(path, old)}
    added = [b for b in blocks.find(path, new) if b.kind in ("test", "group") and b.name not in known]
    rest = new
    for block in reversed(blocks.outermost(added)):
        if _spills(path, new[block.start : block.end], new):
            return False
        rest = rest[: block.start] + rest[block.end :]
    return _lines(rest) == _lines(old) and _imports_only_grew(old, rest)


def only_edits_tests(path: str, old: str, new: str) -> bool:
    """Whether the edit stays within whole tests, and leaves alone all that they share."""
    rests = []
    for text, other in ((old, new), (new, old)):
        rest = text
        for block in reversed(blocks.outermost([b for b in blocks.find(path, text) if b.kind == "test"])):
            source = text[block.start : block.end]
            if source not in other and _spills(path, source, text):
                return False
            rest = rest[: block.start] + rest[block.end :]
        # There, a test's comment lies outside it and means nothing to the runner.
        rests.append(_lines(re.sub(r"(?m)^[ \t]*// .*", "", rest) if path.endswith((".go", ".rs")) else rest))
    return rests[0] == rests[1] and (_imports_only_grew(old, new) or _imports_only_grew(new, old))


def meddles(added: str, file: str) -> bool:
    """Whether new test code could change what other tests see, such as by replacing a function of the project."""
    shared = {"global", "globalThis", "process", "require", *_words(" ".join(_IMPORT.findall(file)))}
    shared |= set(re.findall(r"^[ \t]+(?:from \S+ )?import .*?(\w+)$", added, re.M))
    shared -= {"os", "sys"}  # tests swap streams and arguments all the time
    rewrites = _WRITES.search(added) and (_IN_PROJECT.search(added) or not _TEMPORARY.search(added))
    return bool(rewrites or _MEDDLING.search(added) or shared.intersection(_ASSIGNED.findall(added)))


def _spills(path: str, test: str, file: str) -> bool:
    return meddles(test, file) or (path.endswith(blocks.SCRIPT) and bool(_MOCKING.search(test)))


def _lines(text: str) -> list[str]:
    return [line for line in _IMPORT.sub("", text).splitlines() if line.strip()]


def _imports_only_grew(old: str, new: str) -> bool:
    """Every old import is still there, and no new one takes over a name that the file already used."""
    before, after = ([*map(_parts, _IMPORT.findall(text))] for text in (old, new))
    if not all(any(origin <= other and names <= more for other, more in after) for origin, names in before):
        return False
    gained = sum((names for _, names in after), Counter[str]()) - sum((names for _, names in before), Counter[str]())
    return not gained.keys() & _words(old).keys()


def _parts(statement: str) -> tuple[set[str], Counter[str]]:
    return set(_ORIGIN.findall(statement)), _words(_ORIGIN.sub("", statement))


def _words(text: str) -> Counter[str]:
    return Counter(word for word in re.findall(r"\w+", text) if word not in _SYNTAX)
