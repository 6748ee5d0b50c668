import unittest

from tally.balances import balances


class BalancesTest(unittest.TestCase):
    def test_payer_is_owed(self):
        self.assertEqual(balances([("a", 900, ["a", "b", "c"])]), {"a": 600, "b": -300, "c": -300})
