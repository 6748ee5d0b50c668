"""C and C++: a CMake build that registers tests with CTest."""

from __future__ import annotations

import re

from harness.onboarding.proposal import Project
from harness.onboarding.recipes import task_files
from harness.onboarding.survey import Survey

_HAS_TESTS = r"(?i)\benable_testing\s*\(|\binclude\s*\(\s*CTest\b"
# As in option(CALC_BUILD_TESTS "Build the tests" OFF), or if(ENABLE_TESTS) with no option at all.
_DECLARED = re.compile(r"(?i)option\s*\(\s*(\w+)|\bset\s*\(\s*(\w+)\s+\w+\s+CACHE\s+BOOL")
_CONDITION = re.compile(r"(?i)\bif\s*\(([^)]*)")
# Slow and special kinds of test stay off.
_SWITCH = re.compile(r"(?i)(?:[a-z0-9]+_)??(?:(?:\w+_)?(?:BUILD|ENABLE|WITH)_?)?(?:UNIT_?)?TEST(?:S|ING)?")
_NOT_A_SWITCH = re.compile(r"(?i)TEST$|(\w+_)?(NO|DISABLE|SKIP|WITHOUT|SLOW|LONG|FUZZ|INSTALL|NETWORK)_")


def detect(survey: Survey) -> list[Project]:
    folders = survey.outermost("CMakeLists.txt")
    return [
        _project(survey, each) for each in folders if survey.mentions(each, _HAS_TESTS, "CMakeLists.txt", "*.cmake")
    ]


def _project(survey: Survey, folder: str) -> Project:
    build = "cmake-build" if survey.under(folder, "/build") else "build"
    switches = _switches(survey.text(folder, "CMakeLists.txt", "test/CMakeLists.txt", "tests/CMakeLists.txt"))
    steps = [
        f"cmake -S . -B {build}" + "".join(f" -D{name}=ON" for name in switches),
        f"cmake --build {build} --parallel 4",
        f"ctest --test-dir {build} --output-on-failure",
    ]
    allow = ["cmake -S . *", "cmake --build *", "ctest *"]
    project = Project("cmake", folder, {"tests": " && ".join(steps)}, allow=allow, litter=[f"{build}/"])
    # Many projects keep a Makefile too, and only one of the two builds the tests.
    project.other_commands["tests"] = task_files.for_tests(survey, folder)
    return project


def _switches(text: str) -> list[str]:
    """The variables that turn the ordinary tests on."""
    text = re.sub(r"#.*", "", text)
    if project := re.search(r"(?i)\bproject\s*\(\s*(\w+)", text):
        text = text.replace("${PROJECT_NAME}", project[1])
    names = [option or cached for option, cached in _DECLARED.findall(text)]
    asked = [word for condition in _CONDITION.findall(text) for word in re.findall(r"\w+", condition)]
    names += [word for word in asked if word.isupper()]
    return [name for name in dict.fromkeys(names) if _SWITCH.fullmatch(name) and not _NOT_A_SWITCH.match(name)]
