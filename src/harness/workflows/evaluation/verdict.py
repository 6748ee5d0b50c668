"""Turn an evaluator's report into findings. The evaluator observes, and this decides."""

from __future__ import annotations

from collections.abc import Collection

from harness.engine.judging.late_faults import failed_criteria
from harness.gates.report import Finding, Report
from harness.model.severity import Severity
from harness.system.documents.diagnosis import suggestion
from harness.system.documents.parsing import Document
from harness.system.record import Json
from harness.system.text import one_line
from harness.workflows.evaluation import rubric
from harness.workflows.evaluation.terms import GATE


def to_report(document: Document, terms: Json, runs: Collection[int] | None) -> Report:
    """`runs` are the numbers that evidence may cite; None for a program, which runs things by itself.

    The findings come in the order in which to fix them.
    """
    dimensions = [each["name"] for each in terms.get("rubric", {}).get("dimensions", [])]
    results = _answers(document, "criteria", "id", list(terms["criteria"]))
    scores = _answers(document, "scores", "name", dimensions)
    _check_runs(document, runs)
    _check_problems(document, results, dimensions)
    marks = {name: item["score"] for name, item in scores.items()}
    failed = {
        name: f"Criterion {name} fails: {terms['criteria'][name]}"
        for name in terms["criteria"]
        if results[name]["result"] == "fail"
    }
    failed |= rubric.shortfalls(terms["rubric"], marks) if marks else {}
    findings = _faults(document.data.get("problems", []), failed, results | scores)
    unverified = [name for name, item in results.items() if item["result"] == "cannot-verify"]
    for name in unverified:
        summary = f"Criterion {name} could not be verified: {terms['criteria'][name]}"
        findings.append(Finding(Severity.P2, summary, detail=results[name]["evidence"], hold="unverified"))
    summary = f"{sum(item['result'] == 'pass' for item in results.values())} of {len(results)} criteria pass"
    if marks:
        listed = ", ".join(f"{name} {score}" for name, score in marks.items())
        summary += f"; {listed}; weighted {float(rubric.total(terms['rubric'], marks)):.2f} of 5"
    answered = [{**item, "text": terms["criteria"][name]} for name, item in results.items()]
    return Report(GATE, summary, tuple(findings), details={"criteria": answered, "scores": list(scores.values())})


def is_broken(fault: Finding) -> bool:
    """Whether the product does the wrong thing, and does not merely score too low."""
    return fault.severity == Severity.P0 or bool(failed_criteria(fault.detail))


def _answers(document: Document, key: str, by: str, wanted: list[str]) -> dict[str, Json]:
    """One answer for each of `wanted`, in that order."""
    found: dict[str, Json] = {}
    for number, item in enumerate(document.data.get(key, [])):
        if item[by] not in wanted:
            document.fail((key, number, by), f"The brief has no '{one_line(item[by])}'. {suggestion(item[by], wanted)}")
        if found.setdefault(item[by], item) is not item:
            document.fail((key, number, by), f"'{item[by]}' is answered twice. Keep one answer.")
    if missing := [name for name in wanted if name not in found]:
        document.fail((key,), f"The report leaves out: {', '.join(missing)}. Answer every one, and send it again.")
    return {name: found[name] for name in wanted}


def _check_runs(document: Document, runs: Collection[int] | None) -> None:
    for number, item in enumerate(document.data["criteria"]):
        cited = item.get("runs", [])
        if runs is not None and (unknown := [run for run in cited if run not in runs]):
            document.fail(
                ("criteria", number, "runs"), f"You made no run {unknown[0]}. Cite what `harness try` printed."
            )
        if runs is not None and item["result"] == "pass" and not cited:
            problem = "A pass needs a run that shows it. Make one with `harness try`, and put its number under `runs`."
            document.fail(("criteria", number), problem)


def _check_problems(document: Document, results: dict[str, Json], dimensions: list[str]) -> None:
    known = [*results, *dimensions]
    for number, problem in enumerate(document.data.get("problems", [])):
        place = ("problems", number, "affects")
        for name in problem.get("affects", []):
            if name not in known:
                document.fail(place, f"The brief has no '{one_line(name, 80)}'. {suggestion(name, known)}")
            if name in results and results[name]["result"] != "fail" and problem["severity"] != Severity.P2:
                document.fail(place, f"Criterion {name} is not marked `fail`. Fail it, or take it off this list.")


def _faults(problems: list[Json], failed: dict[str, str], answers: dict[str, Json]) -> list[Finding]:
    """A finding for each problem, and for each failure that no problem explains."""
    explained = {name for problem in problems for name in problem.get("affects", [])}
    alone = [
        {"severity": Severity.P1, "summary": why, "affects": [name]}
        for name, why in failed.items()
        if name not in explained
    ]
    order, ranked = list(failed), []
    for problem in (*problems, *alone):
        causes = [name for name in problem.get("affects", []) if name in failed]
        # Only what was agreed, or something broken, can block. A stub is broken.
        broken = problem["severity"] == Severity.P0 or rubric.WIRED in causes
        lines = [
            problem.get("detail", "").strip(),
            *(f"{failed[name]}\nSeen: {answers[name]['evidence'].strip()}" for name in causes),
        ]
        finding = Finding(
            Severity.P0 if broken else Severity.P1 if causes else Severity.P2,
            problem["summary"],
            problem.get("file", "").removeprefix("./"),
            problem.get("line", 0),
            "\n".join(lines).strip(),
        )
        ranked.append(((finding.severity, min(map(order.index, causes), default=len(order))), finding))
    return [finding for _, finding in sorted(ranked, key=lambda pair: pair[0])]
