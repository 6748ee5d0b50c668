import unittest

from tally.ledger import read


class LedgerTest(unittest.TestCase):
    def test_reads_rows(self):
        self.assertEqual(read(["a,3.50,a b"]), [("a", 350, ["a", "b"])])
