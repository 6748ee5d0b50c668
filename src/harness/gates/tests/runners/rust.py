"""What the adapters of Rust's runners share."""

from __future__ import annotations

from pathlib import Path


def file_of(source: str, test: str) -> str:
    """The file that holds a test such as `totals::tests::rounds`. `source` is the top file of its binary."""
    file = Path(source or ".")
    folder = file.parent
    for module in test.split("::")[:-1]:
        folder /= module
        file = next((path for path in (folder.with_suffix(".rs"), folder / "mod.rs") if path.is_file()), file)
    return str(file)
