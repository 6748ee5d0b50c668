"""Commands that act on the world outside, which a check must not run with nobody there."""

from __future__ import annotations

import re
import shlex

from harness.system.documents.diagnosis import Place
from harness.system.documents.parsing import Document
from harness.system.record import Json

# The usual ones, as people type them. What a script does inside cannot be seen from here.
_VERBS = {
    "git|docker|podman|gem|helm": "push",
    "npm|pnpm|yarn|bun|cargo|poetry|uv|hatch|flit": "publish|unpublish",
    "twine": "upload",
    "gh|glab": "(?:release|pr|mr|issue|repo) (?:create|delete|merge|comment|close|upload)|workflow run",
    "terraform|tofu|pulumi|kubectl|helm": "apply|destroy|up|delete|install|upgrade|uninstall|rollout (?:restart|undo)",
    "fly|flyctl|vercel|netlify|firebase|wrangler|serverless|cdk|sam": "deploy",
    "aws": "s3 (?:rm|rb|mv|sync)",
}
_START = r"(?:^|[;&|(\n]|\bsh -c ['\"])\s*(?:(?:\w+=\S*|sudo|env|npx|uvx|then|do|python3? -m|\w+ run)\s+)*(?:\S*/)?"
_OPTIONS = r"(?:\s+-\S+(?:\s+[^-\s]\S*)?){0,6}"
_KNOWN = "|".join(rf"(?:{programs}){_OPTIONS}\s+(?:{verbs})" for programs, verbs in _VERBS.items())
_OUTSIDE = rf"{_START}({_KNOWN})(?![\w-])(?![^;&|\n]*--dry-run)"


def refuse(document: Document, place: Place, line: str) -> None:
    if line and (found := re.search(_OUTSIDE, line)):
        document.fail(
            place,
            f"`{found[1]}` is an outside action, and a check runs again and again with no human gate. "
            "Take it out, and run it afterwards with: harness act KEY -- COMMAND",
        )


def command(action: Json) -> str:
    """The call that takes one of a contract's actions through the ledger, and so past a person."""
    line, lookup = action["run"], f" --lookup {shlex.quote(action['lookup'])}" if "lookup" in action else ""
    simple = re.fullmatch(r"[\w./@-]+(?: [\w./@:=+,-]+)*", line)
    return f"harness act {action['key']}{lookup} -- {line if simple else shlex.join(['sh', '-c', line])}"
