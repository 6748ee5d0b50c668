"""A repository that opted in, with a remote, a feature branch, git hooks and uncommitted work."""

from support import tools
from support.repos import Sandbox, write_tree

ENVIRONMENT = "env-" + (tools.ROOT / "requirements.txt").read_text().split()[1]
HOOKS = ("pre-commit", "post-commit", "pre-merge-commit", "pre-push")


class Guarded(Sandbox):
    """`app.py` is edited and `notes.txt` untracked. Each word of `setup` adds the state that it names below."""

    def __init__(self, folder, on="feature", setup=(), **config):
        super().__init__(folder)
        self.origin = self.folder / "origin.git"
        self.git("init", "-q", "--bare", "--template=", "-b", "main", self.origin)
        self.git("remote", "add", "origin", "../origin.git")
        self.opt_in({"app.py": "print(1)\n", "src/lib.py": "x = 1\n"}, **config)
        self.shell("echo y >>src/lib.py; git commit -qam two; echo usage >>README.md; git commit -qam three")
        self.shell("git branch feature; git push -qu origin main feature")
        early = {
            "ahead": "git push -qf origin main~1:main",
            "behind": "git checkout -q --detach; echo up >up.txt; git add up.txt; git commit -qm upstream; "
            f"git push -q {self.origin} HEAD:main",
            "fetched": "git fetch -q",
        }
        late = {
            "stash": "echo TOKEN_STASH >>README.md; git stash -q",
            "wt": "git worktree add -q -b side ../wt main; echo TOKEN_WT >>../wt/README.md",
            "wtclean": "git worktree add -q -b side ../wt main",
            "nested": "echo .claude/worktrees/ >>.git/info/exclude; "
            "git worktree add -q -b side .claude/worktrees/agent-1 main; echo new >.claude/worktrees/agent-1/new.py",
            "theirstash": "git worktree add -q -b side ../wt main; echo TOKEN_WT >>../wt/README.md; "
            "git -C ../wt stash -q; git -C ../wt switch -qc later",
            "hooked": "git config hook.lint.command 'make lint'; git config hook.lint.event pre-commit",
            "wtmain": "git worktree add -q ../wt-main main",
            "alias": "git config alias.ci commit; git config alias.st status; "
            "git config alias.pom 'push origin HEAD:main'; "
            "git config alias.land '!git checkout main && git merge feature'",
            "trackmain": "git branch -qu origin/main feature; git config push.default upstream",
        }
        steps = [step for word, step in early.items() if word in setup]
        steps += ["git checkout -q feature; echo f >feature.txt; git add feature.txt; git commit -qm feature"]
        steps += [f"git checkout -q {on}", *(step for word, step in late.items() if word in setup)]
        self.shell("\n".join([*steps, "echo '# TOKEN_EDIT' >>app.py; echo TOKEN_UNTRACKED >notes.txt"]))
        log = '"$(git rev-parse --git-common-dir)/hooks.log"'
        write_tree(self.root, {f".git/hooks/{name}": f"#!/bin/sh\necho {name} >>{log}\n" for name in HOOKS})

    def shell(self, script, cwd=None):
        done = self.run(["sh", "-ec", script], cwd=cwd)
        assert done.status == 0, done.text

    def tool(self, name, given, **options):
        return self.hook("PreToolUse", tool_name=name, tool_input=given, tool_use_id="t1", **options)

    def ask(self, command, **options):
        return self.tool("Bash", {"command": command}, **options)

    def spy(self):
        """From now on count each start of Python. Returns a function that gives the count."""
        real, log = tools.CACHE / ENVIRONMENT, self.folder / "starts"
        write_tree(self.folder, {"spy": f'#!/bin/sh\necho >>{log}\nexec {real}/python "$@"\n', "starts": ""})
        self.env["HARNESS_PYTHON"] = str(self.folder / "spy")
        self.env["HARNESS_PYTHONPATH"] = f"{tools.ROOT}/src:{real}/site"
        return lambda: len(log.read_text())


def labelled_commands():
    """By the state of the repository: each command, with the exit status that the hook owes it."""
    found = {}
    for name, status in (("allow", 0), ("deny", 2)):
        for line in (tools.ROOT / f"tests/guard/cases/{name}.txt").read_text("utf-8").splitlines():
            if line.startswith("== "):
                cases = found.setdefault(line[3:], [])
            else:
                cases.append((line.replace("⏎", "\n"), status))
    return found
