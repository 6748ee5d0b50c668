"""The store and its commits, carried from job to job and kept between runs in one ref on the remote."""

from __future__ import annotations

import json
import os
import re
import shutil
import sqlite3
import tempfile
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from harness.model.records import Round, Task
from harness.project import Project
from harness.system import remote
from harness.system.errors import BadInput, Refused
from harness.system.git import Repo
from harness.system.text import tail

REF = "refs/harness/state"
FILES = ("refs.json", "state.db", "work.bundle")
MAX_BYTES = 100_000_000  # the largest file that GitHub takes
_CARRIER = "refs/harness-bundle"
_OWN_REFS = ("refs/harness/", "refs/heads/harness/")


def bundle(project: Project, commits: Iterable[str], path: Path, *known: str) -> None:
    """The commits, without the history that the reader has: the protected branch and `known`."""
    repo, tip = project.repo, project.config.tip(project.repo)
    # git leaves a ref out of a bundle once the reader has its commit, so one new commit carries them all.
    carrier = repo.scratch_commit(repo.git("mktree"), *dict.fromkeys([tip, *commits]))
    repo.git("update-ref", _CARRIER, carrier)
    path.parent.mkdir(parents=True, exist_ok=True)
    repo.git("bundle", "create", "--quiet", str(path), _CARRIER, "--not", tip, *known)


def unbundle(repo: Repo, path: Path) -> None:
    if not path.is_file() or path.stat().st_size > MAX_BYTES:
        raise BadInput(f"{path.name} is missing, or over {MAX_BYTES // 10**6} MB.")
    # Given a file that names a repository, fetch would read that instead.
    repo.git("bundle", "verify", "--quiet", str(path))
    repo.git("-c", "fetch.fsckObjects=true", "fetch", "--quiet", "--no-tags", str(path), f"+{_CARRIER}:{_CARRIER}")


def pack(project: Project, folder: Path) -> None:
    repo, store = project.repo, project.store
    listing = repo.git("for-each-ref", "--format=%(refname) %(objectname)", *_OWN_REFS)
    refs = dict(line.split() for line in listing.splitlines())
    # The merges that reviewers read are under no ref.
    judged = [store.get(Round, f"{t.id}#{t.round}", t.mission) for t in store.all(Task) if not t.is_done]
    for round in filter(None, judged):
        refs |= {f"refs/harness/judged/{round.head}": round.head} if round.head else {}
    bundle(project, refs.values(), folder / "work.bundle")
    (folder / "refs.json").write_text(json.dumps(refs))
    with closing(sqlite3.connect(folder / "state.db")) as copy:
        store.db.backup(copy)


def unpack(project: Project, folder: Path) -> None:
    refs = json.loads((folder / "refs.json").read_bytes())
    lines = [f"update {name} {commit}\n" for name, commit in refs.items()]
    if not all(re.fullmatch(rf"update ({'|'.join(_OWN_REFS)})\S+ [0-9a-f]+\n", line) for line in lines):
        raise BadInput("The state names a ref that is not harness's.")
    unbundle(project.repo, folder / "work.bundle")
    project.repo.git("update-ref", "--stdin", stdin="".join(lines))
    shutil.copyfile(folder / "state.db", project.store.path)


def restore(project: Project, commit: str) -> None:
    """`commit` is a saved state that has been fetched."""
    repo = project.repo
    if not repo.resolve(f"{commit}^{{commit}}"):
        raise _overtaken()
    with tempfile.TemporaryDirectory() as folder:
        for name in FILES:
            Path(folder, name).write_bytes(os.fsencode(repo.read(commit, name) or ""))
        unpack(project, Path(folder))


def save(project: Project, expected: str) -> str:
    """Replace the saved state, unless it is no longer `expected`. Of two coordinators, one loses here."""
    repo = project.repo
    with tempfile.TemporaryDirectory() as folder:
        pack(project, Path(folder))
        blobs = repo.git("hash-object", "-w", "--no-filters", *(os.path.join(folder, name) for name in FILES)).split()
    tree = repo.git("mktree", stdin="".join(f"100644 blob {b}\t{name}\n" for b, name in zip(blobs, FILES, strict=True)))
    commit = repo.scratch_commit(tree, message=f"harness: the state after {expected or 'none'}")
    done = repo.attempt(
        "push", f"--force-with-lease={REF}:{expected}", "origin", f"{commit}:{REF}", env=remote.NO_PROMPT
    )
    if done.returncode and (now := remote.tip(repo, REF)) != commit:
        raise _overtaken() if now != expected else Refused(f"the state could not be saved.\n{tail(done.stderr, 600)}")
    return commit


def _overtaken() -> Refused:
    return Refused("the mission has moved on since this run began, so nothing from it counts.\nStart a new run.")
