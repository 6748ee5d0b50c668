"""The digest of where an agent struggled."""

import pytest

from harness.learning.transcripts import Transcript, digest

COMMITTED = "Exit code 1\n[work 1a2b3c4] Add it\n" + " create mode 100644 src/one_of_many.rs\n" * 20


def digested(*blocks):
    return "\n".join(digest(Transcript("T1", list(blocks)), lambda text: text))


def call(number, name, **given):
    return {"type": "tool_use", "id": number, "name": name, "input": given}


@pytest.mark.parametrize("verdict", ["failed  tests: unclosed delimiter", "Refused: It conflicts"])
def test_a_failed_check_is_quoted_from_what_went_wrong(verdict):
    result = {"tool_use_id": 1, "is_error": True, "content": f"{COMMITTED}passed  commit hygiene\n{verdict}"}
    text = digested(call(1, "Bash", command="git commit && harness check"), result)
    assert text.endswith(f"harness check -> {' '.join(verdict.split())}")


def test_only_the_same_edit_counts_as_a_repeat():
    assert "times" not in digested(*(call(n, "Edit", file_path="lib.rs", old_string=str(n)) for n in range(4)))
    assert "4 times: Edit lib.rs" in digested(*(call(n, "Edit", file_path="lib.rs", old_string="a") for n in range(4)))
