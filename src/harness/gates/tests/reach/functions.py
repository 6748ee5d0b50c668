"""The functions of a source file, read from its syntax tree."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from tree_sitter import Node

from harness.system.source_trees import FUNCTIONS, Language, parse, parts, receiver_of, text_of, walk

_CALLABLES = {*FUNCTIONS, "closure_expression", "generator_function"}
_UNNAMED = ("lambda", "closure_expression", "func_literal")
_OWNERS = {"class_definition": "name", "class_declaration": "name", "impl_item": "type", "trait_item": "name"}
_NAMED_BY = {
    "variable_declarator": "name",
    "assignment_expression": "left",
    "pair": "key",
    "field_definition": "property",
    "public_field_definition": "name",
}
_BRANCHES = {
    *("if_statement", "elif_clause", "else_clause", "case_clause", "for_statement", "while_statement"),
    *("for_in_statement", "if_expression", "match_arm", "for_expression", "while_expression"),
}
BLOCKS = ("block", "statement_block")
_GIVES_UP = re.compile(r"\b(raise|throw|panic|unreachable|bail|Err|err|Errorf|errors|NotImplemented)\b")
_CALLS = ("call", "call_expression", "await", "await_expression", "try_expression", "macro_invocation")
_ASSIGNMENTS = {
    *("assignment", "augmented_assignment", "assignment_expression", "augmented_assignment_expression"),
    *("assignment_statement", "compound_assignment_expr", "inc_statement", "dec_statement", "update_expression"),
}
_ARGUMENTS = ("arguments", "argument_list")
_OPERATIONS = {
    *("binary_operator", "binary_expression"),
    *("augmented_assignment", "augmented_assignment_expression", "compound_assignment_expr"),
}
_EFFECTS = {
    *("with_statement", "global_statement", "delete_statement", "go_statement", "defer_statement", "send_statement"),
    *("await", "await_expression"),
}
_COLLECTS = re.compile(
    r"(\w+)\.(append|extend|insert|add|update|setdefault|sort|reverse|pop|push|push_str|unshift|set|Write\w*)\("
)
_DECLARATIONS = {
    "variable_declarator": "name",
    "let_declaration": "pattern",
    "short_var_declaration": "left",
    "var_spec": "name",
    "assignment": "left",
}


@dataclass(frozen=True)
class Function:
    """One that lies in no other. What is nested in it counts as part of it."""

    path: str
    language: Language
    name: str  # with its class or type
    node: Node
    body: Node

    @property
    def line(self) -> int:
        return self.node.start_point[0] + 1

    @property
    def short_name(self) -> str:
        return self.name.rpartition(".")[2]

    @cached_property
    def statements(self) -> list[Node]:
        return statements(self.body) if self.body.type in BLOCKS else [self.body]

    @cached_property
    def parameters(self) -> Node | None:
        return self.node.child_by_field_name("parameters") or self.node.child_by_field_name("parameter")

    @cached_property
    def signature(self) -> tuple[str, ...]:
        return tokens(self.parameters) if self.parameters else ()

    @cached_property
    def code(self) -> tuple[str, ...]:
        """The same for a function that was only moved, renamed, reformatted, annotated or commented."""
        return (*self.signature, *(token for statement in self.statements for token in tokens(statement)))

    @cached_property
    def own_nodes(self) -> list[Node]:
        """Those of its body, less the functions nested there."""
        found, pending = [], [self.body]
        while pending:
            found.append(node := pending.pop())
            if node.type not in _CALLABLES:
                pending += node.named_children
        return found

    @cached_property
    def preamble(self) -> list[Node]:
        """The comments, attributes and decorators straight above it."""
        top = self.node
        while top.parent and (top.parent.type == "decorated_definition" or _starts_with(top.parent, top)):
            top = top.parent
        found = [child for child in top.named_children if child.type == "decorator"]
        while (above := top.prev_named_sibling) and re.search("comment|attribute_item|decorator", above.type):
            found.append(top := above)
        return found

    @cached_property
    def comments(self) -> str:
        return "\n".join(text_of(node) for node in (*self.preamble, *walk(self.node)) if "comment" in node.type)

    @cached_property
    def has_effects(self) -> bool:
        """Whether it may do more than work out its result, so that a test could rightly ignore that."""
        nodes = list(walk(self.body))
        declared = (node.child_by_field_name(_DECLARATIONS[node.type]) for node in nodes if node.type in _DECLARATIONS)
        local = {name for node in declared if not re.search(r"[.\[]", text_of(node)) for name in _words(node)}
        if self.language is Language.PYTHON:  # where to assign to a parameter also looks like a declaration
            local -= set(self.signature)
        return any(_is_effect(node, local) for node in nodes)

    def branches(self) -> Iterator[Node]:
        """The blocks that run only at times, but for those that only report an error."""
        for node in walk(self.body):
            is_branch = node.type in BLOCKS and node.parent and node.parent.type in _BRANCHES
            if is_branch and (inside := statements(node)) and not _GIVES_UP.search(text_of(inside[-1])):
                yield node


def functions_in(path: str, language: Language, source: bytes) -> list[Function]:
    """Those that do anything, in the order of the source."""
    found, pending = [], [(parse(language, source), "")]
    while pending:
        node, owner = pending.pop()
        body = node.child_by_field_name("body")
        if node.type in _CALLABLES and body and not _is_wrapper(node):
            if not node.has_error and (name := _name(node, body)):
                found.append(Function(path, language, f"{owner or receiver_of(node)}.{name}".lstrip("."), node, body))
            continue
        if node.type in _OWNERS:
            owner = text_of(node.child_by_field_name(_OWNERS[node.type])).partition("<")[0]
        pending += [(child, owner) for child in reversed(node.named_children)]
    return [function for function in found if not _is_blank(function)]


def statements(block: Node) -> list[Node]:
    """Without comments, a docstring or a directive such as "use strict"."""
    children = parts(block)
    if children and children[0].type == "statement_list":
        return statements(children[0])
    while children and children[0].type == "expression_statement" and children[0].children[0].type == "string":
        children.pop(0)
    return children


def computes(branch: Node) -> bool:
    """Whether it works out a value to keep or return. A guard only leaves, logs or falls back on a value at hand."""
    for statement in statements(branch):
        nodes = list(walk(statement))
        is_result = statement.type.endswith("_expression") and statement.type not in _CALLS  # Rust's last expression
        if is_result or any(node.type in (*_ASSIGNMENTS, "return_statement", "return_expression") for node in nodes):
            passed = (each for node in nodes if node.type in _ARGUMENTS for each in walk(node))
            if any(node.type in _OPERATIONS for node in nodes) or any(each.type == "identifier" for each in passed):
                return True
    return False


def tokens(root: Node) -> tuple[str, ...]:
    found, pending = [], [root]
    while pending:
        node = pending.pop()
        if "comment" in node.type or node.type in ("type", "type_annotation", ",", ";", ":", "(", ")"):
            continue
        if node.type == "string":
            found.append(text_of(node).replace("'", '"'))
        elif node.children and "string" not in node.type:
            # In Python only the indentation says where a block ends.
            found += [f"{{{len(statements(node))}"] if node.type == "block" else []
            pending += reversed(node.children)
        else:
            found.append(text_of(node))
    return tuple(found)


def _name(node: Node, body: Node) -> str:
    parent = node.parent
    if node.type in _UNNAMED or not parent:
        return ""
    if parent.type in _NAMED_BY:
        return re.sub(
            r"^(module\.)?exports\.|prototype\.", "", text_of(parent.child_by_field_name(_NAMED_BY[parent.type]))
        )
    if name := text_of(node.child_by_field_name("name")):
        return name
    if parent.type == "export_statement":
        return "the default export"
    if parent.type == "arguments" and parent.parent and body.type in BLOCKS:  # such as the handler of a route
        return f"the callback of {text_of(parent.parent.child_by_field_name('function'))[-40:]}()"
    return ""


def _is_wrapper(node: Node) -> bool:
    """A function that is called where it is written, as old JavaScript wraps a module."""
    return bool(node.parent and node.parent.type == "parenthesized_expression")


def _is_blank(function: Function) -> bool:
    """It only declares, as a protocol's or an abstract method does."""
    return all(re.fullmatch(r"pass|\.\.\.|raise NotImplementedError.*", text_of(each)) for each in function.statements)


def _starts_with(parent: Node, child: Node) -> bool:
    return parent.parent is not None and parent.start_point[0] == child.start_point[0] and parent.type != "class_body"


def _words(node: Node | None) -> list[str]:
    return re.findall(r"\w+", text_of(node))


def _is_effect(node: Node, local: set[str]) -> bool:
    if node.type in _ASSIGNMENTS:
        target = node.named_children[0]
        is_rebinding = target.type == "identifier" and node.type in ("assignment", "augmented_assignment")
        return not is_rebinding and not local.issuperset(_words(target)[:1])
    is_statement = node.parent is not None and node.parent.type in ("expression_statement", "statement_list")
    if node.type in _CALLS and is_statement:
        collects = _COLLECTS.match(text_of(node))
        return not (collects and collects[1] in local)
    return node.type in _EFFECTS
