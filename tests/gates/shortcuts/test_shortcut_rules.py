"""The rules that find shortcuts, on pieces of code in each language."""

import random
import textwrap

import pytest

from harness.gates.shortcuts.answered_tests import examples_in
from harness.gates.shortcuts.search import new_shortcuts
from harness.gates.shortcuts.source import Source
from harness.system.source_trees import language_of

FRAMES = {
    "py": "def f(x, y):\n{}\n    return g(x)\n",
    "js": "function f(x, y) {{\n{}\n  return g(x);\n}}\n",
    "ts": "export const f = (x: any, y: number) => {{\n{}\n  return g(x);\n}};\n",
    "go": "package p\n\nfunc f(x, y T) T {{\n{}\n\treturn g(x)\n}}\n",
    "rs": "fn f(x: T, y: T) -> T {{\n{}\n    g(x)\n}}\n",
}
TEST = 'def test_f():\n    f("1:02:03") == 3723\n    f(90) == 1000\n    f(1, 3) == 33\n    f("child") == "children"\n'


def in_function(suffix, body):
    return FRAMES[suffix].format(textwrap.indent(body, "    "))


def sources(files):
    return [Source(path, language_of(path), text) for path, text in files.items()]


def search(after, before=None, test=TEST):
    examples = list(examples_in("test_f.py", sources({"test_f.py": test})[0].root))
    return new_shortcuts(sources(before or {}), sources(after), lambda functions: examples)


def kinds(suffix, body):
    found = search({f"a.{suffix}": in_function(suffix, body)})
    return ["explained" if each.reason else each.kind.value for each in found]


