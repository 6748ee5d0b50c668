"""Programs that run another command: `env`, `timeout`, `sudo`, `uv run`, `bash -c` and their kind."""

from __future__ import annotations

from harness.guard.options import Options

SHELLS = frozenset({"sh", "bash", "zsh", "dash", "ksh", "ash"})
# Each wrapper's options that take a value, and how many operands come before the command.
_WRAPPERS = {
    "arch": ("", 0),
    "builtin": ("", 0),
    "bundle exec": ("", 0),
    "bunx": ("", 0),
    "busybox": ("", 0),
    "caffeinate": ("t= w=", 0),
    "chronic": ("", 0),
    "command": ("", 0),
    "conda run": ("n|name= p|prefix= cwd|chdir=", 0),
    "coproc": ("", 0),
    "cross-env": ("", 0),
    "devbox run": ("", 0),
    "direnv exec": ("", 1),
    "doas": ("u=", 0),
    "dotenv": ("e= f= v=", 0),
    "env": ("u|unset= C|chdir=", 0),
    "exec": ("a=", 0),
    "flock": ("w|timeout= E|conflict-exit-code=", 1),
    "gtimeout": ("s|signal= k|kill-after=", 1),
    "hatch run": ("", 0),
    "ionice": ("c|class= n|classdata=", 0),
    "mise exec": ("C|cd|chdir=", 0),
    "nice": ("n|adjustment=", 0),
    "nocorrect": ("", 0),
    "noglob": ("", 0),
    "nohup": ("", 0),
    "npm exec": ("p|package=", 0),
    "npx": ("p|package=", 0),
    "op run": ("env-file=", 0),
    "parallel": ("j|jobs= P=", 0),
    "pdm run": ("", 0),
    "pipenv run": ("", 0),
    "pixi run": ("e|environment=", 0),
    "pnpm exec": ("", 0),
    "poetry run": ("", 0),
    "setsid": ("", 0),
    "stdbuf": ("i|input= o|output= e|error=", 0),
    "strace": ("o= e= s=", 0),
    "sudo": ("u|user= g|group= p|prompt= C= D|chdir=", 0),
    "taskset": ("", 1),
    "time": ("f|format= o|output=", 0),
    "timeout": ("s|signal= k|kill-after=", 1),
    "unbuffer": ("", 0),
    "uv run": ("with= p|python= project= group= extra= package= env-file= directory|chdir=", 0),
    "uvx": ("from= with= p|python=", 0),
    "watch": ("n|interval=", 0),
    "xargs": (
        "I= i|replace? n|max-args= L= P|max-procs= d|delimiter= a|arg-file= s= E= J= 0|null r|no-run-if-empty",
        0,
    ),
    "yarn exec": ("", 0),
}


class Wrapped:
    """One wrapper taken off: `argv` is the tail that it runs."""

    def __init__(self, options: Options, argv: list[str]) -> None:
        self.options = options
        self.env: dict[str, str] = {}
        for word in argv:
            name, equals, value = word.partition("=")
            if not (equals and name.isidentifier()):
                break
            self.env[name] = value
            argv = argv[1:]
        self.argv = argv


def program(word: str) -> str:
    return word.rpartition("/")[2].removesuffix(".exe")


def unwrap(argv: list[str]) -> Wrapped | None:
    name = program(argv[0])
    if name not in _WRAPPERS:
        name = " ".join([name, *argv[1:2]])
        if name not in _WRAPPERS:
            return None
    spec, skipped = _WRAPPERS[name]
    options = Options(argv[name.count(" ") + 1 :], spec, ordered=True)
    if name == "command" and options.has("v", "V"):
        return None
    if name == "mise exec" and "--" in options.operands:
        skipped = options.operands.index("--") + 1
    wrapped = Wrapped(options, options.operands[skipped:])
    return wrapped if wrapped.argv else None


def shell_options(argv: list[str]) -> Options:
    """A shell's options. With `c`, the first operand is the script."""
    words = ["-o" if word == "+o" else word for word in argv[1:]]
    return Options(words, "o= O= rcfile= init-file=", ordered=True)
