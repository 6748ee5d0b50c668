"""Parallel tasks that each add a dependency or a migration."""

import json
import shutil
from pathlib import Path

import pytest

from harness.engine.building.collisions import lock_files, manifests
from support import missions
from support.missions import task


def package(**fields):
    return json.dumps({"name": "app", "version": "1.0.0", **fields}, indent=2) + "\n"


def cargo(*lines):
    return '[package]\nname = "app"\n\n[dependencies]\n' + "".join(f"{line}\n" for line in lines)


def project(*names):
    return "[project]\ndependencies = [\n" + "".join(f'    "{name}",\n' for name in names) + "]\n"


def go_mod(requirements):
    return f"module app\n\ngo 1.21\n{requirements}"


MERGED = {
    "package.json": [package(dependencies=dict.fromkeys(names, "1")) for names in ("a", "ac", "ab", "abc")],
    "web/package.json": [package(), *(package(dependencies=dict.fromkeys(names, "1")) for names in ("b", "a", "ab"))],
    "Cargo.toml": [cargo(*(f'{name} = "1"' for name in names)) for names in ("a", "ac", "ab", "abc")],
    "upgrade/Cargo.toml": [cargo(f'a = "{a}"', f'b = "{b}"  # why') for a, b in ("11", "21", "12", "22")],
    "pyproject.toml": [project(*names) for names in ("a", "ac", "ab", "abc")],
    "removal/pyproject.toml": [project(*names) for names in ("ab", "a", "abc", "ac")],
    "line/pyproject.toml": [f"[project]\ndependencies = {json.dumps(list(n))}\n" for n in ("a", "ab", "ac", "abc")],
    "requirements/dev.txt": ["a==1\r\nb==1\r\n", "a==2\r\nb==1\r\n", "a==1\r\nb==2\r\n", "a==2\r\nb==2\r\n"],
    "go.mod": [
        go_mod(""),
        go_mod("\nrequire x.org/b v1.0.0\n"),
        go_mod("\nrequire x.org/a v1.0.0\n"),
        go_mod("\nrequire (\n\tx.org/a v1.0.0\n\tx.org/b v1.0.0\n)\n"),
    ],
}
DISPUTED = {
    "package.json": [package(), package(dependencies={"a": "1"}), package(dependencies={"a": "2"})],
    "order/package.json": [package(exports={}), package(exports={"default": "a"}), package(exports={"node": "b"})],
    "broken/package.json": [package(), "{", package(a=1)],
    "pyproject.toml": [project(), project("Flask_Login>=1"), project("flask-login<1")],
    "removed/pyproject.toml": [project("a==1"), project(), project("a==2")],
    "arguments/pyproject.toml": ["args = []\n", 'args = ["-p", "a"]\n', 'args = ["-p", "b"]\n'],
    "Cargo.toml": [cargo(), cargo('a = "1"'), cargo("# 2 is broken", 'b = "1"')],
    "requirements.txt": ["", "a==1 \\\n  --hash=x\n", "b==1 \\\n  --hash=y\n"],
    "settings.json": ["{}", '{"a": 1}', '{"b": 1}'],
}


@pytest.mark.parametrize("path", MERGED)
def test_neighbouring_lines_of_a_manifest_are_both_kept(path):
    *sides, expected = MERGED[path]
    assert manifests.merge(path, *sides) == expected


@pytest.mark.parametrize("path", DISPUTED)
def test_a_manifest_that_takes_a_choice_is_not_merged(path):
    assert manifests.merge(path, *DISPUTED[path]) is None


def test_a_new_lock_file_may_not_undo_an_upgrade_or_make_one():
    def lock(*versions):
        return "".join(f'[[package]]\nname = "{name}"\nversion = "{number}"\n\n' for name, number in versions)

    sides = lock_files.Texts(lock("a1", "z1"), lock("a1", "b1", "z1"), lock("a2", "z1"), "")
    tool = lock_files.tool_for("uv.lock", "")
    assert lock_files.keeps_both(tool, sides, lock("a2", "b1", "z1"))
    for wrong in (lock("a1", "b1", "z1"), lock("a2", "z1"), lock("a2", "b1", "z2")):
        assert not lock_files.keeps_both(tool, sides, wrong)


def submit_together(box, **work):
    """Every task starts from the same tip. Then the gates and the door do all that they can."""
    missions.plan(box, *map(task, work))
    for name, workspace in {name: missions.claim(box, name) for name in work}.items():
        if isinstance(work[name], str):
            assert box.run(["sh", "-c", work[name]], cwd=workspace).status == 0
        box.commit({} if isinstance(work[name], str) else work[name], cwd=workspace)
        box.harness("submit", name, cwd=workspace)
    box.harness("step", expect=None)


