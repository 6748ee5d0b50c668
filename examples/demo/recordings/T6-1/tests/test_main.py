import unittest

from tally.__main__ import settle


class MainTest(unittest.TestCase):
    def test_prints_payments(self):
        self.assertEqual(settle(["a,10,a b"]), ["b pays a 5.00"])
