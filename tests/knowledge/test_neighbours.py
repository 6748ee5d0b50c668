"""The files that a reviewer is pointed to, and those that it may read."""

import pytest

from harness.knowledge.neighbours import may_read, neighbours
from harness.system.git import Repo

PYTHON = {
    "src/app/__init__.py": "from .size import show\n",
    "src/app/size.py": 'import json\nfrom app import (\n    units,  # far\n)\nopen("table.csv")\n',
    "src/app/units.py": "",
    "src/app/json.py": "",
    "src/app/far.py": "# we import nothing from size\n",
    "src/app/table.csv": "",
    "tests/test_size.py": "from app.size import show\n",
    "tests/test_all.py": "import app\n",
    "locale/de.po": "# from size\n",
    "docs/size.md": "import size\n",
    "other/unrelated.py": "",
    "pyproject.toml": "",
}
SCRIPT = {
    "lib/package.json": {"name": "@my/lib", "dependencies": {"@their/kit": "1"}},
    "lib/src/index.ts": "export {\n  a,\n} from './a.js'\nimport '@their/kit/b'\nimport x from '@/deep/c'\n",
    "lib/src/a.ts": "",
    "lib/src/kit/b.ts": "",
    "lib/src/deep/c.tsx": "",
    "lib/src/deep/up.ts": "const all = require('..')\n",
    "web/main.vue": "import { a } from '@my/lib'\n",
    "web/a.ts": "import './index'\n",
}
GO = {
    "go.mod": "module example.com/m\n",
    "cart/cart.go": "package cart\nfunc Total() int { return rate }\n",
    "cart/rate.go": "package cart\nconst (\n\trate = 1\n)\n",
    "cart/apart.go": "package cart\nfunc Other() {}\n",
    "main.go": 'package main\nimport (\n\t"example.com/m/cart"\n)\nvar n = cart.Total()\n',
    "foreign.go": 'package main\nimport "example.org/cart"\nvar m = cart.Total()\n',
}


@pytest.mark.parametrize(
    ("files", "changed", "sources", "manifest", "readable"),
    [
        (
            PYTHON,
            "src/app/size.py",
            "tests/test_size.py src/app/__init__.py src/app/units.py",
            "pyproject.toml",
            "src/app/table.csv tests/test_all.py",
        ),
        (
            SCRIPT,
            "lib/src/index.ts",
            "lib/src/a.ts lib/src/deep/c.tsx lib/src/deep/up.ts web/main.vue",
            "lib/package.json",
            "",
        ),
        (GO, "cart/cart.go", "cart/rate.go main.go", "go.mod", "cart/apart.go"),
    ],
    ids=["python", "typescript", "go"],
)
def test_only_real_imports_are_listed_nearest_first_and_more_may_be_read(
    box, files, changed, sources, manifest, readable
):
    commit, repo = box.commit(files | {"far/away.txt": "x\n"}), Repo.find(box.root)
    assert neighbours(repo, commit, [changed]) == (sources.split(), [manifest])
    assert all(may_read(repo, commit, [changed], path) for path in f"{sources} {manifest} {readable}".split())
    assert not may_read(repo, commit, [changed], "far/away.txt")


def test_what_still_imports_a_deleted_file_is_listed(box):
    commit = box.commit({"a.py": "import gone\n", "b.py": "import a\n"})
    assert neighbours(Repo.find(box.root), commit, ["gone.py"]).sources == ["a.py"]
