"""Dependencies are installed once for each lock file, and every checkout still has a copy of its own."""

import os
import sys
from pathlib import Path

import pytest

from harness.system.git import Repo
from harness.workspaces.checkouts import editables, installers, leftovers
from harness.workspaces.checkouts.installers import Kind
from support import missions
from support.repos import write_tree

NPM = """#!/bin/sh
echo "$1" >>$OUT/installs
mkdir -p node_modules/left && cp package-lock.json node_modules/left/ && ln -sfn "$PWD/lib" node_modules/own
"""
# Makes what an editable install does: a path file, a record of it, and a script that names the interpreter.
UV = f"""#!/bin/sh
echo sync >>$OUT/installs
{sys.executable} -m venv --without-pip .venv
site=$(echo .venv/lib/*/site-packages) && mkdir -p $site/calc-1.dist-info
echo "$PWD/src" >$site/calc.pth
echo '{{"url": "file://'$PWD'", "dir_info": {{"editable": true}}}}' >$site/calc-1.dist-info/direct_url.json
echo 'calc.pth,,' >$site/calc-1.dist-info/RECORD
printf '#!%s/.venv/bin/python\\nimport calc\\nprint(calc.__file__)\\n' "$PWD" >.venv/bin/where
chmod +x .venv/bin/where
[ ! -e src/fast.c ] || cp src/fast.c src/fast.so
"""
IGNORED = {".gitignore": "node_modules\n.venv\n__pycache__\n*.so\n"}


def with_installers(box):
    write_tree(box.folder, {"bin/npm": NPM, "bin/uv": UV})
    box.env["PATH"] = f"{box.folder}/bin:{box.env['PATH']}"


def installs(box):
    return (box.folder / "installs").read_text().split()


def test_workers_and_gates_share_one_install_and_none_can_change_anothers(box):
    with_installers(box)
    own_code = 'test "$(.venv/bin/where)" = "$PWD/src/calc.py" && test node_modules/own -ef lib'
    clean = "cmp package-lock.json node_modules/left/package-lock.json"
    worker = f"{own_code} && {clean} && echo mine >>node_modules/left/package-lock.json && {missions.WORKER}"
    files = {"package.json": {}, "package-lock.json": {}, "uv.lock": "", "src/calc.py": "", "lib/index.js": ""}
    gates = {"own": {"run": own_code}, "clean": {"run": f"{clean} && test -e built"}}
    setup = "npm ci && uv sync && touch built"
    files[".gitignore"] = IGNORED[".gitignore"] + "built\n"
    missions.set_up(box, worker, gates=gates, files=files, setup=setup)
    missions.plan(box, missions.task("T1"), missions.task("T2"), missions.task("T3", "T1"))
    box.harness("run")
    assert missions.attempts(box) == {"T1": 1, "T2": 1, "T3": 1}
    assert installs(box).count("ci") == 1


def test_only_the_kind_whose_lock_file_changed_is_installed_again(box):
    with_installers(box)
    files = {"package.json": {}, "package-lock.json": {}, "uv.lock": "", "src/calc.py": ""}
    gates = {"one": {"run": ".venv/bin/where"}, "two": {"run": "cmp package-lock.json node_modules/left/*"}}
    missions.set_up(box, gates=gates, files=IGNORED | files, setup="npm ci && uv sync")
    box.harness("check")
    box.commit({"package-lock.json": {"version": 2}})
    box.harness("check")
    assert installs(box) == ["ci", "sync", "ci"]
    box.harness("check", "--fresh")
    assert installs(box)[3:] == ["ci", "sync"]


@pytest.mark.parametrize("setup", ["uv sync", "test -d .venv || uv sync"])
def test_what_an_install_builds_from_the_source_is_built_for_each_tree(box, setup):
    with_installers(box)
    files = {"uv.lock": "", "src/calc.py": "", "src/fast.c": "1"}
    missions.set_up(box, gates={"built": {"run": "cmp src/fast.c src/fast.so"}}, files=IGNORED | files, setup=setup)
    box.harness("check")
    box.commit({"src/fast.c": "2"})
    box.harness("check")
    assert installs(box) == ["sync", "sync"]


def test_a_plain_editable_install_runs_again_only_for_a_new_package_or_version(box):
    with_installers(box)
    files = {"pyproject.toml": "", "src/calc/__init__.py": "__version__ = '1'\n"}
    missions.set_up(box, files=IGNORED | files, setup="uv sync")
    box.harness("check")
    for change in (
        {"src/calc/more.py": ""},
        {"src/other/__init__.py": ""},
        {"src/calc/__init__.py": "__version__ = '2'"},
    ):
        box.commit(change)
        box.harness("check")
    assert len(installs(box)) == 3
    box.git("tag", "v3")
    box.harness("check")
    assert len(installs(box)) == 4


def test_a_workers_pip_is_not_the_users(box):
    assert box.run([sys.executable, "-m", "venv", "--without-pip", ".venv"]).status == 0
    box.env |= {"VIRTUAL_ENV": f"{box.root}/.venv", "PATH": f"{box.root}/.venv/bin:{box.env['PATH']}"}
    install = 'python -c \'import sys; open(sys.prefix + "/added", "w")\' && test -e $VIRTUAL_ENV/added'
    gates = {"clean": {"run": "test -e .venv/pyvenv.cfg && test ! -e .venv/added"}}
    missions.set_up(box, f"{install} && harness check && {missions.WORKER}", gates=gates, files=IGNORED)
    missions.plan(box)
    box.harness("run")
    assert missions.attempts(box) == {"T1": 1}
    assert not (box.root / ".venv/added").exists()
    missions.plan(box, missions.task("T2"))
    workspace = missions.claim(box, "T2")
    in_bash = f"PATH=/host:$PATH; . {box.root}/.git/harness/workspaces.sh; echo $PATH"
    assert box.run(["sh", "-c", in_bash], cwd=workspace).out.startswith(f"{workspace}/.venv/bin:/host:")


