"""Walk a graph."""

from collections.abc import Callable, Iterable


def reachable(starts: Iterable[str], links: Callable[[str], Iterable[str]]) -> list[str]:
    """The starts, then all that their links lead to. Each comes once, the nearest first."""
    found = list(dict.fromkeys(starts))
    seen = set(found)
    for name in found:
        new = [other for other in dict.fromkeys(links(name)) if other not in seen]
        found += new
        seen.update(new)
    return found
