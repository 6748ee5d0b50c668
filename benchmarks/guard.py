"""Processor time of the guard through hooks.json, beside cc-safety-net, with the samples interleaved."""

import json
import resource
import statistics
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from support import tools
from support.repos import Sandbox

ROUNDS = 15
COMMANDS = {
    "plain": [
        "ls -la",
        "npm ci && npm test -- --coverage 2>&1 | tail -40",
        "cat ~/git/site/.github/workflows/ci.yml .gitignore",
        "rm -rf build dist",
    ],
    "git": [
        "git status",
        'git add -A && git commit -m "Fix rounding"',
        "git commit -am \"$(cat <<'EOF'\nFix rounding\nEOF\n)\"",
        "git push -u origin feature",
        "git checkout main && git merge feature",
        "git reset --hard",
    ],
}


def processor_time():
    """Of the children that have ended. Unlike the clock, it leaves out the wait for a free core."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def timed(box, argv, command):
    event = {"session_id": "s1", "transcript_path": str(box.home / "s1.jsonl"), "cwd": str(box.root)}
    event |= {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": command}}
    text = json.dumps(event, separators=(",", ":"))
    began = processor_time()
    done = box.run(argv, stdin=text, env={"CLAUDE_PROJECT_DIR": str(box.root)}, timeout=None)
    assert done.status in (0, 2), done.text
    return (processor_time() - began) * 1000, done


def main(folder):
    tools.private_environment()
    package = tools.npm("cc-safety-net", "--ignore-scripts") / "cc-safety-net"
    peer = [tools.system("node", "nodejs"), package / "dist/bin/cc-safety-net.js", "hook", "--claude-code"]
    (handler,) = json.loads((tools.ROOT / "hooks/hooks.json").read_text())["hooks"]["PreToolUse"][0]["hooks"]
    ours = ["/bin/sh", "-c", handler["command"]]
    box = Sandbox(folder)
    box.env["CLAUDE_PLUGIN_ROOT"] = str(tools.ROOT)
    box.opt_in()
    box.git("switch", "-c", "feature")
    box.write({"README.md": "edited\n"})
    assert timed(box, ours, "git reset --hard")[1].status == 2
    assert "deny" in timed(box, peer, "git reset --hard")[1].out

    print(f"{'median of ' + str(ROUNDS) + ', ms':52}{'harness':>9}{'peer':>9}{'ratio':>7}{'of best':>9}")
    for group, commands in COMMANDS.items():
        print(group)
        for command in commands:
            samples = [[timed(box, argv, command)[0] for argv in (ours, peer)] for _ in range(ROUNDS)]
            mine, theirs = map(statistics.median, zip(*samples, strict=True))
            best = min(pair[1] for pair in samples) / min(pair[0] for pair in samples)
            print(f"  {command.splitlines()[0]:50}{mine:9.1f}{theirs:9.1f}{theirs / mine:7.1f}{best:9.1f}")
    body = "git push origin main; it's $HOME\n" * 32_000
    for marker in ("'EOF'", "EOF"):
        heredoc = f"cat > notes.md <<{marker}\n{body}EOF\ngit add notes.md"
        print(f"1 MB heredoc, <<{marker}: {statistics.median(timed(box, ours, heredoc)[0] for _ in range(5)):.0f} ms")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(scratch)
