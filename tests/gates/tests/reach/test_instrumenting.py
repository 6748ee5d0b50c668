"""Probed code behaves as it did until a break is switched on, in every language."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from harness.gates.tests.reach.functions import functions_in
from harness.gates.tests.reach.instrumenting import can_probe, instrumented
from harness.system.source_trees import language_of
from support import tools

PYTHON = '''\
"""A module."""
from __future__ import annotations
import asyncio, dataclasses, datetime
def double(n): return(n * 2)
def say(word):
\t"""Its docstring stays."""
\tif word:  # a branch
\t\tprint(word)
@dataclasses.dataclass(frozen=True)
class Loan:
    due: datetime.date
    def parts(self):
        return *[self.due.day], "é"
    def each(self):
        yield 1
        return 2
async def loan():
    return Loan(datetime.date(2024, 1, 1))
print(double(21)); say("said")
print(say.__doc__, asyncio.run(loan()).parts(), list(Loan(None).each()))
'''
SCRIPT = """\
#!/usr/bin/env node
"use strict"
const double = (n) => n * 2
function say(word) {
  "use strict"
  if (word) { console.log(word) }
}
class Base { size() { return[1] } }
class Loan extends Base {
  constructor() { super(); this.days = 14 }
  get due() { return { days: this.days } }
  *each() { yield 1 }
}
const loan = async () => ({ made: new Loan().due })
console.log(double(21)); say("said")
loan().then((made) => console.log(made, [...new Loan().each()], new Loan().size()))
// the end"""
GO = """\
package main

import "fmt"

type loan struct{ days int }

func double(n int) int { return n * 2 }

func say(word string) {
	if word != "" {
		fmt.Println(word)
	}
}

func (l *loan) parts(extra ...int) ([]int, map[string]bool, error) {
	return append(extra, l.days), map[string]bool{"a": true}, nil
}

func named() (a, _ int, err error) { a = 1; return }

func first[T any](items []T) func() T { return func() T { return items[0] } }

func main() {
	fmt.Println(double(21))
	say("said")
	fmt.Println((&loan{14}).parts(1))
	fmt.Println(named())
	fmt.Println(first([]int{3})())
}
"""
RUST = """\
#![deny(warnings)]
fn double(n: u8) -> u8 { n * 2 }
fn say(word: &str) {
    if !word.is_empty() { println!("{}", word) }
}
const fn fixed() -> u8 { 1 }
struct Loan(Vec<String>);
impl Loan {
    fn first(&mut self) -> &mut String { &mut self.0[0] }
    fn names(self) -> Vec<String> { return self.0; }
    fn days<T: AsRef<str>>(text: T) -> Result<Option<f64>, std::num::ParseFloatError> {
        Ok(Some(text.as_ref().parse()?)) // a comment
    }
}
fn main() {
    println!("{}", double(21));
    say("said");
    let mut loan = Loan(vec!["a".into()]);
    loan.first().push('b');
    println!("{:?} {:?} {}", loan.names(), Loan::days("2"), fixed());
}
"""


def built(path):
    """The command that runs a program, which is compiled first if it has to be."""
    program = path.with_suffix("")
    if path.suffix == ".go":
        env = os.environ | {"GOCACHE": str(tools.TOOLS / "go-cache"), "CGO_ENABLED": "0"}
        subprocess.run([tools.system("go", "golang-go"), "build", "-o", program, path], env=env, check=True)
    elif path.suffix == ".rs":
        rustc = shutil.which("rustc", path=f"{os.environ['PATH']}:{Path.home()}/.cargo/bin") or tools.system("rustc")
        subprocess.run([rustc, "--edition=2021", "-o", program, path], check=True)
    else:
        return [sys.executable if path.suffix == ".py" else shutil.which("node"), path]
    return [program]


@pytest.mark.parametrize(
    ("name", "source", "rest"),
    [
        ("a.py", PYTHON, "Its docstring stays. (1, 'é') [1]"),
        ("a.cjs", SCRIPT, "{ made: { days: 14 } } [ 1 ] [ 1 ]"),
        ("a.go", GO, "[1 14] map[a:true] <nil>\n1 0 <nil>\n3"),
        ("a.rs", RUST, '["ab"] Ok(Some(2.0)) 1'),
    ],
    ids=["python", "javascript", "go", "rust"],
)
def test_one_build_serves_every_break_with_no_variable_set(tmp_path, name, source, rest):
    functions = dict(enumerate(filter(can_probe, functions_in(name, language_of(name), source.encode()))))
    branches = {100: next(functions[1].branches())}
    (tmp_path / name).write_bytes(instrumented(source.encode(), functions, branches, tmp_path))
    (tmp_path / "trace").touch()
    command = built(tmp_path / name)

    def printed(breaks):
        (tmp_path / "breaks").write_text(breaks)
        done = subprocess.run(command, env={}, capture_output=True, encoding="utf-8")
        return done.stdout + done.stderr

    assert printed("") == f"42\nsaid\n{rest}\n"
    events = {tuple(line.split()[:2]) for line in (tmp_path / "trace").read_text().splitlines()}
    assert events >= {("0", "value"), *((str(number), "call") for number in (*functions, *branches))}
    assert printed(" 0:alter ") == f"127\nsaid\n{rest}\n"
    assert printed(" 1:empty ") == f"42\n{rest}\n"
    assert "harness broke this function" in printed(" 1:throw ")
    altered = printed("".join(f" {number}:alter " for number in functions if number > 1))
    assert altered.startswith("42\nsaid\n")
    assert rest not in altered

    (tmp_path / "breaks").unlink()
    assert subprocess.run(command, capture_output=True).returncode, "code that cannot report must not look unused"
