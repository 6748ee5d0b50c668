"""C and C++: a build by CMake, Meson or Autotools that registers tests."""

from __future__ import annotations

import re

from harness.onboarding.proposal import Project
from harness.onboarding.recipes import task_files
from harness.onboarding.survey import Survey, is_within, join

_HAS_TESTS = r"(?i)\benable_testing\s*\(|\binclude\s*\(\s*CTest\b"
# As in option(CALC_BUILD_TESTS "Build the tests" OFF), or if(ENABLE_TESTS) with no option at all.
_DECLARED = re.compile(r"(?i)option\s*\(\s*(\w+)|\bset\s*\(\s*(\w+)\s+\w+\s+CACHE\s+BOOL")
_CONDITION = re.compile(r"(?i)\bif\s*\(([^)]*)")
# Slow and special kinds of test stay off.
_SWITCH = re.compile(r"(?i)(?:[a-z0-9]+_)??(?:(?:\w+_)?(?:BUILD|ENABLE|WITH)_?)?(?:UNIT_?)?TEST(?:S|ING)?")
_NOT_A_SWITCH = re.compile(r"(?i)TEST$|(\w+_)?(NO|DISABLE|SKIP|WITHOUT|SLOW|LONG|FUZZ|INSTALL|NETWORK)_")
_MESON_OPTION = re.compile(r"\boption\s*\(\s*'([\w-]+)'[^)]*?\btype\s*:\s*'(boolean|feature)'")
_MESON_ON = {"boolean": "true", "feature": "enabled"}
# Below one of these, Meson or Autotools builds a part of another language's package.
_PACKAGES = ("pyproject.toml", "setup.py", "package.json", "Cargo.toml", "go.mod", "*.gemspec")
# What autoreconf writes among the sources.
_GENERATED = (
    *("Makefile.in", "aclocal.m4", "config.h.in", "configure", "compile", "config.guess", "config.sub", "depcomp"),
    *("install-sh", "ltmain.sh", "missing", "test-driver", "m4/libtool.m4", "m4/lt*.m4"),
)


def detect(survey: Survey, tested: list[str]) -> list[Project]:
    """`tested` are the folders of the other stacks' projects that have tests. Of several builds, one gets a gate."""
    projects = [
        _cmake(survey, folder)
        for folder in survey.outermost("CMakeLists.txt")
        if survey.mentions(folder, _HAS_TESTS, "CMakeLists.txt", "*.cmake")
    ]
    packages = [folder for folder in tested if survey.under(folder, *(f"/{name}" for name in _PACKAGES))]
    for read, manifests, declares_tests, files in (
        (_meson, ["meson.build"], r"(?m)^\s*test\s*\(", "meson.build"),
        (_autotools, ["configure.ac", "configure.in"], r"(?m)^\s*(TESTS\s*\+?=|check-local\s*:)", "*.am"),
    ):
        for folder in survey.outermost(*manifests):
            taken = [*packages, *(project.folder for project in projects)]
            if not any(is_within(folder, outer) for outer in taken) and survey.mentions(folder, declares_tests, files):
                projects.append(read(survey, folder))
    for project in projects:
        # Many projects keep a Makefile too, and only one of the two builds the tests.
        project.other_commands.setdefault("tests", []).extend(task_files.for_tests(survey, project.folder))
    return projects


def _meson(survey: Survey, folder: str) -> Project:
    build = "meson-build" if survey.under(folder, "/build") else "build"
    options = _MESON_OPTION.findall(re.sub(r"#.*", "", survey.text(folder, "meson.options", "meson_options.txt")))
    switches = "".join(f" -D{name}={_MESON_ON[kind]}" for name, kind in options if _is_switch(name.replace("-", "_")))
    command = f"meson setup {build}{switches} && meson test -C {build} --print-errorlogs"
    allow = ["meson setup *", "meson compile *", "meson test *"]
    return Project("meson", folder, {"tests": command}, allow=allow, litter=[f"{build}/"])


def _autotools(survey: Survey, folder: str) -> Project:
    """A committed `configure` is made anew too, since git keeps none of the file times that it goes by."""
    build = "autotools-build" if survey.under(folder, "/build") else "build"
    command = f"autoreconf -fi && mkdir -p {build} && cd {build} && ../configure && make -k check"
    # Some tests find their data only in a build among the sources, and some projects need more than autoreconf.
    scripts = [name for name in ("autogen.sh", "bootstrap", "bootstrap.sh", "buildconf") if survey.has(folder, name)]
    starts = ["autoreconf -fi", *(f"NOCONFIGURE=1 ./{name}" for name in scripts)]
    allow = ["autoreconf *", "./configure", "../configure", "make -k check", f"make -C {build} *"]
    generated = [name if name == "Makefile.in" else f"/{join(folder, name)}" for name in _GENERATED]
    generated = [pattern for pattern in generated if not survey.under("", pattern)]
    litter = [f"{build}/", "autom4te.cache/", *([] if survey.has(folder, "configure") else generated)]
    project = Project("autotools", folder, {"tests": command}, allow=allow, litter=litter)
    project.other_commands["tests"] = [f"{start} && ./configure && make -k check" for start in starts]
    return project


def _cmake(survey: Survey, folder: str) -> Project:
    build = "cmake-build" if survey.under(folder, "/build") else "build"
    switches = _switches(survey.text(folder, "CMakeLists.txt", "test/CMakeLists.txt", "tests/CMakeLists.txt"))
    steps = [
        f"cmake -S . -B {build}" + "".join(f" -D{name}=ON" for name in switches),
        f"cmake --build {build} --parallel 4",
        f"ctest --test-dir {build} --output-on-failure",
    ]
    allow = ["cmake -S . *", "cmake --build *", "ctest *"]
    return Project("cmake", folder, {"tests": " && ".join(steps)}, allow=allow, litter=[f"{build}/"])


def _switches(text: str) -> list[str]:
    """The variables that turn the ordinary tests on."""
    text = re.sub(r"#.*", "", text)
    if project := re.search(r"(?i)\bproject\s*\(\s*(\w+)", text):
        text = text.replace("${PROJECT_NAME}", project[1])
    names = [option or cached for option, cached in _DECLARED.findall(text)]
    asked = [word for condition in _CONDITION.findall(text) for word in re.findall(r"\w+", condition)]
    names += [word for word in asked if word.isupper()]
    return [name for name in dict.fromkeys(names) if _is_switch(name)]


def _is_switch(name: str) -> bool:
    return bool(_SWITCH.fullmatch(name) and not _NOT_A_SWITCH.match(name))
