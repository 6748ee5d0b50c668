"""The commands that change the shell itself."""

from __future__ import annotations

import os
import re
from fnmatch import fnmatchcase

from harness.guard.options import Options
from harness.guard.shell.flow import Flow
from harness.guard.shell.state import EITHER, FAILED, LIKELY, OK, UNKNOWN, Outcome, State, absolute, known


def run(flow: Flow, name: str, args: list[str], state: State) -> Outcome | None:
    if name in ("cd", "pushd", "popd"):
        return _change_folder(flow, name, Options(args).operands, state)
    if name in ("break", "continue", "return", "exit"):
        state.leaving = name
        return Outcome(OK if args in ([], ["0"]) else FAILED, "")
    if name in ("test", "["):
        return test(flow, args[:-1] if name == "[" else args, state)
    if name == "set":
        _set(args, state)
    elif name == "trap":
        state.traps += tuple(args[:1] if args[1:] else ())
    elif name == "shift":
        state.set_arguments(list(state.get("@") or ())[int(args[0][:4]) if args and args[0].isdecimal() else 1 :])
    elif name in ("read", "mapfile", "readarray"):
        names = Options(args, "d= n= p= t= u=" if name == "read" else "d= n=").operands
        lines = state.stdin().splitlines() if len(names) == 1 else [UNKNOWN]
        for variable in names:
            state.set(variable, *(lines[:1] if name == "read" else lines))
        return Outcome(EITHER, "")
    elif name not in ("true", ":", "false"):
        return None
    return Outcome(FAILED if name == "false" else OK, "")


def _set(args: list[str], state: State) -> None:
    options = Options(args, "o=", ordered=True)
    if options.has("e") or "errexit" in options.values("o"):
        state.stops_on_error = True
    elif args[:1] == ["+e"]:
        state.stops_on_error = False
    elif options.dashes is not None:
        state.set_arguments(options.operands)


def _change_folder(flow: Flow, name: str, operands: list[str], state: State) -> Outcome:
    if name == "popd":
        if not state.folders:
            return Outcome(FAILED, "")
        target, state.folders = state.folders[-1], state.folders[:-1]
    elif operands in ([], ["-"]):
        target = absolute(state.cwd, "".join(state.get("OLDPWD" if operands else "HOME") or UNKNOWN))
    else:
        target = absolute(state.cwd, operands[0])
    if target and flow.machine.exists(target, state) is False:
        return Outcome(FAILED, "")
    if name == "pushd":
        state.folders += (state.cwd,)
    state.set("OLDPWD", state.cwd or UNKNOWN)
    state.cwd = target
    return Outcome(LIKELY, "")


def test(flow: Flow, args: list[str], state: State) -> Outcome:
    answer = _holds(flow, args, state) if known(*args) and len(args) < 50 and sum(map(len, args)) < 2_000 else None
    return Outcome(EITHER if answer is None else OK if answer else FAILED, "")


def _holds(flow: Flow, args: list[str], state: State) -> bool | None:
    for operator, decisive in (("||", True), ("-o", True), ("&&", False), ("-a", False)):
        if operator in args[1:]:
            at = args.index(operator, 1)
            sides = (_holds(flow, args[:at], state), _holds(flow, args[at + 1 :], state))
            return decisive if decisive in sides else None if None in sides else not decisive
    match args:
        case ["!", *rest]:
            answer = _holds(flow, rest, state)
            return None if answer is None else not answer
        case ["-n" | "-z" as operator, text]:
            return bool(text) == (operator == "-n")
        case ["-d" | "-e" | "-f" as operator, word] if path := absolute(state.cwd, word):
            exists = flow.machine.exists(path, state)
            return None if exists and operator != "-e" and os.path.isdir(path) != (operator == "-d") else exists
        case [left, "=" | "==" | "!=" as operator, right]:
            return (left == right or fnmatchcase(left, right)) != (operator == "!=")
        case [left, "=~", right]:
            is_plain = re.fullmatch(r"\^?(\(([\w/-]+\|)*[\w/-]+\))?[\w/-]*\$?", right)
            return bool(re.search(right, left)) if is_plain else None
    return None
