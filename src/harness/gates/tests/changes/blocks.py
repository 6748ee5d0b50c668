"""Where the tests are within a source file. This guides which runs are made; the runs give the verdict."""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

SCRIPT = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts")

_JS_TEST = re.compile(
    r"^([ \t]*)(?:await )?(?:[xf]?(?:test|it|describe|suite)(?:\.\w+)*\s*[(`]|if \(import\.meta\.vitest)", re.M
)
_JS_TITLE = re.compile(r"""\(\s*(['"`])((?:\\.|(?!\1).)*)\1""")
_RUBY_TEST = re.compile(
    r"""^([ \t]*)(?:def (test_\w*[?!]?)|x?(?:it|specify|test|scenario)[ (]+(['"])((?:\\.|(?!\3).)*)\3).*"""
    r"(?:\n(?:\1[ \t].*|[ \t]*\r?$))*(?:\n\1(?:end\b|}).*)?",
    re.M,
)
# A method of Java, Kotlin or PHP, with the annotations before it.
_METHOD = re.compile(
    r"^[ \t]*((?:(?:@[\w.]+(?:\((?:[^()]|\([^()]*\))*\))?|#\[.*\])\s+)*)(?:\w+ )*?(?:void|fun|function) (\w+)\(", re.M
)
_NOT_CODE = re.compile(r"""//.*|/\*[\s\S]*?\*/|\br(#*)"[\s\S]*?"\1|"(?:\\[\s\S]|[^"\\])*"|'(?:\\.|[^'\\])'|`[^`]*`""")
_RUST_ITEM = re.compile(
    r"((?:#\[[^\]]*\]\s*)+)(?:pub(?:\([^)]*\))? |async |unsafe )*(mod|fn|use|impl|const|static)\b *([^\s({;]*)"
)
_RUST_DOC = re.compile(r"(?:^[ \t]*//[/!].*\n)+", re.M)
_RUST_NAME = re.compile(r"(?:(?:async|unsafe|const|fn|struct|enum|trait|type|static|mod|macro_rules!)\s+)*\w+")


class Block(NamedTuple):
    kind: str  # test, group (of tests), support (compiled only for tests) or doc (which may hold examples)
    name: str
    owner: str  # the class or module around it
    start: int
    end: int


@lru_cache(256)
def find(path: str, text: str) -> list[Block]:
    """In the order in which they begin. A group is followed by the tests inside it."""
    if path.endswith(".py"):
        found = _python(text)
    elif path.endswith(".rs"):
        found = _rust(text)
    elif path.endswith(".go"):
        found = _go(text)
    elif path.endswith(".rb"):
        found = (Block("test", m[2] or m[4].replace("\\", ""), m[1], *m.span()) for m in _RUBY_TEST.finditer(text))
    elif path.endswith((".java", ".kt", ".php")):
        found = _methods(text)
    else:
        found = _script(text) if path.endswith(SCRIPT) else iter(())
    return sorted(found, key=lambda block: (block.start, -block.end))


def outermost(blocks: list[Block]) -> list[Block]:
    kept: list[Block] = []
    for block in blocks:
        if not kept or block.start >= kept[-1].end:
            kept.append(block)
    return kept


@lru_cache(4096)
def source_of(path: str, text: str, name: str) -> str:
    """The text of the tests that have this name."""
    return "\n".join(text[b.start : b.end].strip("\n") for b in find(path, text) if b.name == name and b.kind == "test")


