"""New functions that only stand in for the work. A test of the one case that they get right passes any break."""

from __future__ import annotations

import re

from harness.gates.tests.reach.functions import Function
from harness.system.source_trees import text_of, walk
from harness.system.text import one_line

_ADMITS = re.compile(
    r"\b(TODO|FIXME|XXX)\b"
    r"|(?i:\b(for now|placeholder|stub(bed)?|hard-?coded|not (yet )?implemented|implement\w* later)\b)"
)
_VALUE = (
    r"""-?[\d.]+|("[^"{$]*"|'[^'{$]*')(\.(to_string|to_owned|into)\(\))?|[Tt]rue|[Ff]alse|None|null|nil|(vec!)?\[\]"""
    r"""|[\w\[\]]*\{\}|(String|Vec|HashMap)::new\(\)|String::from\("[^"]*"\)|Default::default\(\)"""
)
_CONSTANT = re.compile(rf"(return )?({_VALUE}|(Ok|Some)\(({_VALUE})\))(, nil)?;?")
_UNFINISHED = re.compile(
    r"todo!|(raise|throw|panic|unimplemented)\b.*(TODO|(?i:not yet (implement|support)ed|not implemented yet))"
)
_FAILURES = ("raise_statement", "throw_statement", "call_expression", "macro_invocation")
_NOT_NAMES = ("type", "value", "right", "default_type")


def why_stub(function: Function) -> str:
    """Empty unless it says or shows that it is unfinished. To ignore an input is not enough, since callbacks do."""
    for node in walk(function.body):
        if node.type in _FAILURES and _UNFINISHED.match(text_of(node)):
            return f"gives up with `{one_line(text_of(node), 60)}`"
    if not (ignored := ignored_parameters(function)):
        return ""
    fact = f"never reads {', '.join(f'`{name}`' for name in ignored)}"
    if admitted := _ADMITS.search(f"{function.comments}\n{_docstring(function)}"):
        return f'{fact}, and its comment says "{admitted[0]}"'
    stands_alone = function.name.isidentifier() and not (function.node.parent and function.node.parent.type == "pair")
    # A comment above it is its documentation, which says what it should do.
    is_explained = any("comment" in node.type for node in walk(function.node))
    if stands_alone and not is_explained and all(_CONSTANT.fullmatch(text_of(each)) for each in function.statements):
        return f"{fact}, and always returns the same"
    return ""


def _docstring(function: Function) -> str:
    return "".join(text for node in function.body.named_children[:1] if (text := text_of(node)).startswith('"""'))


def ignored_parameters(function: Function) -> list[str]:
    used = set(re.findall(r"[\w$]+", " ".join(function.code[len(function.signature) :])))
    if not function.parameters or used & {"locals", "arguments"}:
        return []
    others = [
        part
        for node in walk(function.parameters)
        for field in _NOT_NAMES
        for part in node.children_by_field_name(field)
    ]
    beside = {node.id for part in others for node in walk(part)}
    names = [text_of(node) for node in walk(function.parameters) if node.type == "identifier" and node.id not in beside]
    return [name for name in names if name not in {*used, "self", "cls", "_", "ctx", "args", "kwargs"}]
