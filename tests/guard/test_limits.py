"""Huge, deep and broken input gets an answer."""

import random

import pytest

from harness.guard.identity import with_token
from harness.guard.limits import TooComplex
from harness.guard.tools import effects_of
from support.guarded import labelled_commands

PIECES = [*"'\"`$(){}[]<>|&;\\\n#*?~=!\0é\ud800\ufffc", "<<E\n", "\nE\n", "$(", "${", "((", " -- ", " $X "]
PIECES += [" do ", " done", " if ", " then ", " case ", " git ", " harness ", "f() {", " xargs ", " -C ", " ² ", "$²"]


def mutated(rng, commands):
    text = rng.choice(commands)
    for _ in range(rng.randint(1, 5)):
        at = rng.randrange(len(text) + 1)
        words = text.split(" ")
        text = rng.choice(
            [
                text[:at] + rng.choice(PIECES) + text[at:],
                text[:at] + text[at + rng.randint(1, 8) :],
                text[:at] + rng.choice(commands)[rng.randrange(10) :],
                " ".join(rng.choice(["''", "$X", "", "$'\\0'"]) if rng.random() < 0.2 else word for word in words),
            ]
        )
    return text


@pytest.mark.parametrize("seed", range(2))
def test_mangled_commands_never_crash_the_analyser(guarded, seed):
    rng, commands = random.Random(seed), [command for cases in labelled_commands().values() for command, _ in cases]
    refused = 0
    for _ in range(800):
        text = mutated(rng, commands)
        event = {"cwd": str(guarded.root), "tool_name": "Bash", "tool_input": {"command": text}}
        try:
            refused += bool(effects_of(event).hazards)
        except TooComplex:
            refused += 1
        assert with_token(text, "t0").replace(" --as t0", "") == text
    assert 0 < refused < 800


@pytest.mark.parametrize("marker", ["'EOF'", "EOF"])
def test_a_megabyte_heredoc_is_text_and_what_follows_it_is_judged(guarded, marker):
    heredoc = f"cat > notes.md <<{marker}\n" + "git push origin main; it's $HOME\n" * 32_000 + "EOF\n"
    assert guarded.ask(heredoc + "git add notes.md").status == 0
    assert "would change main" in guarded.ask(heredoc + "git push origin HEAD:main").err


@pytest.mark.parametrize(
    ("command", "fact"),
    [
        ("git status " + "$(echo " * 100 + ")" * 100, "nests more than 64"),
        ("( " * 5000 + "git status" + " )" * 5000, "nests more than 64"),
        ("env " * 100 + "git status", "nests more than 64"),
        ('X=\'eval "$X"\'; eval "$X"; git status', "nests more than 64"),
        ("git add " + "a " * 300_000, "500,000 bytes"),
        ("git status; " + "for a in 1 2 3 4 5 6 7 8; do " * 8 + ":" + "; done" * 8, "more than"),
        ("git add " + "{a,b}" * 30, "5,000 words"),
        ("a=git; git status; " + "a=$a$a; " * 60, "8,000,000 bytes"),
        ("git status; " + "a=(" * 100_000, "seconds to parse"),
    ],
    ids=range(9),
)
def test_past_a_limit_the_refusal_names_it(guarded, command, fact):
    done = guarded.ask(command)
    assert done.status == 2
    assert fact in done.err
    assert "Split it" in done.err


def test_long_ordinary_scripts_are_within_the_limits(guarded):
    chain = " && ".join(f"make step{number}" for number in range(1000))
    branches = "".join(f"if grep -q {number} f; then v{number}=1; fi\n" for number in range(100))
    assert guarded.ask(f"{chain}\n{branches}git commit -am x").status == 0
    assert "commit on main" in guarded.ask(f"{branches}{chain} && git checkout main\ngit commit -am x").err


def test_a_filter_that_could_touch_a_file_is_never_run(guarded):
    proof = guarded.folder / "ran"
    for stage in (f"sed 'w {proof}'", f"sed 's/a/b/w {proof}'", f"sort -o {proof}", f"uniq - {proof}"):
        assert guarded.ask(f"git log $(echo a | {stage})").status == 0
    guarded.ask(f"git log $(echo a | awk '{{print > \"{proof}\"}}') $(git diff --output={proof})")
    assert not proof.exists()
