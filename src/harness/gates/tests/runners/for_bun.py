"""bun test: take each run's JUnit file, so that a red run hides no later one."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
from pathlib import Path

from .record import BUN_REPORT, FOLDER, Record, new_report


def main(program: str, *arguments: str) -> int:
    if arguments[0] != "test" or {"--help", "-h"} & set(arguments):
        # The script that it runs may start `bun test`.
        path = f"{FOLDER / 'bin'}:{os.environ['PATH']}"
        os.execve(shutil.which(program) or program, [program, *arguments], dict(os.environ, PATH=path))
    record = Record("bun test")
    words = re.sub(r"\0--bail([=\0]\d+)?(?=\0|$)", "", "\0".join(arguments)).split("\0")
    status = subprocess.call([program, *words])
    if Path(BUN_REPORT).is_file():
        report = new_report()
        shutil.move(BUN_REPORT, report)
        record.add_report(report)
    record.close()
    return 0 if record.carries_on else status
