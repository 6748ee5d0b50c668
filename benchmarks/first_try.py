"""Whether `init --yes` and then `check` work untouched, on each git clone in a folder, and what `check` costs.

    python benchmarks/first_try.py FOLDER [NAME...]

It runs each project's own install and tests, so read them first. The clones are copied, and never changed.

A project works if a harmless change passes, a break fails, and the break does not pass with its tests deleted. A
break makes one file's functions raise an error, and counts only if the bare test command notices it. The project's own
commands are the config's, run bare for the first time in a checkout of their own.
Exits 1 if any project does not work.
"""

import json
import os
import re
import resource
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from string import Template

import yaml

HARNESS = Path(__file__).resolve().parents[1] / "bin/harness"
CONFIG = ".harness/config.yaml"
SECONDS = 1800
TRIES = 6  # files to break, before giving up on finding one that the tests notice
# In a class or an object. Not a constructor, where `super()` has to come first.
METHOD = (
    r"^[ \t]+(?:(?:public|private|protected|static|override|async|get|set) )*[*#]?"
    r"(?!(?:if|for|while|switch|catch|with|return|await|constructor)\b)[\w$]+(?:<.*>)? ?\([^()\n]*\)(?:: [^=\n]*?)?"
)
# By a file's ending: what opens a function's body, and the statement to put there.
BREAKS = {
    (".py",): (r"(?m)^( *)(?:async )?def \w+\([^)]*\)[^:\n]*:\n", r'\g<0>\1    raise RuntimeError("broken")\n'),
    (".js", ".mjs", ".cjs", ".ts", ".tsx"): (
        r"(?m)(\bfunction\b.*\).*|=>|^\)(: .*)?|" + METHOD + r") ?\{$",
        r'\g<0> throw new Error("broken");',
    ),
    (".go",): (r"(?m)^func .*\{$", r'\g<0> panic("broken");'),
    (".rs",): (r"(?m)^ *(pub )?fn .*\{$", r'\g<0> assert!(std::env::args().count() == 0, "broken");'),
    (".rb",): (
        r"(?m)^[ \t]*def [\w.]+[?!=]?(?!.*\) *= )(\([^;#\n]*\)| [\w*&][^;#\n]*(?<![,(\[{]))?$",
        r'\g<0>; raise "broken"',
    ),
    (".php",): (r"\bfunction \w+\([^)]*\)[^{;]*\{", r'\g<0> throw new \\Exception("broken");'),
    (".java",): (r"(?m)^ *public [\w<>\[\] ]+ \w+\(.*\{$", r'\g<0> if (true) throw new RuntimeException("broken");'),
    (".c", ".cc", ".cpp", ".h"): (r"(?m)^\w[^;=#{}]*\)\s*\{$", r"\g<0> __builtin_trap();"),
}
TEST = re.compile(r"(^|/)(tests?|testing|spec|__tests__)[/.]|(^|/)test[_-]|[._-](test|spec)s?\.|Test\.\w+$")
ASIDE = re.compile(
    r"(^|/)(\.|docs?/|examples?/|bench|scripts?/|website/|migrations/)|noxfile|setup\.py|\.conf(ig)?\.|\.d\.ts"
)


@dataclass
class Outcome:
    fault: str = ""  # empty if the project works
    is_excluded: bool = False  # nothing can be said of it, for the reason in `fault`
    passes_broken_code: bool = False
    init: float = 0
    install: float = 0
    own: float = 0
    first: float = 0
    second: float = 0

    @property
    def is_first_cheap(self):
        return self.first <= self.install + 2 * self.own

    @property
    def is_second_cheap(self):
        return self.second <= 1.2 * self.own + 1


