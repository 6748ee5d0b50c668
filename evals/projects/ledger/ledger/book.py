from dataclasses import dataclass


class LedgerError(Exception):
    pass


@dataclass(frozen=True)
class Entry:
    account: str
    amount: int
    note: str = ""


class Book:
    """Entries are never changed or removed. A mistake is undone by posting its opposite."""

    def __init__(self):
        self.entries = []

    def post(self, account, amount, note=""):
        if not isinstance(amount, int):
            raise LedgerError("Give the amount in whole cents.")
        self.entries.append(Entry(account, amount, note))

    def balance(self, account):
        return sum(entry.amount for entry in self.entries if entry.account == account)
