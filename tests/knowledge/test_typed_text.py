"""What a person or an agent typed reaches the mission whole, or is refused."""

import json

import pytest

from harness.config.validating import validated
from harness.system.documents.parsing import parse
from harness.system.documents.yaml_values import MAX_ITEMS
from harness.system.errors import BadInput
from support import missions


def criterion(typed, encoding="utf-8"):
    source = f"title: Größe 😀\r\ntasks:\r\n- id: T1 #first\r\n  title: Do\r\n  criteria:\r\n  - {typed}\r\n"
    task = parse(source.encode(encoding), "plan.yaml", "plan").data["tasks"][0]
    assert task["id"] == "T1"
    return task["criteria"][0]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("typed", "read"),
    [
        ("Invoice #42 is sent once", "Invoice #42 is sent once"),
        ("😀 größe #42: sent once", "😀 größe #42: sent once"),
        ("#42 is sent once", "#42 is sent once"),
        ("404 #2 is logged", "404 #2 is logged"),
        ("It shows the # of rows", "It shows the # of rows"),
        ("Invoice #42 is sent   # from the ticket", "Invoice #42 is sent"),
        ("It is sent  # a comment", "It is sent"),
        ('"It is sent" # a comment', "It is sent"),
        ("It is sent\r\n    to #billing", "It is sent to #billing"),
        ("text: Sent\r\n    test: sends #42 once # a comment", {"text": "Sent", "test": "sends #42 once"}),
    ],
)
def test_a_hash_in_a_sentence_is_text(typed, read, encoding):
    assert criterion(typed, encoding) == read


def test_a_hash_that_would_cut_a_value_in_brackets_is_refused():
    with pytest.raises(BadInput, match=r"plan.yaml:6: .*Put quotes"):
        criterion("{text: Invoice #42 is sent\r\n    }")


def test_a_report_keeps_its_text_and_may_have_comments():
    source = b"verdict: approve # or not\nfindings:\n- severity: P2 #low\n  line: 3 # here\n  summary: See PR #7.\n"
    assert parse(source, "", "review").data["findings"] == [{"severity": "P2", "line": 3, "summary": "See PR #7."}]


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        ("grep -v ' #' a.txt", "grep -v ' #' a.txt"),
        ('echo "a # b"   # a comment', 'echo "a # b"'),
        ("make #2nd try", "make"),
        ("make # don't skip", "make"),
        ("! grep TODO a.txt", "! grep TODO a.txt"),
    ],
)
def test_a_command_is_what_a_shell_would_run(typed, read):
    config = validated(f"version: 1\nenv:\n  INK: #fff\ngates:\n  a:\n    run: {typed}\n".encode(), "config.yaml")
    assert (config["gates"]["a"]["run"], config["env"]) == (read, {"INK": "#fff"})


@pytest.mark.parametrize("odd", ["\x7f", "\x80", "\x85", " \u2028 ", "\uffff"])
def test_json_keeps_the_characters_that_yaml_has_no_place_for(odd):
    report = {"verdict": "approve", "summary": f"a{odd}b 😀"}
    for ascii_only in (True, False):
        assert parse(json.dumps(report, ensure_ascii=ascii_only).encode(), "", "review").data == report


def test_a_list_past_the_limit_is_refused_before_the_rest_is_read():
    with pytest.raises(BadInput, match="The limit is 50,000"):
        parse(b"allow:\n" + b"- make\n" * (MAX_ITEMS + 1) + b"- a\n- ]not yaml", "config.yaml", "config")


def test_a_worker_is_told_the_whole_criterion(box):
    missions.set_up(box)
    (box.folder / "p.yaml").write_text(
        "title: T\ntasks:\n- id: T1\n  title: Do\n  criteria:\n  - Invoice #42 is sent\n"
    )
    box.harness("plan", box.folder / "p.yaml")
    assert "1. Invoice #42 is sent" in box.harness("brief", "T1").out
