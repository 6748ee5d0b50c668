import pytest

from harness.guard.identity import with_token


@pytest.mark.parametrize(
    "marked",
    [
        "harness@ status",
        "harness@",
        "cd é && /opt/my/bin/harness@ submit T1 2>&1 | tail -3; 'harness'@ next",
        'x=$(harness@ brief T1); echo "a $(harness@ show T1)" > "$(harness@ x)"',
        "A=1 timeout 60 env -u B C=2 harness@ step",
        "bash -lc 'cd x && harness@ submit T1'",
        'sh -c "harness@ submit $T"',
        "if harness@ a; then for t in 1 2; do (harness@ b $t); done; fi",
        "harness@ review T1 <<'EOF' 2>&1 | tail\nharness status\nEOF\nharness@ next",
        "echo harness status; git commit -m 'harness merge'; which harness; command -v harness # harness x",
        'sh -c "echo \\"; harness x\\""',
        "echo T1 | xargs -n1 harness@ brief",
    ],
)
def test_the_token_follows_each_real_call_and_nothing_else(marked):
    assert with_token(marked.replace("@", ""), "t0") == marked.replace("@", " --as t0")