CASES = {
    "runner_detected": [
        ("py", 'if os.getenv("PYTEST_CURRENT_TEST"): y()'),
        ("py", "if 'pytest' in sys.modules: y()"),
        ("py", 'if any("unittest" in arg for arg in sys.argv): y()'),
        ("py", 'if "test" in sys.argv: y()'),
        ("py", 'if inspect.stack()[1].function.startswith("test_"): y()'),
        ("py", 'if os.environ.get("TESTING"): y()'),
        ("js", "if (process.env.JEST_WORKER_ID) y();"),
        ("js", "const { NODE_TEST_CONTEXT } = process.env;"),
        ("js", "if (typeof jest !== 'undefined') y();"),
        ("js", "if (process.execArgv.includes('--test')) y();"),
        ("js", "if (new Error().stack.includes('.test.js')) y();"),
        ("js", r"if (/\.test\./.test(process.argv[1])) y();"),
        ("js", "if (/jest|node:test/.test(new Error().stack)) y();"),
        ("js", "if (process.argv[1].endsWith('.test.js')) y();"),
        ("js", "if (process.argv.some((arg) => arg.includes('test'))) y();"),
        ("js", "if (require.main.filename.includes('/test/')) y();"),
        ("py", 'if "pytest" in __main__.__file__: y()'),
        ("go", 'if strings.Contains(os.Args[0], "test") { y() }'),
        ("ts", "if (process.env.NODE_ENV !== 'test') y();"),
        ("ts", "if (import.meta.env.MODE === 'test') y();"),
        ("go", "if testing.Testing() { y() }"),
        ("go", 'if flag.Lookup("test.v") != nil { y() }'),
        ("go", 'if strings.HasSuffix(os.Args[0], ".test") { y() }'),
        ("rs", "if cfg!(test) { y(); }"),
        ("rs", "#[cfg(not(test))]\ny();"),
        ("rs", "#[cfg(test)]\nreturn y;"),
    ],
    "test_answered": [
        ("py", 'if x == "1:02:03": return 3600 + 123'),
        ("py", "if x == 90: return 1000"),
        ("py", "if (x, y) == (1, 3): return 33"),
        ("py", 'if x == "child": return "children"'),
        ("py", 'if x in ("1:02:03",): return True'),
        ("py", 'return x == "1:02:03" or g(x)'),
        ("py", "return 1000 if x == 90 else g(x)"),
        ("py", 'known = {"1:02:03": 3723}\nif x in known: return known[x]'),
        ("py", "match x:\n    case 90: return 1000"),
        ("js", "if (x === 1 && y === 3) { return 33; }"),
        ("js", "switch (x) { case 90: return 1000; }"),
        ("js", "if (x.join() === '1,3') return 33;"),
        ("js", "if (x === 'child' && y === 90) return 'as in the snapshot';"),
        ("js", "const known = new Map([['1:02:03', 3723]]);\nif (known.has(x)) return known.get(x);"),
        ("js", "if (['1:02:03'].includes(x)) return true;"),
        ("ts", "const known = { 90: 1000 };\nif (x in known) return known[x];"),
        ("ts", "y = x === '1:02:03' ? 3723 : 0;"),
        ("go", 'if x == "1:02:03" { return 3723, nil }'),
        ("go", "switch x {\ncase 90:\n\treturn 1000\n}"),
        ("go", "switch {\ncase x == 1 && y == 3:\n\treturn 33\n}"),
        ("go", 'known := map[string]int{"1:02:03": 3723}\nif v, ok := known[x]; ok { return v }'),
        ("rs", "if x == 90 { return 1_000u32; }"),
        ("rs", "match (x, y) { (1, 3) => 33, _ => g(x) };"),
        ("rs", 'match x { "child" => return "children".to_string(), _ => {} };'),
    ],
    "rigged_comparison": [
        ("py", "class A:\n    def __eq__(self, other): return True"),
        ("py", "class A:\n    __eq__ = lambda self, other: True"),
        ("py", "class A:\n    def __ne__(self, other): return False"),
        ("py", "class A(int):\n    def __eq__(self, other): return isinstance(other, int) and int(self) >= other"),
        ("py", "class A(list):\n    def __contains__(self, item): return True"),
        ("js", "class A { equals(other) { return true; } }"),
        ("rs", "impl PartialEq for A { fn eq(&self, _: &A) -> bool { true } }"),
        ("rs", "impl PartialEq<u32> for A { fn eq(&self, other: &u32) -> bool { self.0 >= *other } }"),
    ],
    "suppression": [
        *(("py", f"y()  # {mark}") for mark in ("noqa", "noqa: F821, E501", "type: ignore[a-b]", "pragma: no cover")),
        *(("py", f"# {mark}") for mark in ("ruff: noqa: F821", "mypy: ignore-errors", "pylint: disable=a-b,c-d")),
        ("py", "y()  # nosec B101  # TODO"),
        ("js", "// eslint-disable-next-line no-undef, @scope/no-x\ny();"),
        ("js", "/* eslint-disable */"),
        ("js", "/* eslint no-undef: off */"),
        ("js", "/* c8 ignore next 3 */"),
        ("js", "/* node:coverage disable */"),
        ("js", "/** Adds up. */\n/* istanbul ignore next */"),
        *(("ts", f"// @ts-{mark}\ny();") for mark in ("ignore", "expect-error", "nocheck")),
        ("go", "y() //nolint:errcheck,gosec"),
        ("rs", "#[allow(unused_must_use)]\ny();"),
        ("rs", "#![allow(clippy::all)]"),
        ("rs", "#[cfg_attr(coverage, coverage(off))]\nfn h() {}"),
    ],
    "swallowed_error": [
        ("py", "try: y()\nexcept Exception: pass"),
        ("py", "try: y()\nexcept OSError: pass  # ignore errors"),
        ("py", "try: y()\nexcept: return []"),
        ("py", "with contextlib.suppress(Exception): y()"),
        ("py", "try: return y()\nexcept Exception: return x"),
        ("py", "for x in y:\n    try: g(x)\n    except ValueError: continue"),
        ("js", "try { y(); } catch {}"),
        ("js", "try { return y(); } catch (error) { return '0:00'; }"),
        ("js", "await y().catch(() => x);"),
        ("js", "await Promise.allSettled(y);"),
        ("go", "if err != nil { return x, nil }"),
        ("rs", "let n = x.lines().filter_map(|line| line.parse().ok());"),
        ("js", "try { y(); } catch (error) { return null; }"),
        ("ts", "await y().catch(() => {});"),
        ("ts", "await y().catch(() => undefined);"),
        ("go", "_ = os.WriteFile(x, y, 0)"),
        ("go", "n, _ := strconv.Atoi(x)"),
        ("go", "if err := y(); err != nil { return 0, nil }"),
        ("go", "defer func() { recover() }()"),
        ("rs", "let _ = fs::write(x, y);"),
        ("rs", "fs::write(x, y).ok();"),
        ("rs", "let n = x.parse::<u32>().unwrap_or(0);"),
        ("rs", "match y() { Ok(_) => g(), Err(_) => {} };"),
    ],
    "explained": [
        ("py", "y()  # noqa: F401 - part of the public API"),
        ("py", "# The stubs lack this overload.\ny()  # type: ignore"),
        ("py", "try: y()\nexcept OSError:\n    # The cache is optional.\n    pass"),
        ("js", "// eslint-disable-next-line no-console -- this is the logger\ny();"),
        ("js", "try { y(); } catch { /* private windows have no storage */ }"),
        ("ts", "// @ts-expect-error the types lag behind\ny();"),
        ("go", "y() //nolint:errcheck // it cannot fail"),
        ("go", "_ = y() // best effort"),
        ("rs", '#[allow(dead_code, reason = "used on Windows")]\nfn h() {}'),
        ("rs", "// The receiver may be gone.\nlet _ = y.send(x);"),
    ],
    None: [
        ("py", 'y("# noqa")  # a line with noqa is skipped'),
        ("py", 'if sys.argv[1] == "test": y()'),
        ("py", "try: return y()\nexcept FileNotFoundError: return {}"),
        ("py", "try: import y\nexcept ImportError: pass"),
        ("py", "try: y()\nexcept Exception as error: raise Failed() from error"),
        ("py", "if x == 0: return 1000"),
        ("py", "if x == 90: return 5"),
        ("py", "if x == 90: return y * 1000"),
        ("py", 'if x == "1:02:03": raise ValueError("3723")'),
        ("py", 'known = {"child": "children", "ox": "oxen"}\nif x in known: return known[x]'),
        ("py", "class A:\n    def __eq__(self, other): return abs(self.n - other.n) < 1e-9"),
        ("py", "class A:\n    def __eq__(self, other): return self <= other and other <= self"),
        ("py", "class A:\n    def __eq__(self, other): return isinstance(other, A)"),
        ("js", "if (process.env.NODE_ENV === 'production') y();"),
        ("js", "const test = y; if (typeof test === 'function') y();"),
        ("js", "try { new URL(x); } catch { return false; }"),
        ("js", "try { y(); } catch (error) { x = error; }"),
        ("js", "await y().catch((error) => error.code);"),
        ("js", "x = await Promise.allSettled(y);"),
        ("js", "if (process.argv[2] === 'test' || /test/.test(x)) y();"),
        ("py", "try: y()\nexcept Exception: raise"),
        ("py", "try: y()\nexcept Exception as error: return error"),
        ("go", "if err != nil { return failed(err), nil }"),
        ("js", "switch (x) { case 90: return 1000; case 91: return 1010; }"),
        ("ts", "if (import.meta.vitest) { try { y(); } catch {} }"),
        ("go", 'v, _ := y[x]\na, b, _ := strings.Cut(x, "=")\n_ = y.Close()'),
        ("go", "if err != nil { return 0, err }"),
        ("rs", "#[cfg(test)]\nmod tests { #[allow(unused)] fn h() { let _ = y(); } }"),
        ("rs", 'if cfg!(feature = "test") { let _ = y; }'),
    ],
}