def cpu_seconds():
    """What every command so far has used. Unlike the clock, it changes little with the machine's load."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


class Clone:
    def __init__(self, source, root, log):
        self.root, self.log = root, log
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(("CLAUDE", "ANTHROPIC"))}
        self.env |= {f"GIT_{who}_{key}": "dev" for who in ("AUTHOR", "COMMITTER") for key in ("NAME", "EMAIL")}
        self.env["HARNESS_CLAUDE"] = "false"
        subprocess.run(["git", "clone", "-q", source, root], check=True)

    def run(self, *argv, env=None):
        """The exit status, standard output and seconds."""
        began = cpu_seconds()
        options = {"capture_output": True, "text": True, "errors": "replace", "stdin": subprocess.DEVNULL}
        done = subprocess.run(argv, cwd=self.root, env=self.env | (env or {}), timeout=SECONDS, **options)
        if argv[0] != "git":
            print(
                "$",
                *argv,
                f"\n{done.stdout[-8000:]}{done.stderr[-8000:]}exit {done.returncode}",
                file=self.log,
                flush=True,
            )
        return done.returncode, done.stdout, cpu_seconds() - began

    def git(self, *args):
        status, out, _ = self.run("git", "-c", "core.hooksPath=/dev/null", "-c", "commit.gpgSign=false", *args)
        assert not status, args
        return out

    def commit(self, files):
        for name, text in files.items():
            (self.root / name).write_text(text)
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", "chore: change")

    def check(self):
        """The exit status, each gate's report and seconds."""
        status, out, seconds = self.run(HARNESS, "check", "--json")
        return status, json.loads(out)["gates"] if out else [], seconds

    def bare(self, config, commands):
        """Whether they all pass, and their seconds."""
        known = self.env | {"PWD": str(self.root), "HARNESS_WORKSPACE": "bare", "CI": "true"}
        env = {name: Template(value).safe_substitute(known) for name, value in config.get("env", {}).items()}
        runs = [self.run("sh", "-c", command, env=known | env) for command in commands]
        return not any(status for status, _, _ in runs), sum(seconds for _, _, seconds in runs)


def broken(name, text):
    for endings, (opening, statement) in BREAKS.items():
        if name.endswith(endings):
            return re.sub(opening, statement, text)
    return text


def sources(clone):
    """The files that can be broken, those with most functions first."""
    names = [name for name in clone.git("ls-files").splitlines() if not TEST.search(name) and not ASIDE.search(name)]
    names = [name for name in names if name.endswith(sum(BREAKS, ())) and (clone.root / name).is_file()]
    texts = {name: (clone.root / name).read_text(errors="replace") for name in names}
    sizes = {name: len(broken(name, text)) - len(text) for name, text in texts.items()}
    return {name: texts[name] for name in sorted(filter(sizes.get, names), key=lambda name: -sizes[name])[:TRIES]}


