"""Whether a change makes an existing scenario prove less than it did."""

from __future__ import annotations

import re
from collections.abc import Iterator

from harness.gates.browser.scenarios import ASSERTIONS, Scenario, Step
from harness.system.globs import matching
from harness.system.record import Json

_NAMED_BY_THEIR_TEXT = ("heading", "button", "link", "cell", "columnheader", "tab", "option", "menuitem")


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
    if new.storage != old.storage:
        found.append("it starts with other things in web storage")
    return found


def _step_losses(old: tuple[Step, ...], new: tuple[Step, ...]) -> Iterator[str]:
    """Assertions may be added anywhere, and actions at the end. An action in between can cover up a fault."""
    kept = 0
    for step in new:
        if kept < len(old) and _proves(step, old[kept]):
            kept += 1
        elif step.expects_failure:
            yield f"it lets a request fail: {step}"
        elif kept < len(old) and step.verb not in ASSERTIONS:
            yield f"it has a new or different action: {step}"
    if kept < len(old):
        yield f"it lost or changed step {kept + 1}: {old[kept]}"


def _proves(new: Step, old: Step) -> bool:
    """Whether `new` is the step `old`, or a stricter one."""
    if new.verb != old.verb:
        return False
    if new.verb == "see":
        return _is_narrower(new.args, old.args)
    if new.verb == "not_see":
        return _is_narrower(old.args, new.args)  # it rules out more
    if new.verb == "see_url":
        start, star, rest = old.args["url"].partition("*")
        return new == old or bool(star and not rest and new.args["url"].startswith(start))
    if new.verb == "open":
        return new == old or (not new.expects_failure and old.args == {"path": new.args["path"]})
    if new.verb == "drag":
        return all(_is_same_element(new.args[end], old.args[end]) for end in old.args)
    return _is_same_element(new.args, old.args)


def _is_same_element(new: Json, old: Json) -> bool:
    """An action has one match, so saying where that is changes nothing."""
    new, old = _placed_alike(new, old)
    added = new.keys() - old.keys()
    return new == old or ("nth" not in old and added <= {"within", "near"} and old.items() <= new.items())


def _is_narrower(new: Json, old: Json) -> bool:
    """Whether a page that shows `new` always shows `old`."""
    new, old = _placed_alike(new, old)
    if "count" in old:
        return new == old  # two in one column may be three on the page
    if "nth" in old:
        return new.keys() - old.keys() <= {"state", "value", "count"} and old.items() <= new.items()
    if "text" not in new and "name" in new and new.get("role") in _NAMED_BY_THEIR_TEXT:
        new = new | {"text": new["name"]}
    if "text" in old and _holds_words(new.get("text", ""), old["text"]):
        new = new | {"text": old["text"]}
    return old.items() <= new.items()


def _placed_alike(one: Json, other: Json) -> tuple[Json, Json]:
    """`near: Done` and `within: Done` name the same part of the page."""

    def placed(element: Json) -> Json:
        if "within" in element or "near" not in element:
            return element
        return {key: value for key, value in element.items() if key != "near"} | {"within": {"text": element["near"]}}

    return (one, other) if "near" in one and "near" in other else (placed(one), placed(other))


def _holds_words(text: str, words: str) -> bool:
    return bool(re.search(rf"(?<!\S){re.escape(words)}[.,:;!?]?(?!\S)", text, re.IGNORECASE))
