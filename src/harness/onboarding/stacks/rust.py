"""Rust: a crate, or a Cargo workspace."""

from __future__ import annotations

import re
import shlex

from harness.onboarding.proposal import Member, Project, dependencies, outermost
from harness.onboarding.survey import Survey, dig, is_within, join, member_patterns
from harness.system.record import Json

FORMAT = "cargo fmt --all --check"


def detect(survey: Survey) -> list[Project]:
    return outermost(survey.projects("Cargo.toml"), lambda folder: _project(survey, folder))


def _project(survey: Survey, folder: str) -> Project:
    manifest = survey.table(folder, "Cargo.toml")
    whole = " --workspace" if "workspace" in manifest else ""
    project = Project("rust", folder, {"tests": f"cargo test{whole}"}, litter=["target/"])
    # `cargo fmt` rewrites the whole crate, so workers get it only through a format gate, where it is clean.
    project.allow = ["cargo add *", "cargo build *", "cargo check *", "cargo test *"]
    if not survey.has(folder, "Cargo.lock"):
        project.litter.append("Cargo.lock")
    project.commands["format"] = FORMAT
    if re.search(r"cargo (test|nextest run)\b.*--all-features", survey.automation):
        project.other_commands["tests"] = [project.commands["tests"]]
        project.commands["tests"] += " --all-features"
    # Examples and benchmarks are built too, and may need a nightly compiler or a system library.
    project.last_resorts = [f"cargo test{whole} --tests"]
    settings = survey.text(folder, "Cargo.toml") + survey.automation
    if "clippy" in settings or survey.has(folder, "clippy.toml", ".clippy.toml"):
        is_strict = re.search(r"(clippy|RUSTFLAGS).*(-D ?|--deny[ =])(warnings|clippy::all)", settings)
        project.commands["lint"] = f"cargo clippy{whole}" + (" -- -D warnings" if is_strict else "")
        project.other_commands["lint"] = [f"cargo clippy{whole}"] if is_strict else []

    workspace = dig(manifest, "workspace")
    listed = survey.members(folder, "Cargo.toml", member_patterns(workspace))
    direct: dict[str, set[str]] = {}
    unread = {folder, *listed}
    while unread:
        crate = unread.pop()
        direct[crate] = _path_dependencies(survey.table(crate, "Cargo.toml"), crate, workspace, folder)
        unread |= direct[crate] - direct.keys()
    project.needs = dependencies(folder, direct)
    # A crate that a member depends on by its path is a member too.
    for crate in sorted(direct.keys() - {folder}):
        if whole and is_within(crate, folder):
            name = dig(survey.table(crate, "Cargo.toml"), "package").get("name")
            tested = name and survey.mentions(crate, r"#\[(\w+::)?test\b", "*.rs")
            tests = f"cargo test -p {shlex.quote(str(name))}" if tested else ""
            project.members.append(Member(crate, tests, dependencies(crate, direct)))
    return project


def _path_dependencies(manifest: Json, folder: str, workspace: Json, root: str) -> set[str]:
    found = set()
    for table in (manifest, *dig(manifest, "target").values()):
        for kind in ("dependencies", "dev-dependencies", "build-dependencies"):
            for name in dig(table, kind):
                own, shared = dig(table, kind, name), dig(workspace, "dependencies", name)
                origin, entry = (root, shared) if own.get("workspace") else (folder, own)
                if isinstance(entry.get("path"), str):
                    found.add(join(origin, entry["path"]))
    return {path for path in found if not path.startswith(("..", "/"))}
