"""Validate a config: its schema, then the rules that a schema cannot state."""

from graphlib import CycleError, TopologicalSorter

from harness.system.documents.diagnosis import suggestion
from harness.system.documents.parsing import Document, parse
from harness.system.globs import why_useless
from harness.system.record import Json
from harness.system.text import one_line

KINDS = {
    "run": "command",
    "tests": "tests",
    "agent": "agent",
    "serve": "browser",
    "url": "browser",
    "deploy": "browser",
}
DEFAULT_NEEDS = {"agent": ("command", "tests"), "browser": ("command", "tests", "agent")}


def validated(source: bytes, name: str) -> Json:
    """The config's data, with each gate's `kind` and `needs` filled in."""
    document = parse(source, name, "config")
    gates: dict[str, Json] = document.data["gates"]
    for gate_name, gate in gates.items():
        keys = [key for key in KINDS if key in gate]
        if len(keys) != 1:
            document.fail(("gates", gate_name), f"Give this gate exactly one of: {', '.join(KINDS)}.")
        gate["kind"] = KINDS[keys[0]]
        if gate.get("only") == "door" and gate["kind"] not in DEFAULT_NEEDS["agent"]:
            document.fail(("gates", gate_name, "only"), "Only a run or tests gate can wait for the door. Remove this.")
    _check_needs(document, gates)
    _check_patterns(document)
    return document.data


def _check_patterns(document: Document) -> None:
    """A pattern that can match nothing would switch its gate or its protection off, and nobody would be told."""
    data = document.data
    lists: dict[tuple[str, ...], list[str]] = {("protect",): data.get("protect", [])}
    for name, gate in data["gates"].items():
        lists |= {("gates", name, key): gate.get(key, []) for key in ("paths", "test_files", "junit")}
    for place, patterns in lists.items():
        for pattern in patterns:
            if reason := why_useless(pattern):
                document.fail(place, f"'{one_line(pattern, 80)}' would match no file. {reason}")


def _check_needs(document: Document, gates: dict[str, Json]) -> None:
    for name, gate in gates.items():
        for need in gate.get("needs", []):
            if need not in gates:
                document.fail(("gates", name, "needs"), f"There is no gate '{need}'. {suggestion(need, list(gates))}")
            if gates[need].get("only") == "door" and gate.get("only") != "door":
                document.fail(("gates", name, "needs"), f"'{need}' runs only at the door, after this gate. Remove it.")
    for name, gate in gates.items():
        before = DEFAULT_NEEDS.get(gate["kind"], ())
        usual = [
            other
            for other, rules in gates.items()
            if rules["kind"] in before and rules.get("only") != "door" and name not in rules.get("needs", [])
        ]
        gate.setdefault("needs", usual)
    try:
        TopologicalSorter({name: gate["needs"] for name, gate in gates.items()}).prepare()
    except CycleError as error:
        cycle = error.args[1]
        document.fail(
            ("gates", cycle[0], "needs"), f"These gates need each other: {' -> '.join(cycle)}. Remove one need."
        )
