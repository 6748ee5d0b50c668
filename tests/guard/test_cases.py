"""Model-labelled commands, through hooks.json.

In cases/, `== BRANCH SETUP...` chooses the repository's state for the lines below it, and ⏎ stands for a new line.
"""

import pytest

from support.guarded import Guarded, labelled_commands

GROUPS = labelled_commands()


@pytest.mark.parametrize("state", GROUPS)
def test_each_command_gets_its_decision(tmp_path, state):
    on, *setup = state.split()
    box = Guarded(tmp_path, on, setup)
    before = box.git("status", "--porcelain"), box.git("for-each-ref")
    wrong = []
    for command, status in GROUPS[state]:
        done = box.ask(command)
        says_what_next = len(done.err.splitlines()) > 1 and "not working" not in done.err
        if done.status != status or (status and not says_what_next):
            wrong.append((command, done.text))
    assert not wrong
    assert (box.git("status", "--porcelain"), box.git("for-each-ref")) == before
