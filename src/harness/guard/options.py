"""Split a command's arguments into options and operands, as getopt and git do."""

from __future__ import annotations


class Options:
    """`spec` lists the options that matter, such as "f|force m|message= u? dry-run".

    Each is known by its last name. `=` takes a value, and `?` takes one only when attached. A long name may be
    shortened, and `--no-NAME` cancels it. With `ordered`, the first operand ends the options.
    """

    def __init__(self, args: list[str], spec: str = "", *, ordered: bool = False) -> None:
        self._known: dict[str, tuple[str, str]] = {}
        for entry in spec.split():
            names = entry.rstrip("=?").split("|")
            self._known.update(dict.fromkeys(names, (names[-1], entry[-1])))
        self.given: dict[str, list[str]] = {}
        self.operands: list[str] = []
        self.dashes: int | None = None  # how many operands came before `--`
        self._rest = args[::-1]
        while self._rest:
            word = self._rest.pop()
            if word == "--":
                self.dashes = len(self.operands)
                break
            if word.startswith("--"):
                self._long(word[2:])
            elif word.startswith("-") and word != "-":
                self._short(word[1:])
            else:
                self.operands.append(word)
                if ordered:
                    break
        self.operands += self._rest[::-1]

    def has(self, *names: str) -> bool:
        return any(name in self.given for name in names)

    def value(self, name: str) -> str | None:
        return self.given[name][-1] if name in self.given else None

    def values(self, name: str) -> list[str]:
        return self.given.get(name, [])

    def _long(self, word: str) -> None:
        name, equals, value = word.partition("=")
        if name not in self._known:
            if name.startswith("no-") and name[3:] in self._known:
                self.given.pop(self._known[name[3:]][0], None)
                return
            longer = {entry for known, entry in self._known.items() if known.startswith(name)}
            name = longer.pop()[0] if len(longer) == 1 else name
        name, takes = self._known.get(name, (name, ""))
        if takes == "=" and not equals and self._rest:
            value = self._rest.pop()
        self.given.setdefault(name, []).append(value)

    def _short(self, letters: str) -> None:
        for index, letter in enumerate(letters):
            name, takes = self._known.get(letter, (letter, ""))
            value = letters[index + 1 :] if takes in ("=", "?") else ""
            if takes == "=" and not value and self._rest:
                value = self._rest.pop()
            self.given.setdefault(name, []).append(value)
            if takes in ("=", "?"):
                return