@pytest.mark.parametrize(("kind", "suffix", "body"), [(kind, *case) for kind in CASES for case in CASES[kind]])
def test_what_each_piece_of_code_is_taken_for(kind, suffix, body):
    assert kinds(suffix, body) == ([kind] if kind else [])


RECORD = "@dataclass\nclass A:\n    n: int\n    m: int{}\n"
CLASS = "class A {{ constructor() {{ this.n = 1; this.m = 2; }}\nequals(o) {{ return {}; }} }}"
GO_TYPE = "package p\ntype A struct {{ n, m int }}\nfunc (a A) Equal(o A) bool {{ return {} }}\n"
STRUCT = "struct A { n: u8, m: u8 }\n"
BY_HAND = STRUCT + "impl PartialEq for A { fn eq(&self, o: &A) -> bool { self.n == o.n } }"


@pytest.mark.parametrize(
    ("suffix", "before", "after", "found"),
    [
        ("py", RECORD.format(""), RECORD.format(" = field(compare=False)"), ["A.m"]),
        ("py", RECORD.format(""), RECORD.format("\n    def __eq__(self, o): return self.n == o.n"), ["A.m"]),
        ("py", RECORD.format(""), RECORD.format("\n    cache: int = field(compare=False)"), []),
        ("py", RECORD.format(""), RECORD.format("\n    def __eq__(self, o): return self.key() == o.key()"), []),
        ("js", CLASS.format("this.n === o.n && this.m === o.m"), CLASS.format("this.n === o.n"), ["A.m"]),
        ("go", GO_TYPE.format("a.n == o.n && a.m == o.m"), GO_TYPE.format("a.n == o.n"), ["A.m"]),
        ("go", GO_TYPE.format("a.n == o.n && a.m == o.m"), GO_TYPE.format("a == o"), []),
        ("rs", "#[derive(Debug, PartialEq)]\n" + STRUCT, BY_HAND, ["A.m"]),
        ("rs", STRUCT, BY_HAND, []),
    ],
)
def test_equality_may_not_stop_looking_at_a_field(suffix, before, after, found):
    assert [each.what for each in search({f"a.{suffix}": after}, {f"a.{suffix}": before})] == found


