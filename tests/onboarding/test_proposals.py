"""What `init` proposes from the commands that a project runs on itself. Nothing is run."""

import pytest

from harness.onboarding import detect
from harness.onboarding.recipes import pre_commit, tox
from harness.onboarding.recipes.recipe import Recipe, unwrapped
from harness.onboarding.stacks import node_scripts, python_needs
from harness.onboarding.survey import Survey
from harness.system.git import Repo

PYTHON = ".venv/bin/python "
APP = {"app/__init__.py": "", "tests/test_a.py": "", "tests/test_b.py": "", "tests/slow/test_c.py": ""}
APP["requirements.txt"] = "six\n"
SQLITE = 'DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": getenv("DB_NAME", "app.sqlite")}}\n'


@pytest.fixture
def draft(box, monkeypatch):
    monkeypatch.setattr(Survey, "python_minor", 11)

    def draft(files):
        box.write(files)
        return detect.draft(Repo.find(box.root))

    return draft


def commands(draft):
    gates = draft.data["gates"].items()
    return {name: line.removeprefix(PYTHON) for name, gate in gates if (line := gate.get("run") or gate.get("tests"))}


def workflow(*steps, **job):
    return {".github/workflows/ci.yml": {"jobs": {"test": {"steps": [{"run": step} for step in steps], **job}}}}


@pytest.mark.parametrize(
    ("line", "call"),
    [
        ("uv run --locked --group test coverage run --source app -m pytest -x", "pytest -x"),
        ("python3.12 -W error -Im pytest", "pytest"),
        ("A=1 ${PREFIX}mypy app # all of it", "mypy app"),
        ("$(PYTHON) ./manage.py test && echo done", "manage.py test"),
        ("poetry run .venv/bin/py.test", "pytest"),
    ],
)
def test_a_tool_is_found_behind_whatever_starts_it(line, call):
    assert " ".join(unwrapped(Recipe.of("any", line).calls[0])) == call


def test_tox_is_read_for_this_python_and_released_dependencies():
    ini = (
        "[tox]\nenvlist = py{310-312}-dj{42, 52,main}, py312-dj{60}\n[common]\ndeps = rich\n[testenv]\nextras = cli\n"
        "deps =\n dj42: Django<5\n dj52: Django<6\n dj60,djmain: Django\n !py310: attrs\n {[common]deps}\n -rbase.txt\n"
    )
    needs = python_needs.of_recipe(tox.from_ini(ini, 11)[0])
    assert needs == python_needs.Needs(["Django<6", "attrs", "rich"], ["base.txt"], ["cli"])


@pytest.mark.parametrize(
    "files",
    [
        {"tox.ini": "[testenv]\ndeps = trio\ncommands = pytest --cov app -m 'not net' {posargs:tests}\n"},
        {"noxfile.py": "@session\ndef t(s):\n s.install('trio')\n s.run('pytest', '-m', 'not net', 'tests', *more)"},
        {"hatch.toml": "[envs.t]\ndependencies = ['trio']\nscripts.run = 'pytest -m \"not net\" {args:tests}'\n"},
        {"Makefile": "DIR = tests\ntest:\n\tpip install trio\n\t@pytest -m 'not net' $(DIR)\n"},
        {"justfile": "test *args:\n    pip install trio\n    pytest -m 'not net' tests {{args}}\n"},
        {"mise.toml": "[tasks.test]\nrun = ['pip install trio', 'pytest -m \"not net\" tests']\n"},
        {"scripts/test": "pytest -m 'not net' tests\n", **workflow("pip install trio", "./scripts/test")},
        workflow("pip install -U pip tox trio", "pytest tests/slow", "pytest -m net", "pytest -n 4 -m 'not net' tests"),
    ],
    ids=lambda files: next(iter(files)),
)
def test_the_suite_and_its_dependencies_are_the_projects_own(draft, files):
    found = draft(APP | files)
    assert commands(found)["tests"] == "-m pytest -q -m 'not net' tests"
    assert found.data["setup"].endswith("-r requirements.txt trio pytest")


def test_checks_keep_the_projects_scope_and_version_and_rewrite_nothing(draft):
    hooks = [{"id": "ruff-format", "exclude": "^tests/slow/"}]
    files = {pre_commit.FILE: {"repos": [{"repo": "ruff", "rev": "v0.8.0", "hooks": hooks}]}}
    found = draft(APP | files | workflow("ruff check --fix app", "mypy tests/slow", "mypy --strict app"))
    assert commands(found) == {
        "format": "-m ruff format --check --force-exclude app tests/test_a.py tests/test_b.py",
        "lint": "-m ruff check --no-fix app",
        "types": "-m mypy --strict app",
        "tests": "-m pytest -q",
    }
    assert found.data["setup"].endswith(" ruff==0.8.0")


@pytest.mark.parametrize(("tested", "chosen"), [(["3.12", "3.13"], "3.12"), (["3.9", "3.13"], ""), (["3.8"], "3.8")])
def test_another_python_is_asked_for_only_where_ci_never_runs_on_this_one(draft, tested, chosen):
    setup = draft(APP | workflow("pytest", strategy={"matrix": {"python-version": tested}})).data["setup"]
    assert [version for version in tested if version in setup] == ([chosen] if chosen else [])


