import unittest

from tally.amounts import parse_cents


class AmountsTest(unittest.TestCase):
    def test_parses_cents(self):
        self.assertEqual(parse_cents("12.5"), 1250)
