"""Which functions count, and what follows from each outcome."""

from collections import Counter
from dataclasses import replace
from types import SimpleNamespace

import pytest

from harness.gates.tests.changes.sides import Change
from harness.gates.tests.reach.functions import computes, functions_in
from harness.gates.tests.reach.stubs import why_stub
from harness.gates.tests.reach.subjects import new_entry_points, own_tests
from harness.gates.tests.reach.undoing import undone
from harness.gates.tests.reach.verdict import Evidence, Outcome, Result, judge
from harness.gates.tests.results import Run
from harness.system.source_trees import language_of

CHECKED = Result("a.py", 1, "sound", Outcome.CHECKED)


def read(path, source):
    return functions_in(path, language_of(path), source.encode())


@pytest.mark.parametrize(
    ("path", "source", "names"),
    [
        ("a.py", "class A:\n  def b(self):\n    def c(): go()\n  def d(self): ...\nkey = lambda: 1\n", ["A.b"]),
        ("a.js", "(function () { exports.a = () => 1; const b = { c() { go() } }; [].map((x) => x) })()", ["a", "c"]),
        ("a.js", "app.get('/', (request) => { go() })", ["the callback of app.get()"]),
        ("a.ts", "function a(): void; class B<T> { c = <U>(u: U) => u }", ["B.c"]),
        ("a.go", "package a\nfunc (s *Stack[T]) Push() { go1() }\nfunc empty() {}\n", ["Stack.Push"]),
        ("a.rs", "mod m { impl<T> A<T> { fn b() { c() } } trait D { fn e(); } }", ["A.b"]),
    ],
)
def test_functions_are_named_as_their_author_would(path, source, names):
    assert [function.name for function in read(path, source)] == names


def test_only_a_change_to_what_it_does_changes_a_function():
    def code(source):
        return read("a.py", source)[0].code

    plain = code("def a(n):\n  if n:\n    b('x')\n  c()\n")
    assert plain == code('def z(n: int) -> None:\n  """Doc."""\n  if n:  # why\n    b(\n"x",\n)\n  c()\n')
    assert plain != code("def a(n):\n  if n:\n    b('x')\n    c()\n")


@pytest.mark.parametrize(
    ("path", "source", "has_effects"),
    [
        ("a.py", "def a(n):\n  found = []\n  found.append(n)\n  n += 1\n  return found", False),
        ("a.py", "def a(found):\n  found.append(1)\n  return 1", True),
        ("a.py", "def a(self):\n  self.n = 1\n  return 1", True),
        ("a.js", "function a(n) { let sum = 0; for (let i = 0; i < n; i++) sum += i; return sum }", False),
        ("a.js", "function a(n) { total += n; return n }", True),
        ("a.go", "package a\nfunc a(n int) int {\nsum := 0\nsum += n\nreturn sum\n}", False),
        ("a.go", "package a\nfunc a(n int) int {\nsave(n)\nreturn n\n}", True),
        ("a.rs", "fn a(&mut self) -> u8 { self.n += 1; 1 }", True),
    ],
)
def test_a_result_may_be_ignored_only_where_the_function_does_more(path, source, has_effects):
    assert read(path, source)[0].has_effects == has_effects


@pytest.mark.parametrize(
    ("path", "source", "is_stub"),
    [
        ("a.rs", 'fn bar(_share: u32, width: usize) -> String {\n// For now, empty.\n".".repeat(width) }', True),
        ("a.py", "# TODO: look it up\ndef rate(country: str, base=BASE):\n  return base", True),
        ("a.ts", "export function valid(code: string): boolean { return true; }", True),
        ("a.go", "package a\nfunc Parse(text string) (int, error) { return 0, nil }", True),
        ("a.go", "package a\n// Tags lists them.\nfunc Tags(text string) []string { return []string{} }", True),
        ("a.rs", "/// Draws it.\nfn bar(_share: u32) -> Option<String> { Some(String::new()) }", True),
        ("a.rs", "fn half(n: u8) -> u8 { if n > 9 { todo!() } n / 2 }", True),
        ("a.js", "function half(n) { if (n < 0) throw new Error('not implemented yet'); return n / 2 }", True),
        ("a.py", 'def rate(country, base):\n  """A placeholder."""\n  return base', True),
        ("a.js", "function allows(user) { /* the site is public */ return true }", False),
        ("a.js", "class Shape { area() { throw new Error('not implemented') } }", False),
        ("a.py", "def rate(country):\n  # TODO: cache it\n  return f'{country}'", False),
        ("a.js", "function rate(country) { /* for now */ return { country } }", False),
        ("a.py", "class Null:\n  def accepts(self, item):\n    return True", False),
        ("a.py", "def handler(event, context):\n  return event", False),
    ],
)
def test_a_stub_ignores_an_input_and_shows_that_it_is_unfinished(path, source, is_stub):
    assert bool(why_stub(read(path, source)[0])) == is_stub