@pytest.mark.parametrize(
    ("setup", "left"),
    [
        ("npm ci", ""),
        ("pnpm install --frozen-lockfile\nyarn\n", ""),
        ("uv venv -q --allow-existing && uv pip install -q --python .venv -e '.[dev]' 'a>=1; os_name!=\"nt\"'", ""),
        ('python3 -m venv .venv && env VIRTUAL_ENV="$PWD/.venv" poetry install --all-extras', ""),
        ("(cd web && npm ci) && npm run build", "(cd web && true ) && npm run build"),
        ("npm --prefix web ci; .venv/bin/pip install -r a.txt; make", "true ; true ; make"),
        (". .venv/bin/activate && pip install -e .", ". .venv/bin/activate && true"),
    ],
)
def test_installs_are_taken_out_of_the_set_up(setup, left):
    assert installers.remainder(setup, done=list(Kind), present=list(Kind)).strip() == left


@pytest.mark.parametrize(
    "setup",
    [
        *(
            "make install",
            "npm install -g pnpm",
            "npm install left-pad",
            "npm run ci",
            "yarn build",
            "npm ci | tee log",
        ),
        *("pip install -e .", "uv pip install --system a", "echo 'a && npm ci && b'", "cat <<E\nnpm ci\nE"),
        ".venv/bin/pip install $(cat list)",
    ],
)
def test_any_other_step_runs_every_time(setup):
    assert installers.remainder(setup, done=list(Kind), present=list(Kind)) == setup


def test_an_install_that_must_run_again_keeps_what_is_there():
    left = installers.remainder("npm ci --silent && uv venv && uv sync", done=[], present=list(Kind))
    assert left == "npm install --no-save --no-audit --no-fund --silent && true && uv sync"


@pytest.mark.parametrize(
    ("record", "products", "built"),
    [
        ("__editable___a_finder.py,,\n__editable__.a.pth,,\n../../../bin/a,,", ["src/a.egg-info/"], False),
        ("a.pth,,", ["src/a/_version.py"], True),
        ("a/__init__.py,,", [], True),
    ],
)
def test_a_project_that_is_copied_or_generated_is_told_from_one_that_is_pointed_at(tmp_path, record, products, built):
    info = Path("lib/python3/site-packages/a-1.dist-info")
    write_tree(tmp_path / info, {"RECORD": record, "direct_url.json": {"dir_info": {}}})
    assert editables.are_built([tmp_path], products) == built


def test_a_version_file_made_from_the_tags_needs_no_second_install(box):
    with_installers(box)
    with (box.folder / "bin/uv").open("a") as script:
        script.write("echo '# file generated by setuptools-scm' >src/calc/_version.py\n")
    files = {"pyproject.toml": "", "src/calc/__init__.py": "", ".gitignore": IGNORED[".gitignore"] + "_version.py\n"}
    gates = {name: {"run": f"test -e src/calc/_version.py # {name}"} for name in ("one", "two")}
    missions.set_up(box, gates=gates, files=files, setup="uv sync")
    box.harness("check")
    box.commit({"src/calc/more.py": ""})
    box.harness("check")
    assert installs(box) == ["sync"]


def test_composers_packages_stay_for_the_next_install_to_bring_up_to_date(box):
    setup = "test -e vendor/composer/installed.json || echo fetch >>$OUT/installs"
    setup += "; mkdir -p vendor/composer && touch vendor/composer/installed.json"
    missions.set_up(box, files={"composer.json": {}, ".gitignore": "vendor\n"}, setup=setup)
    box.harness("check")
    box.commit({"more.php": ""})
    box.harness("check")
    assert installs(box) == ["fetch"]


@pytest.mark.parametrize(("edited", "stays"), [(99.9, True), (100.7, False), (101.1, True)])
def test_mypys_cache_stays_unless_an_edit_shares_its_second(box, edited, stays):
    box.commit({"calc.py": "", "notes.txt": ""})
    os.utime(box.root / "notes.txt", (100.7, 100.7))  # which mypy does not read
    write_tree(box.root, {".mypy_cache/calc.json": ""})
    os.utime(box.root / ".mypy_cache/calc.json", (100.2, 100.2))
    os.utime(box.root / "calc.py", (edited, edited))
    leftovers.clean(Repo(box.root, box.root / ".git"))
    assert (box.root / ".mypy_cache").exists() == stays


def test_a_local_package_that_the_installer_copies_is_copied_again_when_it_changes(box):
    # As Yarn 1 does, which looks only at the lock file.
    yarn = "#!/bin/sh\n[ -d node_modules ] || { mkdir node_modules && cp -R lib node_modules/lib; }\n"
    write_tree(box.folder, {"bin/yarn": yarn})
    box.env["PATH"] = f"{box.folder}/bin:{box.env['PATH']}"
    files = {"package.json": {"dependencies": {"lib": "file:./lib"}}, "lib/index.js": "42\n"}
    gates = {"answer": {"run": "grep -q 42 node_modules/lib/index.js"}}
    missions.set_up(box, gates=gates, files=IGNORED | files, setup="yarn install")
    box.harness("check")
    box.commit({"lib/index.js": "41\n"})
    box.harness("check", expect=1)
