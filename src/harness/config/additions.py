"""What a plan's `config` would change in the config."""

from __future__ import annotations

from dataclasses import dataclass

from harness.config.validating import KINDS
from harness.system.documents.parsing import parse
from harness.system.record import Json

Key = tuple[str, ...]  # as in ("setup",) or ("gates", "lint")


@dataclass(frozen=True)
class Edit:
    """One value of the config. None is its absence."""

    key: Key
    old: object
    new: object


def edits(text: str, wanted: Json) -> list[Edit]:
    """Where the config in `text` differs from what a plan wants. `allow` only grows."""
    data = values_in(text)
    found = []
    if "setup" in wanted:
        found.append(Edit(("setup",), data.get("setup"), wanted["setup"]))
    if wanted.get("env"):
        found.append(Edit(("env",), data.get("env"), data.get("env", {}) | wanted["env"]))
    if wanted.get("allow"):
        found.append(Edit(("allow",), data.get("allow"), [*dict.fromkeys([*data.get("allow", []), *wanted["allow"]])]))
    gates: Json = dict.fromkeys(wanted.get("remove_gates", []))
    for name, gate in wanted.get("gates", {}).items():
        # Keys that are no gate by themselves, such as `known_failures`, are set on the gate that is there.
        is_whole = name in gates or any(key in gate for key in KINDS)
        gates[name] = gate if is_whole else data["gates"].get(name, {}) | gate
    found += [Edit(("gates", name), data["gates"].get(name), gate) for name, gate in gates.items()]
    return [edit for edit in found if edit.old != edit.new]


def values_in(text: str) -> Json:
    return parse(text.encode(errors="surrogateescape"), "the config", "config").data
