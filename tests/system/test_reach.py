from harness.system.reach import reachable


def test_each_name_comes_once_and_the_nearest_first():
    links = {"a": ["c", "c", "b"], "b": ["d"], "c": ["e", "a"], "d": ["e"], "e": [], "apart": ["a"]}
    assert reachable(["a", "b", "a"], links.__getitem__) == ["a", "b", "c", "d", "e"]
