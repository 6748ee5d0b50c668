"""How a generated file is told from one that somebody wrote."""

import re

NAMES = (
    *("*.min.js", "*.min.css", "*.js.map", "*.css.map", "*.tsbuildinfo"),
    *("*_pb2.py", "*_pb2.pyi", "*_pb2_grpc.py", "*.pb.go", "*.pb.cc", "*.pb.h", "*.g.dart", "*.freezed.dart"),
)
_BANNER = re.compile(r"@generated\b|generated\b.*\bdo not (?:edit|modify)", re.IGNORECASE | re.DOTALL)


def has_banner(text: str) -> bool:
    return bool(_BANNER.search(text[:300]))
