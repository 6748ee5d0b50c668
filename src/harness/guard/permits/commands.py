"""Judge a shell script: each program that it would start, and each file that it would open."""

from __future__ import annotations

import os
import re
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from harness.guard import rules as team_rules
from harness.guard.options import Options
from harness.guard.permits import file_tools, servers, trace
from harness.guard.permits.denial import Denied, collected, rule_for, shown
from harness.guard.permits.project_commands import ProjectCommands, scripts_in
from harness.guard.permits.spellings import RUN_SCRIPT, readings
from harness.guard.permits.territory import Territory
from harness.guard.shell.command import Command
from harness.guard.shell.state import State, known

MAX_SCRIPT_DEPTH = 4  # of scripts of package.json that run one another
# git's commands that reach outside the workspace's own history, or change what all worktrees share.
_BEYOND_GIT = re.compile(
    r"(push|clone|send-\w+|credential\S*|daemon|gc|prune|maintenance|bisect run|submodule foreach"
    r"|remote (add|remove|rm|rename|set-\w+)|worktree (add|move|remove|prune))( .*)?",
    re.DOTALL,
)


@dataclass(frozen=True)
class Shell:
    """What one agent may run."""

    territory: Territory
    project: ProjectCommands | None  # None for an agent that only reads
    harness_commands: frozenset[str]
    variables: dict[str, str] = field(default_factory=dict)
    refused: list[dict[str, str]] = field(default_factory=list)  # the config's `guard.refuse`

    def denials(self, script: str, cwd: str, depth: int = 0) -> list[Denied]:
        followed = trace.follow(script, cwd, self.variables)
        found = [Denied(str(hazard)) for hazard in followed.effects.hazards]
        for command in followed.seen:
            with collected(found):
                self.territory.user_rules.check_command(command.argv)
                self._check_team_rules(command)
        if found:
            return found  # and no entry of `allow` would help
        for command in followed.programs:
            with collected(found):
                self._check(command, followed.programs, depth)
        for word, folder, writes in followed.opened:
            check = self.territory.check_write if writes else self.territory.check_read
            with collected(found):
                check(word, folder)
        return found

    def _check_team_rules(self, command: Command) -> None:
        """Apply the team's rules to other spellings of the command. The guard has matched it as typed."""
        typed = readings(command.argv)
        spelt = [Command(words, State(command.cwd), {}) for words in typed]
        for entry in self.refused:
            wanted = [" ".join(words) for words in readings(entry["command"].split())]
            if any(team_rules.matches(rule, each) for rule in wanted for each in spelt):
                fact = f"{shown(command.argv)} breaks this repository's rule against `{entry['command']}`."
                raise Denied(f"{fact} {entry['message']}")

    def _check(self, command: Command, beside: list[Command], depth: int) -> None:
        if command.name == "harness":
            self._check_harness(command)
        elif file_tools.is_ordinary(command):
            is_listed = self.project is not None and self.project.lists(command.argv)
            file_tools.check(command, self.territory, reads_anywhere=is_listed)
        elif command.name == "git" and not _is_beyond_git(command):
            self._check_git(command)
        elif self.project is None:
            raise Denied(f"{shown(command.argv)} does more than read.")
        else:
            self._check_program(command, self.project, beside, depth)

    def _check_harness(self, command: Command) -> None:
        verbs = Options(command.argv[1:], "as=", ordered=True).operands[:1]
        if verbs and verbs[0] not in self.harness_commands and "--help" not in command.argv:
            listed = ", ".join(sorted(self.harness_commands))
            raise Denied(f"`harness {verbs[0]}` is not for your role, whose commands are: {listed}.")

    def _check_git(self, command: Command) -> None:
        options = _git_options(command)
        for folder in options.values("C") or ["."]:
            self.territory.check_read(folder, command.cwd)
        for word in options.operands:
            if word.startswith("--output="):
                self.territory.check_write(word.partition("=")[2], command.cwd)
            elif "--no-index" in options.operands:
                self.territory.check_read(word, command.cwd)

    def _check_program(self, command: Command, project: ProjectCommands, beside: list[Command], depth: int) -> None:
        self.territory.check_folder(command.cwd, shown(command.argv))
        own_servers = servers.Servers(self.territory, self.variables.get("PORT", ""))
        if project.allows(command.argv, Path(command.cwd or "")) or servers.is_dev_server(command.argv):
            self._check_arguments(command, project)
            if _installs_outside(command, beside, self.territory) and not project.names_bare_pip():
                raise Denied(f"{shown(command.argv)} would install outside your workspace. Use .venv/bin/python.")
        elif command.name in servers.CLIENTS:
            own_servers.check_request(command)
        elif command.name in servers.KILLERS:
            own_servers.check_kill(command, beside)
        elif self._is_allowed_script(command, depth):
            self._check_arguments(command, project)
        else:
            raise Denied(f"{shown(command.argv)} is not among the commands that you may run.", rule_for(command.argv))

    def _check_arguments(self, command: Command, project: ProjectCommands) -> None:
        """Refuse arguments that name a file outside the agent's reach, which a formatter would change."""
        for word in (word.rpartition("=")[2].partition("::")[0] for word in command.argv[1:]):
            is_named = any(word in line.split() for line in (*project.checks, project.setup, *project.allow))
            if known(word) and word != "/" and not is_named and os.path.exists(command.path(word) or ""):
                self.territory.check_read(word, command.cwd)

    def _is_allowed_script(self, command: Command, depth: int) -> bool:
        """A script of package.json, such as `test:unit`, that runs only what the agent may run itself."""
        run = next((words for words in readings(command.argv) if words[:2] == RUN_SCRIPT and words[2:]), None)
        chooses = r"-[rwCF]|workspaces?|--(prefix|filter|dir|cwd|recursive|workspaces?)(=.*)?"
        if run is None or depth >= MAX_SCRIPT_DEPTH or any(re.fullmatch(chooses, word) for word in command.argv):
            return False
        cwd, name = Path(command.cwd or ""), run[2]
        folder = next((each for each in (cwd, *cwd.parents) if (each / "package.json").is_file()), cwd)
        scripts = scripts_in(folder)
        lines = [str(scripts.get(each, "")) for each in (f"pre{name}", name, f"post{name}")]
        return name in scripts and not self.denials("\n".join(lines), str(folder), depth + 1)


def _git_options(command: Command) -> Options:
    return Options(command.argv[1:], "C= c= git-dir|C= work-tree|C= namespace= config-env=", ordered=True)


def _is_beyond_git(command: Command) -> bool:
    words = _git_options(command).operands
    if words[:1] == ["config"]:
        options = Options(words[1:], "f|file= type= default=")
        changes = options.has("add", "unset", "unset-all", "replace-all", "remove-section", "rename-section", "edit")
        return changes or (len(options.operands) > 1 and options.operands[0] != "get")
    return not known(*words[:1]) or bool(_BEYOND_GIT.fullmatch(" ".join(words)))


def _installs_outside(command: Command, beside: list[Command], territory: Territory) -> bool:
    """Whether it is the user's own pip, because no virtual environment of the workspace is in use."""
    changes = any(words[:2] in (["pip", "install"], ["pip", "uninstall"]) for words in readings(command.argv))
    if not changes or not re.fullmatch(r"(pip|python)[\d.]*", command.name):
        return False
    if any(each.name in ("source", ".") and each.argv[-1].endswith("activate") for each in beside):
        return False
    program = command.argv[0] if "/" in command.argv[0] else shutil.which(command.name, path=command.env.get("PATH"))
    return not (program and territory.holds(Path(command.path(program) or "/")))
