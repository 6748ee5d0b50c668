"""An ordinary day in the real Claude Code, counted in requests and in what the person types."""

import json

from support import actors, missions
from support.actors import ok
from support.model import bash, tool


def test_a_typo_takes_four_requests_and_its_push_one_yes(box, host, set_up):
    set_up(["security", "correctness", "build"], files={"README.md": "Helo\n"})
    origin, readme = box.folder / "origin.git", str(box.root / "README.md")
    box.git("init", "-q", "--bare", "-b", "main", origin)
    box.git("remote", "add", "origin", origin)
    box.git("push", "-qu", "origin", "main")
    before, openings = box.git("rev-parse", "main"), []

    def cast(opening):
        openings.append(opening)
        assert 'harness merge -m "MESSAGE"' in opening.system + opening.prompt
        yield from ok(tool("Read", file_path=readme))
        yield from ok(tool("Edit", file_path=readme, old_string="Helo", new_string="Hello"))
        yield from ok(bash('git add README.md && harness merge -m "Fix a typo"'))
        yield "It is committed."
        yield from ok(bash("git push"))
        yield "It is pushed."

    allowed = json.dumps({"permissions": {"allow": ["Bash", "Edit"]}})
    with host.terminal(cast, f"--settings={allowed}") as terminal:
        terminal.type("Fix the typo and commit it.")
        terminal.see("It is committed.")
        assert box.git("show", "main:README.md") == "Hello"
        assert len(openings) == 1  # and so no reviewer
        terminal.type("Push it.")
        terminal.see("Nothing skipped the gates")
        terminal.see("Do you want to proceed?")
        print(terminal.screen())
        assert box.git("rev-parse", "main", cwd=origin) == before
        terminal.tmux("send-keys", "Enter")
        terminal.see("It is pushed.")
    assert box.git("rev-parse", "main", cwd=origin) == box.git("rev-parse", "main")
    assert box.harness("act").out.startswith("done")


def test_review_and_ship_are_one_call_each_and_share_their_reviews(box, host, set_up):
    set_up(["security", "build"])
    box.write({"app.py": "print(1)\n"})
    reviews = []

    def reviewer(opening):
        reviews.append(opening)
        yield from actors.reviewer(opening)

    def main():
        assert "passed  security" in (yield from ok(bash("harness merge --dry-run")))
        heard = yield "It passed."
        assert "?? app.py" in heard.said
        assert "back on main" in (yield from ok(bash('harness merge -m "Print one"')))
        yield "It is shipped."

    with host.terminal(actors.cast(main, reviewer=reviewer)) as terminal:
        terminal.type("/harness:review")
        terminal.see("It passed.")
        terminal.type("/harness:ship")
        terminal.see("It is shipped.")
    assert len(reviews) == 2
    assert "app.py" in missions.on_main(box)
