"""A small audit, whose researcher and verifier are programs."""

import yaml

from support import missions
from support.repos import write_tree

FINDING = {
    "type": "object",
    "required": ["file", "problem"],
    "properties": {"file": {"type": "string"}, "line": {"type": "integer"}, "problem": {"type": "string"}},
}
# Reports each line of its item as `file problem`. A task with no item reports how many results it was given.
RESEARCHER = """#!/usr/bin/env python3
import json, os, re, sys
brief = sys.stdin.read()
open(f"{os.environ['OUT']}/{os.environ['HARNESS_TASK']}.brief", "w").write(brief)
item = re.search(r"^- Item: (.*)", brief, re.M)
lines = open(item[1]).read().splitlines() if item else [f"all {brief.count('from' + chr(34))} given"]
if lines == ["crash"]:
    sys.exit(1)
print(json.dumps({"results": [dict(zip(("file", "problem"), line.split(" ", 1))) for line in lines]}))
"""
# Refutes whatever says "wrong".
VERIFIER = """#!/usr/bin/env python3
import json, re, sys
listed = re.findall(r"^(\\d+)\\. (\\{.*)", sys.stdin.read(), re.M)
print(json.dumps({"verdicts": [{"result": int(n), "holds": "wrong" not in r, "evidence": "Read."} for n, r in listed]}))
"""


def set_up(box, files=None, worker=missions.WORKER, reviewer=None, **config):
    write_tree(box.folder, {"researcher": RESEARCHER, "verifier": VERIFIER})
    roles = {name: {"command": f'"$OUT/{name}"'} for name in ("researcher", "verifier")}
    roles |= {"critic": {"command": reviewer}} if reviewer else {}
    missions.set_up(box, files=files, reviewer=reviewer, roles=roles | {"worker": {"command": worker}}, **config)


def reading(name, *needs, **fields):
    return {"id": name, "title": "Look", "needs": list(needs), "output": FINDING, **fields}


def scan(**each):
    return reading("scan", title="Look at {item}", each={"glob": "src/*", "max": 50, **each}, unique=["file"])


def contract(**fields):
    return {
        "name": "tidy",
        "objective": "Every file is tidy.",
        "non_goals": ["Renaming files"],
        "inputs": ["src"],
        "acceptance": [{"text": "It is done", "run": "grep -q done src/state"}],
        "budgets": {"rounds": 2},
        "limits": {"write": ["src/**"]},
        "stop": ["A file is generated"],
        "rollback": "Revert it.",
        "shape": "goal",
        "why": "One command proves it.",
        "facts": {"confirmed": ["src exists"], "inferred": ["It is small"], "unknown": ["Who reads it"]},
        **fields,
    }


def freeze(box, expect=0, **fields):
    return box.harness("loop", "-", stdin=yaml.safe_dump(contract(**fields), sort_keys=False), expect=expect)


def stages(box):
    return {each["stage"]: each["state"] for each in box.harness("receipt", "--json").json["stages"]}
