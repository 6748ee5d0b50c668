"""Walk a graph."""

from collections.abc import Callable, Iterable, Mapping
from graphlib import TopologicalSorter


def reachable(starts: Iterable[str], links: Callable[[str], Iterable[str]]) -> list[str]:
    """The starts, then all that their links lead to. Each comes once, the nearest first."""
    found = list(dict.fromkeys(starts))
    seen = set(found)
    for name in found:
        new = [other for other in dict.fromkeys(links(name)) if other not in seen]
        found += new
        seen.update(new)
    return found


def waves(needs: Mapping[str, Iterable[str]]) -> list[list[str]]:
    """The names in each wave need only those of earlier waves, and keep their order."""
    place = {name: number for number, name in enumerate(needs)}
    sorter = TopologicalSorter(needs)
    sorter.prepare()
    found = []
    while ready := sorter.get_ready():
        found.append(sorted(ready, key=place.__getitem__))
        sorter.done(*ready)
    return found
