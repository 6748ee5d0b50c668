"""Choose the team rules and knowledge-base entries that one piece of work needs."""

from __future__ import annotations

from contextlib import suppress

from harness.knowledge.pages import Page, committed_pages
from harness.knowledge.path_index import PathIndex
from harness.system import globs
from harness.system.git import Repo
from harness.system.text import at_most, one_line, plain

BUDGET = 8000  # bytes of pages in a brief, which must also fit a diff into the 30,000 that Claude Code shows
MAX_NAMED = 20


def for_brief(repo: Repo, commit: str, role: str, paths: list[str]) -> str:
    """Markdown for `role`, or "" when nothing applies. `paths` are file names or globs; none means unknown.

    `commit` is the protected branch's, so that work cannot rewrite what it is judged by.
    """
    pages, problems = committed_pages(repo, commit)
    pages = [page for page in pages if page.is_for(role)]
    if pages and paths:
        pages = _relevant(pages, paths, repo.files(commit))
    # The sort is stable, so the closest entries stay ahead. With no paths to go by, the general ones lead.
    pages.sort(key=lambda page: (not page.is_rule, not paths and bool(page.paths)))
    return _render(pages, problems)


def _relevant(pages: list[Page], paths: list[str], files: list[str]) -> list[Page]:
    """The pages that cover any of the paths: the general ones first, then from the narrowest to the widest."""
    names = [path.removeprefix("./") for path in paths]
    patterns = [name for name in set(names) - set(files) if "*" in name or "." not in name.rpartition("/")[2]]
    # A glob also stands for files that do not exist yet, so its own text counts as a name.
    touched, everything = PathIndex([*names, *_matching(patterns, files)]), PathIndex(files)
    wider = set(_matching(patterns, [pattern for page in pages for pattern in page.paths]))
    return sorted(
        (page for page in pages if not page.paths or wider.intersection(page.paths) or touched.matching(page.paths)),
        key=lambda page: len(everything.matching(page.paths)),
    )


def _matching(patterns: list[str], names: list[str]) -> list[str]:
    # A file's name need not be a valid pattern.
    with suppress(ValueError):
        return globs.matching(patterns, names)
    return []


def _render(pages: list[Page], problems: list[str]) -> str:
    sections: dict[str, list[str]] = {"Team rules": [], "Knowledge base": []}
    left_out, room = [], BUDGET
    for page in pages:
        name = f"{page.title} ({page.file})" if page.title else page.file
        scope = f"Applies to: {', '.join(page.paths)}\n\n" if page.paths else ""
        text = f"### {name}\n\n{scope}{page.body}"
        if (size := len(text.encode(errors="replace"))) > room:
            left_out.append(name)
            continue
        room -= size
        sections["Team rules" if page.is_rule else "Knowledge base"].append(text)
    parts = [part for heading, texts in sections.items() if texts for part in (f"## {heading}", *texts)]
    if (left_out or problems) and not parts:
        parts.append("## Knowledge base")
    if left_out:
        parts.append(_listed("Left out for size. Read the ones that bear on your work:", left_out))
    if problems:
        parts.append(_listed("Left out because they cannot be read. This is not yours to fix:", problems))
    return plain("\n\n".join(parts))


def _listed(heading: str, lines: list[str]) -> str:
    return "\n- ".join([heading, *map(one_line, at_most(lines, MAX_NAMED, " under .harness/"))])