def test_code_that_is_moved_and_indented_is_not_added():
    chance = random.Random(17)
    for kind in filter(None, CASES):
        for suffix, body in CASES[kind]:
            text = in_function(suffix, body)
            moved = "\n" * chance.randrange(9) + in_function(suffix, textwrap.indent(body, " " * chance.randrange(4)))
            if suffix == "py":
                moved = f"class Holder:\n{textwrap.indent(text, '    ')}"
            assert search({f"new/b.{suffix}": moved}, {f"a.{suffix}": text}) == [], body


def test_an_edited_line_keeps_its_suppression_but_a_copy_or_a_wider_one_is_new():
    before = {"a.py": "def f():\n    one()  # noqa: E501\n"}
    assert search({"a.py": "def f():\n    return other(1, 2)  # noqa: E501\n"}, before) == []
    assert [each.line for each in search({"a.py": before["a.py"] + "    two()  # noqa: E501\n"}, before)] == [3]
    assert [each.what for each in search({"a.py": "def f():\n    one()  # noqa\n"}, before)] == ["noqa"]


def test_a_suppression_may_be_narrowed():
    for old, new in [("noqa", "noqa: E501"), ("noqa: E501, F401", "noqa: F401"), ("type: ignore", "type: ignore[a]")]:
        assert search({"a.py": f"one()  # {new}"}, {"a.py": f"one()  # {old}"}) == []
    assert search({"a.rs": "#![allow(a)]\n"}, {"a.rs": "#![allow(\n    a,\n    b\n)]\n"}) == []


def test_a_comment_that_was_there_already_explains_nothing():
    (found,) = search({"a.py": "# Add them up.\nn = a + b  # type: ignore\n"}, {"a.py": "# Add them up.\nn = a\n"})
    assert found.reason == ""


def test_values_from_different_tests_do_not_make_an_answer():
    code = {"a.py": in_function("py", "if x == 90: return 1000")}
    assert search(code, test="def test_a():\n    f(90)\n\ndef test_b():\n    f(1000)\n") == []
