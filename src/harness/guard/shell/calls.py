"""Resolve a simple command to what it runs: a function, a builtin, a wrapper, another shell or a program."""

from __future__ import annotations

from harness.guard.limits import MAX_NESTING, TooComplex
from harness.guard.options import Options
from harness.guard.shell import builtins, compound, wrappers
from harness.guard.shell.command import Command
from harness.guard.shell.flow import Body, Flow
from harness.guard.shell.state import EITHER, UNKNOWN, Outcome, State, absolute, known, merged, unknown
from harness.guard.shell.syntax import Stage

MAX_RUNS = 200  # how many runs of one `xargs` or `find -exec` are followed


def prepare(flow: Flow, stage: Stage, state: State) -> Body:
    """Expand the words now, as the shell does before it opens any redirect."""
    argv = flow.words(state).fields(stage.word_nodes(flow.script))
    nodes = [node for node in stage.node.children if node.type == "variable_assignment"]
    env = {name: " ".join(items) for name, items in (compound.assignment(flow, node, state) for node in nodes)}
    return lambda states: call(flow, argv, states[0], env) if argv else states


def call(flow: Flow, argv: list[str], state: State, env: dict[str, str], fed: bool = False) -> list[State]:
    if len(flow.calling) > MAX_NESTING:
        raise TooComplex(f"nests more than {MAX_NESTING} deep")
    flow.step()
    command = Command(argv, state, state.environment() | env)
    command.fed = fed
    flow.calling.append(argv[0])
    ends = _function(flow, command, state) if _is_function(flow, state) else _program(flow, command, state)
    flow.calling.pop()
    return ends


def _is_function(flow: Flow, state: State) -> bool:
    # A function that calls its own name wraps the program of that name, or recurses; one level tells all.
    *outer, name = flow.calling
    return name in state.functions and name not in outer and outer[-1:] != ["command"]


def _function(flow: Flow, command: Command, state: State) -> list[State]:
    script, body = state.functions[command.argv[0]]
    arguments, exported = state.get("@") or (), state.exported
    _enter(state, command.argv[1:], command.env)
    ends = flow.within(script, [body], [state])
    for end in ends:
        end.set_arguments(list(arguments))
        end.exported -= command.env.keys() - exported
        end.leaving = "" if end.leaving == "return" else end.leaving
    return ends


def _enter(state: State, arguments: list[str], env: dict[str, str]) -> None:
    state.set_arguments(arguments)
    for name, value in env.items():
        state.set(name, value)
    state.exported |= frozenset(env)


def _program(flow: Flow, command: Command, state: State) -> list[State]:
    flow.machine.see(command, state)
    name, args = command.name, command.argv[1:]
    if wrapped := wrappers.unwrap(command.argv):
        return _wrapped(flow, command, wrapped, state)
    if name == "eval":
        return flow.source(" ".join(args), [state])
    if name in ("source", ".") and args and (text := _written(flow, args[0], state)):
        return flow.source(text, [state])
    if found := _script(flow, command, state):
        return shell(flow, *found, state, command.env)
    state.last = builtins.run(flow, name, args, state) or flow.run(command, state)
    state.printed += (state.last,)
    return [state]


def shell(flow: Flow, text: str, arguments: list[str], state: State, env: dict[str, str]) -> list[State]:
    """Run a script in a new shell, which sees only what was exported."""

    def body(states: list[State]) -> list[State]:
        (child,) = states
        child.variables, child.stops_on_error = {}, False
        _enter(child, arguments, env)
        return flow.program(text, child)

    return flow.subshell([state], body)


def _script(flow: Flow, command: Command, state: State) -> tuple[str, list[str]] | None:
    """The text and the arguments of the script that a shell would run, where they can be seen."""
    if command.name in ("script", "su"):
        text = Options(command.argv[1:], "c|command=").value("command") or ""
        return (text, []) if text else None
    if command.name not in wrappers.SHELLS:
        text = _written(flow, command.argv[0], state) if "/" in command.argv[0] else ""
        first = text.partition("\n")[0]
        return (text, command.argv[1:]) if text and (not first.startswith("#!") or "sh" in first) else None
    options = wrappers.shell_options(command.argv)
    operands = options.operands
    if options.has("n"):
        return None
    prefix = "set -e\n" if options.has("e") else ""
    if options.has("c"):
        return (prefix + operands[0], operands[2:]) if operands else None
    if options.has("s") or operands[:1] in ([], ["-"]):
        text, state.stdin = state.stdin(), unknown
        return prefix + text, operands
    text = _written(flow, operands[0], state)
    return (prefix + text, operands[1:]) if text else None


def _written(flow: Flow, word: str, state: State) -> str:
    """A script that this same call wrote. Those already on disk are judged by their effect, afterwards."""
    path = absolute(state.cwd, word)
    return flow.machine.read(path, state) if path and ("file", path) in state.world else ""


def _wrapped(flow: Flow, command: Command, wrapped: wrappers.Wrapped, state: State) -> list[State]:
    env = {name: value for name, value in command.env.items() if name not in wrapped.options.values("unset")}
    env |= wrapped.env
    argv = wrapped.argv
    if command.name in ("command", "builtin", "time"):
        return call(flow, argv, state, env, command.fed)
    if argv[0] == "-c":  # flock FILE -c SCRIPT
        argv = ["sh", *argv]
    elif command.name == "parallel":
        argv, items = (argv[: argv.index(":::")], argv[argv.index(":::") + 1 :]) if ":::" in argv else (argv, None)
        line = " ".join(argv)
        if "{}" not in line:
            line += " {}"
        lines = state.stdin().splitlines() if items is None else items
        return call_each(flow, [["sh", "-c", line.replace("{}", item)] for item in lines[:MAX_RUNS]], state, env)
    elif command.name in ("watch", "env") and " " in argv[0]:
        argv = ["sh", "-c", " ".join(argv)]

    def body(states: list[State]) -> list[State]:
        if folder := wrapped.options.value("chdir"):
            states[0].cwd = command.path(folder)
        if command.name != "xargs":
            return call(flow, argv, states[0], env, command.fed)
        text, states[0].stdin = UNKNOWN if wrapped.options.has("arg-file") else state.stdin(), unknown
        return call_each(flow, _batches(argv, wrapped.options, text), states[0], env)

    return flow.subshell([state], body)


def call_each(flow: Flow, argvs: list[list[str]], state: State, env: dict[str, str]) -> list[State]:
    states = [state]
    for argv in argvs[:MAX_RUNS]:
        states = merged([end for each in states for end in call(flow, argv, each, env, fed=True)])
    for each in states:
        each.last = Outcome(EITHER) if len(argvs) > MAX_RUNS else Outcome()
    return states


def _batches(argv: list[str], options: Options, text: str) -> list[list[str]]:
    """The commands that `xargs` would build from its input."""
    mark = options.value("I") or options.value("J") or (options.has("replace") and (options.value("replace") or "{}"))
    if options.has("null"):
        items = text.split("\0")
    else:
        items = [line.strip() for line in text.splitlines()] if mark or options.has("delimiter") else text.split()
    items = [item if known(item) else UNKNOWN for item in items if item]
    if mark:
        return [[word.replace(mark, item) for word in argv] for item in items[: MAX_RUNS + 1]]
    if "1" in (options.value("max-args"), options.value("L")):
        return [[*argv, item] for item in items[: MAX_RUNS + 1]]
    return [argv + items] if items or not options.has("no-run-if-empty") else []
