import unittest

from tally.payments import payments


class PaymentsTest(unittest.TestCase):
    def test_clears_balances(self):
        self.assertEqual(list(payments({"a": 5, "b": -3, "c": -2})), [("b", "a", 3), ("c", "a", 2)])
