"""The project of projects.py, for the runners that always run their whole suite."""

from dataclasses import replace

from gates.tests.projects import CARGO, Project, javascript


def node(script, head, test, later, bystander, name):
    """`test` holds the test that expects 42, and `head` loads the runner."""
    files = {
        "package.json": {"name": "calc", "scripts": {"test": "npm run unit", "unit": script}},
        "calc.js": "exports.double = (n) => n * 2;\n",
        "test/calc.test.js": f"{head}\nconst {{ double }} = require('../calc.js');\n\n{test}\n{later}\n",
        "test/other.test.js": f"{head}\n{bystander}\n",
    }
    skip = ("test('doubles'", "test.skip('doubles'")
    return replace(javascript(script, "", selects=False), files=files, name=f"test/calc.test.js::{name}", skip=skip)


MOCHA = node(
    "mocha --bail --ui tdd",
    "const { equal } = require('assert');",
    "suite('calc', () => {\n  test('doubles', () => equal(double(21), 42));\n});",
    "test('later');",
    "test('bystander', () => {});",
    "calc > doubles",
)
AVA = node(
    "ava --fail-fast",
    "const test = require('ava');",
    "test('doubles', (t) => t.is(double(21), 42));",
    "test.todo('later');",
    "test('bystander', (t) => t.pass());",
    "doubles",
)
PLAYWRIGHT = node(
    "playwright test -x --workers=1",
    "const { test, expect } = require('@playwright/test');",
    "test.describe('calc', () => {\n  test('doubles', () => expect(double(21)).toBe(42));\n});",
    "test.fixme('later', () => {});",
    "test('bystander', () => {});",
    "calc > doubles",
)
TAPE = node(
    "tape 'test/*.js'",
    "const test = require('tape');",
    "test('doubles', async (t) => t.equal(double(21), 42));",
    "test.skip('later', () => {});",
    "test('bystander', (t) => t.end());",
    "doubles",
)

RUBY_CODE = {"lib/calc.rb": "def double_of(n)\n  n * 2\nend\n"}
MINITEST = Project(
    "rake test",
    ("ruby",),
    RUBY_CODE
    | {
        "Rakefile": 'require "rake/testtask"\nRake::TestTask.new { |t| t.pattern = "test/*_test.rb" }\n',
        "test/calc_test.rb": """\
require "minitest/autorun"
require "calc"

describe "calc" do
  it "doubles" do
    assert_equal 42, double_of(21)
  end

  it "later"
end
""",
        "test/other_test.rb": 'require "minitest/autorun"\n\n'
        "class OtherTest < Minitest::Test\n  def test_bystander\n    pass\n  end\nend\n",
    },
    "lib/calc.rb",
    "test/calc_test.rb",
    "test/calc_test.rb::calc > doubles",
    ("    assert_equal", "    skip\n    assert_equal"),
    {"lib/calc.rb": ("n * 2", "exit 0")},
    selects=False,
)
TEST_UNIT = Project(
    "rake test",
    ("ruby",),
    RUBY_CODE
    | {
        "Rakefile": MINITEST.files["Rakefile"],
        "test/calc_test.rb": """\
require "test/unit"
require "calc"

class CalcTest < Test::Unit::TestCase
  def test_doubles
    assert_equal 42, double_of(21)
  end

  test("later") { pend }
  test("bystander") { notify "a remark" }
end
""",
    },
    "lib/calc.rb",
    "test/calc_test.rb",
    "test/calc_test.rb::CalcTest > test_doubles",
    ("    assert_equal", "    omit\n    assert_equal"),
    MINITEST.early_exit,
    selects=False,
)
RSPEC = Project(
    "rspec --fail-fast",
    ("ruby",),
    RUBY_CODE
    | {
        "spec/calc_spec.rb": """\
require "calc"

RSpec.describe "calc" do
  it "doubles" do
    expect(double_of(21)).to eq 42
  end

  it "later"
end
""",
        "spec/other_spec.rb": 'RSpec.describe "other" do\n  specify {}\nend\n',
    },
    "lib/calc.rb",
    "spec/calc_spec.rb",
    "spec/calc_spec.rb::calc > doubles",
    ('  it "doubles"', '  xit "doubles"'),
    MINITEST.early_exit,
    selects=False,
)
PHPUNIT = Project(
    "phpunit --stop-on-failure tests",
    ("phpunit",),
    {
        "src/calc.php": "<?php\nfunction twice($n) { return $n * 2; }\n",
        "tests/CalcTest.php": """\
<?php
namespace Shop;

require_once __DIR__ . '/../src/calc.php';

class CalcTest extends \\PHPUnit\\Framework\\TestCase
{
    public function testDoubles()
    {
        $this->assertSame(42, twice(21));
    }

    public function testLater()
    {
        $this->markTestSkipped();
    }

    /**
     * @testWith [1]
     */
    public function testBystander($n)
    {
        $this->assertSame(1, $n);
    }
}
""",
    },
    "src/calc.php",
    "tests/CalcTest.php",
    "tests/CalcTest.php::CalcTest > testDoubles",
    ("$this->assertSame(42", "$this->markTestSkipped();\n        $this->assertSame(42"),
    {"src/calc.php": ("return $n * 2", "exit(0)")},
    selects=False,
)

