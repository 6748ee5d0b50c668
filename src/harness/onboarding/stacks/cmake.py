"""C and C++: a CMake build that registers tests with CTest."""

from __future__ import annotations

import re

from harness.onboarding.proposal import Project
from harness.onboarding.survey import Survey

_HAS_TESTS = r"(?i)\benable_testing\s*\(|\binclude\s*\(\s*CTest\b"
# As in option(CALC_BUILD_TESTS "Build the tests" OFF). Slow and special kinds of test stay off.
_SWITCH = re.compile(r"(?i:\boption)\s*\(\s*((?:[A-Za-z0-9]+_)??(?:BUILD_|ENABLE_|WITH_)?(?:UNIT_?)?TEST(?:S|ING)?)\s")


def detect(survey: Survey) -> list[Project]:
    folders = survey.outermost("CMakeLists.txt")
    return [
        _project(survey, each) for each in folders if survey.mentions(each, _HAS_TESTS, "CMakeLists.txt", "*.cmake")
    ]


def _project(survey: Survey, folder: str) -> Project:
    build = "cmake-build" if survey.under(folder, "/build") else "build"
    switches = dict.fromkeys(_SWITCH.findall(survey.text(folder, "CMakeLists.txt", "test/CMakeLists.txt")))
    steps = [
        f"cmake -S . -B {build}" + "".join(f" -D{name}=ON" for name in switches),
        f"cmake --build {build} --parallel 4",
        f"ctest --test-dir {build} --output-on-failure",
    ]
    allow = ["cmake -S . *", "cmake --build *", "ctest *"]
    return Project("cmake", folder, {"tests": " && ".join(steps)}, allow=allow, litter=[f"{build}/"])
