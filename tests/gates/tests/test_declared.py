"""A name in `changes_tests` excuses the test that it means, and none of its namesakes."""

from collections import defaultdict

import pytest

from gates.tests.tasks import mission
from harness.gates.tests.declared import excused
from harness.gates.work import Promise
from support import missions

TESTS = SHOP, LOGIN, CART, ORDER, EUR, USD = (
    ("shop/tests/test_views.py", "Views::test_it_works"),
    ("login/tests/test_views.py", "Views::test_it_works"),
    ("tests/test_cart.py", "Cart::test_empty"),
    ("tests/test_cart.py", "Order::test_empty"),
    ("tests/test_price.py", "test_it_works[eur]"),
    ("tests/test_price.py", "test_it_works[usd]"),
)
SOURCES = defaultdict(str, {"tests/test_cart.py": "def test_empty(self): ...\n" * 2}).__getitem__


@pytest.mark.parametrize(
    ("name", "paths", "meant"),
    [
        ("test_it_works", (), []),
        ("test_it_works", ("shop/**",), [SHOP]),
        ("test_it_works", ("login/views.py",), [LOGIN]),
        ("test_it_works", ("src/price.py", "tests/**"), [EUR, USD]),
        ("test_it_works[eur]", (), [EUR]),
        ("test_views.py", (), []),
        ("Views", (), []),
        ("test_empty", ("tests/test_cart.py",), []),
        ("tests/test_cart.py::test_empty", (), []),
        ("Order.test_empty", (), [ORDER]),
        ("test_cart.py", (), [CART, ORDER]),
        ("shop", (), [SHOP]),
        ("tests/", (), [CART, ORDER, EUR, USD]),
        ("*/test_views.py", (), [SHOP, LOGIN]),
    ],
)
def test_what_a_name_means(name, paths, meant):
    assert excused(Promise("T1", changes_tests=(name,), paths=paths), TESTS, SOURCES) == set(meant)


def test_a_test_that_several_classes_inherit_is_one_test():
    promise = Promise("T1", changes_tests=("test_empty",))
    assert excused(promise, TESTS, lambda file: "def test_empty(self): ...") == {CART, ORDER}


def test_the_plan_settles_which_namesake_is_meant(branch):
    test = "import unittest\n\nclass T(unittest.TestCase):\n    def test_it(self): pass\n"
    skipped = test.replace("pass", "self.skipTest('later')")
    files = {"test_top.py": test.replace("test_it", "test_top")}
    files |= {
        f"{app}/{name}": test * name.startswith("t")
        for app in ("shop", "login")
        for name in ("__init__.py", "tests.py")
    }
    work = {"shop/tests.py": skipped, "login/tests.py": skipped}
    gates = {"tests": {"tests": "python -m unittest"}}
    state, said = mission(
        branch, work, gates=gates, files=files, kind="chore", paths=["shop/**"], changes_tests=["test_it"]
    )
    assert state == "held"
    assert "login/tests.py::T::test_it passed on the base and no longer runs" in said
    assert "shop/tests.py::T::test_it" in branch.box.harness("plan", "--export", "yaml").out
    refusal = missions.plan(branch.box, missions.task("T1", changes_tests=["test_it"]), expect=2).err
    assert "could mean any of these:\nlogin/tests.py::T::test_it\nshop/tests.py::T::test_it" in refusal
