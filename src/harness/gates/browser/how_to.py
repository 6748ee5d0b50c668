"""The scenario format, for a worker's brief and for the finding that asks for a scenario."""

from __future__ import annotations

import json
from collections.abc import Sequence

from harness.config.settings import SCENARIOS

MAX_NEW = 6  # scenarios that one task may add

NEEDS_SCENARIO = (
    "A feature or a fix that changes the UI needs a new or extended scenario that passes now, and fails on the code as "
    "it was. Assert what only this change makes true. If only the look changes, write a VIS- scenario of that page."
)

REPAIR_NEEDS_SCENARIO = (
    "If a user could see one of these faults on a page, add a scenario, or steps to one, that fails when it comes "
    "back. A unit test does not replace that, and the reviewer looks for it."
)

_FORMAT = """\
Write {folder}/HP-<name>.scenario.md for what this change lets a user do, and nothing else:

---
id: HP-<name>              # HP happy path, ERR error path, EDG edge case, VIS compared with a baseline
covers: {covers}
device: [desktop, mobile]
steps:
  - open: /
  - fill: {{label: Title, text: milk}}
  - click: {{role: button, name: Add}}
  - see: Added milk        # assert what the user sees only if the change works
---
One sentence on what this protects.

- Other actions: `check: LABEL`, `uncheck: LABEL`, `select: {{label, option}}`, `hover: ELEMENT`, `press: Enter`,
  `go: reload`, `drag: {{from: ELEMENT, to: ELEMENT}}`, and `block: /api/items` to cut a connection. Steps wait.
- Other assertions: `not_see: ELEMENT`, `see_url: /PATH`, and `response: {{url: /api/items, status: 422}}` after a
  request that is meant to fail. `see` also takes `count`, `value` and `state` (checked, unchecked, enabled, disabled
  or focused).
- An ELEMENT is its text, or a mapping of role, name, label, text, placeholder and testid. Names and labels match
  whole, and text by whole words. Quote text that holds a comma, a colon or #.
- An action needs exactly one match. `near: milk` keeps to that text's row or card, `within: Done` to the section with
  that heading or name (or `within: {{role: dialog}}`), and `nth: 2` counts from the top.
- Cookies and storage start empty. To seed storage, add beside `steps`: `storage: {{local: {{KEY: TEXT or JSON}}}}`.
- Add at most {limit} scenarios. An existing one may gain files to cover, new or stricter assertions, and last steps.
Run `harness qa` until it passes, then commit."""


def write_scenario(files: Sequence[str]) -> str:
    # Brackets are common in the names of route files, and mean something else in a pattern.
    covers = json.dumps([path.replace("[", "\\[") for path in files[:40]], ensure_ascii=False)
    return _FORMAT.format(folder=SCENARIOS, covers=covers, limit=MAX_NEW)
