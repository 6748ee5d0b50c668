"""Special cases that give a test the very answer that it expects for its own input.

An honest table or switch is tested with its own values too. So a group of cases counts only if the tests have every
one of them, and the plainer an input is, the more has to speak against it.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from tree_sitter import Node

from harness.gates.shortcuts import special_cases
from harness.gates.shortcuts.shortcut import Kind, Shortcut
from harness.gates.shortcuts.source import Source, name_of, names_in, result_of, statements, tight
from harness.gates.shortcuts.special_cases import Case, Value, Values, values_in
from harness.system.source_trees import FUNCTIONS, parts, text_of

_WORD = re.compile(r"[^\w\s]{0,2}[^\W\d][\w./:+*-]*|\W*")  # json, en-US, --help, text/html, <=
_NAMES_A_CODE = re.compile(r"(?i)status|code|errno|signal|kind|type|version|level|month\b|weekday|mode|len\b|length|%")


@dataclass(frozen=True)
class Example:
    """The values in one test."""

    path: str
    values: Values


# The tests in the files that mention any of these functions.
Examples = Callable[[frozenset[str]], list[Example]]


def examples_in(path: str, root: Node) -> Iterator[Example]:
    """One for each function, and for each table that stands outside any."""
    pending = [root]
    while pending:
        node = pending.pop()
        is_suite = re.match(r"(describe|suite|context)\b", text_of(node)[:10])
        if is_suite and node.type == "expression_statement":
            arguments = parts(parts(node)[0].child_by_field_name("arguments"))
            pending += [each for argument in arguments for each in parts(argument.child_by_field_name("body"))]
        elif (node == root and node.type not in FUNCTIONS) or node.type in ("class_definition", "mod_item"):
            pending += parts(node.child_by_field_name("body") or node)
        else:
            yield Example(path, values_in(node))


def suspects(source: Source) -> Iterator[tuple[Shortcut, list[Case]]]:
    """Each group of cases that would be a shortcut if the tests had its values."""
    for group in special_cases.groups(source):
        cases = [case for case in group if not all(map(_is_boundary, case.inputs))]
        if cases and all(map(_is_suspect, cases)):
            inputs = sorted({_written(value) for case in cases for value in case.inputs})
            yield source.shortcut(Kind.TEST_ANSWERED, cases[0].node, ", ".join(inputs)), cases


def confirmed(source: Source, suspect: Shortcut, cases: list[Case], examples: Examples) -> Shortcut | None:
    name = cases[0].function.name
    names = {name}
    if not any(_is_word(value) for case in cases for value in case.inputs):
        names |= {name_of(caller) for caller in source.nodes(*FUNCTIONS) if name in names_in(caller)}
    tests = examples(frozenset(filter(None, names)))
    test_file = ""
    for case in cases:
        expected = frozenset() if _is_sample(case) else values_in(case.answer)
        test_file = next((test.path for test in tests if _has_all(test, case.inputs | expected)), "")
        if not test_file:
            return None
    return replace(suspect, test_file=test_file)


def _has_all(test: Example, values: Values) -> bool:
    """A string may stand for several values, as in `titles.join() === "b,a,b"`."""
    written = {_written(value).strip('"') for value in test.values}
    for value in values - test.values:
        pieces = re.findall(r"[\w.]+", value) if isinstance(value, str) else []
        if len(pieces) < 2 or not written.issuperset(pieces):
            return False
    return True


def _is_sample(case: Case) -> bool:
    """Whether the input alone gives it away. The answer may then be worked out, or be kept in a snapshot."""
    telling = [value for value in case.inputs if not _is_boundary(value)]
    return any(map(_is_peculiar, telling)) or (len(telling) > 1 and not all(map(_is_word, telling)))


def _is_suspect(case: Case) -> bool:
    function, answers = case.function, values_in(case.answer)
    is_verdict = tight(case.answer).lower() in ("true", "false", "return")
    if not function.is_fixed(case.answer) or not (answers or is_verdict):
        return False
    if any(map(_is_peculiar, case.inputs)):
        return True
    if case.subject and not names_in(case.subject) & function.variables:
        return False
    if any(isinstance(value, str) and not _is_boundary(value) and not _is_word(value) for value in case.inputs):
        return True
    if _NAMES_A_CODE.search(text_of(case.subject) or " ".join(function.parameters)):
        return False
    if any(isinstance(value, float) and not _is_boundary(value) for value in case.inputs):
        return not is_verdict or len(case.inputs) > 1 or _has_general_rule(case)
    is_alias = case.inputs <= answers
    is_argument = case.subject is None or text_of(case.subject) in function.parameters
    return is_argument and not all(map(_is_boundary, answers)) and not is_alias and _has_general_rule(case)


def _has_general_rule(case: Case) -> bool:
    """Whether the function ends by working an answer out, which the case then goes around."""
    body = statements(case.function.node.child_by_field_name("body"))
    if not body or body[-1].start_byte < case.node.end_byte or body[-1].type in ("raise_statement", "throw_statement"):
        return False
    result = result_of(body[-1])
    is_lookup = case.subject is None and len(body) <= 2
    is_computed = not case.function.is_fixed(result) and text_of(result) not in case.function.parameters
    return is_computed and not is_lookup and not re.search(r"Err\(|Errorf\(|panic", text_of(result))


def _is_boundary(value: Value) -> bool:
    """One that honest code singles out all the time."""
    return value in (0, 1, 2) if isinstance(value, float) else len(value.lstrip("\\")) < 2


def _is_word(value: Value) -> bool:
    return isinstance(value, str) and bool(_WORD.fullmatch(value))


def _is_peculiar(value: Value) -> bool:
    """Such as 1:02:03, which is a sample of input rather than a name for something."""
    return isinstance(value, str) and len(value) > 4 and not _is_word(value) and bool(re.search(r"[1-9]", value))


def _written(value: Value) -> str:
    return f"{value:.15g}" if isinstance(value, float) else f'"{value}"'