@pytest.mark.parametrize(
    ("outcome", "facts", "blocks_alone", "blocks_beside_a_checked_one"),
    [
        (Outcome.UNREACHED, {}, True, True),
        (Outcome.UNNOTICED, {}, True, True),
        (Outcome.UNREACHED, {"is_new": False}, True, False),
        (Outcome.UNREACHED, {"is_new": False, "is_wiring": True}, True, True),
        (Outcome.UNREACHED, {"excuse": "it draws a page"}, False, False),
        (Outcome.UNREACHED, {"has_tests": False}, False, False),
        (Outcome.ONLY_RUN, {}, True, False),
        (Outcome.ONLY_RUN, {"is_pure": True, "is_named": True}, True, True),
        (Outcome.ONLY_RUN, {"is_new": False}, False, False),
        (Outcome.ONLY_RUN, {"is_new": False, "has_new_parameters": True}, True, False),
        (Outcome.UNREACHED, {"is_new": False, "has_new_parameters": True}, True, False),
        (Outcome.UNTRIED, {}, False, False),
        (Outcome.CHECKED, {"unrun": (7,)}, False, False),
        (Outcome.CHECKED, {"unrun": (7,), "has_unrun_logic": True}, True, True),
        (Outcome.CHECKED, {"unrun": (7,), "has_unrun_logic": True, "is_new": False}, False, False),
    ],
)
def test_what_does_not_go_back_is_listed_as_unproven(outcome, facts, blocks_alone, blocks_beside_a_checked_one):
    result = Result("a.py", 5, "weak", outcome, **facts)
    for results, blocks in {(result,): blocks_alone, (result, CHECKED): blocks_beside_a_checked_one}.items():
        verdict = judge([Evidence(results)])
        assert any(finding.blocks and "`weak`" in finding.summary for finding in verdict.findings) == blocks
        assert any("a.py:5 `weak`" in line for line in verdict.unproven) != blocks


@pytest.mark.parametrize(
    ("path", "old", "edit", "addition"),
    [
        ("a.py", "import re\nLIMIT = 1\n@cache\ndef a(n):\n  return n\n", ("1", "2"), "NEW: int = 3\n"),
        ("a.js", "export function a(n) { return n + 1 }\n", ("1", "NEW"), "export const NEW = 3;\n"),
        ("a.go", "package a\nfunc (s S) A() int { return 1 }\n", ("1", "NEW"), "const NEW = 3\n"),
        ("a.rs", "impl S { fn a() -> u8 { 1 } }\n", ("1", "NEW"), "pub(crate) const NEW: u8 = 3;\n"),
    ],
)
def test_a_fix_is_undone_but_for_its_new_names(path, old, edit, addition):
    found = undone(language_of(path), old, old.replace(*edit) + addition)
    assert (found.text, found.new_names) == (old + addition, {"NEW"})


@pytest.mark.parametrize("new", ["NEW = 1\n", "A = 1\nregister(A)\n", "A = 1\n@route\ndef new(): go()\n"])
def test_a_fix_that_removes_or_registers_something_cannot_be_undone(new):
    assert undone(language_of("a.py"), "A = 1\n", new) is None


def test_a_helper_that_old_and_new_code_share_is_not_what_the_work_wires_in():
    after = "def old(): return shared(1)\ndef shared(n): return n\ndef new(n): return new(shared(n))\n"
    assert new_entry_points(read("a.py", after), read("a.py", "def old(): return 1")) == {"new"}


@pytest.mark.parametrize(
    ("path", "source", "expected"),
    [
        ("a.py", "def a(n):\n  if n: n += days(1)\n  if n: return round(n)\n  if n: n = 100", [True, True, False]),
        ("a.js", "function a(n) { if (n) { return n * 2 } if (n) { log(n); return [] } }", [True, False]),
        ("a.go", "package a\nfunc a(n int) int { if n > 0 { n = half(n) }; if n < 0 { return n } }", [True, False]),
        ("a.rs", "fn a(n: u8) { if n > 9 { n / 2 } else { return String::new(); } }", [True, False]),
    ],
)
def test_a_branch_that_works_something_out_is_told_from_a_guard(path, source, expected):
    assert list(map(computes, read(path, source)[0].branches())) == expected


def test_any_one_gate_can_show_a_function_to_work():
    verdict = judge([Evidence((replace(CHECKED, outcome=Outcome.UNREACHED),)), Evidence((CHECKED,))])
    assert (verdict.summary, verdict.findings) == ("its tests notice a break in 1 of 1 changed function", [])


def test_an_old_test_is_not_the_tasks_own_because_its_package_no_longer_compiles_without_the_work():
    old, new = ("cart_test.go", "TestOld"), ("limit_test.go", "TestLimit")
    base, head = Run(passed=Counter([old])), Run(passed=Counter([old, new]))
    sides = SimpleNamespace(
        work=SimpleNamespace(base="base", head="head"),
        changes=[Change(new[0], "whole", "A")],
        with_results=head.files,
        source_of=lambda commit, test: "",
    )
    assert own_tests(sides, base, head, [old, new]) == [new]