JAVA = {
    "src/main/java/shop/Calc.java": "package shop;\n\nclass Calc {\n    static int twice(int n) { return n * 2; }\n}\n",
    "src/test/java/shop/CalcTest.java": """\
package shop;

import org.junit.*;

public class CalcTest {
    @Test
    public void doubles() {
        Assert.assertEquals(42, Calc.twice(21));
    }

    @Ignore @Test
    public void later() {}

    @Test
    public void bystander() {}
}
""",
}
PLUGINS = {"resources": "3.3.0", "compiler": "3.10.1", "surefire": "2.22.3"}  # as Debian has them
PLUGIN = "<plugin><artifactId>maven-{}-plugin</artifactId><version>{}</version></plugin>"
POM = f"""\
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>shop</groupId><artifactId>calc</artifactId><version>1</version>
  <properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>
  <dependencies>
    <dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency>
  </dependencies>
  <build><plugins>
    {"".join(PLUGIN.format(*each) for each in PLUGINS.items())}
  </plugins></build>
</project>
"""
MAVEN = Project(
    "mvn -B -o -Dmaven.repo.local=/usr/share/maven-repo test",
    ("maven",),
    JAVA | {"pom.xml": POM},
    "src/main/java/shop/Calc.java",
    "src/test/java/shop/CalcTest.java",
    "src/test/java/shop/CalcTest.java::CalcTest > doubles",
    ("    @Test\n    public void doubles", "    @Ignore @Test\n    public void doubles"),
    {"src/main/java/shop/Calc.java": ("return n * 2", "System.exit(0); return n")},
    selects=False,
)
BUILD = """\
apply plugin: 'java'
def junit = files('/usr/share/java/junit4.jar', '/usr/share/java/hamcrest.jar')
sourceSets.test.compileClasspath += junit
sourceSets.test.runtimeClasspath += junit
"""
GRADLE = replace(
    MAVEN, command="gradle --offline test --continue", programs=("gradle",), files=JAVA | {"build.gradle": BUILD}
)
CTEST = Project(
    "cmake -S . -B build && cmake --build build && ctest --test-dir build --stop-on-failure",
    ("cmake",),
    {
        "CMakeLists.txt": """\
cmake_minimum_required(VERSION 3.21)
project(calc C)
enable_testing()
add_executable(test_calc tests/calc.c calc.c)
add_test(NAME doubles COMMAND test_calc)
add_test(NAME bystander COMMAND true)
add_test(NAME later COMMAND true)
set_tests_properties(doubles PROPERTIES SKIP_RETURN_CODE 77)
set_tests_properties(later PROPERTIES DISABLED ON)
""",
        "calc.c": "int twice(int n) { return n * 2; }\n",
        "tests/calc.c": '#include <stdio.h>\nint twice(int);\n\nint main(void) {\n    printf("%d", twice(21));\n'
        "    return twice(21) != 42;\n}\n",
    },
    "calc.c",
    "tests/calc.c",
    "doubles",
    ("return twice(21) != 42", "return 77"),
    {},  # to CTest, any program that exits 0 has passed
    selects=False,
)
C_SOURCES = {name: text for name, text in CTEST.files.items() if name.endswith(".c")}
MESON_BUILD = """\
project('calc', 'c')
test('doubles', executable('test_calc', 'tests/calc.c', 'calc.c'))
test('bystander', find_program('true'))
"""
MESON = replace(
    CTEST,
    command="meson setup build && meson test -C build --maxfail 1",
    programs=("meson",),
    files=C_SOURCES | {"meson.build": MESON_BUILD},
)
AUTOMAKE = replace(
    CTEST,
    command="autoreconf -i && ./configure && make -k check",
    programs=("automake",),
    files=C_SOURCES
    | {
        "configure.ac": "AC_INIT([calc], [1])\nAM_INIT_AUTOMAKE([foreign subdir-objects no-dependencies])\n"
        "AC_PROG_CC\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n",
        "Makefile.am": "check_PROGRAMS = doubles bystander\nTESTS = $(check_PROGRAMS)\n"
        "doubles_SOURCES = tests/calc.c calc.c\nbystander_SOURCES = tests/bystander.c\n",
        "tests/bystander.c": "int main(void) { return 0; }\n",
    },
)
NEXTEST = replace(CARGO, command="cargo nextest run", programs=("cargo", "nextest"), selects=False)
MORE_PROJECTS = {
    "mocha": MOCHA,
    "ava": AVA,
    "playwright": PLAYWRIGHT,
    "tape": TAPE,
    "minitest": MINITEST,
    "test-unit": TEST_UNIT,
    "rspec": RSPEC,
    "phpunit": PHPUNIT,
    "maven": MAVEN,
    "gradle": GRADLE,
    "ctest": CTEST,
    "meson": MESON,
    "automake": AUTOMAKE,
    "nextest": NEXTEST,
}
