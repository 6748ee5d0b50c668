"""What `harness plan` shows before anything runs."""

import random

import yaml

from harness.model.records import Task
from harness.model.spec import Spec
from harness.workflows.plans.plan_warnings import overlaps
from support import missions as m
from support.missions import task


def preview(box, *tasks):
    return box.harness("plan", "-", "--dry-run", stdin=yaml.safe_dump({"title": "A", "tasks": list(tasks)})).out


def test_it_shows_the_order_and_warns_only_where_parallel_tasks_overlap(box):
    m.set_up(box, files={"src/api/users.py": "", "src/web/page.js": ""})
    shown = preview(
        box,
        task("base", paths=["src/**"]),
        task("folder", "base", paths=["src/api", "tests/**"]),
        task("new", "base", paths=["./src/api/new.py", "tests/**"]),
        task("scripts", "base", paths=["**/*.js", "tests/"]),
        task("page", "base", paths=["src/web/page.*"]),
        task("up", "base", paths=["db/**"], lock="schema"),
        task("down", "base", paths=["db/**"], lock="schema"),
    )
    assert "  1. base\n  2. folder, new, scripts, page, up, down\n" in shown
    warned = sorted(line.partition(". ")[0] for line in shown.splitlines() if line.startswith("Warning"))
    assert warned == [
        "Warning: folder, new may run at the same time, and share src/api/new.py",
        "Warning: scripts, page may run at the same time, and share src/web/page.js",
    ]
    assert m.status(box)["mission"] is None


def test_it_shows_what_each_task_was_told_and_the_tests_that_prove_it(box):
    m.set_up(box)
    shown = preview(box, task("T1", description="It returns None.", criteria=[{"text": "Resets", "test": "test_a"}]))
    assert "It returns None.\n      - Resets (test: test_a)" in shown


def test_work_that_no_entry_covers_is_steered_to_iterate(box):
    entry = "---\npaths: [src/api/**]\n---\nRoutes check the organisation.\n"
    m.set_up(box, files={".harness/kb/api.md": entry, "src/api/a.py": "", "src/billing/b.py": ""})
    shown = preview(box, *(task(name, paths=[f"src/{name}/**"]) for name in ("api", "billing", "new")))
    assert "names the code that billing would change" in shown
    assert "/harness:iterate" in shown


def test_a_task_is_warned_of_exactly_when_nothing_orders_it_against_a_rival():
    chance = random.Random(1)
    for _ in range(200):
        tasks, before = [], {}
        for name in "abcdefg":
            needs = [other for other in before if chance.random() < 0.3]
            before[name] = set(needs).union(*(before[need] for need in needs))
            tasks.append(Task(id=name, title=name, needs=needs, spec=Spec(paths=[chance.choice("xyz")])))
        chance.shuffle(tasks)
        pairs = [(a.id, b.id) for a in tasks for b in tasks if a is not b and a.spec == b.spec]
        expected = {a for a, b in pairs if a not in before[b] and b not in before[a]}
        assert {name for _, names in overlaps(tasks, []) for name in names} == expected
