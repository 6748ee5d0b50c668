"""Under `harness run`, on the real Claude Code with no settings: a refusal becomes a question, and a yes lifts it."""

from support import missions
from support.actors import ok
from support.host import Host
from support.missions import task
from support.model import bash

BUILD = """for name in a b; do cat > "$HARNESS_TASK-$name.txt" <<END
{"port": $PORT}
END
done
cd . && sh ./lint.sh --quick 2>&1 | tail -3 && git add -A && git commit -qm "$(cat <<'END'
Build it

Because it was asked for.
END
)"
"""


def test_a_task_that_needs_a_refused_command_asks_while_the_others_go_on(box):
    host = Host(box)
    files = {"lint.sh": "true\n", "generate": "#!/bin/sh\necho made > made.txt\n", ".gitignore": "*.local.json\n"}
    notify = 'echo "$HARNESS_EVENT $HARNESS_MESSAGE | $HARNESS_COMMAND" >> "$OUT/notices"'
    missions.set_up(box, worker=None, gates={"lint": {"run": "sh lint.sh"}}, files=files, notify=notify)
    box.write({".claude/settings.local.json": {"permissions": {"ask": ["Bash(mkdir *)"]}}})
    missions.plan(box, task("T1"), task("T2"), budgets={"repairs": 0})

    def worker(opening):
        name = "T1" if "m1/T1" in opening.prompt else "T2"
        if name == "T1" and (yield bash("./generate client")).failed:
            return
        if name == "T2":
            assert "Bash(mkdir *)" in (yield bash("mkdir asked")).text
        yield from ok(bash(BUILD.replace("$HARNESS_TASK", name)))
        yield bash(f"harness submit {name}")

    with host.model(worker):
        box.harness("run", expect=3)
        assert missions.states(box) == {"T1": "held", "T2": "merged"}
        (notice,) = (box.folder / "notices").read_text().splitlines()
        assert "`./generate client`" in notice and notice.endswith("| harness approve m1/T1")
        box.person("approve", "m1/T1")
        box.harness("run")
    assert {"made.txt", "T1-a.txt", "T2-b.txt"} <= missions.on_main(box)
    assert "refused: ./generate client" in box.harness("receipt").out
    assert missions.attempts(box) == {"T1": 1, "T2": 1}
