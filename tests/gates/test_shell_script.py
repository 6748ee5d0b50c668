"""Every command of a gate's script counts, and the script still does what it did."""

import subprocess

import pytest

from harness.system.shell_script import strict

FAILING = [
    "false\ntrue",
    "false; true",
    "false && true\ntrue",
    "true && false # why\n# more\ntrue\n",
    "! true\ntrue",
    "test -f absent\ntrue",
    "test -f absent && test -d .\ntrue",
    "[ -d . ] && false && true\ntrue",
    "for word in false true; do $word; done",
    "if true; then\n  false\n  true\nfi",
    "if false; then true; elif true; then false; true; fi",
    "case a in a) false; true ;; esac",
    "cd . && { false; true; }",
    "(false\ntrue\n) && (true)",
    "(cd . && false)\n(true)",
    "value=$(false)\ntrue",
    "sh <<'END'\nexit 1\nEND\necho done",
    "false\nexec true",
    "echo out && false 2>&1 | tee log",
    "sh -c 'echo out; exit 1' | tee log | tail -1",
    "false | tee log >/dev/null\ntrue",
    "echo é; false; echo cleaned up",
    "true\nfalse \\\n  --continued\ntrue",
]
PASSING = [
    "true\ntrue",
    "false || true\ntrue",
    "{ false; false; } || true",
    "[ -f absent ] && . ./absent\ntrue",
    "command -v absent >/dev/null && absent\ntrue",
    "false && exit 1\ntrue",
    "false && { echo found; exit 1; }\ntrue",
    "false\nstatus=$?\ntest $status = 1",
    "false\n# expected\nif [ $? = 1 ]; then echo right; fi",
    "if false; then false; elif false; then false; else true; fi",
    "while false; do true; done; until true; do false; done",
    "for word in false true; do $word && break; done",
    "false &\nwait",
    "set +e\nfalse\ntrue",
    "set -eu\ntrue\n(true)\nexec true",
    "echo 'a; b' \"c\nd\" | tee log\ncat log",
    "mkdir -p in && cd in && echo a 2>&1 | tee log; cat ../in/log",
    "false | wc -l",
    "! echo a | grep b",
    "cat <<END | tee log\na; b\nEND\ncat log",
    "cat >log <<END\nfalse\nEND\ncat log",
    "check() { false; true; }\ncheck",
    "export A=1 B=2\nC=3 D=4\necho $A$B$C$D $((1 + 2))",
    "# only a comment\n\n# and another",
]


def run(shell, script, folder):
    done = subprocess.run([shell, "-c", script], cwd=folder, capture_output=True, text=True)
    return done.returncode, done.stdout


@pytest.mark.parametrize("shell", ["sh", "bash"])
@pytest.mark.parametrize("script", FAILING + PASSING)
def test_a_failure_counts_unless_the_script_handles_it(shell, script, tmp_path):
    _, printed = run(shell, script, tmp_path)
    assert run(shell, strict(script), tmp_path) == (1 if script in FAILING else 0, printed)


def test_a_gate_fails_by_its_first_line(box):
    box.opt_in({"a.txt": "fine\n"}, gates={"checks": {"run": "! grep bad a.txt\ntest -f a.txt\n"}})
    box.git("switch", "-qc", "work")
    box.commit({"a.txt": "bad\n"})
    assert "exited 1" in box.harness("check", expect=1).out
