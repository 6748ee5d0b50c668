"""Missions played from a script: the files that each attempt commits, and what its reviewer says of them."""

from support import missions
from support.missions import COMMIT
from support.repos import write_tree

ATTEMPT = '"$OUT/$HARNESS_TASK-$HARNESS_ATTEMPT"'
WORKER = (
    f'cat > {ATTEMPT}.brief; [ ! -f {ATTEMPT}.note ] || harness note "$HARNESS_TASK" -- "$(cat {ATTEMPT}.note)"; '
    f'if [ -d {ATTEMPT} ]; then cp -R {ATTEMPT}/. .; else echo "$HARNESS_ATTEMPT" > "$HARNESS_TASK.txt"; fi; {COMMIT}'
)
REVIEWER = f"cat {ATTEMPT}.yaml 2>/dev/null || echo 'verdict: approve'"
UNSURE = {"verdict": "approve", "confidence": "low"}


def set_up(box, **config):
    missions.set_up(box, WORKER, REVIEWER, **config)


def script(box, attempt, files=None, review=None, note=None):
    """`attempt` is as in T1-2. `review` is a report, or its findings."""
    write_tree(box.folder / attempt, files or {})
    if review:
        report = review if isinstance(review, dict) else {"verdict": "request_changes", "findings": review}
        write_tree(box.folder, {f"{attempt}.yaml": report})
    if note:
        write_tree(box.folder, {f"{attempt}.note": note})


def finding(severity, summary, file="", line=0):
    return {"severity": severity, "summary": summary, "file": file, "line": line}


def play(box, *tasks, expect=0, **fields):
    missions.plan(box, *tasks, **fields)
    return box.harness("run", expect=expect)


def brief(box, attempt):
    return (box.folder / f"{attempt}.brief").read_text()


def typed(box, name, args="", **options):
    """A slash command, typed by a person."""
    attended = {"CLAUDE_CODE_SESSION_ATTENDED": "1"}
    event = {"command_name": f"harness:{name}", "command_args": args, **options}
    return box.hook("UserPromptExpansion", env=attended, **event).json
