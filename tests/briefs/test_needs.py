"""What a worker is told of the tasks that it needs."""

from support import missions


def test_a_brief_names_the_files_of_each_merged_need(box):
    missions.set_up(box, worker=None)
    missions.plan(box, missions.task("A"), missions.task("B"), missions.task("C", "A", "B"))
    missions.build(box, "A", {"a": "", "a two.txt": ""})
    missions.build(box, "B", {"b.txt": ""})
    box.harness("step")
    assert "A (Build A) changed: a, a two.txt\nB (Build B) changed: b.txt" in box.harness("claim", "C").out
