"""What a pooled checkout keeps from one run to the next, and what the cache answers."""

import pytest

from gates.tests.projects import CARGO, GO, PYTEST, javascript_files
from harness.gates.tests.changes.additions import meddles, only_adds_tests

NEW_TEST = "\n\ndef test_zero():\n    assert double(0) == 0\n"


def test_an_unchanged_tree_answers_from_the_cache_and_becomes_the_next_base(branch):
    branch.base(PYTEST.files)
    changes = {"calc.py": ("n * 2", "n + n"), PYTEST.tests: ("21) == 42", "2) == 4")}
    assert branch.check(0, changes).suite_runs == 2
    branch.box.git("commit", "-q", "--amend", "-m", "Reworded")
    assert branch.check(0, None, "--door").suite_runs == 0
    assert branch.ran() == []
    branch.box.git("branch", "-f", "main", "work")
    assert branch.check(0, {"notes.txt": ""}).suite_runs == 1


def test_adding_tests_runs_each_test_once(branch):
    test = PYTEST.files["tests/test_other.py"]
    branch.base(PYTEST.files)
    branch.check(0)
    added = {"tests/test_other.py": "from calc import double\n" + test + NEW_TEST, "tests/data/new.txt": "1"}
    added["tests/test_new.py"] = "from calc import double\n" + NEW_TEST
    assert branch.check(0, added | {"calc.py": ("n * 2", "n + n")}).counts["new"] == 2
    assert branch.ran() == ["bystander"]


@pytest.mark.parametrize(
    ("path", "old", "anchor", "addition", "weakening"),
    [
        ("a.py", PYTEST.files[PYTEST.tests], "@pytest", "def test_new():\n    pass\n\n\n", "    return\n"),
        (
            "a.js",
            javascript_files("")["test/calc.test.js"],
            "  test.skip",
            '  it("new", () => {\n  });\n',
            "  double = 0;\n",
        ),
        ("a.go", GO.files[GO.tests], "func TestLater", "func TestNew(t *testing.T) {\n}\n", "func init() {}\n"),
        (
            "a.rs",
            CARGO.files[CARGO.tests],
            "    #[test]\n    fn d",
            "    #[test]\n    fn new() {}\n",
            "    use fake::double;\n",
        ),
    ],
    ids=["python", "javascript", "go", "rust"],
)
def test_only_whole_new_tests_count_as_additions(path, old, anchor, addition, weakening):
    assert only_adds_tests(path, old, old.replace(anchor, addition + anchor))
    assert not only_adds_tests(path, old, old.replace(anchor, weakening + addition + anchor))
    assert not only_adds_tests(path, old, old.replace(anchor, addition + anchor).replace("42", "63"))


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("    calc.double = abs", True),
        ("    mock.patch('calc.double').start()", True),
        ("patched = mock.patch('calc.double')", True),
        ("    Path('expected.txt').write_text(output)", True),
        ("    monkeypatch.setattr(calc, 'double', abs)", False),
        ("    cart.total = 3", False),
        ("    (tmp_path / 'in.txt').write_text('1')", False),
    ],
)
def test_a_new_test_that_could_affect_others_is_told_from_one_that_cannot(line, expected):
    assert meddles(line, "import calc\n") == expected


def test_nothing_that_a_run_leaves_behind_changes_the_next_verdict(branch):
    # With one time for every version, bytecode of the same size would pass for fresh.
    litter = "test ! -e litter && mkdir -p litter/inner && chmod 500 litter && touch -t 200001010000 calc.py"
    branch.base(PYTEST.files, f"{litter} && python -m pytest")
    branch.check(0)
    assert branch.check(1, {"calc.py": ("* 2", "* 3")}).names["failed"] == [PYTEST.name]
    branch.check(0, {"notes.txt": ""})


def test_dependencies_stay_until_a_manifest_changes(branch):
    box = branch.box
    installer = "#!/bin/sh\necho install >>$RAN\nmkdir node_modules && cp package.json node_modules/\n"
    write = box.folder / "bin/npm"
    box.write({"../bin/npm": installer})
    box.env["PATH"] = f"{write.parent}:{box.env['PATH']}"
    branch.base(
        PYTEST.files | {"package.json": {}}, "cmp package.json node_modules/* && python -m pytest", setup="npm ci"
    )

    def installs(changes):
        branch.check(0, changes)
        return branch.ran().count("install")

    assert installs({"notes.txt": "1"}) == 1
    assert installs({"notes.txt": "2"}) == 0
    assert installs({"package.json": {"dependencies": {}}}) == 1
    scripted = {"package.json": {"scripts": {"postinstall": "build"}}}
    assert installs(scripted) == 1
    assert installs(scripted | {"notes.txt": "3"}) == 2, "once over what was kept, which this installer refuses"


def test_a_copied_secret_reaches_neither_the_report_nor_the_cache(branch):
    secret = "sk-not-real-0123456789"
    leaky = "import warnings\ndef test_leaky():\n    warnings.warn(open('.env').read())\n"
    branch.base(PYTEST.files | {"tests/test_leaky.py": leaky, ".gitignore": ".env\n"}, copy=[".env"])
    branch.box.write({".env": f"API_KEY={secret}\n"})
    said = branch.check(1, {"tests/test_new.py": "def test_new():\n    assert not open('.env').read()\n"}).text
    assert "API_KEY=[secret]" in said and secret not in said
    stored = "".join(path.read_text() for path in (branch.box.root / ".git/harness/runs").iterdir())
    assert "API_KEY=[secret]" in stored
    assert secret not in stored
