"""Errors that are caught or returned, and then dropped without a trace."""

from __future__ import annotations

import re
from collections.abc import Iterator

from tree_sitter import Node

from harness.gates.shortcuts.shortcut import Kind, Shortcut
from harness.gates.shortcuts.source import CALLS, Source, bare, field_text, names_in, result_of, statements, tight
from harness.gates.shortcuts.suppressions import reason_above, reason_near
from harness.system.source_trees import Language, parts, text_of

_NOTHING = re.compile(r"pass|\.\.\.|;|\(\)|void\w+|_=\w+")
# `false` is left out: it tells the caller of the failure.
_BLANK = r'(None|null|undefined|nil|0|0\.0|""|\[\]|\{\}|\(\)|[Tt]rue|(dict|list|set)\(\)|[\w.\[\]]+\{\}|Ok\((\(\)|0)\))'
_CARRIES_ON = re.compile(rf"(continue|break|return|(return|[\w.]+=)?{_BLANK}(,{_BLANK})*);?")
# A fixed value, or one that is at hand already, in place of the one that could not be had.
_STAND_IN = re.compile(r'(?!.*[Ff]alse;?$)(return|[\w.]+=)?(-?[\w.]+|"[^"{$]*");?')
_RAISES = re.compile("raise|throw")
_BROAD = {"Exception", "BaseException"}
# These steer a program, and are no failure.
_SIGNALS = {
    *("ImportError", "ModuleNotFoundError", "StopIteration", "StopAsyncIteration", "GeneratorExit"),
    *("KeyboardInterrupt", "CancelledError", "Empty", "DoesNotExist", "FileExistsError", "ProcessLookupError"),
}
_REMOVES = re.compile(r"[\w.]*\b(unlink|remove|rmtree|rmdir)\(.*\)")
_GO_ERROR = re.compile(r"(err|\w+Err|err[A-Z0-9]\w*)!=nil")
# Their last result is no error, or one that Go programs drop by custom.
_GO_HARMLESS = re.compile(
    r"(.*\.)?(Close|Rollback|Remove(All)?|F?[Pp]rint\w*|Write(String|Byte|Rune)?|Cut\w*|Decode\w*Rune\w*|Load\w*"
    r"|Lookup\w*|Caller|Split|Modf|Date|Clock|Zone|BinarySearch\w*|With\w+|copy|append|len)"
)
_GO_FALLIBLE = re.compile(r"os\.(WriteFile|Mkdir(All)?|Rename|Chmod|Chdir)|(json|xml|yaml)\.Unmarshal|io\.Copy|recover")
_RUST_FALLIBLE = re.compile(
    r"(\.parse(::<.*>)?\(\)|\b(fs::\w+|File::\w+|from_str|from_slice|from_utf8)(::<.*>)?\(.*\))(\.ok\(\))?"
    r"\.unwrap_or(_default)?$"
)
_RUST_DROPS_ERRORS = re.compile(r"\((Result::ok|\|\w+\|[^{}?]*\.ok\(\))\)")


def find(source: Source) -> Iterator[Shortcut]:
    rule = {Language.PYTHON: _python, Language.GO: _go, Language.RUST: _rust}.get(source.language, _javascript)
    for node, what in rule(source):
        whole = node.parent if node.parent and node.parent.type == "try_statement" else node
        reason = reason_near(source, node) or reason_above(source, whole)
        yield source.shortcut(Kind.SWALLOWED_ERROR, node, what, code=text_of(whole), reason=reason)


def _does_nothing(body: Node | None) -> bool:
    return all(_NOTHING.fullmatch(tight(statement)) for statement in statements(body))


def _carries_on(body: Node | None) -> bool:
    """Whether it goes on as if nothing had happened, at most with an empty value."""
    return _does_nothing(body) or all(_CARRIES_ON.fullmatch(tight(statement)) for statement in statements(body))


def _covers_up(body: Node | None, error: str) -> bool:
    """For a handler of any error at all: whether it carries on, or only supplies a stand-in for the result."""
    texts = [tight(statement) for statement in statements(body)]
    is_passed_on = any(error in names_in(statement) or _RAISES.search(statement.type) for statement in statements(body))
    return _carries_on(body) or (not is_passed_on and all(map(_STAND_IN.fullmatch, texts)))


def _python(source: Source) -> Iterator[tuple[Node, str]]:
    for handler in source.nodes("except_clause"):
        *caught, body = parts(handler)
        listed, _, error = " ".join(map(text_of, caught)).partition(" as ")
        names = _error_names(listed)
        if not names or names & _BROAD:
            swallows = _covers_up(body, error)
        else:
            skips = _does_nothing(body) or [tight(statement) for statement in statements(body)] == ["continue"]
            swallows = skips and not _is_expected(names, handler.parent or handler)
        if swallows:
            yield handler, f"except {', '.join(sorted(names))}"
    for block in source.nodes("with_statement"):
        if call := re.search(r"(?:^|,|contextlib\.)suppress\(([^)]*)\)", tight(parts(block)[0])):
            names = _error_names(call[1])
            if names & _BROAD or not _is_expected(names, block):
                # Named as the handler that it stands for, so that rewriting one as the other adds nothing.
                yield block, f"except {', '.join(sorted(names))}"


