"""Run a test command with the adapters attached, and collect what they recorded.

They are attached through the environment, so they reach a runner behind any number of scripts and task runners.
"""

from __future__ import annotations

import json
import os
import re
import shlex
import shutil
import sys
from collections.abc import Collection, Iterator
from functools import cache
from pathlib import Path

from harness.config.settings import Gate
from harness.gates.tests import automake, build_tools, junit, printed
from harness.gates.tests.results import AUTOMAKE, JUNIT, MAVEN, Case, Run, Test
from harness.gates.tests.runners.record import BUN_REPORT, BUSY, MAX_MESSAGES, has_failures
from harness.system.git import Repo
from harness.system.globs import matching
from harness.system.text import digest, failure, plain, tail
from harness.workspaces.provision import Site

RUNNERS = Path(__file__).with_name("runners")
SHIMMED = (
    *("go", "cargo", "ctest", "meson", "bun", "node"),
    *("python", "python3", "pytest", "coverage", "uv", "poetry", "pdm", "pipenv"),
)
# A task runner would replay an old log in place of a run, hide these variables, or stop at the first red package.
TASK_RUNNERS = {
    "TURBO_FORCE": "true",
    "TURBO_ENV_MODE": "loose",
    "TURBO_DAEMON": "false",
    "NX_SKIP_NX_CACHE": "true",
    "npm_config_bail": "false",
    "pnpm_config_bail": "false",
    "TOX_OVERRIDE": "testenv.pass_env+=PYTHONPATH;env_run_base.pass_env+=PYTHONPATH",
}
# Addresses, thread numbers and temporary folders, which would make one failure look like two.
_PASSING_DETAIL = re.compile(r"(?<= at )0x[0-9a-f]+|(?<=' \()\d+(?=\) panicked)|(?<=/pytest-)\d+(?=/)")
_PLAIN_PART = re.compile(r"""(?:[^'"`\\(){}|;&#\n]|>&\d|'[^']*'|"[^"\\`(]*")+""")
_RUST_FRAME = re.compile(r"^ +\d+: .*\n +at /rustc/.*\n", re.M)


@cache
def version() -> str:
    """Changes with the adapters, whose names for tests may change with them."""
    return digest(*(file.read_text() for file in sorted([*RUNNERS.glob("*.*"), *RUNNERS.glob("node/*")])))


def record(site: Site, gate: Gate, others: list[Path], only: Collection[Test] | None) -> Run:
    """Run the gate's command, asking for no more than the files of `only`. `others` are the other checkouts."""
    # The same folder each time, because a changed PATH can void a build cache.
    folder = site.path.with_name(site.path.name + ".recording")
    variables = _attach(folder, site, others, only, carry_on=gate.kind == "tests")
    # A task's `verify` may start any runner, so there the JUnit files are read beside the adapters' records.
    attached = gate.junit is None or (gate.kind == "verify" and bool(gate.junit))
    if not attached:
        # The runner keeps its own reporters, and Python still imports the checkout's own code.
        variables = {**TASK_RUNNERS, "PYTHONPATH": variables["PYTHONPATH"], BUSY: "junit"}
    clone = Repo(site.path, site.path / ".git")
    built = build_tools.reports(clone) if attached else {}
    for stale in {*_reports(site.path, gate), *(report for reports in built.values() for report in reports)}:
        stale.unlink()
    result = site.run(_past_red_parts(gate, folder), gate.timeout, **variables)

    records = [_read(file, site.path) for file in sorted((folder / "records").iterdir())]
    status = result.status
    if attached:
        built = build_tools.reports(clone)
        records += [(tool, _cases_of(tool, reports, clone), True) for tool, reports in built.items()]
        red_folders = {report.parent for report in built.get(MAVEN, ()) if has_failures(report)}
        if not status and gate.kind == "tests" and build_tools.hid_a_failure(plain(result.output), len(red_folders)):
            status = 1
    records += [(JUNIT, junit.read(report, site.path), True) for report in _reports(site.path, gate)]

    def cleaned(text: str) -> str:
        text = _without_frames(plain(text[-100_000:]), folder)
        return site.anywhere(_PASSING_DETAIL.sub("...", text))

    def tidy() -> Iterator[Case]:
        root, room = str(site.path), MAX_MESSAGES
        place = cache(lambda file: os.path.relpath(file, root) if file else "")
        for file, name, outcome, message in (case for _, cases, _ in records for case in cases):
            if message:
                room -= 1
            shown = failure(cleaned(message), 1500) if message and room > 0 else ""
            yield Case(place(file), name.replace(root, "."), outcome, shown)

    return Run.of(
        tidy(),
        runners=sorted({runner for runner, _, _ in records}),
        unfinished=sorted({runner for runner, _, closed in records if not closed}),
        passes=[sum(case.outcome in ("passed", "flaky") for case in cases) for _, cases, _ in records],
        status=status,
        timed_out=result.timed_out,
        output=tail(cleaned(result.output), 3000),
        seconds=result.seconds,
        printed=[] if records else sorted(printed.counts(result.output).items()),
    )


