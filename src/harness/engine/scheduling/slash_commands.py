"""Commands as a person types them in Claude Code, where they may have no `harness` of their own."""

import re

# A hook runs these as the person. Each of their skills has `disable-model-invocation: true`.
TYPED = ("approve", "stop", "resume", "off", "audit", "compound-skillflow")
COMMANDS = {"compound-skillflow": "learn"}  # where the names differ
_SKILLS = {COMMANDS.get(name, name): name for name in (*TYPED, "status")}
# Only where a command is offered, so that a title that mentions one stays as it was written.
_OFFERED = rf"(?m)(?:^|(?<=: |  )|(?<=[`']))harness ({'|'.join(_SKILLS)})\b(?![^\n`]* --(?:check|evidence)\b)"


def forms(text: str) -> str:
    return re.sub(_OFFERED, lambda found: f"/harness:{_SKILLS[found[1]]}", text)
