"""What an evaluator is told: the terms and the product, and nothing that a builder said about it."""

from __future__ import annotations

from harness.engine.judging import reading
from harness.engine.state import lookup, rounds
from harness.gates.report import Report
from harness.knowledge.guidance import for_brief
from harness.model.records import Stage, Task
from harness.project import Project
from harness.system.record import Json
from harness.system.text import OWN_HEADINGS, headed, one_line
from harness.workflows.evaluation import contract, rubric
from harness.workflows.evaluation.terms import GATE, ROLE

_PROBLEMS = """\
problems:                  # one for each cause, worst first; [] if there is none
  - severity: P0           # P0 broken, unsafe or a stub; P1 short of a criterion or a score; P2 taste
    summary: >-
      The export leaves out the last order.
    detail: |              # how to see it again
      With three orders, GET /orders.csv gives two rows.
    file: src/export.py    # and `line`, if you know them
    affects: [{first}]   # the criteria and scores that it costs
criteria:                  # every one of: {names}
  - id: {first}
    result: fail           # pass, fail or cannot-verify
{runs}    evidence: |
      Added three orders, and the file had two.
"""
_RUNS = "    runs: [1]              # the runs that show it; a pass needs one\n"
_SCORES = """\
scores:                    # every one of: {names}
  - name: {first}
    score: 3
    evidence: |
      What you saw, and the example that it is closest to.
"""


def render(project: Project, task: Task, *, program: bool) -> str:
    repo, terms = project.repo, task.spec.terms
    mission = lookup.mission_of(project.store, task)
    base, head = reading.span(project, task)
    changed = repo.changed(base, head)
    form = _form(terms, program)
    parts = {
        "Goal": one_line(mission.goal, 3000),
        "Contract": contract.quoted(terms.get("contract", {}).get("text", "")),
        "What to answer": _questions(task, terms),
        "Scores, from 1 to 5": rubric.describe(terms["rubric"]) if "rubric" in terms else "",
        "How to use the product": _how(project, task, program),
        "Your report": f"Print it as YAML or JSON, and nothing else:\n\n{form}"
        if program
        else f"harness review {task.ref} <<'EOF'\n{form}EOF",
        "Found in the last round": _last_round(project, task),
        "Changed files": one_line(", ".join(changed), 3000),
        OWN_HEADINGS: for_brief(repo, project.config.tip(repo), ROLE, changed),
    }
    title = f"Evaluate {task.ref}: {task.title if task.stage == Stage.MILESTONE else mission.title}"
    return headed(title, parts)


def _questions(task: Task, terms: Json) -> str:
    agreed = terms.get("contract", {}).get("criteria", {})
    numbers = [name for name in terms["criteria"] if name in agreed]
    lines = ["This is a milestone. The rest is still to be built, and is no fault."] * (task.stage == Stage.MILESTONE)
    lines += [f"- The contract's criteria {', '.join(numbers)}."] if numbers else []
    return "\n".join([*lines, *(f"- {name}: {text}" for name, text in terms["criteria"].items() if name not in agreed)])


def _form(terms: Json, program: bool) -> str:
    names = list(terms["criteria"])
    form = _PROBLEMS.format(first=names[0], names=", ".join(names), runs="" if program else _RUNS)
    if dimensions := [each["name"] for each in terms.get("rubric", {}).get("dimensions", [])]:
        form += _SCORES.format(first=dimensions[0], names=", ".join(dimensions))
    return form


def _how(project: Project, task: Task, program: bool) -> str:
    served = project.config.browser_gates
    if program:
        app = " The application is running at $HARNESS_URL." if served else ""
        return f"You are in a prepared checkout of it. The change is `git diff $HARNESS_BASE`.{app}"
    lines = [
        f"`harness try {task.ref} <<'EOF'` runs a shell script in a prepared checkout, and prints the run's number.",
        "Data stays from one run to the next. Edits to the code, and processes, do not.",
        f"Read the code with `harness show {task.ref} FILE`, `--diff FILE` and `--grep PATTERN`.",
    ]
    if not served:
        lines.append("No application is started for you. If there is a server, start it in the script, on $PORT.")
    else:
        lines.append(
            "During each run the application is at $HARNESS_URL, with its log in $HARNESS_LOG (not with --no-app)."
        )
        if name := served[0].sign_in:
            lines.append(f"To sign in, follow the scenario {name} in .harness/scenarios/. A secret is a variable.")
    lines.append(
        "A script that calls `agent-browser` gets a fresh browser, or a phone's with --mobile. Its commands: open URL, "
        "snapshot -i, find role button click --name Add --exact, find label Title fill milk --exact, press Enter, "
        "wait --text Added, get text body, reload, errors, screenshot $HARNESS_EVIDENCE/name.png. "
        "Give every `find` --exact, or it acts on any element whose name holds those letters. "
        "Each run has its own $HARNESS_EVIDENCE. Look at a screenshot with Read. "
        "It exits 0 on an error page too, so print what you see."
    )
    return "\n".join(f"- {line}" for line in lines)


def _last_round(project: Project, task: Task) -> str:
    earlier = [old.reports[GATE] for old in rounds.earlier(project.store, task) if GATE in old.reports]
    faults = [finding for finding in Report.from_json(earlier[-1]).findings if finding.blocks] if earlier else []
    lines = [f"- {one_line(f'{fault.summary} {fault.detail}', 400)}" for fault in faults[:12]]
    return (
        "\n".join(["Check these again, and everything else too: a fix can break what passed.", *lines]) if lines else ""
    )
