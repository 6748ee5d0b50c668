"""What `init` says of a command that did not work: why not, and the likely fix."""

from __future__ import annotations

import re
import textwrap

from harness.gates.report import Report
from harness.onboarding.proposal import Project
from harness.system.text import count

SHOWN_LINES = 8
# rustfmt's, and that of a unified diff.
_DIFF_HEADING = re.compile(r"^(?:Diff in|--- .*\n\+\+\+) (?:\./|b/)?([^\s:]+)", re.MULTILINE)
_LIKELY = {
    r"([\w.-]+): (?:command )?not found|env: .?([\w.-]+).?: No such file|no such (?:sub)?command: .([\w-]+)": (
        "Install {}, or put it on PATH."
    ),
    r"No module named '?([\w.]+)|Cannot find (?:module|package) '([^']+)": "Have `setup` install or build {}.",
    r"(?i)requires[ -]python|requires a different python|no interpreter found|does not satisfy python": (
        "Install the version of Python that the project asks for."
    ),
    r"EBADENGINE|UNSUPPORTED_ENGINE|engine .node. is incompatible": "Install the Node that the project asks for.",
    r"pkg-config|\.h: No such file|Failed to build": "Install the system libraries that its dependencies build on.",
    r"(?i)connection refused|ECONNREFUSED|could not connect": "Start the service that it needs.",
    r"(?i)could not resolve|ENOTFOUND|EAI_AGAIN|dns error|no such host": "It needs a host that is out of reach.",
    r"timed out after": "It may wait for input or watch for changes. If it is only slow, `harness check` waits longer.",
}


def output(report: Report) -> str:
    faults = [f"{finding.summary}\n{finding.detail}".strip() for finding in report.findings if finding.blocks]
    return "\n".join(faults) or report.summary


def likely_fix(said: str, otherwise: str) -> str:
    for pattern, fix in _LIKELY.items():
        if found := re.search(pattern, said):
            return fix.format(*filter(None, found.groups()))
    return otherwise


def no_setup(said: str) -> str:
    fix = likely_fix(said, "Correct `setup` in the config.")
    return f"`setup` fails in a clean checkout, so no gate was tried, and none can pass.\n{_quoted(said)}\n{fix}"


def other_setup(command: str, said: str) -> str:
    fact = f"`setup` is a second choice, which may lack something, because `{command}` fails."
    return f"{fact}\n{_quoted(said)}\n{likely_fix(said, '')}".strip()


def no_submodules(said: str) -> str:
    return (
        f"`setup` fetches no submodules, because one cannot be had.\n{_quoted(said, 4)}\n"
        "Workspaces get those that your own checkout has: git submodule update --init --recursive"
    )


def newer_runner(report: Report) -> str:
    fact = "`setup` upgrades the test runner, because the version that the project asks for cannot run here."
    return f"{fact}\n{_quoted(output(report), 4)}"


def project_left_out(project: Project, said: str) -> str:
    fix = likely_fix(said, "Mend its install.")
    place = f"The {project.stack} project in {project.folder or 'the top folder'}"
    lacking = f"Then add `{project.shell(' && '.join(project.setup))}` to `setup`, and its gates."
    return f"{place} has no gate, because it cannot be installed.\n{_quoted(said)}\n{fix} {lacking}"


def check_left_out(name: str, command: str, report: Report) -> str:
    fix = likely_fix(output(report), "Mend what it reports, or narrow it to the files that are clean.")
    said = _quoted(_without_diffs(output(report)))
    return (
        f"There is no {name} gate, because it fails on the untouched project and would stop all work.\n"
        f"{said}\n{fix} Then add under `gates`:\n  {name}:\n    run: {_in_yaml(command)}"
    )


def replaced(name: str, command: str, report: Report) -> str:
    return f"The gate {name} does not run `{command}`, which did worse here.\n{_quoted(output(report), 4)}"


def member_left_out(name: str, command: str, report: Report) -> str:
    return (
        f"There is no gate {name}, because `{command}` passes no test. A change to that package runs the whole "
        f"workspace's tests.\n{_quoted(output(report))}"
    )


def loose_tests_left_out(command: str, report: Report) -> str:
    return (
        f"The Python tests have no gate, because `{command}` passes none of them. The build's own tests have one.\n"
        f"{_quoted(output(report), 4)}\nIf they need the build first, add a gate that runs both."
    )


def no_results(name: str, command: str, report: Report) -> str:
    fix = likely_fix(output(report), "Correct the gate's command, `setup` or `env` in the config.")
    return (
        f"The gate {name} cannot judge, because `{command}` does not get through its tests. It is kept, so that no "
        f"work merges untested.\n{_quoted(output(report))}\n{fix}"
    )


def red_tests(name: str, red: int, report: Report) -> str:
    advice = report.findings[-1].detail
    return (
        f"The gate {name} has {count(red, 'failing test')} on the untouched project. It is kept, and work waits until "
        f"a person mends or accepts what fails.\n{advice}"
    )


def proves_less(name: str) -> str:
    return (
        f"The gate {name} sees only its command's exit status, which proves less: a test that is skipped or deleted "
        "goes unnoticed.\nHave the command write a JUnit file, and name it: `{tests: COMMAND, junit: [FILE]}`."
    )


def _without_diffs(said: str) -> str:
    """A formatter's output ends in a scrap of some diff. The lines that name the files say more."""
    places = _DIFF_HEADING.findall(said)
    if places and said.splitlines()[-1].startswith(("+", "-", " ")):
        return f"It would rewrite {', '.join(dict.fromkeys(places))}, and perhaps other files."
    return said


def _quoted(said: str, room: int = SHOWN_LINES) -> str:
    lines = [line[:200] for line in said.splitlines() if line.strip()]
    return textwrap.indent("\n".join(lines[-room:]), "  | ")


def _in_yaml(command: str) -> str:
    is_plain = re.fullmatch(r"[\w.][^:#\n]*", command)
    return command if is_plain else "'" + command.replace("'", "''") + "'"
