"""What `init` proposes for Ruby, PHP, the JVM and C, before it tries any of it."""

import pytest

from harness.onboarding import detect
from harness.system.git import Repo

CTEST = "cmake --build build --parallel 4 && ctest --test-dir build --output-on-failure"
MESON = {"meson.build": "subdir('tests')\n", "tests/meson.build": "test('adds', adds)\n"}
MESON_OPTIONS = "option('unit-tests', type: 'feature')\noption('fuzz_tests', type: 'boolean', value: false)\n"
AUTOTOOLS = {"configure.ac": "", "tests/Makefile.am": "TESTS = adds\n"}
PROPOSALS = [
    ({"Gemfile": "", "spec/a_spec.rb": ""}, "bundle exec rspec"),
    ({"Rakefile": "Rake::TestTask.new(:unit)\n", "test/test_a.rb": ""}, "rake unit"),
    ({"Gemfile": "", "bin/rails": "", "test/models/a_test.rb": ""}, "bin/rails test"),
    ({"composer.json": {"require-dev": {"phpunit/phpunit": "^9"}}, "phpunit.xml.dist": ""}, "vendor/bin/phpunit"),
    ({"pom.xml": "", "mvnw": "", "core/pom.xml": ""}, "./mvnw -B test"),
    ({"settings.gradle.kts": "", "gradlew": "", "app/build.gradle.kts": ""}, "./gradlew test --continue"),
    (
        {"CMakeLists.txt": 'option(CALC_BUILD_TESTS "" OFF)\noption(CALC_FUZZ_TESTS "" OFF)\ninclude(CTest)\n'},
        f"cmake -S . -B build -DCALC_BUILD_TESTS=ON && {CTEST}",
    ),
    (
        {"CMakeLists.txt": "if(ENABLE_TESTS AND NOT SKIP_TESTS)\n  enable_testing()\nendif()\n"},
        f"cmake -S . -B build -DENABLE_TESTS=ON && {CTEST}",
    ),
    (
        {"CMakeLists.txt": 'project(calc)\noption(${PROJECT_NAME}_BuildTests "" OFF)\ninclude(CTest)\n'},
        f"cmake -S . -B build -Dcalc_BuildTests=ON && {CTEST}",
    ),
    (
        MESON | AUTOTOOLS | {"meson_options.txt": MESON_OPTIONS},
        "meson setup build -Dunit-tests=enabled && meson test -C build --print-errorlogs",
    ),
    (AUTOTOOLS, "autoreconf -fi && mkdir -p build && cd build && ../configure && make -k check"),
    (MESON | AUTOTOOLS | {"CMakeLists.txt": "include(CTest)\n"}, f"cmake -S . -B build && {CTEST}"),
    ({"Cargo.toml": "", "zlib/configure.ac": "", "zlib/Makefile.am": "TESTS = adds\n"}, "cargo test"),
    ({"package.json": {"scripts": {"test": "mocha"}}}, "npm test"),
    ({"Makefile": "test: calc\n\t./calc --test\n", "amalgamate.py": "", "calc.c": ""}, "make test"),
    ({"Makefile": "test: test.c\n\t$(CC) $^ -o $@\n", "test.c": ""}, "make test && ./test"),
    ({"Makefile": "test: calc.o\n", "test.c": ""}, "make test && { [ ! -f test ] || ./test; }"),
    ({"tests/Makefile": "check: all\n\t./all\n"}, "cd tests && make check"),
    ({"Cargo.toml": "", "pyproject.toml": "[tool.codespell]\n"}, "cargo test"),
    ({"Rakefile": "task :test\n", "test/tc_a.rb": "", "package.json": {}, "assets/a.js": ""}, "rake test"),
]


@pytest.mark.parametrize(("files", "command"), PROPOSALS)
def test_each_stack_gets_one_tests_gate_with_its_own_command(box, files, command):
    box.commit(files)
    gates = detect.draft(Repo(box.root, box.root / ".git")).data["gates"]
    assert [gate for gate in gates.values() if "tests" in gate] == [{"tests": command}]
