"""A builder offers a contract and the evaluator objects, until they agree or the rounds are spent."""

from __future__ import annotations

from dataclasses import dataclass, field

from harness.project import Project
from harness.system import process
from harness.system.documents.parsing import parse
from harness.system.errors import BadInput, Refused
from harness.system.record import Json, Record
from harness.system.store import Store
from harness.system.text import digest, one_line, tail
from harness.workflows.evaluation.terms import ROLE
from harness.workspaces import provision


@dataclass(kw_only=True)
class Negotiation(Record):
    """Its id is the contract's path."""

    offered: str = ""  # the text that awaits the evaluator
    rounds: list[Json] = field(default_factory=list)  # the `hash` of each text, and the `objections` to it

    def objections_to(self, text: str) -> list[Json] | None:
        """None if the evaluator has not answered this very text."""
        return next((each["objections"] for each in self.rounds[::-1] if each["hash"] == digest(text)), None)


def of(store: Store, file: str) -> Negotiation:
    return store.fresh(Negotiation(id=file))


def rounds_left(project: Project, talks: Negotiation) -> int:
    """An agreement ends one negotiation, so a later change starts with every round."""
    agreed = max((n for n, each in enumerate(talks.rounds, 1) if not each["objections"]), default=0)
    return project.config.budgets.contract_rounds - (len(talks.rounds) - agreed)


def offer(project: Project, contract: Json, *, afresh: bool) -> Negotiation:
    with project.store.editing(Negotiation(id=contract["file"])) as talks:
        talks.rounds = [] if afresh else talks.rounds
        is_new = talks.objections_to(contract["text"]) is None
        talks.offered = contract["text"] if is_new and rounds_left(project, talks) > 0 else ""
    return talks


def answer(project: Project, contract: Json, source: bytes, name: str) -> Negotiation:
    document = parse(source, name, "objections")
    for number, item in enumerate(document.data["objections"]):
        if "criterion" in item and item["criterion"] not in contract["criteria"]:
            document.fail(("objections", number, "criterion"), "The contract has no such number. Give one that it has.")
    with project.store.transaction():
        talks = awaiting(project.store, contract)
        talks.rounds.append({"hash": digest(talks.offered), "objections": document.data["objections"]})
        talks.offered = ""
        project.store.put(talks)
        project.store.log("contract", file=talks.id, **talks.rounds[-1])
    return talks


def ask_program(project: Project, contract: Json, brief: str) -> Negotiation:
    role, site = project.config.role(ROLE), provision.Site(project.repo.root, {"HARNESS_TASK": "contract"})
    assert role.command is not None
    done = process.run(role.command, cwd=site.path, env=site.env, timeout=role.timeout, stdin=brief, split=True)
    if not done.ok:
        raise BadInput(f"`{role.command}` {done.ending}.\n{tail(done.errors)}\nFix it, or roles.{ROLE} in the config.")
    return answer(project, contract, done.output.encode(), f"the output of {ROLE}")


def awaiting(store: Store, contract: Json) -> Negotiation:
    talks = of(store, contract["file"])
    if talks.offered != contract["text"]:
        raise Refused(f"{talks.id}, as it is now, awaits no answer from the evaluator.\nSay so, and end your turn.")
    return talks


def unsettled(store: Store, contract: Json) -> list[Json]:
    """The evaluator's last objections, unless it has accepted this text."""
    talks = of(store, contract["file"])
    if (own := talks.objections_to(contract["text"])) is not None:
        return own
    return talks.rounds[-1]["objections"] if talks.rounds else []


def listed(objections: list[Json]) -> str:
    return "\n".join(
        f"- {item['kind']}{' (' + item['criterion'] + ')' if 'criterion' in item else ''}: "
        + one_line(item["problem"], 1000)
        + (f"\n  Write: {one_line(item['write'], 1000)}" if "write" in item else "")
        for item in objections
    )
