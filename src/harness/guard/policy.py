"""What a repository asks of the guard: its protected branch, its own rules, and whether a person paused it.

harness.config.optin decides who opted in. Its answer is kept in a summary that hooks/triage.sh reads too:
the refs that it depends on with their contents, the words to watch for, the branch's commit, and the policy as JSON.
"""

from __future__ import annotations

import json
import os
import time

from harness.guard.checkout import Checkout, first_line
from harness.system.errors import BadInput

SUMMARY = "harness/guard-summary"
LOCAL_CONFIG = "harness/config.yaml"
PAUSE = "harness/guard-off"
TURNS = "harness/turns"


class Policy:
    def __init__(self, branch: str, rules: list[dict[str, str]], hooks: str) -> None:
        self.branch, self.rules = branch, rules
        self.hooks = hooks  # core.hooksPath, or empty


def pause(common: str) -> str:
    """How long the guard is switched off, as in "off until 14:30". Empty while it is on."""
    until = first_line(f"{common}/{PAUSE}")
    is_off = until.isdecimal() and int(until) > time.time()
    return time.strftime("off until %H:%M", time.localtime(int(until))) if is_off else ""


def of(checkout: Checkout) -> Policy | None:
    """None where the repository did not opt in."""
    return _remembered(checkout.common) or _read(checkout)


def _stamps(common: str, refs: list[str]) -> str:
    return " ".join(f"{ref}:{first_line(f'{common}/{ref}')}" for ref in refs)


def _remembered(common: str) -> Policy | None:
    try:
        with open(f"{common}/{SUMMARY}", encoding="utf-8", errors="surrogateescape") as file:
            written = os.fstat(file.fileno()).st_mtime_ns
            stamps, _, _, body = file.read().splitlines()
        policy = Policy(**json.loads(body))
    except (OSError, ValueError, TypeError):
        return None
    others = (f"{common}/{name}" for name in ("packed-refs", "reftable", "config", LOCAL_CONFIG))
    if any(os.path.exists(path) and os.stat(path).st_mtime_ns > written for path in others):
        return None
    return policy if stamps == _stamps(common, [stamp.partition(":")[0] for stamp in stamps.split()]) else None


def _read(checkout: Checkout) -> Policy | None:
    # These would double the guard's time, and are needed only when the summary is out of date.
    from pathlib import Path  # noqa: PLC0415

    from harness.config import optin  # noqa: PLC0415
    from harness.system.git import Repo  # noqa: PLC0415

    common = checkout.common
    if not checkout.refs():
        return None
    repo = Repo(Path(common), Path(common))
    hooks = dict(checkout.settings()).get("core.hookspath", "")
    try:
        if not (found := optin.committed_config(repo)):
            return None
        branch = optin.branch_of(found[0])
        sources = [found[0], *(f"refs/heads/{name}" for name in (branch, *optin.USUAL))]
        if optin.local_path(repo).exists():
            sources += [LOCAL_CONFIG, f"refs/remotes/origin/{branch}"]
        stamps = _stamps(common, list(dict.fromkeys(sources)))
        tip = repo.resolve(found[0]) or ""
        settled = found == optin.committed_config(repo)  # or the branch moved before the stamps were read
    except BadInput:
        # A broken config must not open the branch, nor stop the work that would repair it.
        usual = [name for name in optin.USUAL if checkout.has_ref(f"refs/heads/{name}")]
        return Policy(usual[0] if usual else checkout.branch(), [], hooks)
    policy = Policy(branch, optin.refused_commands(found[1]), hooks)
    if settled:
        _remember(common, stamps, tip, policy)
    return policy


def _remember(common: str, stamps: str, tip: str, policy: Policy) -> None:
    watched = [rule["command"].split()[0] for rule in policy.rules]
    watched += [folder for folder in policy.hooks.split("/") if folder.strip(".~")]
    draft = f"{common}/{SUMMARY}.{os.getpid()}"
    try:
        os.makedirs(f"{common}/{TURNS}", exist_ok=True)
        with open(draft, "w", encoding="utf-8", errors="surrogateescape") as file:
            file.write(f"{stamps}\n{' '.join(watched)}\n{tip}\n{json.dumps(vars(policy))}\n")
        os.replace(draft, f"{common}/{SUMMARY}")
    except OSError:
        pass  # without a summary the guard is slower, and no less right
