"""Programs that tests need, installed on first use into .tools/."""

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TOOLS = (ROOT / ".tools").resolve()
HARNESS = ROOT / "bin/harness"
CACHE = TOOLS / "cache"


@contextmanager
def installing(name):
    TOOLS.mkdir(exist_ok=True)
    with (TOOLS / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def installer_env():
    """The caller's registry and certificate settings, without anything that belongs to a model or its client."""
    return {name: value for name, value in os.environ.items() if not name.startswith(("CLAUDE", "ANTHROPIC"))}


def npm(name, *flags):
    """The node_modules folder for tests/tools/NAME/package.json."""
    manifest = ROOT / "tests/tools" / name / "package.json"
    folder = TOOLS / f"{name}-{hashlib.sha256(manifest.read_bytes()).hexdigest()[:8]}"
    with installing(name):
        if not (folder / "installed").exists():
            folder.mkdir(exist_ok=True)
            shutil.copy(manifest, folder)
            command = ["npm", "install", "--no-audit", "--no-fund", *flags]
            subprocess.run(command, cwd=folder, env=installer_env(), check=True)
            (folder / "installed").touch()
    return folder / "node_modules"


def system(program, *packages, library=""):
    """The path of a program, from Debian's packages if it, or the `library` that it needs, is not there already."""
    with installing("apt"):
        if not shutil.which(program) or (library and not Path(library).exists()):
            sudo = [] if os.geteuid() == 0 else ["sudo"]
            subprocess.run([*sudo, "apt-get", "update", "-qq"], check=True)
            subprocess.run([*sudo, "apt-get", "install", "-y", "-qq", *(packages or [program])], check=True)
    return Path(shutil.which(program))


def claude():
    return npm("claude") / ".bin/claude"


def private_environment():
    """Build the launchers' environment while the registry settings are still at hand."""
    env = installer_env() | {"HARNESS_CACHE": str(CACHE)}
    # Most of the suite's time is harness starting, which a distribution's optimised Python does a tenth sooner.
    if Path("/usr/bin/python3").resolve().name == f"python3.{sys.version_info.minor}":
        env["PATH"] = f"/usr/bin:{env['PATH']}"
    subprocess.run([HARNESS, "--version"], env=env, check=True, stdout=subprocess.DEVNULL)
    return CACHE
