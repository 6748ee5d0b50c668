import pytest

from support import nights
from support.missions import NO_BAD, task
from support.nights import UNSURE, finding, script
from support.repos import Sandbox

HOSTILE = "[bold]\x1b]0;x\x07\x1b[2J<script>document.title='x'</script><img src=x onerror=alert(1)>{{ 7*7 }}"
API = "def export(user, db):\n    rows = db.all()\n    return to_csv(rows)\n"
TEST = "import unittest\n\n\nclass T(unittest.TestCase):\n    def {}(self):\n        pass\n"


@pytest.fixture(scope="session")
def night(tmp_path_factory):
    """One mission in which everything happens. Tests only read it."""
    box = Sandbox(tmp_path_factory.mktemp("night"))
    files = {".gitignore": ".env\n__pycache__\n", "test_old.py": TEST.format("test_old"), "old name.txt": "a\nb\nc\n"}
    gates = {"lint": NO_BAD, "tests": {"tests": "python -m unittest", "paths": ["test_*.py"]}}
    nights.set_up(box, gates=gates, files=files, budgets={"repairs": 1}, copy=[".env"])
    box.write({".env": "API_TOKEN=swordfish-9000-swordfish\n"})
    script(box, "T1-1", {"test_new.py": TEST.format("test_rows_are_scoped")}, note=f"Money is in cents. {HOSTILE}")
    script(
        box,
        "T2-1",
        {"src/api.py": API},
        [finding("P1", f"The export skips the owner check. {HOSTILE}", "src/api.py", 2)],
    )
    script(box, "T2-2", {"src/api.py": API.replace("all()", "owned_by(user)")})
    odd = {'<b>é".txt': f"{HOSTILE}\u202e\r\n--- a/x\n\n", "logo.png": b"\x89PNG\0\xff", "latin.py": b"s = '\xe9'"}
    script(box, "T3-1", odd | {"empty": ""}, UNSURE)
    script(box, "T4-1", {"T4.txt": "BAD swordfish-9000-swordfish\n"})
    script(box, "T4-2", {"T4.txt": f"BAD again ghp_{'a1B2' * 9}\n"})
    script(box, "T6-1", {"T6.txt": "BAD\n"})
    script(box, "T6-2", review=[finding("P2", "The name could be shorter.", "T6.txt", 1)])
    tasks = [task("T1"), task("T2", "T1"), task("T3", "T1"), task("T4"), task("T5", "T2", "T4"), task("T6")]
    tasks[1] |= {"title": f"Export {HOSTILE}", "criteria": [HOSTILE]}
    tasks[2]["title"] = "請求書を書き出す" * 12
    nights.play(box, *tasks, title=f"Export to CSV {HOSTILE}", expect=3)
    return box
