def test_a_failing_command_gate_fails_the_check(box):
    box.opt_in(gates={"lint": {"run": "! grep -n bad README.md"}, "after": {"run": "true", "needs": ["lint"]}})
    box.harness("check")
    box.git("switch", "-qc", "work")
    box.commit({"README.md": "bad\n"})
    done = box.harness("check", expect=1)
    assert "1:bad" in done.out
    assert "skipped after: it needs lint, which failed" in done.out
