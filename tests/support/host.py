"""The pinned Claude Code, with a throwaway HOME, a dummy key and the scripted model."""

import json
import subprocess
import uuid
from contextlib import contextmanager

from support import tools
from support.missions import until
from support.model import Model, serve
from support.repos import write_tree


class Host:
    def __init__(self, box, plugin=tools.ROOT):
        """`plugin=None` leaves it to the test to install one."""
        self.box, self.claude = box, tools.claude()
        self.flags = [f"--plugin-dir={plugin}"] if plugin else []
        box.env |= {
            "PATH": box.env["PATH"].replace(f":{tools.HARNESS.parent}", ""),  # the plugin has to put it there
            "HARNESS_CLAUDE": str(self.claude),
            "CLAUDE_CONFIG_DIR": str(box.home / ".claude"),
            "CLAUDE_CODE_TMPDIR": str(box.folder / "tmp"),
            "ANTHROPIC_API_KEY": "dummy",
            "ANTHROPIC_BASE_URL": "http://127.0.0.1:9",
            "CLAUDE_CODE_MAX_RETRIES": "0",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_TELEMETRY": "1",
        }
        (box.folder / "tmp").mkdir(exist_ok=True)
        # A user who has been through the first-run dialogs and trusts the folder.
        user = {"hasCompletedOnboarding": True, "customApiKeyResponses": {"approved": ["dummy"], "rejected": []}}
        user["projects"] = {str(box.root): {"hasTrustDialogAccepted": True}}
        write_tree(box.home, {".claude/.claude.json": user})

    @contextmanager
    def model(self, cast):
        model = Model(cast)
        self.heard, self.last_model = model.heard, model
        with serve(model) as url:
            self.box.env["ANTHROPIC_BASE_URL"] = url
            yield model

    def run(self, cast, prompt, *flags, usage=None, **options):
        """One `claude -p` session, in the mode that asks for every permission. Returns its last result."""
        argv = [self.claude, "-p", "--output-format=stream-json", "--verbose", "--permission-mode=manual"]
        with self.model(cast) as model:
            model.usage = usage or model.usage
            done = self.box.run([*argv, *self.flags, *flags, "--", prompt], **options)
        results = [json.loads(line) for line in done.out.splitlines() if '"type":"result"' in line]
        assert results, done.text
        return results[-1] | {"permission_denials": [d for result in results for d in result["permission_denials"]]}

    @contextmanager
    def terminal(self, cast, *flags):
        """The interactive interface under a tmux server of its own."""
        terminal = Terminal(self.box)
        with self.model(cast):
            argv = [str(self.claude), "--permission-mode=manual", *self.flags, *flags]
            terminal.tmux("new-session", "-d", "-x", "140", "-y", "100", "-c", str(self.box.root), *argv)
            try:
                terminal.see("\N{HEAVY RIGHT-POINTING ANGLE QUOTATION MARK ORNAMENT}")
                yield terminal
            except AssertionError as error:
                raise AssertionError(f"{error}\n{terminal.screen()}") from error
            finally:
                terminal.tmux("kill-server")


class Terminal:
    def __init__(self, box):
        self.box, self.argv = box, [tools.system("tmux"), "-u", "-f", "/dev/null", "-L", uuid.uuid4().hex]

    def tmux(self, *args):
        return subprocess.run([*self.argv, *args], env=self.box.env, capture_output=True, text=True).stdout

    def screen(self):
        return self.tmux("capture-pane", "-p", "-J", "-S", "-500")

    def see(self, text):
        until(lambda: text in self.screen())

    def type(self, line):
        before = self.screen().count(line)
        self.tmux("send-keys", "-l", f"{line} ")
        until(lambda: self.screen().count(line) > before)
        self.tmux("send-keys", "Enter")
