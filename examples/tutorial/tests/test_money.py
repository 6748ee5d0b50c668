import unittest

from tally.money import format_cents


class MoneyTest(unittest.TestCase):
    def test_formats_cents(self):
        self.assertEqual(format_cents(-1205), "-12.05")
