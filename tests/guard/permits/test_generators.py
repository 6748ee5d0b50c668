"""What `init` proposes for `allow`."""

import yaml


def test_init_proposes_what_writes_code_and_nothing_that_changes_more(box):
    scripts = {"test": "vitest run", "gen:api": "orval", "generate-keys": "sh keys.sh", "db:generate": "x && x push"}
    web = {"scripts": scripts, "devDependencies": {"drizzle-kit": "1", "vitest": "1"}}
    box.commit({"manage.py": "", "requirements.txt": "django\n", "app/tests.py": "", "web/package.json": web})
    allow = yaml.safe_load(box.harness("init", expect=3).out)["allow"]
    assert ".venv/bin/python manage.py makemigrations *" in allow
    assert "npx --no-install drizzle-kit generate *" in allow
    assert [entry for entry in allow if entry.startswith("npm run")] == ["npm run gen:api *"]
    assert not [entry for entry in allow if "migrate" in entry]
