"""Load tree-sitter and its bash grammar in a fraction of the time that importing them takes.

mypy cannot follow this, so the types are in grammar.pyi.
"""

from __future__ import annotations

import os
import sys
import time
from types import ModuleType

from harness.guard.limits import MAX_SECONDS, TooComplex


def _compiled(package: str) -> ModuleType:
    """A package's compiled half alone. Its Python half brings in typing and importlib.resources."""
    name = f"{package}._binding"
    if name in sys.modules:
        return sys.modules[name]
    folders = [os.path.join(folder, package) for folder in sys.path]
    spec = next(filter(None, (finder.find_spec(name, folders) for finder in reversed(sys.meta_path))), None)
    if not (spec and spec.loader and (module := spec.loader.create_module(spec))):
        raise ImportError(f"{package} is not installed")
    spec.loader.exec_module(module)
    return module


_tree_sitter = _compiled("tree_sitter")
Node = _tree_sitter.Node
_BASH = _tree_sitter.Language(_compiled("tree_sitter_bash").language())


def parse(source: bytes) -> Node:
    """Parse within a time limit: on some broken input, recovering from errors takes quadratic time and memory."""
    parser, deadline = _tree_sitter.Parser(_BASH), time.process_time() + MAX_SECONDS
    try:
        tree = parser.parse(
            lambda at, _: source[at : at + 65536], progress_callback=lambda *_: time.process_time() > deadline
        )
    except ValueError:
        raise TooComplex(f"takes more than {MAX_SECONDS} seconds to parse") from None
    return tree.root_node
