"""The code under test is the work's own, whatever is installed, and the user's checkout is left alone."""

import json
import sys
import sysconfig

import pytest

from gates.tests.projects import PYTEST, javascript_files
from support.repos import write_tree

SOURCE = {"src/calc/__init__.py": PYTEST.files["calc.py"], PYTEST.tests: PYTEST.files[PYTEST.tests]}
# In the manner of setuptools, for layouts that one folder on the path cannot express.
FINDER = """\
import importlib.util, sys

class Finder:
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        return importlib.util.spec_from_file_location(name, {file!r}) if name == "calc" else None

sys.meta_path.append(Finder)
"""


def install(box, environment, how):
    """A virtual environment that has pytest, and the project as it is in the user's checkout."""
    assert box.run([sys.executable, "-m", "venv", "--without-pip", environment]).status == 0
    (site,) = environment.glob("lib/*/site-packages")
    files = {
        "path": {"calc.pth": f"{box.root}/src\n"},
        "finder": {
            "calc.pth": "import __editable___calc_finder\n",
            "__editable___calc_finder.py": FINDER.format(file=f"{box.root}/src/calc/__init__.py"),
        },
        "copy": {
            "calc/__init__.py": PYTEST.files["calc.py"],
            "calc-1.dist-info/direct_url.json": json.dumps({"url": box.root.as_uri()}),
        },
    }[how]
    write_tree(site, files | {"tools.pth": sysconfig.get_path("purelib") + "\n"})


def check_with_uncommitted_fix(branch, file):
    good = (branch.box.root / file).read_text()
    branch.work({file: ("* 2", "* 3")})
    branch.box.write({file: good})
    return branch.check(1)


@pytest.mark.parametrize("how", ["path", "finder", "copy"])
def test_an_install_of_the_users_checkout_is_not_what_gets_tested(branch, how):
    environment = branch.box.folder / "environment"
    install(branch.box, environment, how)
    branch.base(SOURCE, f"{environment}/bin/python -m pytest")
    assert check_with_uncommitted_fix(branch, "src/calc/__init__.py").names["failed"] == [PYTEST.name]


def test_the_users_ignored_environment_is_copied_and_never_changed(branch):
    box = branch.box
    install(box, box.root / ".venv", "path")
    box.write({".venv/bin/runner": f"#!{box.root}/.venv/bin/python -I\nimport calc\nprint(calc.__file__)\n"})
    where = "touch $VIRTUAL_ENV/touched && runner >>$RAN && .venv/bin/python -m pytest"
    box.env |= {"VIRTUAL_ENV": f"{box.root}/.venv", "PATH": f"{box.root}/.venv/bin:{box.env['PATH']}"}
    branch.base(SOURCE, where)
    assert check_with_uncommitted_fix(branch, "src/calc/__init__.py").names["failed"] == [PYTEST.name]
    assert branch.ran() and all(path.startswith(box.env["HARNESS_CACHE"]) for path in branch.ran())
    assert not (box.root / ".venv/touched").exists()


@pytest.mark.parametrize("absolute", [False, True])
def test_a_workspace_package_in_the_users_node_modules_is_the_works_own(branch, absolute):
    box = branch.box
    branch.use("node")
    files = javascript_files("node:test") | {"package.json": {"workspaces": ["packages/*"]}}
    files["packages/calc/index.js"] = files.pop("calc.js").replace("* 2", '* 2 * require("one")')
    files["test/calc.test.js"] = files["test/calc.test.js"].replace("../calc.js", "calc")
    box.write({"node_modules/one/index.js": "module.exports = 1;"})
    (box.root / "node_modules/calc").symlink_to(box.root / "packages/calc" if absolute else "../packages/calc")
    branch.base(files, "node --test")
    assert check_with_uncommitted_fix(branch, "packages/calc/index.js").counts["failed"] == 1
