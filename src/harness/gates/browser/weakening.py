"""Whether a change makes an existing scenario prove less than it did."""

from __future__ import annotations

from collections.abc import Iterator

from harness.gates.browser.scenarios import ASSERTIONS, Scenario, Step
from harness.system.globs import matching


def losses(old: Scenario, new: Scenario, files: list[str]) -> list[str]:
    """Each way in which `new` may pass where `old` fails. `files` are those that exist after the change."""
    found = list(_step_losses(old.steps, new.steps))
    found += [f"it no longer runs on {device}" for device in old.devices if device not in new.devices]
    found += [f"it masks {selector}" for selector in new.mask if selector not in old.mask]
    if old.covers != new.covers:
        dropped = sorted(set(matching(old.covers, files)) - set(matching(new.covers, files)))
        found += [f"it no longer covers {path}" for path in dropped[:10]]
    if new.gate not in ("", old.gate):
        found.append(f"it runs only in the gate {new.gate}")
    if new.session != old.session:
        found.append(f"its session is {new.session}, and was {old.session}")
    return found


def _step_losses(old: tuple[Step, ...], new: tuple[Step, ...]) -> Iterator[str]:
    """Assertions may be added anywhere, and actions at the end. An action in between can cover up a fault."""
    kept = 0
    for step in new:
        if kept < len(old) and step == old[kept]:
            kept += 1
        elif step.expects_failure:
            yield f"it lets a request fail: {step}"
        elif kept < len(old) and step.verb not in ASSERTIONS:
            yield f"it has a new or different action: {step}"
    if kept < len(old):
        yield f"it lost or changed step {kept + 1}: {old[kept]}"
