"""Merge a task with the tip, settling by code what collides in manifests, lock files and migrations."""

from __future__ import annotations

import os
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from harness.config.settings import Config
from harness.engine.building.collisions import lock_files, manifests, migrations
from harness.system.git import Repo
from harness.workspaces import checkouts
from harness.workspaces.provision import SetupFailed


@dataclass
class Merge:
    tree: str  # with conflict markers in whatever is unsettled
    settled: list[str] = field(default_factory=list)  # the paths that code wrote or removed
    conflicts: list[str] = field(default_factory=list)  # what is left for a worker
    misplaced: list[str] = field(default_factory=list)  # and the migrations that it has to put after the tip's


def is_mechanical(paths: list[str]) -> bool:
    """Whether conflicts in these files may need no worker."""
    return all(manifests.is_manifest(path) or lock_files.is_lock_file(path) for path in paths)


def merge(repo: Repo, config: Config, tip: str, commit: str) -> Merge:
    """Touches no branch and no workspace."""
    tree, conflicts = repo.merge_tree(tip, commit)
    result = Merge(tree, conflicts=conflicts)
    for clash in migrations.clashes(repo, tip, tree):
        if clash.fix:
            _write(repo, result, dict.fromkeys(clash.fix) | dict(clash.fix.values()))
        else:
            result.misplaced += clash.paths
    if conflicts:
        _settle_dependencies(repo, config, result, tip, commit)
    return result


def _settle_dependencies(repo: Repo, config: Config, result: Merge, tip: str, commit: str) -> None:
    fork = repo.git("merge-base", tip, commit)
    if not any(is_mechanical([path]) for path in result.conflicts):
        return
    for path in list(filter(manifests.is_manifest, result.conflicts)):
        sides = _sides(repo, path, fork, tip, commit, result.tree)
        if sides and (text := manifests.merge(path, sides.base, sides.tip, sides.task)) is not None:
            _write(repo, result, {path: text})
    if any(map(manifests.is_manifest, result.conflicts)):
        return  # no tool can read it
    # One that git merged without a conflict may still not fit the merged manifest.
    on_both = set(repo.changed(fork, tip)) & set(repo.changed(fork, commit))
    for path in sorted(filter(lock_files.is_lock_file, on_both)):
        if sides := _sides(repo, path, fork, tip, commit, result.tree):
            _write(repo, result, _regenerated(repo, config, result.tree, tip, path, sides))


def _sides(repo: Repo, path: str, fork: str, tip: str, commit: str, tree: str) -> lock_files.Texts | None:
    """None unless it is a plain file on both sides."""
    if not all(_mode(repo, side, path).startswith("100") for side in (tip, commit, tree)):
        return None
    return lock_files.Texts(*(repo.read(side, path) or "" for side in (fork, tip, commit, tree)))


def _regenerated(
    repo: Repo, config: Config, tree: str, tip: str, path: str, sides: lock_files.Texts
) -> dict[str, str | None]:
    # `setup` must not meet the conflict. The tool gets `env` and the copied files, which may name a registry.
    bare = replace(config, setup="", teardown="", databases=())
    written = [path]
    if PurePosixPath(path).name == "go.sum":
        written.append(str(PurePosixPath(path).with_name("go.mod")))
    try:
        with checkouts.checkout(repo, bare, repo.scratch_commit(tree, tip)) as site:
            if lock_files.regenerate(site, path, sides):
                return {name: os.fsdecode((site.path / name).read_bytes()) for name in written}
    except SetupFailed:
        pass
    return {}


def _mode(repo: Repo, tree: str, path: str) -> str:
    return repo.git("ls-tree", "--full-tree", tree, "--", f":(literal){path}").partition(" ")[0]


def _write(repo: Repo, result: Merge, files: dict[str, str | None]) -> None:
    """Put these files in the merge's tree. None removes one."""
    entries = []
    for path, text in files.items():
        blob = repo.git("hash-object", "-w", "--stdin", f"--path={path}", stdin=text or "")
        mode = "0" if text is None else _mode(repo, result.tree, path) or "100644"
        entries.append(f"{mode} {blob}\t{path}")
    result.tree = repo.tree_with(result.tree, entries)
    result.settled += [path for path in files if path not in result.settled]
    result.conflicts = [path for path in result.conflicts if path not in files]
