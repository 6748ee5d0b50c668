import sys

from tally.balances import balances
from tally.ledger import read
from tally.money import format_cents
from tally.payments import payments


def settle(lines):
    owed = balances(read(lines))
    return [f"{debtor} pays {creditor} {format_cents(cents)}" for debtor, creditor, cents in payments(owed)]


if __name__ == "__main__":
    print("\n".join(settle(sys.stdin)))
