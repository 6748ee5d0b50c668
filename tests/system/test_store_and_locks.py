import json
import threading
from dataclasses import dataclass, field

import pytest

from harness.system import locks
from harness.system.record import Record, StrEnum
from harness.system.store import Store


def test_a_record_stored_before_a_field_was_added_is_found_by_its_default(tmp_path):
    store = Store(tmp_path)
    store.put(type("Thing", (Record,), {})(id="old"))

    @dataclass(kw_only=True)
    class Thing(Record):
        gone: bool = False
        state: str = "new"

    store.put(Thing(id="young", gone=True, state="done"))
    assert store.all(Thing, gone=False, state="new") == [Thing(id="old")]
    assert [thing.id for thing in store.all(Thing, gone=True)] == ["young"]
    assert store.all(Thing, state="") == []


def test_asking_about_a_lock_turns_nobody_away(tmp_path, monkeypatch):
    path, asking, refused_once = tmp_path / "lock", threading.Event(), threading.Event()
    path.touch()
    take = locks._take

    def slow_take(descriptor, operation):
        """Keeps the asker in the middle of its question until the other has run into it."""
        taken = take(descriptor, operation)
        if threading.current_thread() is asker:
            asking.set()
            refused_once.wait()
        elif not taken:
            refused_once.set()
        return taken

    monkeypatch.setattr(locks, "_take", slow_take)
    asker = threading.Thread(target=locks.is_held, args=[path], daemon=True)
    asker.start()
    asking.wait()
    with locks.lock(path, wait=False) as mine, locks.lock(path, wait=False) as second:
        assert (mine, second, locks.is_held(path)) == (True, False, True)
    assert not locks.is_held(path)


class Colour(StrEnum):
    RED = "red"


@dataclass(frozen=True)
class Part:
    colour: Colour
    names: tuple[str, ...] = ()


@dataclass(kw_only=True)
class Whole(Record):
    part: Part | None = None
    parts: dict[str, list[Part]] = field(default_factory=dict)
    size: int | None = None


def test_enums_and_dataclasses_are_stored_as_plain_json_and_come_back_typed(tmp_path):
    store = Store(tmp_path)
    whole = Whole(id="w", parts={"a": [Part(Colour.RED), Part(Colour.RED, ("x",))]})
    store.put(whole)
    (body,) = store.db.execute("SELECT body FROM records").fetchone()
    parts = {"a": [{"colour": "red"}, {"colour": "red", "names": ["x"]}]}
    assert json.loads(body) == {"id": "w", "mission": "", "part": {}, "parts": parts, "size": None}
    found = store.get(Whole, "w")
    assert found == whole
    assert found.parts["a"][0].colour is Colour.RED
    assert f"{Colour.RED} {Colour.RED:5}|{Colour.RED!s}" == "red red  |red"


def test_editing_changes_the_stored_record_and_an_error_stores_nothing(tmp_path):
    @dataclass(kw_only=True)
    class Thing(Record):
        size: int = 0

    store = Store(tmp_path)
    store.put(Thing(id="one", size=5))
    with store.editing(Thing(id="one")) as thing:
        thing.size += 1
    with pytest.raises(KeyError), store.editing(thing) as thing:
        thing.size = 0
        raise KeyError
    assert store.require(Thing, "one").size == 6
