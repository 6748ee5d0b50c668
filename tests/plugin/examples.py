"""Hold each `harness` command and YAML example in the plugin's markdown against the real CLI and schemas."""

import re
import shlex

import click
import yaml

from harness.cli.parser import cli
from harness.config import validating
from harness.system.documents import parsing
from harness.system.errors import BadInput
from plugin import prompts
from support.tools import ROOT

ANY = "ANYTHING"
SHELLS = (None, "", "sh", "bash", "shell", "console")
SCHEMAS = sorted(path.stem for path in (ROOT / "src/harness/schemas").glob("*.json"))
# An example may show only the part of a file that it is about.
REST = {
    "config": {"version": 1, "gates": {}},
    "plan": {"title": "A plan", "tasks": [{"id": "T1", "title": "A task"}]},
}
# Keys that mark a file of some other program: a CI workflow, a Claude Code agent or skill.
FOREIGN = ({"jobs"}, {"name", "description"})


def faults(root):
    return [f"{path.relative_to(root)}: {fault}" for path in prompts.pages(root) for fault in in_text(path.read_text())]


def in_text(text):
    for block in prompts.code(text):
        for line in commands(block):
            if fault := command_fault(line):
                yield f"`{line}`: {fault}"
        for source in yaml_sources(block):
            if fault := yaml_fault(source):
                yield fault


def commands(block):
    if block.language not in SHELLS:
        return []
    start = r"(?:^[ \t]*(?:\$ )?|&& |; |\| |[Rr]un: )(?:\S*bin/)?"
    return re.findall(rf"{start}(harness [^\n]*)", block.text.replace("\\\n", " "), flags=re.M)


def command_fault(line):
    line = re.sub(r"<[a-zA-Z][^<>]*>|\$\{?\w+\}?", ANY, line.partition("<<")[0])
    line = re.sub(r"\.\.\.|…|[\[\]]", "", re.split(r" {3,}", line)[0])
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    words = []
    try:
        for word in lexer:
            if set(word) <= set("|&;<>()") and word:
                break
            words.append(word)
        _parse(cli, words[1:])
    except (click.UsageError, ValueError) as error:
        return error.format_message() if isinstance(error, click.UsageError) else str(error)
    return None


def _parse(command, words):
    """As click would, but running nothing and opening no file. Prose may name a command without its arguments."""
    context = click.Context(command, **command.context_settings)
    parser = command.make_parser(context)
    try:
        values, rest, _ = parser.parse_args(list(words))
    except click.BadOptionUsage:
        values, rest, _ = parser.parse_args([*words, ANY])
    for parameter in command.params:
        value = values.get(parameter.name)
        if isinstance(parameter.type, click.Choice) and isinstance(value, str) and not value.isupper():
            parameter.type.convert(value, parameter, context)
    if rest and isinstance(command, click.Group):
        if not rest[0].isupper():
            _parse(command.resolve_command(context, rest)[1], rest[1:])
    elif rest and not context.allow_extra_args:
        raise click.UsageError(f"unexpected argument {rest[0]}")


def yaml_sources(block):
    if block.language in ("yaml", "yml"):
        return [block.text]
    if block.language in ("markdown", "md"):
        return re.findall(r"\A---\n(.*?\n)---", block.text, flags=re.S)
    if block.language in SHELLS:
        return [body for _, body in re.findall(r"harness [^\n]*<<-? ?'?(\w+)'?\n(.*?\n)\1$", block.text, re.S | re.M)]
    return []


def yaml_fault(source):
    try:
        data = yaml.safe_load(source)
    except yaml.YAMLError as error:
        return f"not YAML: {error}"
    if isinstance(data, str):
        return None  # prose in a here-document
    if isinstance(data, list):
        if all("uses" in item or "run" in item for item in data):
            return None  # a workflow's steps
        return f"show the key that this list goes under:\n{source}"
    if any(keys <= set(data) for keys in FOREIGN):
        return None
    # A spec's schema takes any key, so it would excuse anything with a title.
    names = ["spec"] if "spec.md" in source.partition("\n")[0] else [name for name in SCHEMAS if name != "spec"]
    names.sort(key=lambda name: -len(set(data) & set(parsing.schema(name).get("properties", ()))))
    errors = []
    for name in names:
        rest = {key: value for key, value in REST.get(name, {}).items() if key not in data}
        whole = (source + (yaml.safe_dump(rest) if rest else "")).encode()
        try:
            if name == "config" and not rest:
                validating.validated(whole, name)
            else:
                parsing.parse(whole, name, name)
        except BadInput as error:
            errors.append(str(error))
        else:
            return None
    return errors[0]
