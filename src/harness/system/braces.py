"""`a.{js,ts}` stands for `a.js` and `a.ts`, in a shell and in a list of patterns."""

import re


def expand(word: str, steps: int) -> list[str] | None:
    """The words that the braces stand for. None if that takes more than `steps`, about two for each word."""
    done: list[str] = []
    pending = [word]
    for _ in range(steps):
        if not pending:
            return done
        word = pending.pop()
        if match := re.search(r"\{([^{},]*,[^{}]*)\}", word):
            pending += [word[: match.start()] + item + word[match.end() :] for item in reversed(match[1].split(","))]
        else:
            done.append(word)
    return None
