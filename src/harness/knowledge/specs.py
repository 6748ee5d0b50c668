"""Check a spec: one file for one idea, to which each planning skill adds its sections."""

from __future__ import annotations

from harness.knowledge.citations import Tree
from harness.knowledge.outline import Section, heading_key, sections
from harness.system.documents.parsing import parse_markdown
from harness.system.errors import BadInput
from harness.system.text import count

# Each skill, and the headings that it leaves. A spec may have any of the parts, but none by halves.
PARTS = {
    "brief": ("Problem", "User", "Success"),
    "shape": ("Scope", "Non-goals", "Edge cases"),
    "design": ("Options", "Decision"),
    "prototype": ("Prototype",),
    "ground": ("Conflicts", "Reuse"),
}
SUMMARY_WORDS = 400
_HEADINGS = {heading_key(heading): heading for headings in PARTS.values() for heading in headings}

Fault = tuple[int, str]


def check_spec(tree: Tree, source: bytes, file: str) -> str:
    """Says which parts the spec has."""
    document, body = parse_markdown(source, file, "spec")
    outline = sections(body, file, document.body_line)
    found: dict[str, Section] = {}
    faults: list[Fault] = []
    for section in outline:
        if (heading := _HEADINGS.get(section.key)) and found.setdefault(heading, section) is not section:
            faults.append((section.line, f"'{heading}' appears twice. Join the two sections."))
    parts = [part for part, headings in PARTS.items() if any(heading in found for heading in headings)]
    if not parts:
        faults.append((1, "There is no section to plan from. Add '## Scope', '## Non-goals' and '## Edge cases'."))
    faults += _gaps(parts, found) + _limits(found)
    if not _is_history(tree, file):
        faults += _ungrounded(tree, [found[heading] for heading in PARTS["ground"] if heading in found])
    if faults:
        raise BadInput("\n".join(f"{file}:{line}: {problem}" for line, problem in sorted(faults)))
    questions = len(open_questions(source, file))
    return f"spec with {', '.join(parts)}" + (f"; {count(questions, 'open question')}" if questions else "")


def open_questions(source: bytes, file: str) -> list[str]:
    document, body = parse_markdown(source, file, {"type": "object"})
    asked = [section for section in sections(body, file, document.body_line) if section.key == "openquestions"]
    return [item.text for section in asked for item in section.items if item.text.strip("*_. ") != "None"]


def _gaps(parts: list[str], found: dict[str, Section]) -> list[Fault]:
    faults = []
    for part in parts:
        sibling = next(found[heading] for heading in PARTS[part] if heading in found)
        for heading in PARTS[part]:
            if heading not in found:
                faults.append((sibling.line, f"'{sibling.heading}' goes with '## {heading}'. Add that section."))
            elif not found[heading].passages:
                faults.append((found[heading].line, f"'{heading}' is empty. Fill it in."))
    return faults


def _limits(found: dict[str, Section]) -> list[Fault]:
    faults = []
    summary = [found[heading] for heading in PARTS["brief"] if heading in found]
    words = sum(len(passage.text.split()) for section in summary for passage in section.passages)
    if words > SUMMARY_WORDS:
        faults.append((summary[0].line, f"Problem, User and Success take {words} words. Cut them to {SUMMARY_WORDS}."))
    if (options := found.get("Options")) and max(options.subheadings, len(options.items)) < 2:
        faults.append((options.line, "A choice needs two options. Give each a '###' heading or a list item."))
    return faults


def _ungrounded(tree: Tree, claims: list[Section]) -> list[Fault]:
    faults = []
    for passage in (passage for section in claims for passage in section.passages):
        if gone := tree.vanished(passage):
            fix = "Correct the path. Write a file that is still to come without backticks."
            faults += [(passage.line, f"`{path}` does not exist. {fix}") for path in gone]
        elif passage.is_item and not tree.cited(passage) and not passage.text.lstrip("*_").startswith("None"):
            faults.append((passage.line, "This cites no file that exists. Add its path in backticks, or remove it."))
    return faults


def _is_history(tree: Tree, file: str) -> bool:
    """A committed spec describes the code as it was then, and the work that it asked for moves files."""
    committed = tree.repo.resolve(f"HEAD:{file}")
    return committed is not None and committed == tree.repo.attempt("hash-object", "--", file).stdout.strip()
