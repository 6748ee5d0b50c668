import threading

from harness.system import locks
from harness.system.record import Record
from harness.system.store import Store


def test_a_record_stored_before_a_field_was_added_is_found_by_its_default(tmp_path):
    store = Store(tmp_path)
    store.put(type("Thing", (Record,), {})(id="old"))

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