@pytest.mark.skipif(not shutil.which("npm"), reason="needs npm")
def test_tasks_that_each_add_a_package_land_with_one_worker_and_one_review_each(box):
    box.env |= {"npm_config_offline": "true", "npm_config_audit": "false", "npm_config_update_notifier": "false"}
    box.write({f"vendor/{name}/package.json": {"name": name, "version": "1.0.0"} for name in "ab"})
    box.write({"package.json": package(), ".gitignore": "node_modules\n"})
    box.run(["npm", "install"])
    reviewer = f'echo >> "$OUT/reviews"; {missions.APPROVE}'
    missions.set_up(box, "false", reviewer, gates={"installs": {"run": "npm ci"}}, budgets={"repairs": 0})
    submit_together(box, A="npm install ./vendor/a", B="npm install ./vendor/b")
    box.harness("run")
    assert missions.states(box) == {"A": "merged", "B": "merged"}
    assert (box.folder / "reviews").read_text() == "\n\n"
    lock = json.loads((box.root / "package-lock.json").read_text())
    assert list(lock["packages"][""]["dependencies"]) == ["a", "b"]


def django(parent, field):
    return (
        "class Migration(migrations.Migration):\n"
        f"    dependencies = [('auth', '0001_initial'), ('shop', '{parent}')]\n"
        f"    operations = [migrations.AddField(model_name='order', name='{field}')]\n"
    )


def alembic(revision, parent):
    return f'"""\nRevises: {parent}\n"""\nrevision: str = "{revision}"\ndown_revision: str | None = "{parent}"\n'


def test_migrations_that_take_the_same_place_are_put_in_line(box):
    def migrations(name):
        return {
            f"shop/migrations/0002_{name}.py": django("0001_initial", name),
            f"alembic/versions/{name}.py": alembic(name, "first"),
            f"db/migrations/V09__{name}.up.sql": name,
            f"db/migrations/V09__{name}.down.sql": name,
        }

    files = {"shop/migrations/0001_initial.py": "", "db/migrations/V08__first.up.sql": ""}
    missions.set_up(box, None, files=files | {"alembic/versions/first.py": alembic("first", "")})
    submit_together(box, A=migrations("tag"), B=migrations("note"))
    assert missions.states(box) == {"A": "merged", "B": "merged"}
    assert (box.root / "shop/migrations/0003_note.py").read_text() == django("0002_tag", "note")
    assert (box.root / "alembic/versions/note.py").read_text() == alembic("note", "tag")
    assert {path.name for path in box.root.glob("*/migrations/*note*")} == {
        *("0003_note.py", "V10__note.up.sql", "V10__note.down.sql")
    }


def test_two_migrations_of_one_field_go_to_a_worker_for_no_repair(box):
    missions.set_up(box, None, files={"shop/migrations/0001_initial.py": ""}, budgets={"repairs": 0})
    submit_together(box, **{name: {f"shop/migrations/0002_{name}.py": django("0001_initial", "x")} for name in "AB"})
    assert missions.states(box) == {"A": "merged", "B": "rejected"}
    assert "so that they follow it: shop/migrations/0002_B.py" in box.harness("claim", "B").out


@pytest.mark.parametrize("options", [{}, {"only": "door"}])
def test_work_that_fails_only_with_what_merged_meanwhile_spends_no_repair(box, options):
    gate = {"run": "! test -e A.txt -a -e B.txt && ! test -e C.txt", **options}
    missions.set_up(box, None, gates={"apart": gate}, budgets={"repairs": 0})
    missions.plan(box, *map(task, "BC"))
    workspaces = {name: missions.claim(box, name) for name in "BC"}
    box.commit({"A.txt": ""})
    for name, workspace in workspaces.items():
        box.commit({f"{name}.txt": ""}, cwd=workspace)
        box.harness("submit", name, cwd=workspace)
    box.harness("step", expect=None)
    assert missions.states(box) == {"B": "rejected", "C": "failed"}


SETUP = 'cat deps.json >> "$OUT/seen"; python3 -m json.tool deps.json'


def test_setup_never_meets_a_conflict_and_the_worker_gets_only_what_takes_judgement(box):
    missions.set_up(box, None, files={"deps.json": "[]\n", "requirements.txt": "a\n"}, setup=SETUP)
    submit_together(box, **{name: {"deps.json": f'["{name}"]\n', "requirements.txt": f"a\n{name}\n"} for name in "BC"})
    workspace = missions.claim(box, "C")
    assert "<<<<<<<" not in (box.folder / "seen").read_text()
    assert box.git("diff", "--name-only", "--diff-filter=U", cwd=workspace) == "deps.json"
    assert Path(workspace, "requirements.txt").read_text() == "a\nB\nC\n"
    box.commit({"deps.json": '["B", "C"]\n'}, cwd=workspace)
    box.harness("submit", "C", cwd=workspace)
    box.harness("step")
    assert missions.states(box) == {"B": "merged", "C": "merged"}


def test_work_that_broke_setup_can_be_claimed_for_its_repair(box):
    missions.set_up(box, None, files={"deps.json": "[]\n"}, setup=SETUP)
    submit_together(box, A={"deps.json": "[\n"})
    assert "works on the tip, and fails with this task's work: Expecting value" in box.harness("claim", "A").out
