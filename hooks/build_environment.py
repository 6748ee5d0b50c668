"""Build the private environment from requirements.txt, once, however many launchers start together.

Runs before any dependency exists, so it uses the standard library alone.
"""

import compileall
import fcntl
import os
import shutil
import subprocess
import sys
from pathlib import Path


def install(requirements: Path, environment: Path, interpreter: str) -> None:
    wanted = ["--quiet", "--no-deps", "--target", str(environment / "site"), "-r", requirements.name]
    if uv := shutil.which("uv"):
        commands = [[uv, "pip", "install", "--compile-bytecode", "--python", interpreter, *wanted]]
    else:
        venv = environment / "pip"
        commands = [
            [interpreter, "-I", "-m", "venv", str(venv)],
            [str(venv / "bin/python"), "-I", "-m", "pip", "install", "--disable-pip-version-check", *wanted],
        ]
    with (environment / "build.log").open("wb") as log:
        for command in commands:
            subprocess.run(command, cwd=requirements.parent, stdout=log, stderr=log, check=True)
    shutil.rmtree(environment / "pip", ignore_errors=True)


def build(root: Path, environment: Path) -> None:
    environment.parent.mkdir(parents=True, exist_ok=True)
    with environment.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if (environment / "python").exists():
            return
        print("harness: setting up its Python environment (first use only)", file=sys.stderr)
        shutil.rmtree(environment, ignore_errors=True)
        environment.mkdir()
        # The real interpreter: a project's virtual environment may be deleted, and a shim is slow.
        interpreter = os.path.realpath(sys.executable)
        install(root / "requirements.txt", environment, interpreter)
        compileall.compile_dir(root / "src", quiet=2)
        # Written last, because the launchers take it to mean that the environment is whole.
        (environment / "python").symlink_to(interpreter)


if __name__ == "__main__":
    target = Path(sys.argv[2]).absolute()
    try:
        build(Path(sys.argv[1]).absolute(), target)
    except subprocess.CalledProcessError:
        sys.exit(
            f"harness could not install its packages (see {target / 'build.log'}). "
            "It needs PyPI once, and uv or Python's venv module. Then run: harness doctor"
        )
    except OSError as error:
        sys.exit(f"harness cannot write {target} ({error.strerror}). Set HARNESS_CACHE to a folder that it can write.")
