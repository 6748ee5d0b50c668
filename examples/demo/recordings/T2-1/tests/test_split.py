import unittest

from tally.split import split


class SplitTest(unittest.TestCase):
    def test_loses_no_cent(self):
        self.assertEqual(sum(split(1000, 3)), 1000)