def _error_names(text: str) -> set[str]:
    return set(re.findall(r"\w+\b(?!\.)", text))


def _is_expected(errors: set[str], attempt: Node) -> bool:
    """Whether a named error only chooses the way on: a signal, a file that is gone already, or a first try."""
    tried = statements(attempt.child_by_field_name("body"))
    if errors <= _SIGNALS or not tried:
        return True
    if errors == {"FileNotFoundError"} and all(_REMOVES.fullmatch(tight(statement)) for statement in tried):
        return True
    has_second_try = tried[-1].type == "return_statement" and attempt.next_named_sibling is not None
    return has_second_try or any(part.type == "else_clause" for part in parts(attempt))


def _javascript(source: Source) -> Iterator[tuple[Node, str]]:
    for handler in source.nodes("catch_clause"):
        if _covers_up(handler.child_by_field_name("body"), field_text(handler, "parameter")):
            yield handler, "catch"
    for call in source.nodes(*CALLS):
        method = call.child_by_field_name("function")
        name = field_text(method, "property") if method else ""
        arguments = parts(call.child_by_field_name("arguments"))
        if (name, len(arguments)) in (("catch", 1), ("then", 2)):
            body = arguments[-1].child_by_field_name("body")
            error = min(names_in(parts(arguments[-1])[0]), default="") if body else ""
            if (body and _covers_up(body, error)) or tight(arguments[-1]).endswith("noop"):
                yield call, f".{name}()"
    for statement in source.nodes("expression_statement"):
        if field_text(next(iter(parts(bare(statement))), statement), "function") == "Promise.allSettled":
            yield statement, "Promise.allSettled()"


def _go(source: Source) -> Iterator[tuple[Node, str]]:
    for branch in source.nodes("if_statement"):
        condition = field_text(branch, "condition")
        failed = _GO_ERROR.fullmatch(condition) or re.search(r"recover\(\);\w+!=nil\{|^ifrecover\(\)", tight(branch))
        body = branch.child_by_field_name("consequence")
        if failed and (_carries_on(body) or _reports_success(body)) and not _hands_on_error(branch):
            yield branch, f"if {text_of(branch.child_by_field_name('condition'))}"
    for assignment in source.nodes("assignment_statement", "short_var_declaration"):
        values = parts(assignment.child_by_field_name("right"))
        if len(values) != 1 or field_text(assignment, "left").split(",")[-1] != "_":
            continue
        callee = field_text(values[0], "function")
        # As in `if ok, _ := check(v); ok`, where the other result says how it went.
        is_tested = assignment.parent is not None and assignment.parent.type == "if_statement"
        if (callee and not is_tested and not _GO_HARMLESS.fullmatch(callee)) or tight(values[0]) == "err":
            yield assignment, f"_ = {callee or 'err'}"
    for statement in source.nodes("expression_statement"):
        if _GO_FALLIBLE.fullmatch(callee := field_text(bare(statement), "function")):
            yield statement, f"_ = {callee}"


def _reports_success(body: Node | None) -> bool:
    """As `return price, nil` does."""
    return all(re.fullmatch(r'return(?!false)(?!.*[eE]rr)[\w.",-]+,nil', tight(each)) for each in statements(body))


def _hands_on_error(branch: Node) -> bool:
    """A bare `return` gives a named result, and after a `break` the error is still there to be read."""
    return any(tight(each) in ("return", "break") for each in statements(branch.child_by_field_name("consequence")))


def _rust(source: Source) -> Iterator[tuple[Node, str]]:
    for binding in source.nodes("let_declaration", "assignment_expression"):
        value = binding.child_by_field_name("value") or binding.child_by_field_name("right")
        is_dropped = "_" in (field_text(binding, "pattern"), field_text(binding, "left"))
        if is_dropped and value and value.type in (*CALLS, "await_expression"):
            yield binding, "let _ ="
    for statement in source.nodes("expression_statement"):
        if tight(statement).endswith(".ok();") and bare(statement).type in CALLS:
            yield statement, ".ok();"
    for call in source.nodes(*CALLS):
        if _RUST_FALLIBLE.search(callee := field_text(call, "function")):
            yield call, f".{callee.rpartition('.')[2]}()"
        elif callee.endswith(".filter_map") and _RUST_DROPS_ERRORS.fullmatch(field_text(call, "arguments")):
            yield call, ".filter_map(ok)"
    for arm in source.nodes("match_arm"):
        body = arm.child_by_field_name("value")
        # `None` tells the caller of the failure.
        is_reported = any(tight(result_of(statement)) == "None" for statement in statements(body))
        if re.fullmatch(r"Err\((_\w*|\.\.)\)", field_text(arm, "pattern")) and _carries_on(body) and not is_reported:
            yield arm, "Err(_) =>"
    for branch in source.nodes("if_expression"):
        failed = re.search(r"^letErr\(|\.is_err\(\)$", field_text(branch, "condition"))
        if failed and _does_nothing(branch.child_by_field_name("consequence")):
            yield branch, "if let Err(_)"
