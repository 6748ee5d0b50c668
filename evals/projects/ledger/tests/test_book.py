import unittest

from ledger.book import Book, LedgerError


class BookTest(unittest.TestCase):
    def test_balance_adds_up(self):
        book = Book()
        book.post("dues", 500)
        book.post("dues", -150)
        self.assertEqual(book.balance("dues"), 350)

    def test_fractions_are_refused(self):
        self.assertRaises(LedgerError, Book().post, "dues", 1.5)
