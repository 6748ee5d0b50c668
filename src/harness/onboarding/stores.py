"""Keep workspaces away from the user's development databases."""

from __future__ import annotations

import ipaddress
import os
import posixpath
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit

from harness.onboarding.survey import Survey
from harness.system.secrets import credentials
from harness.workspaces import databases

# Never the settings for production or staging.
COPIED = (".env.test.local", ".env.test", ".env.local", ".env", ".env.development.local", ".env.development")
SAMPLES = (".env.example", ".env.sample", ".env.template", ".env.dist")
_URL = re.compile(
    r"(jdbc:)?(postgres(ql)?|postgis|mysql2?|mariadb|mongodb|rediss?|valkey|mssql|sqlserver|cockroachdb|clickhouse|libsql"
    r"|oracle|neo4j|prisma|amqps?|kafka|nats|mqtts?|memcached|cassandra|couchbases?|bolt)(\+\w+)?://|.*\b(dbname|database)=|.*@(tcp|unix)\(",
    re.IGNORECASE,
)
_NAME = re.compile(r"PGDATABASE|(\w+_)?(DB_NAME|DB_DATABASE|DATABASE_NAME|POSTGRES_DB|(MYSQL|POSTGRES|PG)_DATABASE)")
_FILE = re.compile(r"(sqlite3?(?:\+\w+)?:///?|file:(?://)?|)(/[^?]*\.(?:db|sqlite3?))(\?.*)?")
_INERT = re.compile(r"|true|false|yes|no|on|off|\d{1,2}|development|dev|test|debug|info|warn|error", re.IGNORECASE)
_ADDRESS = re.compile(r"://|host|url|uri|dsn|addr|endpoint|server|broker|bucket|queue|port|:\d", re.IGNORECASE)
_SETTINGS = ("*settings*.py", "**/settings/*.py", "**/config/*", "*config.*", "database.*", "db.*", "knexfile.*")
MAX_NAMED = 20


@dataclass
class Stores:
    copy: list[str] = field(default_factory=list)
    databases: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)
    litter: list[str] = field(default_factory=list)  # as in .gitignore
    take_turns: bool = False  # there is a database, and no variable was found that names it
    notes: list[str] = field(default_factory=list)


def detect(survey: Survey) -> Stores:
    root = survey.repo.root
    folders = sorted({"", *survey.projects("package.json", "pyproject.toml", "manage.py", "go.mod", "Cargo.toml")})
    present = [
        name for folder in folders for file in COPIED if (root / (name := posixpath.join(folder, file))).is_file()
    ]
    found = Stores(copy=[name for name in present if not survey.has("", name)])
    samples = survey.under("", *SAMPLES)
    suggested = credentials.dotenv(root / name for name in samples)
    names = ("DATABASE_URL", "PGDATABASE", *filter(_NAME.fullmatch, suggested))
    inherited = {name: os.environ[name] for name in names if name in os.environ}
    # Where nobody has set such a variable, the code uses a file of its own choosing, inside each workspace.
    settings = {name: value for name, value in suggested.items() if not _may_name_a_file(survey, name)} | inherited
    # Every file counts: a URL in one must not hide behind a harmless value in another.
    for values in (*(credentials.dotenv([root / name]) for name in reversed(present)), settings):
        for name, value in (credentials.dotenv(root / name for name in present) | values).items():
            if name not in found.env and name not in found.databases:
                _isolate(found, name, value)
    for name, value in found.env.items():
        if value.endswith("_$HARNESS_WORKSPACE") and _may_name_a_file(survey, name):
            found.litter.append(value.replace("$HARNESS_WORKSPACE", "h????????_*"))
    compose = survey.text("", *survey.under("", "/compose.y*ml", "/docker-compose*.y*ml"))
    if not found.databases and not found.env and re.search(r"image:.*(postg|mysql|mariadb|mongo)", compose):
        found.take_turns = True
        found.notes.append(
            "Compose starts a database, but no variable names it, so the test gates take turns (`lock`).\n"
            "If the tests use your development data, read its URL from a variable and list that under `databases`."
        )
    if shared := _shared([root / name for name in present], {*found.env, *found.databases}):
        more = f" and {len(shared) - MAX_NAMED} more" if shared[MAX_NAMED:] else ""
        found.notes.append(
            f"Every workspace gets these from {', '.join(present)} unchanged: {', '.join(shared[:MAX_NAMED])}{more}.\n"
            "Parallel workers would share with you any database, service or account that they lead to. Give such a\n"
            "variable another value in `env`" + (", or take the file out of `copy`." if found.copy else ".")
        )
    return found


def _may_name_a_file(survey: Survey, name: str) -> bool:
    """Whether the code reads this database's name right where it speaks of SQLite, to which a name is a path."""
    nearby = rf"(?is)sqlite.{{0,200}}\b{name}\b|\b{name}\b.{{0,200}}sqlite"
    return bool(_NAME.fullmatch(name)) and survey.mentions("", nearby, *_SETTINGS)


def _shared(files: list[Path], isolated: set[str]) -> list[str]:
    """The .env variables that may point at a service which all workspaces would share, the likeliest first."""
    settings = [setting for file in files for setting in credentials.dotenv([file]).items()]
    settings.sort(key=lambda setting: not _ADDRESS.search("=".join(setting)))
    names = (name for name, value in settings if name.isidentifier() and not _INERT.fullmatch(value))
    return [name for name in dict.fromkeys(names) if name not in {*isolated, "PORT"}]


def _isolate(found: Stores, name: str, value: str) -> None:
    if databases.is_postgres(value) and _is_local(value):
        found.databases.append(name)
    elif _URL.match(value):
        found.env[name] = ""
        found.notes.append(
            f"{name} is empty in workspaces, so that workers cannot reach your data. If the tests need it, give it\n"
            "a value with $HARNESS_WORKSPACE in `env`, and make and drop that database in `setup` and `teardown`."
        )
    elif _NAME.fullmatch(name) and re.fullmatch(r"[\w-]+", value):
        found.env[name] = f"{value}_$HARNESS_WORKSPACE"
        found.notes.append(f"Each workspace has its own {name}. If the tests need it made, do so in `setup`.")
    elif (file := _FILE.fullmatch(value)) and not re.fullmatch(r"sqlite3?(\+\w+)?://", file[1]):
        found.env[name] = f"{file[1]}$PWD/{Path(file[2]).name}"


def _is_local(url: str) -> bool:
    """Whether the database is on this machine. Harness makes databases nowhere else, unless a person says so."""
    try:
        parts = urlsplit(url)
        host = unquote(parse_qs(parts.query).get("host", [parts.hostname or "localhost"])[0])
        return host == "localhost" or host.startswith("/") or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False
