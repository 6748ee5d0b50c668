"""Put probes into source, once for all the breaks, so that a compiled language is built once.

A probe reads which functions to break from the file `breaks`, as ` 3:throw 5:alter `, and appends what it sees to the
file `trace`. Their folder is written into the source, so a program that a test starts finds it in any environment.
Where it cannot, as in a browser, the probe fails. Code that runs out of sight is thus never taken for code that no
test runs.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from tree_sitter import Node

from harness.gates.tests.reach.functions import BLOCKS, Function, statements
from harness.system.record import StrEnum
from harness.system.source_trees import Language, parse, parts, text_of
from harness.system.text import Insertion, digest, spliced

PROBES = Path(__file__).with_name("probes")
_RUST_VALUES = {
    "bool": "!v",
    "f32": "v * 3.0 + 1.0",
    "f64": "v * 3.0 + 1.0",
    "String": '{ let _ = v; String::from("altered") }',
    "&'static str": '{ let _ = v; "altered" }',
}


class Break(StrEnum):
    ALTER = "alter"  # it returns another value of the same type
    EMPTY = "empty"  # it returns at once
    THROW = "throw"


def can_probe(function: Function) -> bool:
    """Rust works a `const fn` out as it compiles."""
    return "const" not in _modifiers(function)


def can_empty(function: Function) -> bool:
    return function.language is not Language.RUST or not function.node.child_by_field_name("return_type")


def instrumented(source: bytes, functions: Mapping[int, Function], branches: Mapping[int, Node], folder: Path) -> bytes:
    """One file's source, with a probe in each of these functions and branches, which go by their numbers."""
    first = next(iter(functions.values()))
    kind = {Language.PYTHON: _Python, Language.GO: _Go, Language.RUST: _Rust}.get(first.language, _Script)
    writer = kind(source, first, json.dumps(str(folder), ensure_ascii=False))
    edits = list(writer.file(parse(first.language, source)))
    edits += [edit for number, function in functions.items() for edit in writer.function(number, function)]
    edits += [edit for number, block in branches.items() for edit in writer.branch(number, block)]
    return spliced(source, edits)


class _Writer:
    def __init__(self, source: bytes, sample: Function, folder: str) -> None:
        self.source, self.language, self.folder = source, sample.language, folder
        # The files of a Go package, or the scripts of a page, share their names.
        self.name = f"harness{digest(sample.path)[:6]}"

    def probe(self, file: str) -> str:
        return (PROBES / file).read_text().replace("PROBE", self.name).replace('"FOLDER"', self.folder)

    def file(self, root: Node) -> Iterator[Insertion]:
        return iter(())

    def function(self, number: int, function: Function) -> Iterator[Insertion]:
        raise NotImplementedError

    def branch(self, number: int, block: Node) -> Iterator[Insertion]:
        yield block.start_byte + 1, f" {self.name}Enter({number});"


class _Python(_Writer):
    def file(self, root: Node) -> Iterator[Insertion]:
        first = next(node for node in statements(root) if node.type != "future_import_statement")
        yield first.start_byte, f"_harness = {{}}; exec({self.probe('probe.py')!r}, _harness)\n"
        yield len(self.source), "\n# ruff: noqa\n# flake8: noqa\n"

    def function(self, number: int, function: Function) -> Iterator[Insertion]:
        yield self._before(function.body, f"if _harness['enter']({number}): return")
        for value in _returned(function):
            yield from _around(value, f" _harness['leave']({number}, (", "))")

    def branch(self, number: int, block: Node) -> Iterator[Insertion]:
        yield self._before(block, f"_harness['enter']({number})")

    def _before(self, block: Node, line: str) -> Insertion:
        at = statements(block)[0].start_byte
        lead = self.source[self.source.rfind(b"\n", 0, at) + 1 : at].decode(errors="replace")
        if not lead.strip():
            return at, f"{line}\n{lead}"
        indent = lead.removesuffix(lead.lstrip()) + " "  # the block shares a line with its heading
        return at, f"\n{indent}{line}\n{indent}"


class _Script(_Writer):
    def file(self, root: Node) -> Iterator[Insertion]:
        top = self.source.find(b"\n") + 1 if self.source.startswith(b"#!") else 0
        yield top, "// @ts-nocheck\n/* eslint-disable */\n"
        probe = self.probe("probe.js")
        if self.language is not Language.JAVASCRIPT:  # other files must still see the types that they saw
            probe = probe.replace("Leave(number, value)", "Leave<T,>(number, value: T): T")
        yield len(self.source), f"\n;\n{probe}"

    def function(self, number: int, function: Function) -> Iterator[Insertion]:
        nothing = "" if self.language is Language.JAVASCRIPT else " undefined as never"
        enter, leave = f";if ({self.name}Enter({number})) return{nothing};", f" {self.name}Leave({number}, ("
        if function.body.type not in BLOCKS:
            yield from _around(function.body, f"{{{enter} return{leave}", "));}")
            return
        yield function.statements[0].start_byte, enter
        for value in _returned(function):
            yield from _around(value, leave, "))")


