"""A config as people save it gives the same result as a clean one, or a message that names the cause."""

import json
import random

import pytest

from harness.config.validating import validated
from harness.system.errors import BadInput

CLEAN = """\
version: 1
setup: echo "größe 輸出"
allow: ["npm install *"]
gates:
  "1": {run: "true", paths: ["web/**"]}
  "no": {run: make, needs: ["1"]}
budgets: {repairs: 2}
"""
HABITS = [
    ("\n", "\r\n"),
    ("version", "# Ours\n---\nversion"),
    ('"1"', "1"),
    ('"no"', "no"),
    ('"true"', "true"),
    ('["npm install *"]', "npm install *"),
    ('["web/**"]', "web/**"),
    ("repairs: 2", "repairs: '2'"),
    ("budgets", "copy:\n\nbudgets"),
    ("}", "} "),
]


def test_a_config_as_people_save_it_reads_like_a_clean_one():
    chance, expected = random.Random(3), validated(CLEAN.encode(), "config.yaml")
    assert list(expected["gates"]) == ["1", "no"]
    for _ in range(100):
        text = CLEAN
        for habit in chance.sample(HABITS[1:], 4) + HABITS[: chance.randrange(2)]:
            text = text.replace(*habit)
        source = text.replace("} ,", "},").encode(chance.choice(["utf-8", "utf-8-sig", "utf-16"]))
        assert validated(source, "config.yaml") == expected


CAUSES = {
    "6: gates.1: This key appears twice": CLEAN.replace('"no"', "1"),
    "8: gates: This key appears twice": CLEAN + "gates: {}\n",
    "gates: This key appears twice": json.dumps({"version": 1, "gates": {}})[:-1] + ', "gates": {}}',
    "Line 1 has a markdown fence": f"```yaml\n{CLEAN}```\n",
    "Line 2 has a no-break space": CLEAN.replace("setup: ", "setup:\xa0"),
    "Line 5 has a no-break space": CLEAN.replace('["web/**"]', "[api/**,\xa0web/**]"),
    "Line 5 has curly quotes": CLEAN.replace('"web/**"', "“web/**”"),
    "Line 4 has a merge conflict marker": CLEAN.replace("gates:", "<<<<<<< HEAD\ngates:"),
    ":6: There is a control character": CLEAN.replace("make", "\x1b[32mmake"),
    "'<<' takes the alias": CLEAN.replace("repairs: 2", "<<: 2"),
    "Write a whole number here": CLEAN.replace("repairs: 2", "repairs: 0x_"),
    "Write a number here": CLEAN.replace("run: make", "run: make, timeout: .nan"),
    "Indent with spaces": CLEAN.replace('  "no"', '\t"no"'),
}


@pytest.mark.parametrize("cause", CAUSES)
def test_a_slip_is_refused_with_its_cause(cause):
    with pytest.raises(BadInput) as refusal:
        validated(CAUSES[cause].encode(), "config.yaml")
    assert cause in str(refusal.value)


def test_another_encoding_is_named(box):
    box.write({".harness/config.yaml": CLEAN.encode("cp1252", errors="replace")})
    assert "Save it as UTF-8" in box.harness("validate", expect=2).err


def test_a_duplicate_gate_is_never_dropped(box):
    box.commit({".harness/config.yaml": "version: 1\ngates:\n  lint: {run: 'false'}\n  lint: {run: 'true'}\n"})
    for command in ("validate", "check"):
        assert "config.yaml:4: gates.lint: This key appears twice" in box.harness(command, expect=2).err