def parse_python(text: str) -> ast.Module:
    """Empty if this interpreter cannot read it."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(text.removeprefix("\ufeff"))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return ast.Module([], [])


def _python(text: str) -> Iterator[Block]:
    starts = [0, *accumulate(map(len, re.findall(r"[^\r\n]*(?:\r\n|\r|\n|$)", text)))]

    def walk(node: ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef, path: str) -> Iterator[Block]:
        if ast.get_docstring(node, clean=False) and (doc := node.body[0]).lineno > getattr(node, "lineno", 0):
            yield Block("doc", path, path, starts[doc.lineno - 1], starts[doc.end_lineno or 0])
        for child in node.body:
            if not isinstance(child, ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
                continue
            span = (
                starts[min(part.lineno for part in (child, *child.decorator_list)) - 1],
                starts[child.end_lineno or 0],
            )
            if isinstance(child, ast.ClassDef):
                if child.name.startswith("Test") or any("Test" in ast.unparse(base) for base in child.bases):
                    yield Block("group", child.name, path, *span)
            elif any("fixture" in ast.unparse(decorator) for decorator in child.decorator_list):
                yield Block("support", child.name, path, *span)
            elif child.name.startswith("test"):
                yield Block("test", child.name, path, *span)
            yield from walk(child, f"{path}.{child.name}".lstrip("."))

    return walk(parse_python(text), "")


def _script(text: str) -> Iterator[Block]:
    """By indentation, since JavaScript cannot be split into tokens without parsing it."""
    for start in _JS_TEST.finditer(text):
        after = re.compile(rf"\n(?!{start[1]}[ \t)\]}}`]|[ \t]*\r?$)|\Z", re.M).search(text, start.end())
        end = after.end() if after else len(text)
        title = _JS_TITLE.search(text, start.start(), end) if "vitest" not in start[0] else None
        kind = "group" if re.search("describe|suite|vitest", start[0]) else "test"
        yield Block(kind, title[2].replace("\\", "") if title else "", start[1], start.start(), end)


def _go(text: str) -> Iterator[Block]:
    code = _blanked(text)
    for start in re.finditer(r"^func ((?:Test(?!Main\b)|Example|Fuzz|Benchmark)\w*)\(", code, re.M):
        yield Block("test", start[1], "", start.start(), _item_end(code, start.start()))


def _methods(text: str) -> Iterator[Block]:
    code = _blanked(text)
    for method in _METHOD.finditer(code):
        if method[2].startswith("test") or re.search(r"Test\b", method[1]):
            yield Block("test", method[2], "", method.start(1), _item_end(code, method.start(2)))


def _rust(text: str) -> Iterator[Block]:
    code = _blanked(text)
    headers = [*re.finditer(r"^(?:pub\b|unsafe |impl|mod |trait |enum |struct )[^{\n]*", code, re.M)][::-1]

    def owner(at: int) -> str:
        indented = text[text.rfind("\n", 0, at) + 1] in " \t"
        return next((header[0] for header in headers if header.start() < at), "") if indented else ""

    for item in _RUST_ITEM.finditer(code):
        if re.search(r"#\[(\w+::)*(test|rstest|test_case)\b", item[1]):
            kind = "test"
        elif re.search(r"#\[cfg\((all\()?test\b", item[1]):
            kind = "group" if item[2] == "mod" else "support"
        else:
            continue
        yield Block(kind, item[3], owner(item.start()), item.start(), _item_end(code, item.start(2)))
    for doc in _RUST_DOC.finditer(text):
        inner = doc[0].lstrip().startswith("//!")
        subject = None if inner else _RUST_NAME.search(re.sub(r"#\[.*|\bpub\b(\(.*?\))?", "", code[doc.end() :][:2000]))
        name = subject[0].split()[-1] if subject else "crate"
        yield Block("doc", name, owner(doc.start()), doc.start(), doc.end())


def _blanked(text: str) -> str:
    """Strings and comments become spaces, so that their braces do not count."""
    return _NOT_CODE.sub(lambda match: " " * len(match[0]), text)


def _item_end(code: str, start: int) -> int:
    depth = 0
    for mark in re.compile(r"[(\[{}\]);]").finditer(code, start):
        if mark[0] in "([{":
            depth += 1
        elif mark[0] in ")]}":
            depth -= 1
        if depth <= 0 and mark[0] in "};":
            return mark.end()
    return len(code)
