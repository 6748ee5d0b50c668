import random

from harness.knowledge.path_index import PathIndex
from harness.system import globs

PARTS = ["src", "api", "web app", "a1.py", "a12.py", "main.test.ts", ".github", "[id].tsx", "#notes", "é.md"]
WILD = ["**", "*", "*.py", "a?.py", "[ab]1.py", "\\[id\\].tsx", "*.test.*", "a1*"]


def test_the_index_finds_what_a_plain_scan_finds():
    chance = random.Random(5)
    paths = sorted({"/".join(chance.choices(PARTS, k=chance.randint(1, 4))) for _ in range(300)})
    index, matched = PathIndex(paths), 0

    def pattern():
        body = "/".join(chance.choices(PARTS + WILD, k=chance.randint(1, 3)))
        return chance.choice(["", "", "", "/", "./", "!", "**/"]) + body + chance.choice(["", "", "/", " "])

    for _ in range(400):
        patterns = [pattern() for _ in range(chance.randint(1, 3))]
        assert index.matching(patterns) == set(globs.matching(patterns, paths)), patterns
        matched += bool(index.matching(patterns))
    assert matched > 100


def test_the_paths_that_are_tried_do_not_grow_with_entries_times_files(monkeypatch):
    tried, plain = [], globs.matching
    monkeypatch.setattr(globs, "matching", lambda patterns, paths: tried.extend(paths) or plain(patterns, paths))
    index = PathIndex(f"src/a{number}.py" for number in range(2000))
    assert all(len(index.matching([f"**/a{number}.py", "*.txt"])) == 1 for number in range(200))
    assert len(tried) == 200
