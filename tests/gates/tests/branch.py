"""A repository with one tests gate, and pieces of work that each start from its main branch."""

import os
import shutil
from pathlib import Path

from end_to_end.github.programs import conda
from support import tools

_JAVA = ("default-jdk-headless", "junit4")
_MAVEN = ("maven", "libsurefire-java", "libmaven-compiler-plugin-java", "libmaven-resources-plugin-java")
# For each stack, the programs that it needs and the packages that bring them.
DEBIAN = {
    "ruby": {"rake": ("rake", "ruby-minitest", "ruby-test-unit"), "rspec": ("ruby-rspec",)},
    "phpunit": {"phpunit": ("phpunit",)},
    "gradle": {"gradle": (*_JAVA, "gradle")},
    "cmake": {"cmake": ("cmake",), "make": ("make",), "cc": ("gcc", "libc6-dev")},
    "meson": {"meson": ("meson",), "cc": ("gcc", "libc6-dev")},
    "automake": {"automake": ("automake",), "make": ("make",), "cc": ("gcc", "libc6-dev")},
}


class Verdict:
    def __init__(self, done):
        self.text = done.text
        (self.gate,) = [gate for gate in done.json["gates"] if gate["gate"] == "tests"]
        self.summary, self.findings = self.gate["summary"], self.gate["findings"]
        self.suite_runs = self.gate["details"].get("suite_runs")
        tests = self.gate["details"].get("tests", {})
        self.counts, self.names = tests.get("counts"), tests.get("names")

    def held(self, kind):
        return [finding["test"] for finding in self.findings if finding["hold"] == kind]


class Branch:
    def __init__(self, box):
        self.box = box
        self.log = box.folder / "ran.log"
        self.log.touch()
        box.env |= {"RAN": str(self.log), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}

    def base(self, files, command="python -m pytest -q", gate=None, **config):
        ignored = {".gitignore": "node_modules\n.venv\ntarget\n__pycache__\n.turbo\n"}
        self.box.opt_in(ignored | files, gates={"tests": {"tests": command, **(gate or {})}}, **config)

    def work(self, changes):
        """Commit on a fresh branch. A change is a file's text, None to delete it, or (old, new) to edit it."""
        self.box.git("checkout", "-q", "-B", "work", "main")
        files = dict(changes)
        for name, change in changes.items():
            if isinstance(change, tuple):
                text = (self.box.root / name).read_text()
                assert change[0] in text, f"{name} has no {change[0]!r}"
                files[name] = text.replace(*change)
        return self.box.commit(files)

    def check(self, expect, changes=None, *options):
        if changes is not None:
            self.work(changes)
        self.log.write_text("")
        return Verdict(self.box.harness("check", "--json", *options, expect=expect))

    def ran(self):
        """What tests wrote to $RAN during the last check."""
        return self.log.read_text().split()

    def use(self, *programs):
        """Put these on PATH, and give the user a node_modules folder that git ignores."""
        env, home = self.box.env, Path.home()
        if {"node", "make"} & set(programs):
            env["PATH"] += f":{tools.system('make').parent}:{Path(shutil.which('node')).parent}"
        if "node" in programs:
            modules = tools.npm("runners")
            env["PATH"] = f"{modules / '.bin'}:{env['PATH']}"  # before any pnpm or Yarn of the machine's
            env |= {"npm_config_update_notifier": "false", "TURBO_TELEMETRY_DISABLED": "1", "DO_NOT_TRACK": "1"}
            (self.box.root / "node_modules/.bin").mkdir(parents=True)
            for package in ("vitest", "ava", "tape", "@playwright"):
                (self.box.root / "node_modules" / package).symlink_to(modules / package)
        if "uvu" in programs:
            modules = tools.npm("uvu")
            env["PATH"] += f":{Path(shutil.which('node')).parent}:{modules / '.bin'}"
            env["NODE_PATH"] = str(modules)
        for program, packages in (each for name in programs for each in DEBIAN.get(name, {}).items()):
            tools.system(program, *packages)
        if "maven" in programs:
            tools.system("mvn", *_JAVA, *_MAVEN, library="/usr/share/maven-repo/org/apache/maven/surefire")
        if {"maven", "gradle"} & set(programs):
            env["JAVA_TOOL_OPTIONS"] = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"  # short runs gain nothing from more
        if "nextest" in programs:
            env["PATH"] += f":{conda('cargo-nextest')}"
        if "go" in programs:
            env["PATH"] += f":{tools.system('go', 'golang-go').parent}"
            env |= {"GOCACHE": str(tools.TOOLS / "go-cache"), "GOPROXY": "off", "CGO_ENABLED": "0"}
        if "cargo" in programs:
            cargo = shutil.which("cargo", path=f"{os.environ['PATH']}:{home}/.cargo/bin") or tools.system("cargo")
            env["PATH"] += f":{Path(cargo).parent}"
            env |= {"RUSTUP_HOME": os.environ.get("RUSTUP_HOME", str(home / ".rustup")), "CARGO_NET_OFFLINE": "true"}
