"""Secrets that only their context gives away, for lessons: those are drawn from transcripts, and committed."""

from __future__ import annotations

import re
from collections.abc import Iterable

from harness.system.secrets import formats, masking
from harness.system.text import one_line

_NAME = r"(?:secret|token|api[_-]?key|access[_-]?key|private[_-]?key|_key|passw(?:or)?d|passphrase|_pass|credentials?)"
_VALUE = r"""([^\s"'`,;&()<>{}\[\]\\$]{6,500})(?![^\s"'`,;&)<>}\]\\])"""
# Guesses from the context. They would hide honest code in a diff, and are right for a transcript.
_GUESSES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"""{_NAME}\\?["']?(?:[ \t]*[=:][ \t]*|[ \t]+is[ \t]+)\\?["'`]?{_VALUE}""",
        rf"""--[a-z-]{{0,20}}{_NAME}[ \t]+["']?{_VALUE}""",
        rf"\b(?:bearer|basic|authorization: token)[ \t]+{_VALUE}",
        r"\b(eyJ[\w-]{8,2000}\.eyJ[\w-]{8,4000}\.[\w-]*)",
    )
]
_CERTAIN = [
    re.compile(r"://[^\s/:@]{0,100}:([^\s/@$]{4,200})@"),
    re.compile(r"""(?:SECRET|TOKEN|_KEY|PASSW(?:OR)?D|_PASS)=["']?([^\s"'$`\\]{8,500})"""),
]


class Redactor:
    """The masker, with whatever it has learned from some texts."""

    def __init__(self) -> None:
        self._values: set[str] = set()

    def learn(self, texts: Iterable[str]) -> None:
        """Whatever these texts show to be a secret is masked from now on, wherever it appears."""
        for text in texts:
            self._values.update(found.value for found in formats.find_likely(text))
            self._values.update(value for pattern in _GUESSES for value in pattern.findall(text) if _is_odd(value))
            certain = (value for pattern in _CERTAIN for value in pattern.findall(text))
            self._values.update(value for value in certain if _is_odd(value) or len(value) >= 12)
        self._values = {value for value in self._values if masking.MASK not in value}

    def __call__(self, text: str) -> str:
        return masking.mask(text, self._values)

    def first_leak(self, text: str) -> tuple[int, str] | None:
        """The number of the first line that holds a secret, and that line without it."""
        pairs = enumerate(zip(text.split("\n"), self(text).split("\n"), strict=False), 1)
        return next(((number, one_line(clean, 400)) for number, (line, clean) in pairs if line != clean), None)


def _is_odd(value: str) -> bool:
    """Not a word, a number, a name from code or a path."""
    mixed = re.search(r"[A-Za-z]", value) and re.search(r"[\d!@#%^*+]", value)
    return bool(mixed) and not value.startswith(("/", "./", "~/"))
