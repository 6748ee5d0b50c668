"""New functions that only stand in for the work. A test of the one case that they get right passes any break."""

from __future__ import annotations

import re

from harness.gates.tests.reach.functions import Function
from harness.system.source_trees import text_of, walk

_ADMITS = re.compile(
    r"\b(TODO|FIXME|XXX)\b"
    r"|(?i:\b(for now|placeholder|stub(bed)?|hard-?coded|not (yet )?implemented|implement\w* later)\b)"
)
_CONSTANT = re.compile(r"""(return )?(-?[\d.]+|"[^"{$]*"|'[^'{$]*'|[Tt]rue|[Ff]alse|\[\]|\{\})(, nil)?;?""")
_NOT_NAMES = ("type", "value", "right", "default_type")


def why_stub(function: Function) -> str:
    """Empty unless it ignores an input and also says or shows that it is unfinished. Callbacks ignore inputs too."""
    if not (ignored := ignored_parameters(function)):
        return ""
    fact = f"never reads {', '.join(f'`{name}`' for name in ignored)}"
    if admitted := _ADMITS.search(function.comments):
        return f'{fact}, and its comment says "{admitted[0]}"'
    stands_alone = function.name.isidentifier() and not (function.node.parent and function.node.parent.type == "pair")
    if (
        stands_alone
        and not function.comments
        and all(_CONSTANT.fullmatch(text_of(each)) for each in function.statements)
    ):
        return f"{fact}, and always returns the same"
    return ""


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
