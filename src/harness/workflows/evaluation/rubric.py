"""Read a rubric, and compute its verdict from an evaluator's scores."""

from __future__ import annotations

from collections.abc import Mapping
from fractions import Fraction

from harness.system.documents.parsing import parse
from harness.system.record import Json

WIRED = "wired"  # the criterion that every evaluation has


def read(source: bytes, file: str) -> Json:
    document = parse(source, file, "rubric")
    seen = {WIRED}
    for number, dimension in enumerate(document.data["dimensions"]):
        if dimension["name"] in seen:
            document.fail(("dimensions", number, "name"), f"The name '{dimension['name']}' is taken. Choose another.")
        seen.add(dimension["name"])
        scores, threshold = [example["score"] for example in dimension["examples"]], dimension["threshold"]
        if not min(scores) < threshold <= max(scores):
            problem = f"Show where the line is: give one example under {threshold}, and one at {threshold} or over."
            document.fail(("dimensions", number, "examples"), problem)
    return {**document.data, "file": file}


def total(rubric: Json, scores: Mapping[str, int]) -> Fraction:
    """The weighted mean. It is exact, so that a total on the pass mark passes."""
    weights = {each["name"]: Fraction(str(each["weight"])) for each in rubric["dimensions"]}
    return sum((weight * scores[name] for name, weight in weights.items()), Fraction()) / sum(weights.values())


def shortfalls(rubric: Json, scores: Mapping[str, int]) -> dict[str, str]:
    """The dimensions that fail the whole, each with the reason, the weightiest first. No total makes up for one."""
    dimensions = sorted(rubric["dimensions"], key=lambda each: -each["weight"])
    under = {
        each["name"]: f"{each['name']} scored {scores[each['name']]}, and needs {each['threshold']}"
        for each in dimensions
        if scores[each["name"]] < each["threshold"]
    }
    mark, reached = Fraction(str(rubric.get("pass_mark", 0))), total(rubric, scores)
    if under or reached >= mark:
        return under
    return {
        each["name"]: f"{each['name']} scored {scores[each['name']]}, and the total needs {float(mark):g}"
        for each in dimensions
        if scores[each["name"]] < mark
    }


def describe(rubric: Json) -> str:
    """What is scored and how. It leaves out the thresholds, so that nobody scores towards one."""
    parts = []
    for each in rubric["dimensions"]:
        examples = sorted(each["examples"], key=lambda example: example["score"])
        lines = [f"  - {example['score']}: {' '.join(example['example'].split())}" for example in examples]
        parts += [f"- {each['name']}: {' '.join(each['asks'].split())}", *lines]
    return "\n".join(parts)
