"""Run state: one SQLite database of records, and an append-only table of events.

A record is kept as JSON. A field added with a default needs no migration; any other change to
a record raises FORMAT and needs one. Text is stored without secrets and terminal escapes.
"""

from __future__ import annotations

import json
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast

from harness.system.errors import BadInput
from harness.system.locks import lock
from harness.system.record import Json, Record, defaults, from_json, to_json
from harness.system.text import each_text, recorded

FORMAT = 1
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS records (
    kind TEXT NOT NULL, mission TEXT NOT NULL, id TEXT NOT NULL, body TEXT NOT NULL, UNIQUE (kind, mission, id));
CREATE TABLE IF NOT EXISTS events (
    number INTEGER PRIMARY KEY, at REAL NOT NULL, mission TEXT NOT NULL, task TEXT NOT NULL,
    kind TEXT NOT NULL, data TEXT NOT NULL);
CREATE INDEX IF NOT EXISTS events_by_task ON events (mission, task, kind);
CREATE TRIGGER IF NOT EXISTS events_keep BEFORE DELETE ON events BEGIN SELECT RAISE(ABORT, 'append-only'); END;
CREATE TRIGGER IF NOT EXISTS events_stay BEFORE UPDATE ON events BEGIN SELECT RAISE(ABORT, 'append-only'); END;
PRAGMA user_version = {FORMAT};
COMMIT;
"""
# Fields that harness runs, opens or compares with what a person approved. They are masked only when shown.
_EXACT = frozenset(
    {"plan", "spec", "terms", "offered", "limits", "allow", "reviews", "what", "again", "lookup", "variables", "secret"}
    | {"id", "mission", "path", "folder", "home", "source", "generated", "branch", "target"}
)


class Event(NamedTuple):
    number: int
    at: float
    mission: str
    task: str
    kind: str
    data: dict[str, Any]


R = TypeVar("R", bound=Record)


def _encode(fields: Json) -> str:
    return json.dumps({name: value if name in _EXACT else each_text(value, recorded) for name, value in fields.items()})


class Store:
    def __init__(self, folder: Path) -> None:
        self.path = folder / "state.db"
        self._local = threading.local()
        self._viewed: dict[tuple[str, str], dict[str, Any]] = {}  # the records of the last `view`, by their text

    @property
    def db(self) -> sqlite3.Connection:
        """This thread's connection."""
        if not hasattr(self._local, "db"):
            self._local.db = self._connect()
        connection: sqlite3.Connection = self._local.db
        return connection

    def _connect(self) -> sqlite3.Connection:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        db = sqlite3.connect(self.path, timeout=60, isolation_level=None)
        found = db.execute("PRAGMA user_version").fetchone()[0]
        if found > FORMAT:
            raise BadInput(
                f"{self.path} has format {found}, and this harness reads up to {FORMAT}.\n"
                "Update it: claude plugin update harness"
            )
        if found == 0:
            # Switching the journal mode does not wait for other connections as writes do.
            with lock(self.path.with_suffix(".lock")):
                db.execute("PRAGMA journal_mode = WAL")
                db.executescript(_SCHEMA)
        db.execute("CREATE INDEX IF NOT EXISTS events_in_order ON events (mission)")  # a store of 0.1.0 lacks it
        db.execute("PRAGMA synchronous = NORMAL")
        return db

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Read, decide and write as one step. Nests. Keep git and other programs outside it."""
        if self.db.in_transaction:
            yield
            return
        self.db.execute("BEGIN IMMEDIATE")
        with self.db:
            yield

    def get(self, kind: type[R], id: str, mission: str = "") -> R | None:
        query = "SELECT body FROM records WHERE kind = ? AND mission = ? AND id = ?"
        row = self.db.execute(query, (kind.__name__, mission, id)).fetchone()
        return from_json(kind, json.loads(row[0])) if row else None

    def require(self, kind: type[R], id: str, mission: str = "") -> R:
        """A record that another one names, and that is therefore stored."""
        found = self.get(kind, id, mission)
        assert found is not None, f"no {kind.__name__} {mission}/{id}"
        return found

    def fresh(self, record: R) -> R:
        """The record as it is stored now."""
        return self.get(type(record), record.id, record.mission) or record

    @contextmanager
    def editing(self, record: R) -> Iterator[R]:
        """The record as it is stored now, to change in a transaction that then stores it."""
        with self.transaction():
            record = self.fresh(record)
            yield record
            self.put(record)

    def all(self, kind: type[R], mission: str | None = None, **fields: str | bool) -> list[R]:
        """Records in the order first stored, narrowed to a mission and to equal fields."""
        tests: Json = {"kind = ?": kind.__name__}
        if mission is not None:
            tests["mission = ?"] = mission
        for name, value in fields.items():
            test = "id = ?" if name == "id" else f"json_extract(body, '$.{name}') = ?"
            # A record that was stored before the field was added has its default.
            if value == defaults(cast(type, kind))[name]:
                test = f"({test} OR json_type(body, '$.{name}') IS NULL)"
            tests[test] = value
        query = f"SELECT body FROM records WHERE {' AND '.join(tests)} ORDER BY rowid"
        bodies = ",".join(row[0] for row in self.db.execute(query, list(tests.values())))
        return [from_json(kind, body) for body in json.loads(f"[{bodies}]")]

    def view(self, kind: type[R], mission: str) -> list[R]:
        """Like `all`, but it decodes only what has changed. The records are shared, so get one `fresh` to change it."""
        query = "SELECT body FROM records WHERE kind = ? AND mission = ? ORDER BY rowid"
        key = (kind.__name__, mission)
        known = self._viewed.get(key, {})
        found = {body: known.get(body) or from_json(kind, json.loads(body)) for (body,) in self.db.execute(query, key)}
        self._viewed[key] = found
        return list(found.values())

    def values(self, kind: type[Record], mission: str, *fields: str) -> list[list[Any]]:
        """Each record's id and these fields as JSON, in the order of `all`. Far quicker than making the records."""
        paths = ", ".join(f"'$.{name}'" for name in ("id", *fields))
        query = f"SELECT json_extract(body, {paths}) FROM records WHERE kind = ? AND mission = ? ORDER BY rowid"
        return [json.loads(row) for (row,) in self.db.execute(query, (kind.__name__, mission))]

    def count(self, kind: type[Record], mission: str = "") -> int:
        query = "SELECT count(*) FROM records WHERE kind = ? AND mission = ?"
        return int(self.db.execute(query, (kind.__name__, mission)).fetchone()[0])

    def put(self, record: Record) -> None:
        self.db.execute(
            "INSERT INTO records VALUES (?, ?, ?, ?) "
            "ON CONFLICT (kind, mission, id) DO UPDATE SET body = excluded.body",
            (type(record).__name__, record.mission, record.id, _encode(to_json(record))),
        )

    def delete(self, record: Record) -> None:
        query = "DELETE FROM records WHERE kind = ? AND mission = ? AND id = ?"
        self.db.execute(query, (type(record).__name__, record.mission, record.id))

    def log(self, kind: str, mission: str = "", task: str = "", /, **data: Any) -> None:
        query = "INSERT INTO events (at, mission, task, kind, data) VALUES (?, ?, ?, ?, ?)"
        self.db.execute(query, (time.time(), mission, task, kind, _encode(data)))

    def events(self, mission: str, task: str | None = None, kind: str | None = None, after: int = 0) -> list[Event]:
        tests = {"mission = ?": mission, "task = ?": task, "kind = ?": kind, "number > ?": after}
        used = {test: value for test, value in tests.items() if value is not None}
        rows = self.db.execute(f"SELECT * FROM events WHERE {' AND '.join(used)} ORDER BY number", list(used.values()))
        return [Event._make((*row[:5], json.loads(row[5]))) for row in rows]

    def last_event(self, mission: str) -> int:
        """A number that changes whenever anything happens in the mission."""
        return self.db.execute("SELECT max(number) FROM events WHERE mission = ?", (mission,)).fetchone()[0] or 0
