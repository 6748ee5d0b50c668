"""Steps of CI that a change removes or weakens."""

import pytest

from harness.gates import ci_steps

WORKFLOW = """
jobs:
  test:
    steps:
      - uses: actions/checkout@v3
      - run: pytest
      - name: Smoke
        run: ./smoke
"""


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("      - run: pytest\n", "", ["removes the CI step `pytest`"]),
        ("./smoke", "./smoke\n        continue-on-error: true", ["lets the CI step `Smoke` fail"]),
        ("pytest", "pytest || true", ["lets the CI step `pytest` fail"]),
        ("./smoke", "./smoke\n        if: ${{ false }}", ["switches off the CI step `Smoke`"]),
        ("@v3", "@v4", []),
        ("pytest", "pytest -q", []),
        ("Smoke", "It starts", []),
        ("  test:", "  checks:\n    continue-on-error: false", []),
    ],
)
def test_only_a_step_that_guards_less_is_named(old, new, said):
    assert ci_steps.weakened([WORKFLOW], [WORKFLOW.replace(old, new)]) == said


def test_a_job_speaks_for_its_steps_and_a_step_may_move_to_another_file():
    job = "lint:\n  script: [ruff check]\n"
    assert ci_steps.weakened([job], [job + "  allow_failure: true\n"]) == ["lets the CI step `ruff check` fail"]
    assert ci_steps.weakened([job, ""], ["", job]) == []
    assert ci_steps.weakened(["a: &a [*a, *a]", "{"], [""]) == []


def test_the_question_names_the_step(box):
    box.opt_in({".github/workflows/ci.yml": WORKFLOW})
    box.git("switch", "-qc", "work")
    box.commit({".github/workflows/ci.yml": WORKFLOW + "        continue-on-error: true\n"})
    assert "It lets the CI step `Smoke` fail." in box.harness("check", expect=3).out
