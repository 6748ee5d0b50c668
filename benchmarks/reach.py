"""What it costs to break a task's functions, beside mutmut on the same changed file.

Harness's figure is all that `check` takes for a feature beyond what it takes for a chore with the same change, so it
includes the run of the new tests on the old code. mutmut makes many more mutants, and answers a finer question.
Give a number of old test files, 50 by default, for a shorter suite.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from support import missions, tools
from support.repos import Sandbox, write_tree

MUTMUT = "mutmut==3.10.0"
UV = Path(sys.executable).with_name("uv")
COMMAND = "python -m pytest -q"
ROUNDS = 3
OLD_CODE = "import time\n\n\ndef slow(n):\n    time.sleep(0.01)\n    return n\n"
OLD_TESTS = "from shop import stock\n" + "".join(
    f"\n\ndef test_{n}():\n    assert stock.slow({n}) == {n}\n" for n in range(20)
)
NEW_CODE = """\
def subtotal(lines):
    return sum(price * number for price, number in lines)


def discount(cents, code):
    if code == "HALF":
        return cents // 2
    return 500 if cents >= 5000 else 0


def total(lines, code=""):
    cents = subtotal(lines)
    return cents - discount(cents, code)


def shown(cents):
    return f"{cents // 100}.{cents % 100:02}"
"""
NEW_TESTS = """\
from shop import prices


def test_total():
    assert prices.total([(300, 2), (100, 1)]) == 700
    assert prices.total([(2500, 2)]) == 4500


def test_code():
    assert prices.total([(300, 2)], "HALF") == 300


def test_shown():
    assert prices.shown(705) == "7.05"
"""
MUTMUT_CONFIG = '[tool.mutmut]\nsource_paths = ["shop/"]\nonly_mutate = ["shop/prices.py"]\n'


def timed(action):
    began = time.perf_counter()
    result = action()
    return time.perf_counter() - began, result


def install_mutmut():
    folder = tools.TOOLS / MUTMUT.replace("==", "-")
    with tools.installing("mutmut"):
        if not (folder / "bin/mutmut").exists():
            for words in (["venv", "--clear", folder], ["pip", "install", "--python", folder, MUTMUT]):
                subprocess.run([UV, "--quiet", *words], env=tools.installer_env(), check=True)
    return folder / "bin/mutmut"


def measure(folder, size):
    box, mutmut = Sandbox(folder), install_mutmut()
    files = {f"tests/test_{n}.py": OLD_TESTS for n in range(size)}
    files |= {"shop/__init__.py": "", "shop/stock.py": OLD_CODE, ".gitignore": "__pycache__\n"}
    missions.set_up(box, None, None, {"tests": {"tests": COMMAND}}, files, budgets={"workers": 2})
    missions.plan(box, missions.task("chore"), missions.task("feature", kind="feature"))
    workspaces = {name: missions.claim(box, name) for name in ("chore", "feature")}
    for number in range(ROUNDS):
        seconds = {}
        for name, workspace in workspaces.items():
            # No two trees are alike, so that nothing but the base comes from the cache.
            work = {"shop/prices.py": f"{NEW_CODE}\n\n# {name} {number}\n", "tests/test_prices.py": NEW_TESTS}
            box.commit(work, cwd=workspace)
            seconds[name], done = timed(lambda workspace=workspace: box.harness("check", cwd=workspace))
        assert "a break in 4 of 4 changed functions" in done.out, done.text
        copy = box.folder / f"copy-{number}"
        write_tree(copy, files | work | {"pyproject.toml": MUTMUT_CONFIG})
        bare, done = timed(lambda copy=copy: box.run(["sh", "-c", COMMAND], cwd=copy))
        assert done.status == 0, done.text
        peer, done = timed(lambda copy=copy: box.run([mutmut, "run"], cwd=copy))
        assert done.status == 0 and "mutations/second" in done.text, done.text
        # Its best case: it is told which tests are the task's, as harness works out for itself.
        copy = box.folder / f"told-{number}"
        told = MUTMUT_CONFIG + 'pytest_add_cli_args_test_selection = ["tests/test_prices.py"]\n'
        write_tree(copy, files | work | {"pyproject.toml": told})
        best, done = timed(lambda copy=copy: box.run([mutmut, "run"], cwd=copy))
        assert done.status == 0 and "mutations/second" in done.text, done.text
        yield bare, seconds["feature"] - seconds["chore"], peer, best


if __name__ == "__main__":
    tools.private_environment()
    with tempfile.TemporaryDirectory() as scratch:
        samples = list(measure(scratch, int(sys.argv[1]) if sys.argv[1:] else 50))
    bare, added, peer, best = map(statistics.median, zip(*samples, strict=True))
    print(f"bare suite {bare:.2f} s; a feature of 4 functions adds {added:.2f} s: {added / bare:.2f} times the suite")
    print(f"mutmut on the changed file {peer:.2f} s: {peer / added:.1f} times as long")
    print(f"mutmut on the changed file and the task's tests alone {best:.2f} s: {best / added:.1f} times as long")
