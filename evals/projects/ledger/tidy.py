"""Find trailing spaces. With --fix, remove them instead."""

import re
import sys
from pathlib import Path

untidy = [path for path in Path("ledger").glob("*.py") if " \n" in path.read_text()]
if "--fix" in sys.argv:
    for path in untidy:
        path.write_text(re.sub(" +\n", "\n", path.read_text()))
elif untidy:
    sys.exit(f"Trailing spaces in {untidy}")
