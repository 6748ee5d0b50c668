"""Which tests a change to the test side can affect. Where that cannot be traced, all that lie near it."""

from __future__ import annotations

from posixpath import basename, dirname

from harness.gates.tests.changes import additions, crossing, shared_files
from harness.gates.tests.changes.sides import SOURCE, TEST_FILES, TEST_FOLDERS, Change, Sides
from harness.gates.tests.results import Run, Test
from harness.system.globs import matching

MAX_TRACED = 40


def old_tests(sides: Sides, base: Run, changes: list[Change] | None = None) -> list[Test]:
    """The tests that passed on the base, and that the work, or these of its `changes`, may have weakened."""
    files: set[str] = set()
    if changes is None:
        changes = weakening(sides)
    for change in changes:
        if change.status == "A" and _is_test_file(sides, change.path) and change.side == "whole":
            files |= _near(sides, change.path, base)
        else:
            files |= _reach(sides, change, sides.work.base, base, traced=len(changes) <= MAX_TRACED)
    return [test for test in base.passed if test[0] in files]


def weakening(sides: Sides) -> list[Change]:
    """The changes to the test side that do more than add tests."""
    return [change for change in sides.changes if _may_weaken(sides, change)]


def new_tests(sides: Sides, head: Run) -> list[Test]:
    """The tests that pass on the work, and that it may have added or changed."""
    files: set[str] = set()
    changes = [change for change in sides.changes if change.status != "D" and _touches_tests(sides, change)]
    for change in changes:
        files |= _reach(sides, change, sides.work.head, head, traced=len(changes) <= MAX_TRACED)
    return [test for test in head.passed if test[0] in files]


def _touches_tests(sides: Sides, change: Change) -> bool:
    return change.side != "shared" or crossing.blended(sides, change) != sides.read(sides.work.head, change.path)


def _may_weaken(sides: Sides, change: Change) -> bool:
    if change.status == "D":
        return change.side != "shared"
    if change.side == "shared" and not change.source and change.path.endswith(SOURCE):
        return False
    if change.side != "shared" and not change.path.endswith(SOURCE):
        return True
    if change.path.endswith(".rb"):  # any line may reopen a class of the code, for every test of the run
        return True
    new = sides.read(sides.work.head, change.path)
    if change.status == "A" and change.side == "whole":
        return additions.meddles(new, new) if _is_test_file(sides, change.path) else bool(new.strip())
    old = crossing.blended(sides, change) if change.side == "shared" else sides.read(sides.work.base, change.path)
    return old != new and (change.side == "runner" or not additions.only_adds_tests(change.path, old, new))


def _reach(sides: Sides, change: Change, commit: str, run: Run, traced: bool) -> set[str]:
    """The files of `run` whose tests may depend on the changed one."""
    path, name = change.path, basename(change.path)
    stem = name.partition(".")[0] or name
    if name in ("conftest.py", "__init__.py", *shared_files.MANIFESTS) and (under := _under(dirname(path), run)):
        return under
    if change.side == "runner" or name in shared_files.MANIFESTS or "" in run.files or path.endswith(".rb"):
        return run.files if _in_scope(sides, path) else set()
    if path.endswith(".go"):  # the files of a package share their helpers
        return {file for file in run.files if dirname(file) == dirname(path)} or _near(sides, path, run)
    if built := sides.built_from([path], run.files):
        return built
    if path in sides.with_results or change.source in run.files:
        may_be_inherited = path.endswith((".py", ".java", ".kt", ".php")) and change.side == "whole"
        heirs = sides.mentioning(commit, stem) if may_be_inherited and traced else []
        return run.files & {path, change.source, *heirs}
    if own := run.files & {f"{dirname(dirname(path))}/{name.removesuffix('.snap')}".lstrip("/")}:
        return own
    if not traced or "__mocks__" in path or (path.endswith(SOURCE) and stem in ("index", "mod", "__init__")):
        return _near(sides, path, run)
    folder = basename(dirname(path))
    is_new = change.status == "A" and commit == sides.work.base
    may_be_unused = is_new or _is_test_file(sides, path)  # it may be another runner's
    if path.endswith(SOURCE):
        words = [name.rpartition(".")[0]]
    else:
        words = [name] if is_new or folder in ("", "test", "tests") else [name, folder]
    users = {user for user in sides.mentioning(commit, *words) if user != path and user.endswith(SOURCE)}
    users &= {*run.files, *sides.test_side([*users]), *sides.runner_files([*users])}
    return users if users <= run.files and (users or may_be_unused) else (users & run.files) | _near(sides, path, run)


def _is_test_file(sides: Sides, path: str) -> bool:
    return path in sides.with_results or (path.endswith(SOURCE) and bool(matching(TEST_FILES, [basename(path)])))


def _near(sides: Sides, path: str, run: Run) -> set[str]:
    """The tests of the package that the path belongs to, or else all."""
    folders = dirname(path).split("/")
    end = next((at for at, folder in enumerate(folders) if folder in TEST_FOLDERS), 0)
    return _under("/".join(folders[:end]), run) or (run.files if _in_scope(sides, path) else set())


def _under(folder: str, run: Run) -> set[str]:
    return {file for file in run.files if not folder or file.startswith(folder + "/")}


def _in_scope(sides: Sides, path: str) -> bool:
    """Another gate's package is no concern of this one. What lies at the top may concern any."""
    return not sides.gate.paths or "/" not in path or bool(matching(sides.gate.paths, [path]))
