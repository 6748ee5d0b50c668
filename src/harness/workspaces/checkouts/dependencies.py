"""Prepare a checkout, installing its dependencies only if no other checkout has for the same lock file."""

from __future__ import annotations

import json
import os
import re
from contextlib import ExitStack, suppress
from pathlib import Path

from harness.config.settings import Config
from harness.system.git import Repo
from harness.system.locks import lock
from harness.system.text import digest
from harness.workspaces import provision
from harness.workspaces.checkouts import borrowing, editables, installers, shelf, variables
from harness.workspaces.checkouts.installers import Kind
from harness.workspaces.checkouts.leftovers import is_environment, remove
from harness.workspaces.checkouts.manifests import Manifests
from harness.workspaces.checkouts.shelf import Install
from harness.workspaces.checkouts.turns import turn


def prepare(repo: Repo, config: Config, site: provision.Site) -> None:
    """Do all that `provision.prepare` does, for a worker or a gate. Raises SetupFailed."""
    here = repo.at(site.path)
    manifests = Manifests(here)
    lent = borrowing.lent(repo, config.setup)
    needs = [_Dependencies(repo, config, site, manifests, kind, lent[kind]) for kind in Kind]
    with ExitStack() as locks:
        left = _untracked(here)
        for each in needs:
            each.obtain(locks, left)
        before = _untracked(here)
        failure = None
        try:
            provision.prepare(repo, config, site, _remainder(config, site, needs))
        except provision.SetupFailed as error:
            if not any(each.present or each.borrowed for each in needs):
                raise
            failure = error
        # Some commands, such as `uv venv`, refuse to work over what is already there. Others do nothing.
        if failure or any(each.is_stale() for each in needs):
            for name in _untracked(here) - before:
                remove(site.path / name)
            for each in needs:
                each.start_again()
            try:
                provision.prepare(repo, config, site)
            except provision.SetupFailed:
                if failure and any(each.borrowed for each in needs):
                    raise failure from None
                raise
        after = _untracked(here)
        made = after - before - provision.copied_files(repo, config).keys()
        for each in needs:
            each.record(after, products=[name for name in made if _kind_of(site.path / name) is None])


def forget(repo: Repo) -> None:
    """Have everything installed afresh."""
    repo.state.mkdir(parents=True, exist_ok=True)
    _generation(repo).write_text(os.urandom(8).hex())


def borrowed_state(repo: Repo, config: Config) -> list[list[str]]:
    """Changes with what checkouts would copy from the user's own."""
    return [borrowing.state(folders) for folders in borrowing.lent(repo, config.setup).values()]


