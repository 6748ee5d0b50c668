from harness.system.git import Repo


def test_a_scratch_commit_is_the_same_each_time_and_no_older_than_its_parents(box):
    """From an older one, git would read the whole history to answer `COMMIT ^BASE`."""
    parents = []
    for date in ("2021-01-01T00:00:00Z", "2023-01-01T00:00:00+02:00", "2022-01-01T00:00:00Z"):
        box.env["GIT_COMMITTER_DATE"] = date
        parents.append(box.commit())
    repo = Repo.find(box.root)
    commit = repo.scratch_commit("HEAD^{tree}", *parents)
    assert box.git("show", "-s", "--format=%ct", commit) == box.git("show", "-s", "--format=%ct", parents[1])
    assert repo.scratch_commit("HEAD^{tree}", *parents) == commit