class _Go(_Writer):
    def file(self, root: Node) -> Iterator[Insertion]:
        clause = next((node for node in root.named_children if node.type == "package_clause"), root)
        imports, _, rest = self.probe("probe.go").partition("package probe\n")[2].partition("\n)\n")
        yield clause.end_byte, f"\n{imports}\n)\n"
        yield len(self.source), f"\n{rest}"

    def function(self, number: int, function: Function) -> Iterator[Insertion]:
        """The results get names, through which a deferred call can alter them."""
        names = []
        result = function.node.child_by_field_name("result")
        if result and result.type != "parameter_list":
            names.append(f"{self.name}Result")
            yield from _around(result, f"({names[0]} ", ")")
        elif result:
            for each in (node for node in result.named_children if node.type == "parameter_declaration"):
                if given := each.children_by_field_name("name"):
                    names += [text_of(name) for name in given if text_of(name) != "_"]
                else:
                    names.append(f"{self.name}Result{len(names)}")
                    yield each.start_byte, f"{names[-1]} "
        pointers = "".join(f", &{name}" for name in names)
        leave = f" defer {self.name}Leave({number}{pointers});" if names else ""
        yield function.body.start_byte + 1, f" if {self.name}Enter({number}) {{ return }};{leave}"


class _Rust(_Writer):
    def function(self, number: int, function: Function) -> Iterator[Insertion]:
        """The probe is declared in the body, where no module's path is needed to name it."""
        # On one line, because a test in the documentation is named by its line.
        probe = " ".join(line.strip() for line in self.probe("probe.rs").splitlines() if not line.startswith("//"))
        start = f" {probe} let _harness_break = {self.name}({number}, 0);"
        kind = function.node.child_by_field_name("return_type")
        if not kind:
            start += " if _harness_break == b'e' { return; }"
        if kind and "async" not in _modifiers(function) and (other := _other_rust_value(kind)):
            start += f" let v = (|| -> {text_of(kind)} {{"
            seen = {"Option": "v.is_some()", "Result": "v.is_ok()"}.get(_generic_name(kind), "true")
            end = (
                f"}})(); if {seen} {{ {self.name}({number}, 1); }} if _harness_break == b'a' {{ {other} }} else {{ v }}"
            )
            yield function.body.end_byte - 1, end
        yield function.body.start_byte + 1, start

    def branch(self, number: int, block: Node) -> Iterator[Insertion]:
        yield block.start_byte + 1, f" {self.name}({number}, 0);"


def _other_rust_value(kind: Node) -> str:
    """An expression for another value than `v`. Empty for a type of which too little is known."""
    name = text_of(kind)
    if re.fullmatch(r"[iu](\d+|size)", name):
        return "v.wrapping_mul(3).wrapping_add(1)"
    if name in _RUST_VALUES:
        return _RUST_VALUES[name]
    arguments = kind.child_by_field_name("type_arguments")
    if not (arguments and arguments.named_children) or "'" in name.replace("'static", "") or "impl " in name:
        return ""
    if not (inner := _other_rust_value(arguments.named_children[0])):
        return ""
    if _generic_name(kind) == "Vec" and name.count("<") == 1:
        return f"v.into_iter().map(|v| {inner}).chain(Some(Default::default())).collect::<Vec<_>>()"
    return f"v.map(|v| {inner})" if _generic_name(kind) in ("Option", "Result") else ""


def _generic_name(kind: Node) -> str:
    return text_of(kind).partition("<")[0].rpartition("::")[2]


def _modifiers(function: Function) -> list[str]:
    return [
        word for node in function.node.children if node.type == "function_modifiers" for word in text_of(node).split()
    ]


def _returned(function: Function) -> list[Node]:
    """What each of its `return` statements gives. A generator's results are not there."""
    if any(node.type in ("yield", "yield_expression") for node in function.own_nodes):
        return []
    returns = (node for node in function.own_nodes if node.type == "return_statement")
    return [value for node in returns for value in parts(node)[:1]]


def _around(node: Node, before: str, after: str) -> Iterator[Insertion]:
    yield node.start_byte, before
    yield node.end_byte, after
