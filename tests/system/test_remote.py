import pytest

from harness.system import git, remote


def test_a_remote_that_never_answers_is_given_up(box, monkeypatch):
    box.git("remote", "add", "origin", "silent:owner/name")
    monkeypatch.setenv("GIT_SSH_VARIANT", "simple")
    monkeypatch.setenv("GIT_SSH_COMMAND", "read -r _ #")  # waits for git, which waits for it
    monkeypatch.setitem(git._REMOTE_SECONDS, "ls-remote", 0.2)
    with pytest.raises(remote.Unreachable, match=r"took over 0\.2 seconds"):
        remote.tip(git.Repo.find(box.root), "refs/heads/main")
