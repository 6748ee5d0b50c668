"""A contract, a rubric and a program that plays the evaluator."""

import json

from support import missions as m
from support.repos import write_tree

CONTRACT = "## Criteria\n1. It greets.\n2. It counts.\n"
EXAMPLES = [{"score": 1, "example": "Poor."}, {"score": 5, "example": "Good."}]
RUBRIC = {
    "dimensions": [
        {"name": "quality", "asks": "Is it tidy?", "weight": 1, "threshold": 3, "examples": EXAMPLES},
        {"name": "function", "asks": "Does it work?", "weight": 9, "threshold": 4, "examples": EXAMPLES},
    ]
}
# Gives the reports that `answers` left, one for each call, and keeps what it was told and what it saw.
EVALUATOR = (
    'echo >> "$OUT/calls"; n=$(wc -l < "$OUT/calls" | tr -d " "); cat > "$OUT/brief$n"; ls > "$OUT/saw$n"; '
    'cat "$OUT/answer$n"'
)
WORKER = f'cat > "$OUT/told-$HARNESS_TASK"; echo "$HARNESS_TASK" >> "$OUT/built"; {m.WORKER}'


def set_up(box, worker=WORKER, **config):
    m.set_up(box, roles={"worker": {"command": worker}, "evaluator": {"command": EVALUATOR}}, **config)
    write_tree(box.folder, {"CONTRACT.md": CONTRACT, "rubric.yaml": RUBRIC})


def report(ids=("1", "2", "wired"), *, fail=(), unsure=(), problems=(), **scores):
    results = dict.fromkeys(ids, "pass") | dict.fromkeys(fail, "fail") | dict.fromkeys(unsure, "cannot-verify")
    return {
        "problems": list(problems),
        "criteria": [{"id": name, "result": result, "evidence": f"Saw {name}."} for name, result in results.items()],
        "scores": [{"name": name, "score": score, "evidence": f"Saw {name}."} for name, score in scores.items()],
    }


def answers(box, *reports):
    write_tree(box.folder, {f"answer{n}": json.dumps(each) for n, each in enumerate(reports, 1)})


def left(box, name):
    return (box.folder / name).read_text()
