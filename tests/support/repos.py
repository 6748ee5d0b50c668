"""A throwaway user with a real git repository, who calls the shipped entry points."""

import json
import os
import pty
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import yaml

from support.tools import CACHE, HARNESS, ROOT


@dataclass
class Done:
    status: int
    out: str
    err: str

    @property
    def text(self):
        return self.out + self.err

    @property
    def json(self):
        return json.loads(self.out)


def write_tree(root, files):
    """Text is written as it is, bytes too, and anything else as YAML. None deletes; `#!` makes an executable."""
    for name, content in files.items():
        target = Path(root, name)
        if content is None:
            target.unlink()
            continue
        if not isinstance(content, str | bytes):
            content = json.dumps(content) if name.endswith(".json") else yaml.safe_dump(content, sort_keys=False)
        data = content.encode() if isinstance(content, str) else content
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(data)
        target.chmod(0o755 if data.startswith(b"#!") else 0o644)


class Sandbox:
    """HOME, a cache and a repository under one folder. Nothing is inherited from the caller's environment."""

    def __init__(self, folder, branch="main", name="repo"):
        self.folder = Path(folder).resolve()
        self.home, self.root, self.branch = self.folder / "home", self.folder / name, branch
        cache = self.folder / "cache"
        for made in (cache, self.root):
            made.mkdir(parents=True, exist_ok=True)
        for environment in CACHE.glob("env-*/python"):
            if not (cache / environment.parent.name).exists():
                (cache / environment.parent.name).symlink_to(environment.parent)
        self.env = {
            "PATH": f"{Path(sys.executable).parent}:/usr/local/bin:/usr/bin:/bin:{HARNESS.parent}",
            "HOME": str(self.home),
            "LANG": "C.UTF-8",
            "HARNESS_CACHE": str(cache),
            "HARNESS_AGENT_BROWSER": "agent-browser",  # so that no test fetches one by accident
            "HARNESS_CLAUDE": str(self.folder / "no-claude"),
            "GIT_CONFIG_NOSYSTEM": "1",
        }
        write_tree(self.home, {".gitconfig": "[user]\nname = Dev\nemail = dev@example.invalid\n"})
        self.git("init", "-q", "-b", branch)

    def git(self, *args, cwd=None):
        done = self.run(["git", *args], cwd=cwd)
        assert done.status == 0, done.text
        return done.out.strip()

    def write(self, files):
        write_tree(self.root, files)

    def find(self, pattern):
        """Files anywhere in the sandbox. `rglob` raises when harness deletes an old checkout meanwhile."""
        files = (Path(parent, name) for parent, _, names in os.walk(self.folder) for name in names)
        return [file for file in files if file.match(pattern)]

    def commit(self, files=None, message="Change", cwd=None):
        write_tree(cwd or self.root, files or {})
        self.git("add", "-A", cwd=cwd)
        self.git("commit", "-q", "--allow-empty", "-m", message, cwd=cwd)
        return self.git("rev-parse", "HEAD", cwd=cwd)

    def opt_in(self, files=None, **config):
        """Commit a config, with `files`, on the protected branch."""
        config = {"version": 1, "branch": self.branch, "gates": {}, **config}
        return self.commit({"README.md": "hello\n", ".harness/config.yaml": config, **(files or {})}, "Set up")

    def run(self, argv, *, cwd=None, env=None, stdin="", timeout=240):
        source = {"input": stdin} if isinstance(stdin, str) else {"stdin": stdin}
        done = subprocess.run(
            [str(word) for word in argv],
            cwd=cwd or self.root,
            env=self.env | (env or {}),
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=timeout,
            **source,
        )
        return Done(done.returncode, done.stdout, done.stderr)

    def harness(self, *args, expect=0, **options):
        """Call bin/harness as a script would. `expect=None` accepts any exit status."""
        done = self.run([HARNESS, *args], **options)
        assert expect in (None, done.status), f"harness {args} exited {done.status}:\n{done.text}"
        return done

    def person(self, *args, **options):
        """Call bin/harness from a real terminal."""
        outer, inner = pty.openpty()
        try:
            return self.harness(*args, stdin=inner, **options)
        finally:
            os.close(outer)
            os.close(inner)

    def hook(self, event, *, session="s1", cwd=None, env=None, **payload):
        """Send an event to the handler that hooks.json registers for it, as Claude Code would."""
        cwd = cwd or self.root
        body = {"session_id": session, "transcript_path": str(self.home / f"{session}.jsonl"), "cwd": str(cwd)}
        body |= {"hook_event_name": event, **payload}
        host = {"CLAUDE_PLUGIN_ROOT": str(ROOT), "CLAUDE_PROJECT_DIR": str(self.root), "CLAUDECODE": "1"}
        for group in json.loads((ROOT / "hooks/hooks.json").read_text())["hooks"][event]:
            if "tool_name" in payload and not re.fullmatch(group.get("matcher", ".*"), payload["tool_name"]):
                continue
            (handler,) = group["hooks"]
            argv = ["/bin/sh", "-c", handler["command"]]
            stdin = json.dumps(body, separators=(",", ":"), ensure_ascii=False) + "\n"
            return self.run(argv, cwd=cwd, env=host | (env or {}), stdin=stdin)
        return Done(0, "", "")