class _Dependencies:
    """One kind of them, in one checkout."""

    def __init__(
        self, repo: Repo, config: Config, site: provision.Site, manifests: Manifests, kind: Kind, lent: dict[str, Path]
    ) -> None:
        self.kind = kind
        self.present: Install | None = None  # what was there before `setup` ran
        self.borrowed = False
        self._repo, self._site, self._manifests = repo, site, manifests
        self._here = repo.at(site.path)
        setup = config.setup
        self._steps = installers.steps(setup, kind, active=_is_active(site))
        self._lent = lent
        self._is_wanted = bool(self._steps or self._lent or manifests.of(kind))
        # Scripts in an environment name its path, in a way that depends on whether it needs quotes.
        is_movable = kind is Kind.NODE or re.fullmatch(r"[\w./+@-]+", str(site.path))
        self._is_shared = bool(setup and self._is_wanted and is_movable and (self._steps or not self._lent))
        self._must_shelve = self._refuses_copies = False
        self._due: set[tuple[Path, int]] = set()  # the packages that `setup` has to build again
        self._key = self._key_for(config) if self._is_wanted else ""

    def obtain(self, locks: ExitStack, untracked: set[str]) -> None:
        """Keep what the checkout has, or copy it in. If it has to be installed, others wait until `locks` ends."""
        self.present = self._kept(untracked)
        if not self.present:
            self._remove(untracked)
        if not self.present and self._is_shared:
            with ExitStack() as held:
                held.enter_context(turn([shelf.lock_file(self._repo, self._key)]))
                install = shelf.find(self._repo, self._key)
                if install and shelf.take(self._repo, install, self._site.path):
                    self.present = install if install.folders else None
                else:
                    self._must_shelve = True
                    locks.enter_context(held.pop_all())
        self.borrowed = borrowing.borrow(self._lendable(), self._site.path)
        if self.kind is Kind.PYTHON and self.present and self.is_complete():
            editables.restore_versions(self._site.path, self._site.path / self.present.folders[0])
        elif self.kind is Kind.PYTHON:
            editables.ask_for_rebuild(self._site.path, self._manifests.of(self.kind))
            if self.present and self.present.built and not self._lent:
                self._due = editables.install_times(self._site.path / name for name in self.present.folders)

    def is_stale(self) -> bool:
        """Whether `setup` left a package as it was built from other source."""
        folders = self.present.folders if self.present and self._due else []
        return bool(self._due) and self._due <= editables.install_times(self._site.path / name for name in folders)

    def is_complete(self) -> bool:
        """Whether running the install again would change nothing."""
        if not self.present or not self._steps:
            return False
        if self.kind is Kind.NODE:
            return not self._manifests.node_install_does_more()
        return not self.present.built and self.present.outline == self._outline()

    def start_again(self) -> None:
        self._refuses_copies = bool(self.present) and not self._steps
        self.present = None
        self._remove(_untracked(self._here))
        if "VIRTUAL_ENV" in self._site.variables:  # or else `pip` would be the user's, and change their environment
            borrowing.borrow(self._lendable(), self._site.path)

    def record(self, untracked: set[str], products: list[str]) -> None:
        if not self._is_wanted:
            return
        install = self.present if self.is_complete() else None
        install = install or self._as_installed(untracked, products)
        if self._must_shelve:
            shelf.put(self._repo, install)
        elif self._refuses_copies and self._is_shared:
            with lock(shelf.lock_file(self._repo, self._key), wait=False) as free:
                if free:
                    shelf.put(self._repo, install._replace(folders=[]))
        if not self._refuses_copies:
            self._stamp().write_text(json.dumps(install))

    def _as_installed(self, untracked: set[str], products: list[str]) -> Install:
        install = Install(self._key, str(self._site.path), self._folders(untracked))
        if self.kind is Kind.NODE:
            return install
        if install.folders:
            products = editables.keep_versions(self._site.path, self._site.path / install.folders[0], products)
        built = editables.are_built([self._site.path / name for name in install.folders], products)
        was_built = bool(self.present and self.present.built)
        return install._replace(built=built or was_built, outline=self._outline())

    def _key_for(self, config: Config) -> str:
        generation = _generation(self._repo)
        return digest(
            self.kind.value,
            generation.read_text() if generation.exists() else "",
            config.setup,
            variables.fingerprint(self._repo, config),
            self._manifests.digest(self.kind, self._steps),
            *borrowing.state(self._lent),
        )

    def _kept(self, untracked: set[str]) -> Install | None:
        """What an earlier run left here, if it is still right."""
        if not self._is_wanted:
            return None
        stamp, install = self._stamp(), None
        with suppress(OSError, ValueError):
            install = Install(*json.loads(stamp.read_bytes()))
        stamp.unlink(missing_ok=True)  # an install that is interrupted must not pass for a whole one
        if not install or install.key != self._key or not install.folders:
            return None
        return install if set(install.folders) <= set(self._folders(untracked)) else None

    def _lendable(self) -> dict[str, Path]:
        """In a worker's worktree, a folder that git does not ignore would be committed."""
        if (self._site.path / ".git").is_dir():
            return self._lent
        ignored = [name for name, home in self._lent.items() if _is_ignored(self._here, name, home)]
        return {name: self._lent[name] for name in ignored}

    def _folders(self, untracked: set[str]) -> list[str]:
        names = [name.rstrip("/") for name in untracked]
        return sorted(name for name in names if _kind_of(self._site.path / name) is self.kind)

    def _remove(self, untracked: set[str]) -> None:
        for name in self._folders(untracked):
            remove(self._site.path / name)

    def _outline(self) -> str:
        return editables.outline(self._here, self._manifests.tracked)

    def _stamp(self) -> Path:
        return Path(self._here.git("rev-parse", "--absolute-git-dir"), f"harness-{self.kind.value}.json")


def _remainder(config: Config, site: provision.Site, needs: list[_Dependencies]) -> str:
    done = [each.kind for each in needs if each.is_complete()]
    present = [each.kind for each in needs if each.present]
    return installers.remainder(config.setup, done=done, present=present, active=_is_active(site))


def _is_active(site: provision.Site) -> bool:
    """Whether the checkout's own programs come first on PATH."""
    return Path(site.env.get("PATH", "").partition(":")[0]).is_relative_to(site.path)


def _kind_of(folder: Path) -> Kind | None:
    if folder.is_symlink():
        return None
    if folder.name == "node_modules":
        return Kind.NODE
    return Kind.PYTHON if is_environment(folder) else None


def _is_ignored(here: Repo, name: str, home: Path) -> bool:
    ignores_itself = (home / name / ".gitignore").is_file()
    return ignores_itself or here.attempt("check-ignore", "--quiet", "--", f"{name}/").returncode == 0


def _untracked(here: Repo) -> set[str]:
    """This reads every folder of the checkout, so one answer serves every kind."""
    return set(here.names("ls-files", "--others", "--directory"))


def _generation(repo: Repo) -> Path:
    return repo.state / "installs"
