"""Faults in a plugin that `claude plugin validate --strict` lets through, and that the host then ignores in silence."""

import json
import os
import re

import yaml

from plugin import prompts

# Only the keys that the host honours in a plugin. It ignores an agent's hooks, mcpServers and permissionMode.
AGENT_KEYS = {"name", "description", "tools", "disallowedTools", "model", "effort", "maxTurns", "skills", "isolation"}
AGENT_KEYS |= {"color", "background"}
SKILL_KEYS = {"name", "description", "when_to_use", "argument-hint", "disable-model-invocation", "user-invocable"}
SKILL_KEYS |= {"allowed-tools", "arguments", "model", "effort", "context", "agent"}
GROUP_KEYS = {"matcher", "hooks"}
HANDLER_KEYS = {"type", "command", "args", "timeout", "onFailure", "if", "async", "asyncRewake", "statusMessage"}
TOOLS = {"Agent", "AskUserQuestion", "Bash", "Edit", "Glob", "Grep", "Monitor", "NotebookEdit", "Read", "SendMessage"}
TOOLS |= {"Skill", "TaskStop", "TodoWrite", "ToolSearch", "WebFetch", "WebSearch", "Write"}
VALUES = {
    "model": ("opus", "sonnet", "haiku", "inherit"),
    "isolation": ("worktree",),
    "disable-model-invocation": (True, False),
}


def faults(root):
    found = [f"hooks/hooks.json: {fault}" for fault in _hooks(root)]
    for allowed, files in ((AGENT_KEYS, prompts.agents(root)), (SKILL_KEYS, prompts.skills(root))):
        for name, path in files.items():
            found += [f"{path.relative_to(root)}: {fault}" for fault in _frontmatter(root, name, path, allowed)]
    for path in prompts.pages(root):
        found += [f"{path.relative_to(root)}: {fault}" for fault in _references(root, path)]
    found += [f"skills/{path.name}: no SKILL.md" for path in root.glob("skills/*") if not (path / "SKILL.md").exists()]
    return found


def _unknown(keys, allowed):
    return [f"unknown key {key}" for key in keys if key not in allowed]


def _hooks(root):
    for groups in json.loads((root / "hooks/hooks.json").read_text())["hooks"].values():
        for group in groups:
            yield from _unknown(group, GROUP_KEYS)
            for handler in group.get("hooks", []):
                yield from _unknown(handler, HANDLER_KEYS)
                script = re.search(r'\$\{CLAUDE_PLUGIN_ROOT\}/([^"]+)', handler["command"])
                name = re.search(r'(?:^handler=|" )(\w+);', handler["command"])[1]
                if not os.access(root / script[1], os.X_OK):
                    yield f"no executable script {script[0]}"
                elif not (root / f"src/harness/hooks/{name}.py").exists():
                    yield f"no handler {name}"


def _frontmatter(root, name, path, allowed):
    keys = prompts.keys(path)
    yield from _unknown(keys, allowed)
    written = [key.value for key, _ in next(yaml.compose_all(path.read_text().split("\n---")[0])).value]
    yield from (f"repeated key {key}" for key in keys if written.count(key) > 1)
    if keys.get("name") != name:
        yield f"name is not {name}"
    if not keys.get("description"):
        yield "no description"
    yield from (f"unknown {key} {keys[key]}" for key in VALUES if key in keys and keys[key] not in VALUES[key])
    for key in ("tools", "disallowedTools", "allowed-tools"):
        names = re.findall(r"\w+", re.sub(r"\(.*?\)", "", str(keys.get(key, ""))))
        yield from (f"unknown tool {tool}" for tool in names if tool not in TOOLS)
    for skill in re.findall(r"[\w:-]+", str(keys.get("skills", ""))):
        target = prompts.skills(root).get(skill.removeprefix("harness:"))
        if not target or prompts.is_hidden(target):
            yield f"cannot preload {skill}"


def _references(root, path):
    text, skills, agents = path.read_text(), prompts.skills(root), prompts.agents(root)
    is_prompt = path.relative_to(root).parts[0] in ("agents", "skills")
    for typed, name in re.findall(r"(?:(?<![\w./-])(/)|(?<![\w./@-]))harness:([a-z][a-z-]*[a-z])(?![\w*<-])", text):
        if name not in skills and (typed or name not in agents):
            yield f"no {'skill' if typed else 'agent or skill'} {name}"
        elif is_prompt and not typed and name not in agents and prompts.is_hidden(skills[name]):
            yield f"the model cannot invoke {name}"
    folders = {"PLUGIN_ROOT": root, "SKILL_DIR": path.parent}
    for variable, file in re.findall(r"\$\{CLAUDE_(PLUGIN_ROOT|SKILL_DIR)\}/([\w./-]*\w)", text):
        if not (folders[variable] / file).exists():
            yield f"no file {file}"
    # The host asks before it reads a file of the plugin, so an unattended session would stall there.
    for file in re.findall(r"(?i)\bread `?(\$\{CLAUDE_\w+\}/[\w./-]*\w)", text) if is_prompt else []:
        if f"Read(/{file})" not in text:
            yield f'reading {file} needs permission; attach it with @"{file}"'
    for file in re.findall(r"\]\((?!\w+:)([^)#\s]+)", re.sub(r"(?s)```.*?```|`[^`\n]*`", "", text)):
        if not (path.parent / file).exists():
            yield f"no file {file}"
    if is_prompt and re.search(r"!`[^`]*\$(ARGUMENTS|\d)", text):
        yield "arguments are pasted into a shell command"
