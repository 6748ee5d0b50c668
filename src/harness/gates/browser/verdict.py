"""Turn the outcomes of a run into one report."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

from harness.config.settings import Gate
from harness.gates.browser.replay import Outcome
from harness.gates.report import Finding, Report
from harness.system.text import count, tail


def report(gate: Gate, outcomes: list[Outcome], log: str) -> Report:
    # One missing image breaks every scenario, and is still one fault.
    seen: dict[str, list[tuple[Finding, Outcome]]] = {}
    for outcome in outcomes:
        for finding in outcome.findings:
            seen.setdefault(finding.id, []).append((finding, outcome))
    findings = sorted(map(_merged, seen.values()), key=lambda finding: finding.severity)
    if log and findings and findings[0].blocks:
        findings[0] = replace(findings[0], detail=f"{findings[0].detail}\nThe server's log ends:\n{tail(log, 1500)}")

    verdicts = Counter(outcome.verdict for outcome in outcomes)
    scenarios = count(len({outcome.scenario.id for outcome in outcomes}), "scenario")
    summary = f"{scenarios} in {count(len(outcomes), 'run')}: "
    summary += ", ".join(f"{number} {verdict}" for verdict, number in sorted(verdicts.items()))
    summary += next((f" ({outcome.skipped})" for outcome in outcomes if outcome.skipped), "")
    unjudged = verdicts["skipped"] and not verdicts["failed"]
    details = {"scenarios": [outcome.to_json() for outcome in outcomes]}
    return Report(gate.name, summary, tuple(findings), "error" if unjudged else "judged", details=details)


def _merged(sightings: list[tuple[Finding, Outcome]]) -> Finding:
    finding, outcome = min(sightings, key=lambda sighting: sighting[0].severity)
    places = dict.fromkeys(f"{each.scenario.id} on {each.device}" for _, each in sightings)
    lines = [f"Seen in {', '.join(places)}.", finding.detail]
    if outcome.screenshot:
        lines.append(f"Screenshot: {outcome.screenshot}")
    return replace(finding, detail="\n".join(filter(None, lines)))
