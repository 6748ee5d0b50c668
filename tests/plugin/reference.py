"""The generated parts of the manual. scripts/reference writes them, and a test finds them current.

A page marks each part with `<!-- generated: WHAT -->` and `<!-- end -->`. WHAT is `commands`, a schema's name, or a
schema's name and one of its `$defs`. A definition with a `title` has a table of its own, under a heading of that name.
"""

import inspect
import json
import re

import click

from harness.cli.overview import GROUPS
from harness.cli.parser import cli
from harness.system.documents.parsing import schema
from support.tools import ROOT

PAGES = (ROOT / "docs/commands.md", ROOT / "docs/config.md")
PART = re.compile(r"(<!-- generated: ([\w ]+) -->\n).*?(<!-- end -->)", flags=re.S)
TYPES = {"string": "text", "integer": "whole number", "object": "mapping", "boolean": "`true`, `false`"}


def current(page):
    return PART.sub(lambda found: f"{found[1]}{_part(*found[2].split())}\n{found[3]}", page.read_text())


def _part(name, definition=None):
    if name == "commands":
        return _commands()
    root = schema(name)
    rules = root["$defs"][definition] if definition else root
    return _table(("Key", "Value", "Meaning"), _key_rows(root, rules, ""))


def _table(heads, rows):
    lines = [f"| {' | '.join(heads)} |", "|---" * len(heads) + "|"]
    lines += ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in rows]
    return "\n".join(lines)


def _commands():
    top = click.Context(cli, info_name="harness")
    blocks = []
    for title, summaries in GROUPS.items():
        rows = [(f"[`{name}`](#harness-{name})", summary) for name, summary in summaries.items()]
        blocks += [f"### {title}", _table(("Command", "Does"), rows)]
    blocks.append("## Each command")
    for name in sorted(cli.list_commands(top)):
        blocks += _command(click.Context(cli.get_command(top, name), top, name))
    return "\n\n".join(blocks)


def _command(context):
    command = context.command
    usage = " ".join([context.command_path, *command.collect_usage_pieces(context)])
    blocks = [f"### {context.command_path}", f"```text\n{usage}\n```", inspect.cleandoc(command.help)]
    options = [each.get_help_record(context) for each in command.params if isinstance(each, click.Option)]
    if rows := [(f"`{names}`", " ".join(text.split())) for names, text in filter(None, options)]:
        blocks.append(_table(("Option", "Does"), rows))
    for name, inner in getattr(command, "commands", {}).items():
        if not inner.hidden:
            blocks += _command(click.Context(inner, context, name))
    return blocks


def _resolved(root, rules):
    return root["$defs"][rules["$ref"].rpartition("/")[2]] if "$ref" in rules else rules


def _key_rows(root, rules, prefix):
    """A row for each described key, followed by the keys inside it unless those have a table of their own."""
    for key, written in rules.get("properties", {}).items():
        if "description" not in written:
            continue
        meaning = written["description"]
        if key in rules.get("required", ()):
            meaning += " Required."
        if "default" in written:
            meaning += " Default: `{}`.".format(json.dumps(written["default"]).replace('"', ""))
        name, inner = prefix + key, _resolved(root, written)
        yield f"`{name}`", _value(root, inner), meaning
        if inner.get("type") == "array":
            name, inner = f"{name}[]", _resolved(root, inner["items"])
        elif isinstance(inner.get("additionalProperties"), dict):
            name, inner = f"{name}.NAME", _resolved(root, inner["additionalProperties"])
        if "title" not in inner:
            yield from _key_rows(root, inner, f"{name}.")


def _value(root, written):
    rules = _resolved(root, written)
    if "title" in rules:
        return f"[{rules['title'].lower()}](#{rules['title'].lower()})"
    if "const" in rules:
        return f"`{rules['const']}`"
    if "enum" in rules:
        return ", ".join(f"`{choice}`" for choice in rules["enum"])
    if rules["type"] == "array":
        most = f" of up to {rules['maxItems']:,}" if "maxItems" in rules else ""
        return f"list{most}: {_value(root, rules['items'])}"
    if rules["type"] == "object" and "propertyNames" in rules:
        return f"by name: {_value(root, rules['additionalProperties'])}"
    kinds = [rules["type"]] if isinstance(rules["type"], str) else rules["type"]
    return " or ".join(TYPES.get(kind, kind) for kind in kinds) + _bounds(rules)


def _bounds(rules):
    if "maxLength" in rules:
        return f" up to {rules['maxLength']:,} characters"
    bounds = {"minimum": "from", "exclusiveMinimum": "over", "maximum": "up to"}
    return "".join(f" {word} {rules[bound]:,}" for bound, word in bounds.items() if bound in rules)


if __name__ == "__main__":
    for each in PAGES:
        each.write_text(current(each))
