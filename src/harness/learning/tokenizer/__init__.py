"""Count tokens with a real tokenizer, which is installed the first time that it is needed.

Claude's own is not published, so this is an open byte-pair tokenizer that was trained on prose and code. Its
counts differ from Claude's, and serve to compare two versions of one text.
"""

from __future__ import annotations

import json
import os
import sys
from pathlib import Path

from harness.system import process
from harness.system.errors import BadInput
from harness.system.places import plugin_root, scratch_root
from harness.system.text import digest, tail

NAME = "HuggingFaceTB/SmolLM2-135M-Instruct"
SECONDS = 600
_HERE = Path(__file__).parent
_COUNT = """
import json, os, sys
site, file, name = sys.argv[1:]
sys.path.append(site)
from tokenizers import Tokenizer
if not os.path.exists(file):
    Tokenizer.from_pretrained(name).save(draft := f"{file}.{os.getpid()}")
    os.replace(draft, file)
tokenizer = Tokenizer.from_file(file)
tokenizer.no_truncation()
tokenizer.no_padding()
print(json.dumps([len(tokenizer.encode(text, add_special_tokens=False)) for text in json.load(sys.stdin)]))
"""


def count(*texts: str) -> tuple[list[int], str]:
    """The counts, and the tokenizer's name. HARNESS_TOKENIZER names a tokenizer.json to use instead."""
    chosen = os.environ.get("HARNESS_TOKENIZER")
    if chosen and not os.path.isfile(chosen):
        raise BadInput(f"HARNESS_TOKENIZER names {chosen}, which is not a file.\nName a tokenizer.json, or unset it.")
    home = folder()
    if not (home / "python").exists():
        _run([sys.executable, "-I", str(plugin_root() / "hooks/build_environment.py"), str(_HERE), str(home)])
    file = os.path.abspath(chosen or home / "tokenizer.json")
    counts = _run([str(home / "python"), "-I", "-S", "-c", _COUNT, str(home / "site"), file, NAME], json.dumps(texts))
    return json.loads(counts), chosen or NAME


def folder() -> Path:
    return scratch_root() / f"tokenizer-{digest(NAME, (_HERE / 'requirements.txt').read_text())}"


def _run(argv: list[str], stdin: str = "") -> str:
    done = process.run(argv, cwd=_HERE, env=os.environ, timeout=SECONDS, stdin=stdin, split=True)
    if not done.ok:
        raise BadInput(
            f"Cannot count tokens, so no cut can be accepted.\n{tail(done.errors, 400)}\n"
            "The first count needs PyPI and huggingface.co. Run this once in a terminal, outside any sandbox, "
            "or name a tokenizer.json in HARNESS_TOKENIZER."
        )
    return done.output
