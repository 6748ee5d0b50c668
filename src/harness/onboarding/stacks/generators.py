"""The commands that write code for a project, such as migrations and clients, which its workers will need.

Only those that change files. One that changes a database, as `migrate` does, is for the team to allow.
"""

from __future__ import annotations

import re
from collections.abc import Iterable

from harness.onboarding.stacks.node_managers import Manager
from harness.onboarding.survey import Survey

# The package that shows that a generator is in use, and its commands.
_OF_PACKAGE = {
    "prisma": ("prisma generate *", "prisma format *", "prisma migrate diff *", "prisma migrate dev --create-only *"),
    "drizzle-kit": ("drizzle-kit generate *",),
    "knex": ("knex migrate:make *",),
    "typeorm": ("typeorm migration:create *", "typeorm migration:generate *"),
    "sequelize-cli": ("sequelize-cli migration:generate *",),
    "@graphql-codegen/cli": ("graphql-codegen *",),
    "openapi-typescript": ("openapi-typescript *",),
    "@angular/cli": ("ng generate *",),
    "@nestjs/cli": ("nest generate *",),
    "@tanstack/router-cli": ("tsr generate *",),
    "@react-router/dev": ("react-router typegen *",),
    "@sveltejs/kit": ("svelte-kit sync *",),
}
_SCRIPT = re.compile(r"(.+[:-])?(gen|generate|codegen|typegen)([:-].+)?")
_CHANGES_MORE = re.compile(r"deploy|publish|release|push|seed|secret|key|migrate\b")


def of_python(survey: Survey, folder: str, python: str) -> list[str]:
    commands = []
    if survey.has(folder, "manage.py"):
        commands += ["manage.py makemigrations *", "manage.py startapp *"]
        if survey.under(folder, "*.po"):
            commands += ["manage.py makemessages *", "manage.py compilemessages *"]
    if survey.has(folder, "migrations/alembic.ini"):  # where Flask-Migrate keeps it
        commands += ["-m flask db migrate *", "-m flask db revision *"]
    elif survey.under(folder, "alembic.ini"):
        commands += ["-m alembic revision *", "-m alembic heads *", "-m alembic merge *"]
    return [f"{python} {command}" for command in commands]


def of_node(manager: Manager, packages: Iterable[str], scripts: dict[str, str]) -> list[str]:
    tools = [f"{manager.execute} {command}" for name in packages for command in _OF_PACKAGE.get(name, ())]
    own = [name for name, body in scripts.items() if _SCRIPT.fullmatch(name) and not _CHANGES_MORE.search(name + body)]
    return [*tools, *(f"{manager.run(name)} *" for name in own)]


def of_go(survey: Survey, folder: str) -> list[str]:
    commands = ["go generate *"] if survey.mentions(folder, r"(?m)^//go:generate ", "*.go") else []
    if survey.has(folder, "sqlc.yaml", "sqlc.yml", "sqlc.json"):
        commands.append("sqlc generate *")
    return commands
