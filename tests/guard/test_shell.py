"""The walker against bash itself: composed scripts must start the same programs with the same arguments."""

import random
import subprocess

import pytest

from harness.guard.tools import effects_of

# A function rather than a program keeps this quick; the subshell keeps it from changing anything.
PROBE = 'probe() { (printf "%s\\037" "$PWD" "$@"; printf "\\036") >>"$LOG"; }; export -f probe\n'
WORDS = r"""
a | -n | --x=1 | 'a b' | "a b" | a\ b | '' | "" | a"b c"'d' | "it's" | 'say "x"' | 'a'\''b' | "a\"b" | "a\$b" | "a\\b"
$A | "$A" | ${A} | "${A}x" | x$A | "x $A y" | "$A $B" | $B | "$B" | $E | "$E" | ${E:-d} | "${A:-d}" | ${A:+y} | $A/$A
${P##*/} | ${P%.*} | "${P#*/}" | ${P%%/*} | "${L[@]}" | ${L[1]} | $'a\nb' | a{1,2} | {a,b}{c,d} | '{a,b}' | @{u}
HEAD~1 | HEAD^ | a:b | +a:b | a=b | a#b | "#" | '<<E' | "<<E" | "a;b" | a\;b | "(" | é✓ | *.txt | '*.txt' | *.none
~/x | "~" | 12 | $(echo a b) | "$(echo a b)" | `echo a` | "`echo a` `echo b`" | "$(echo "a $(echo b)")"
$(printf '%s\n' a b) | "$(pwd)" | "a $(probe in >/dev/null) b" | '$(probe no)' | "\$(probe no)" | {} | stash@{0} | --
- | a,b | "$" | a$ | [x] | = | == | === | =~ | ] | [ | ! | --- | a: | % | 1>/dev/null
"""
WORDS = [word for line in WORDS.strip().splitlines() for word in line.split(" | ")]
WORDS += ['"a\n\nb"', "'a\nb'", "\\\n  c", "\"$(cat <<'E'\nit's (a\n`probe no`\nE\n)\"", "2>&1", '" $A "', '"\n$A"']
FORMS = [
    "@; @",
    "@ && @",
    "@\n@",
    "@ &&\n@",
    "false || @",
    "{ true || @; }",
    "! false && @",
    "( @ )",
    "{ @; }",
    "@ # it's <<E\n@",
    "if true; then @; else @; fi",
    "if false; then @; elif true; then @; fi",
    "for A in 1 '2 3'; do @; done",
    "case $A in x) @;; v|w) @;; *) @;; esac",
    '[ "$A" = v ] && @',
    "[[ -z $E && $A != v ]] || @",
    "A=w; @",
    "f() { @; }; f",
    "(cd sub; @)",
    "cd sub && @; cd ..",
    "time { @; }",
    "echo | @",
    "X=$( @ )",
    "\n\n@\n",
    "cat <<'E' 2>&1 | cat >/dev/null\nprobe no\nE\n@",
    "cat <<E >/dev/null; probe x\n$(probe in) \\$(probe no)\nE\n@",
    "cat <<-A <<B >/dev/null\n\tit's\n\tA\n\"\nB\n@",
    "eval 'probe \"$A\"'; @",
    "bash -c 'probe $1' _ q; @",
    "bash <<'E'\nprobe fed\nE\n@",
    "printf 'a\\nb\\n' | while read -r A; do @; done",
    "{ @; } 2>/dev/null",
]


def compose(rng, depth):
    if not depth:
        return " ".join([rng.choice(["probe", "probe", "\\probe", "'probe'", "Z=1 probe"]), *rng.choices(WORDS, k=3)])
    first, *rest = rng.choice(FORMS).split("@")
    return first + "".join(f"{compose(rng, rng.randrange(depth))}{part}" for part in rest)


@pytest.mark.parametrize("seed", range(4))
def test_a_script_is_read_as_bash_runs_it(tmp_path, monkeypatch, seed):
    folder = tmp_path.resolve()
    (folder / "sub/sub/sub").mkdir(parents=True)
    (folder / "one.txt").touch()
    monkeypatch.setenv("HOME", "/home/dev")
    rng, log, compared, wrong = random.Random(seed), folder / "log", 0, []
    for _ in range(100):
        script = "A=v; B='p q'; E=; P=x/y/z.tar.gz; L=(l 'm n')\n" + compose(rng, rng.randrange(3))
        log.write_text("")
        env = {"PATH": "/usr/bin:/bin", "HOME": "/home/dev", "LOG": str(log), "LANG": "C.UTF-8"}
        done = subprocess.run(["bash", "-c", PROBE + script], cwd=folder, env=env, capture_output=True, text=True)
        if "syntax error" in done.stderr or "warning" in done.stderr:
            continue
        compared += 1
        ran = {tuple(call.split("\037")[:-1]) for call in log.read_text().split("\036")[:-1]}
        effects = effects_of({"cwd": str(folder), "tool_name": "Bash", "tool_input": {"command": script}})
        read = {(command.cwd, *command.argv[1:]) for command in effects.commands if command.name == "probe"}
        if ran != read:
            wrong.append((script, ran - read, read - ran))
    assert compared > 80
    assert not wrong