def test_a_django_app_needs_no_manage_py_and_gets_a_gate_for_missing_migrations(draft):
    files = {"tests/settings.py": "INSTALLED_APPS = []\n", "app/migrations/0001_initial.py": "import django\n"}
    assert commands(draft(APP | files)) == {
        "migrations": "-m django makemigrations --check --dry-run --settings tests.settings",
        "tests": "-m django test --noinput --settings tests.settings",
    }


def test_a_django_app_whose_settings_are_in_its_test_script_is_tested_by_that(draft):
    script = "from django.conf import settings\nsettings.configure(INSTALLED_APPS=['app'])\n"
    assert commands(draft(APP | {"tests/runtests.py": script}))["tests"] == "tests/runtests.py"


def test_a_database_name_that_may_be_a_path_leaves_no_file_to_commit(draft):
    found = draft(APP | {"manage.py": "", "app/settings.py": SQLITE, "docker/.env.example": "DB_NAME=app\n"})
    assert "env" not in found.data and "app.sqlite" in found.litter
    found = draft({".gitignore": ".env\n", ".env": "DB_NAME=app\n"})
    assert found.data["env"] == {"DB_NAME": "app_$HARNESS_WORKSPACE"} and "app_h????????_*" in found.litter


@pytest.mark.parametrize(
    ("scripts", "gates"),
    [
        ({"test": "npm run lint && mocha", "lint": "eslint lib"}, {}),
        ({"pretest": "eslint lib", "test": "mocha", "lint": "eslint lib"}, {}),
        ({"test": "run-s test:*", "test:lint": "eslint .", "test:spec": "mocha"}, {}),
        (
            {"test": "mocha", "lint": "eslint . && prettier -c src", "format": "prettier -w src"},
            {"lint": "npm run lint"},
        ),
        ({"test": "mocha && tsd", "typecheck": "tsd && tsc -p js"}, {"types": "npx --no-install tsc -p js"}),
        ({"test": "mocha", "pretty": "prettier --write src"}, {"format": "npx --no-install prettier --check src"}),
    ],
)
def test_no_check_runs_twice_or_on_more_than_the_project_gives_it(draft, scripts, gates):
    tools = {name: "*" for name in ("eslint", "prettier") if name in str(scripts)}
    found = draft({"package.json": {"scripts": scripts, "devDependencies": tools}, ".prettierrc": "", ".eslintrc": ""})
    assert commands(found) == gates | {"tests": "npm test"}


def test_scripts_that_call_each_other_are_read_to_an_end():
    assert node_scripts.steps("npm test", {"test": "npm run a", "a": "yarn test"}) == ["npm test"]


def test_a_step_that_asks_a_registry_is_no_part_of_a_gate(draft):
    scripts = {"pretest": "npm run lint", "test": "tape test", "posttest": "npm audit --production", "lint": "eslint ."}
    assert commands(draft({"package.json": {"scripts": scripts}})) == {
        "lint": "npm run lint",
        "tests": 'export PATH="$PWD/node_modules/.bin:$PATH" && tape test',
    }


def test_the_extras_that_ci_installs_are_installed_and_the_dev_group_only_for_its_versions(draft):
    project = '[build-system]\n[project.optional-dependencies]\nyaml = ["pyyaml"]\n[tool.ruff]\n[dependency-groups]\n'
    groups = 'unit = ["pytest"]\ndev = ["sphinx", "ruff==0.9.1"]\n'
    found = draft(APP | {"pyproject.toml": project + groups} | workflow("uv run --all-extras --group unit pytest"))
    assert found.data["setup"].endswith("-e '.[yaml]' pytest ruff==0.9.1")


def test_helpers_that_the_tests_use_undeclared_are_kept_ready(draft):
    files = {"tests/test_a.py": "import pkg_resources, acme\ndef test(mocker): ...\n"}
    (project,) = draft(APP | files | {"setup.py": "setup(tests_require=['trio>=1', 'tox'])"}).projects
    assert project.test_helpers[0].endswith(" 'setuptools<81' pytest-mock 'trio>=1'")


def test_a_package_manager_that_is_not_installed_is_started_in_the_projects_version(draft, monkeypatch):
    monkeypatch.setattr("shutil.which", lambda name: name == "npx")
    manifest = {"scripts": {"test": "vitest"}, "devDependencies": {"vitest": "*"}}
    found = draft({"package.json": manifest, "pnpm-lock.yaml": "lockfileVersion: '6.0'\n"})
    assert found.data["setup"] == "npx --yes pnpm@8 install --frozen-lockfile"
    assert commands(found) == {"tests": "npx --yes pnpm@8 test"}


@pytest.mark.parametrize(
    ("link", "build"),
    [
        ({"dependencies": {"core": "file:core"}}, "(cd core && npm run build)"),
        ({"dependencies": {"core": "*"}, "workspaces": ["core"]}, "npm run build --workspace core"),
    ],
)
def test_a_package_whose_build_output_is_imported_is_built_first(draft, link, build):
    core = {"name": "core", "main": "dist", "scripts": {"build": "tsc"}}
    found = draft({"package.json": {"scripts": {"test": "mocha"}} | link, "core/package.json": core})
    assert commands(found)["tests"] == f"{build} && npm test"


def test_the_last_install_to_try_leaves_out_the_project_itself(draft):
    (project,) = draft(APP | {"setup.py": ""}).projects
    assert "-e ." in project.setup[-1] and project.other_setups[-1][-1].endswith("-r requirements.txt pytest")
