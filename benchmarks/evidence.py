"""What the tests gate costs: `check` against the bare command, an unchanged tree, and comparing 50,000 results."""

import json
import statistics
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(ROOT / "src"), str(ROOT / "tests")]

from harness.gates.tests import tally  # noqa: E402
from harness.gates.tests.compare import compare  # noqa: E402
from harness.gates.tests.moves import Moves  # noqa: E402
from harness.gates.tests.results import Case, Run  # noqa: E402
from support import tools  # noqa: E402
from support.repos import Sandbox  # noqa: E402

COMMAND = "python -m pytest -q"
ROUNDS = 3
RESULTS = 50_000


def timed(action):
    began = time.perf_counter()
    result = action()
    return time.perf_counter() - began, result


def overhead(folder):
    """1,000 tests in 50 files, which take a little over 10 seconds."""
    box = Sandbox(folder)
    body = "".join(f"\n\ndef test_{n}():\n    assert shop.slow({n}) == {n}\n" for n in range(20))
    files = {f"tests/test_{n}.py": "import shop\n" + body for n in range(50)}
    code = "import time\n\n\ndef slow(n):\n    time.sleep(0.01)\n    return n\n"
    box.opt_in(files | {"shop.py": code, ".gitignore": "__pycache__\n"}, gates={"tests": {"tests": COMMAND}})
    box.run(["sh", "-c", COMMAND])
    box.harness("check")
    samples = []
    for number in range(ROUNDS):
        box.git("checkout", "-q", "-B", "work", "main")
        added = files["tests/test_0.py"] + "\n\ndef test_new():\n    assert shop.ROUND >= 0\n"
        box.commit({"shop.py": f"{code}\n\nROUND = {number}\n", "tests/test_0.py": added})
        bare, done = timed(lambda: box.run(["sh", "-c", COMMAND]))
        assert done.status == 0, done.text
        samples.append((bare, timed(lambda: box.harness("check"))[0], timed(lambda: box.harness("check"))[0]))
    bare, check, cached = map(statistics.median, zip(*samples, strict=True))
    ratios = ", ".join(f"{sample[1] / sample[0]:.2f}" for sample in samples)
    print(f"bare command {bare:.2f} s, check {check:.2f} s: {check / bare:.2f} times (rounds: {ratios})")
    print(f"check on an unchanged tree {cached:.2f} s")


def comparison():
    def run(folder, skipped_every):
        cases = (
            Case(
                f"{folder}/test_{n // 50}.py",
                f"TestGroup::test_{n // 5}[{n}]",
                "passed" if n % skipped_every else "skipped",
            )
            for n in range(RESULTS)
        )
        return json.dumps(Run.of(cases).to_json())

    def judge(before, after):
        base, head = Run.from_json(json.loads(before)), Run.from_json(json.loads(after))
        changed = base.files ^ head.files
        return tally.details(base, head, compare(base, head, Moves(changed, lambda _: "", lambda _: "")))["counts"]

    base = run("tests", 1000)
    for title, head in {"some newly skipped": run("tests", 100), "every file moved": run("moved", 1000)}.items():
        seconds, counts = min((timed(lambda head=head: judge(base, head)) for _ in range(ROUNDS)), key=lambda s: s[0])
        print(f"{RESULTS:,} results, {title}: {seconds:.2f} s ({counts['lost']} lost, {counts['moved']} moved)")


if __name__ == "__main__":
    tools.private_environment()
    comparison()
    with tempfile.TemporaryDirectory() as scratch:
        overhead(scratch)
