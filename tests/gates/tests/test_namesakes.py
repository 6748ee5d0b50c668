"""Which test a criterion means, where its name is also that of a test that the task has nothing to do with."""

from gates.tests.tasks import planned
from harness.gates.tests.names import named


def naming(test, kind="feature", **fields):
    return {"kind": kind, "criteria": [{"text": "It works.", "test": test}], **fields}


def go_test(package, name, body="", imports=""):
    return f'package {package}\n\nimport "testing"\n{imports}\nfunc {name}(t *testing.T) {{ {body} }}\n'


def test_an_old_test_in_another_go_package_does_not_stand_in_for_the_tasks_own(branch):
    branch.use("go")
    files = {
        "go.mod": "module example.invalid/shop\n\ngo 1.18\n",
        "cart/cart.go": "package cart\n",
        "users/users_test.go": go_test("users", "TestEmpty"),
        "api/api_test.go": go_test("api", "TestServes", imports='import _ "example.invalid/shop/cart"\n'),
    }
    check = planned(
        branch,
        files,
        "go test -vet=off ./...",
        new=naming("TestServes"),
        importer=naming("TestServes", "refactor"),
        stranger=naming("TestEmpty", "refactor"),
    )
    code = {"cart/cart.go": "package cart\n\nfunc Size() int { return 0 }\n"}
    manifest = {"go.mod": files["go.mod"] + "// A feature often adds a dependency.\n"}
    said = check("new", 1, code | manifest | {"cart/cart_test.go": go_test("cart", "TestSize", "Size()")})
    assert "`TestServes`, which a criterion names, is only an old test" in said
    assert "`api/api_test.go::TestServes`" in said
    check("new", 0, {"cart/cart_test.go": go_test("cart", "TestServes", "if Size() != 0 { t.Fail() }")})

    check("importer", 0, code)
    assert "is only an old test" in check("stranger", 3, code)


def test_a_go_test_goes_by_its_package_too():
    tests = [("users/users_test.go", "TestEmpty"), ("cart/cart_test.go", "TestEmpty"), ("top_test.go", "TestEmpty")]
    assert named("users.TestEmpty", tests, from_root=True) == tests[:1]
    assert named("TestEmpty", tests, from_root=True) == []


def python_test(module, name, body="pass", mark=""):
    imports = f"import unittest\nfrom shop import {module}\n"
    return f"{imports}\nclass Case(unittest.TestCase):\n {mark}\n def {name}(self): {body}\n"


SHOP = {
    **dict.fromkeys(["shop/__init__.py", "shop/cart.py", "shop/users.py", "tests/__init__.py"], ""),
    "tests/test_users.py": python_test("cart, users", "test_empty", "users"),
    "tests/test_totals.py": python_test("cart", "test_adds", "cart"),
}
CODE = {"shop/cart.py": "SIZE = 0\n"}
FEATURE = CODE | {"tests/test_size.py": python_test("cart", "test_size", "cart.SIZE")}


def test_a_feature_may_name_an_old_test_only_if_that_is_tied_to_it(branch):
    check = planned(
        branch,
        SHOP,
        "python -m unittest",
        stranger=naming("test_empty", paths=["shop/cart.py", "tests/**"]),
        importer=naming("test_adds"),
        scoped=naming("test_empty", paths=["shop/cart.py", "tests/test_users.py"]),
        qualified=naming("test_users.py::test_empty"),
        refactor=naming("test_empty", "refactor"),
    )
    assert "is only an old test" in check("stranger", 1, FEATURE)
    skipped = python_test("cart", "test_empty", mark="@unittest.skip('later')")
    assert "was skipped" in check("stranger", 1, {"tests/test_cart.py": skipped})
    for task in ("importer", "scoped", "qualified"):
        check(task, 0, FEATURE)
    check("refactor", 0, CODE)


def test_a_namesake_decides_nothing_unless_it_is_as_likely_to_be_meant(branch):
    others = {
        "tests/test_red.py": python_test("users", "test_size", "self.fail()"),
        "tests/test_later.py": python_test("cart", "test_adds", "cart", mark="@unittest.skip('later')"),
    }
    gate = {"known_failures": ["tests/test_red.py::Case::test_size"]}
    tasks = {"own": naming("test_size"), "either": naming("test_adds")}
    check = planned(branch, SHOP | others, "python -m unittest", gate, **tasks)
    check("own", 0, FEATURE)
    said = check("either", 1, FEATURE)
    assert "was skipped" in said
    assert "`tests/test_later.py::Case::test_adds`" in said and "`tests/test_totals.py::Case::test_adds`" in said


def test_tests_that_a_report_gives_no_file_are_found_by_their_names(branch):
    report = "".join(f'<testcase classname="shop" name="{name}"/>' for name in ("adds_up", "has_no_users"))
    files = {
        "run": f"echo '<testsuite>{report}</testsuite>' > out.xml\n",
        "cart/pom.xml": "",
        "cart/CartTest.java": "void adds_up() {}\n",
        "users/pom.xml": "",
        "users/UsersTest.java": "void has_no_users() {}\n",
    }
    tasks = {"near": naming("adds_up", "refactor"), "far": naming("has_no_users", "refactor")}
    check = planned(branch, files, "sh run", {"junit": ["out.xml"]}, **tasks)
    check("near", 0, {"cart/Cart.java": "class Cart {}\n"})
    check("far", 3, {"cart/Cart.java": "class Cart {}\n"})
