"""A PostgreSQL database of its own for each workspace, on the server that the user's URL names."""

from __future__ import annotations

import re
from urllib.parse import SplitResult, parse_qsl, unquote, urlencode, urlsplit

from harness.system import process
from harness.system.errors import BadInput
from harness.system.git import clean_environment
from harness.system.text import digest, tail

SECONDS = 120
# Drivers add parameters of their own, such as Prisma's `schema`, which psql would refuse.
_CONNECTION = frozenset(("host", "hostaddr", "port", "user", "sslmode", "sslcert", "sslkey", "sslrootcert"))


def is_postgres(url: str) -> bool:
    return bool(re.match(r"postgres(ql)?(\+\w+)?://", url))


def own_url(url: str, workspace: str) -> str:
    """`url` with the workspace's name added to the database's, within PostgreSQL's 63 bytes."""
    parts = _split(url)
    stem = re.sub(r"\W", "_", unquote(parts.path[1:]), flags=re.ASCII)[:22] or "db"
    # These would override the name in the path.
    query = "&".join(pair for pair in parts.query.split("&") if not pair.startswith(("dbname=", "database=")))
    return f"{parts.scheme}://{parts.netloc}/{stem}{_suffix(workspace)}{'?' if query else ''}{query}"


def create(url: str, workspace: str) -> None:
    """Make the database anew. One that is there was left by a run that was killed."""
    name = _own_name(url, workspace)
    _psql(url, f'DROP DATABASE IF EXISTS "{name}" WITH (FORCE)', f'CREATE DATABASE "{name}" TEMPLATE template0')


def drop(url: str, workspace: str) -> None:
    _psql(url, f'DROP DATABASE IF EXISTS "{_own_name(url, workspace)}" WITH (FORCE)')


def _suffix(workspace: str) -> str:
    return "_" + (workspace if re.fullmatch(r"\w{1,40}", workspace, re.ASCII) else f"h{digest(workspace)}")


def _own_name(url: str, workspace: str) -> str:
    name = _split(url).path[1:]
    if not re.fullmatch(rf"\w+{_suffix(workspace)}", name, re.ASCII):
        raise BadInput(f"The database '{name}' is not this workspace's own, so harness leaves it alone.")
    return name


def _split(url: str) -> SplitResult:
    try:
        if is_postgres(url) and "@" not in (parts := urlsplit(url)).path + parts.fragment:
            return parts
    except ValueError:
        pass
    raise BadInput("It is not a URL like postgres://user:password@host/name. Percent-encode signs in the password.")


def _psql(url: str, *statements: str) -> None:
    parts = _split(url)
    options = dict(parse_qsl(parts.query))
    # Not in the arguments, which any user of the machine can read.
    password = unquote(parts.password or "") or options.get("password")
    env = clean_environment() | {"PGCONNECT_TIMEOUT": "10"} | ({"PGPASSWORD": password} if password else {})
    user = f"{parts.username}@" if parts.username else ""
    query = urlencode({name: value for name, value in options.items() if name in _CONNECTION})
    server = f"postgresql://{user}{parts.netloc.rpartition('@')[2]}/postgres?{query}"
    command = ["psql", "-Xqw", "-v", "ON_ERROR_STOP=1", "-d", server, *(f"--command={each}" for each in statements)]
    try:
        # The database must still be dropped while harness is stopping.
        done = process.run_to_end(command, env=env, timeout=SECONDS)
    except FileNotFoundError:
        raise BadInput("psql is not on PATH. Install the PostgreSQL client.") from None
    if done.timed_out:
        raise BadInput(f"The server did not answer in {SECONDS} seconds.")
    if done.status:
        raise BadInput(f"{tail(done.errors)}\nStart the server (PostgreSQL 13 or newer), and give the user CREATEDB.")