def a_break(bare, config, suites, installs_anew=False):
    """One broken file that the project's own tests notice. Its second half is tried first, so that it still loads."""
    for name, text in sources(bare).items():
        whole = broken(name, text)
        half = text.find("\n", len(text) // 2) + 1
        for version in dict.fromkeys((text[:half] + broken(name, text[half:]), whole)):
            (bare.root / name).write_text(version)
            if installs_anew:
                bare.git("clean", "-xdffq")
                bare.bare(config, [config.get("setup", "true")])
            is_green = all(bare.bare(config, [suite])[0] for suite in suites)
            (bare.root / name).write_text(text)
            if not is_green:
                return {name: version}
    # The tests may run on what the install built or copied.
    return {} if installs_anew or "setup" not in config else a_break(bare, config, suites, installs_anew=True)


def failing_files(clone, reports):
    """The files of the tests that failed, or every test file where the runner names none."""
    tests = [name for name in clone.git("ls-files").splitlines() if TEST.search(name)]
    named = {finding["file"] for report in reports for finding in report["findings"]}
    return [name for name in tests if name in named] or [name for name in tests if name.endswith(sum(BREAKS, ()))]


def measure(source, folder, log):
    clone, outcome = Clone(source, folder / "work", log), Outcome()
    if not clone.git("branch", "--show-current"):
        clone.git("switch", "-qC", "main")
    status, _, outcome.init = clone.run(HARNESS, "init", "--yes")
    if status:
        return Outcome(f"init exited {status}")
    clone.git("add", "-f", CONFIG)  # as init advises, where the project ignores it
    clone.commit({})
    config = yaml.safe_load((clone.root / CONFIG).read_text())
    suites = [gate.get("tests") or gate["run"] for name, gate in config["gates"].items() if name.startswith("tests")]
    if not suites:
        return Outcome("no tests gate")
    bare = Clone(clone.root, folder / "bare", log)
    clone.git("switch", "-qc", "work")

    # A blank line at the end of a source file would trouble a formatter, and a new file at the top troubles none.
    for number, cost in enumerate(("first", "second")):
        clone.commit({"harmless.txt": f"Note {number}.\n"})
        status, reports, seconds = clone.check()
        setattr(outcome, cost, seconds)
        if status:
            stopped = [
                f"{each['gate']} {each['status']}" for each in reports if each["status"] not in ("passed", "skipped")
            ]
            return Outcome(f"a harmless change: {', '.join(stopped) or f'exit {status}'}", init=outcome.init)
    ran = [config["gates"].get(report["gate"], {}) for report in reports if report["status"] == "passed"]
    commands = [line for gate in ran if (line := gate.get("tests") or gate.get("run"))]
    _, outcome.install = bare.bare(config, [config.get("setup", "true")])
    is_green, outcome.own = bare.bare(config, commands)
    if not sources(bare):
        return Outcome("this script can break none of its files", is_excluded=True)
    if not is_green or not (files := a_break(bare, config, suites)):
        # Not left out: `init` chose these commands, and may have chosen some that prove nothing.
        outcome.fault = "its gates notice none of the breaks" if is_green else "its commands are red when run bare"
        outcome.passes_broken_code = is_green
        return outcome

    # A linter may mind the break too, so only the tests gates count.
    clone.commit(files)
    reports = [report for report in clone.check()[1] if report["gate"].startswith("tests")]
    if not any(report["status"] == "failed" for report in reports):
        outcome.fault = "a break does not fail"
    else:
        clone.git("rm", "-q", "--ignore-unmatch", "--", *failing_files(clone, reports) or ["none"])
        clone.commit({})
        reports = [report for report in clone.check()[1] if report["gate"].startswith("tests")]
    if all(report["status"] in ("passed", "skipped") for report in reports):
        outcome.fault, outcome.passes_broken_code = outcome.fault or "a break passes with its tests deleted", True
    return outcome


def main(folder, *names):
    logs, outcomes = Path(tempfile.mkdtemp(prefix="first-try-")), []
    print(f"Each project's output is in {logs}")
    print(f"{'CPU seconds':28}{'init':>7}{'install':>8}{'own':>7}{'first':>7}{'second':>7}")
    for source in [Path(folder, name) for name in names] or sorted(each.parent for each in Path(folder).glob("*/.git")):
        with tempfile.TemporaryDirectory() as scratch, (logs / f"{source.name}.log").open("w") as log:
            try:
                outcome = measure(source.resolve(), Path(scratch), log)
            except subprocess.TimeoutExpired:
                outcome = Outcome(f"a command took over {SECONDS} seconds")
            except subprocess.CalledProcessError:
                outcome = Outcome("it cannot be cloned", is_excluded=True)
        outcomes.append(outcome)
        times = f"{outcome.init:7.1f}{outcome.install:8.1f}{outcome.own:7.1f}{outcome.first:7.1f}{outcome.second:7.1f}"
        print(f"{source.name:28}{times}  {'left out: ' * outcome.is_excluded}{outcome.fault or 'works'}", flush=True)
    counted = [each for each in outcomes if not each.is_excluded]
    working = [each for each in counted if not each.fault]
    unsound = sum(each.passes_broken_code for each in counted)
    first, second = sum(each.is_first_cheap for each in working), sum(each.is_second_cheap for each in working)
    print(f"{len(working)} of {len(counted)} work, and {unsound} pass broken code.")
    print(f"A first check within one install and two runs: {first} of {len(working)}")
    print(f"A second within 1.2 runs and a second: {second} of {len(working)}")
    return len(working) < len(counted)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if sys.argv[1:] else __doc__)
