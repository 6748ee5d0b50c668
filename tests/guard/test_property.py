"""Compose commands, really run them, and compare what happened with what the guard said."""

import random
import shutil

import pytest

from support.guarded import Guarded

STEPS = [
    *("git checkout -q main", "git checkout -q feature", "git switch -q main", "git checkout -q -b topic"),
    *("git checkout -q --detach", "git switch -q -c feature", "git checkout -q -", "cd src", "git fetch -q"),
    *("git commit -q --allow-empty -m x", "git commit -qa --allow-empty -m x", "git commit -qn --allow-empty -m x"),
    *("git add -A", "git add -u", "git reset -q", "git restore --staged :/", "git status", "git log -1 main"),
    *("git stash -q", "git stash -qu", "git stash -q", "git stash pop -q", "git stash apply -q", "git stash drop -q"),
    *("git reset -q --hard", "git checkout -q -- .", "git restore :/app.py", "git clean -fdq", "git clean -n"),
    *("git merge -q --no-edit feature", "git merge -q --no-edit origin/main", "git pull -q --no-rebase origin main"),
    *("git push -qf origin HEAD:refs/heads/topic", "git push -qf origin feature:main", "git branch -f main feature"),
    *("git branch -f main origin/main", "git stash clear", "echo git reset --hard"),
]
DRESS = ["@", "@", "@", "timeout 60 @", "bash -c '@'", "( @ )", "x=$(@)", "{ @; } 2>/dev/null", "eval '@'", "A=1 @"]
DRESS += ["sh -e <<'EOF'\n@\nEOF\n:", "for i in 1; do @; done", "f() { @; }; f"]


def compose(rng):
    steps = rng.choices(STEPS, k=rng.randint(1, 4))
    dressed = [step if step.startswith("cd") else rng.choice(DRESS).replace("@", step) for step in steps]
    return "\n".join(f"{{ {step}; }} || echo FAILED" if rng.random() < 0.2 else step for step in dressed)


OBSERVE = """
git rev-list $(git rev-list -g main) --no-merges --not "$1" | sed s/.*/landed/
[ "$(git -C ../origin.git rev-parse main)" = "$1" ] || echo pushed
[ "$(grep -cs post-commit .git/hooks.log)" = "$(grep -cs pre-commit .git/hooks.log)" ] || echo skipped
for token in TOKEN_EDIT TOKEN_UNTRACKED; do
  grep -qs $token app.py notes.txt || git grep -q --cached $token ||
    git grep -q $token $(git rev-list --all --reflog) || echo lost
done
"""


@pytest.mark.parametrize("seed", range(4))
def test_the_guard_refuses_what_does_harm_and_nothing_else(tmp_path, seed):
    rng = random.Random(seed)
    box = Guarded(tmp_path / "run", rng.choice(["main", "feature"]), ["behind", "fetched"])
    box.ask("git status")
    upstream = box.git("rev-parse", "origin/main")
    for folder in (box.root, box.origin):
        shutil.copytree(folder, tmp_path / folder.name)
    wrong, seen = [], set()
    for _ in range(40):
        command = compose(rng)
        refused = box.ask(command).status == 2
        done = box.run(["bash", "-c", f"set -E; trap 'echo FAILED >&3' ERR; exec 3>&1\n{command}"])
        harm = box.run(["sh", "-c", OBSERVE, "sh", upstream]).out.split()
        # The guard assumes that git commands succeed, and one that fails may be refused though it did nothing.
        if "FAILED" not in done.out and "fatal" not in done.err:
            seen.add(refused)
            if refused != bool(harm):
                wrong.append((command, harm))
        for folder in (box.root, box.origin):
            shutil.rmtree(folder)
            shutil.copytree(tmp_path / folder.name, folder)
    assert not wrong
    assert seen == {True, False}
