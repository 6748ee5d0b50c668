"""Match a team's rule, such as `npm install` or `terraform apply -auto-approve`, against a parsed command."""

from __future__ import annotations

from fnmatch import fnmatchcase

from harness.guard.shell.command import Command


def matches(rule: str, command: Command) -> bool:
    """The program is the same, the rule's words lead its operands, and the rule's options appear anywhere."""
    program, *wanted = rule.split()
    if program != command.name:
        return False
    args = command.argv[1:]
    options = [word for word in wanted if word.startswith("-")]
    words = [word for word in wanted if word not in options]
    return all(_has_option(option, args) for option in options) and _leads(words, args)


def _has_option(option: str, args: list[str]) -> bool:
    if any(fnmatchcase(word, option) or word.startswith(f"{option}=") for word in args):
        return True
    # `-rf` is also `-fr` and `-r -f`.
    letters = "".join(word[1:] for word in args if word.startswith("-") and word[1:].isalpha() and len(word) <= 5)
    return option[1:].isalpha() and len(option) <= 4 and set(option[1:]) <= set(letters)


def _leads(words: list[str], args: list[str]) -> bool:
    pending, may_be_value = words[::-1], False
    for word in args:
        if not pending:
            break
        if word.startswith("-"):
            may_be_value = "=" not in word
            continue
        if fnmatchcase(word, pending[-1]):
            pending.pop()
        elif not may_be_value:
            return False
        may_be_value = False
    return not pending
