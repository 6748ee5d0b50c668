import pytest
from pathspec import GitIgnoreSpec

from harness.system import globs

PATHS = ["src/a.py", "src/api/b.py", "./src/api/c.py", "/src/d.py", "src", "srcs/a.py", "lib/src/a.py"]
PATHS += [".github/ci.yml", "xgithub/ci.yml", "a-b/c.d/\u00e9", "a-b/cxd/e", "Src/a.py", "src/api/**"]


@pytest.mark.parametrize(
    "patterns",
    [["src/**"], ["src/api/**", ".github/**"], ["a-b/c.d/**"], ["src/**", "!src/api/**"], ["src/**", "*.yml"], []],
)
def test_whole_folders_match_as_the_library_would_match_them(patterns):
    assert globs.matching(patterns, PATHS) == list(filter(GitIgnoreSpec.from_lines(patterns).match_file, PATHS))