def _attach(
    folder: Path, site: Site, others: list[Path], only: Collection[Test] | None, carry_on: bool
) -> dict[str, str]:
    env, adapters = site.env, folder / "harness_runners"
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(RUNNERS, adapters, ignore=shutil.ignore_patterns("__pycache__"), copy_function=shutil.copyfile)
    for made in ("bin", "records", "reports", "node_modules"):
        (folder / made).mkdir()
    (adapters / "shim.sh").chmod(0o755)
    for name in SHIMMED:
        if shutil.which(name, path=env.get("PATH")):
            (folder / "bin" / name).symlink_to(adapters / "shim.sh")

    # A command line holds only so much, and a test with no known file cannot be asked for.
    selective = only is not None and all(file and not (site.path / file).is_dir() for file, _ in only)
    files = sorted({file for file, _ in only or ()})
    names = sorted({name for _, name in only or ()})
    plan = {
        "root": str(site.path),
        "files": files if selective and len(files) <= 500 else None,
        "names": names if selective and all(names) else None,
        "carry_on": carry_on,
    }
    quoted = [json.dumps(str(adapters / "node" / name), ensure_ascii=False) for name in ("preload.cjs", "for_node.cjs")]
    preload = f"--require {quoted[0]} --test-reporter={quoted[1]} --test-reporter-destination=stdout"
    settings = {"folder": str(folder), "python": sys.executable, "preload": preload, "wrapper": _wrapper(folder)}
    written = {
        "plan.json": json.dumps(plan),
        "checkouts": "\0".join(map(str, [site.path, *others])),
        "settings.sh": "".join(f"{name}={shlex.quote(value)}\n" for name, value in settings.items()),
        # Vite refuses to read a file outside the project, but leaves one under node_modules to Node.
        "node_modules/for_vitest.mjs": 'export { default } from "../harness_runners/node/for_vitest.mjs";\n',
        "harness.ini": f"auto_prepend_file='{adapters / 'for_phpunit.php'}'\n",
        "sitecustomize.py": "import sys\nif sys.version_info >= (3, 8):\n"
        "    from harness_runners import python\n    python.start()\n",
    }
    for name, text in written.items():
        (folder / name).write_bytes(os.fsencode(text))

    def first(name: str, ours: object, separator: str) -> dict[str, str]:
        return {name: separator.join(filter(None, [str(ours), env.get(name)]))}

    ruby = first("RUBYOPT", f"-r{adapters / 'for_ruby.rb'}", " ")
    if re.search(r"\s", str(adapters)):
        # RUBYOPT has no quotes. This way is second best, because a command may set a RUBYLIB of its own.
        ruby = first("RUBYOPT", "-rharness_runners/for_ruby", " ") | first("RUBYLIB", folder, ":")

    return {
        **TASK_RUNNERS,
        **first("PATH", folder / "bin", ":"),
        **first("PYTHONPATH", folder, ":"),
        **first("NODE_OPTIONS", preload, " "),
        **first("BUN_OPTIONS", f"--reporter=junit --reporter-outfile={BUN_REPORT}", " "),
        **ruby,
        **build_tools.variables(env, carry_on),
        "PHP_INI_SCAN_DIR": f"{env.get('PHP_INI_SCAN_DIR', '')}:{folder}",  # an empty entry is PHP's own folder
        BUSY: "",
    }


def _wrapper(folder: Path) -> str:
    """Python that calls the adapter named in its first argument."""
    return (
        f"import sys; sys.path.append({str(folder)!r}); "
        "sys.exit(__import__('harness_runners.' + sys.argv[1], fromlist=['main']).main(*sys.argv[2:]))"
    )


def _past_red_parts(gate: Gate, folder: Path) -> str:
    """The gate's command. With `junit`, each part of a plain `a && b` may fail if it wrote its failures down."""
    parts = gate.tests.strip().split("&&")
    if not gate.junit or gate.kind != "tests" or not parts[1:] or not all(map(_PLAIN_PART.fullmatch, parts)):
        return gate.tests
    excuse, kept = (
        shlex.join([sys.executable, "-I", "-S", "-c", _wrapper(folder), "for_junit", question, *gate.junit])
        for question in ("excuse", "kept")
    )
    return " && ".join([*(f"{{ {part} || {excuse}; }}" for part in parts), kept])


def _reports(root: Path, gate: Gate) -> list[Path]:
    """The JUnit files in the checkout. Those that are there before the run, even committed ones, are stale."""
    clone, listing = Repo(root, root / ".git"), ("--cached", "--others", "-x", "node_modules/", "-x", ".venv/")
    if gate.junit is not None:
        names = matching(gate.junit, clone.names("ls-files", *listing))
    else:
        names = clone.names("ls-files", *listing, "-x", "target/", "--", f":(glob)**/{BUN_REPORT}")
    return [root / name for name in names if (root / name).is_file()]


def _cases_of(tool: str, reports: dict[Path, Path], clone: Repo) -> list[Case]:
    if tool == AUTOMAKE:
        return [case for report in reports for case in automake.read(report, clone.root)]
    find = junit.class_finder(clone.root, clone.names("ls-files"))
    return [case for report, module in reports.items() for case in junit.read(report, clone.root, module, find)]


def _read(file: Path, root: Path) -> tuple[str, list[Case], bool]:
    """A record's runner, its cases, and whether it was closed. A kill can leave half of a last line."""
    runner, *rows = json.loads(b"[" + b",".join(file.read_bytes().split(b"\n")[:-1]) + b"]") or ["the runner"]
    cases = []
    for row in filter(None, rows):
        cases += junit.read(Path(row["report"]), root, Path(row["folder"])) if isinstance(row, dict) else [Case(*row)]
    return runner, cases, rows[-1:] == [None]


def _without_frames(text: str, folder: Path) -> str:
    """Without the lines of a stack trace that are the runner's own."""
    noise = ("node:internal", "node:async_hooks", "node_modules/", str(folder))
    lines = _RUST_FRAME.sub("", text).splitlines()
    return "\n".join(line for line in lines if not (line.lstrip().startswith("at ") and any(n in line for n in noise)))
