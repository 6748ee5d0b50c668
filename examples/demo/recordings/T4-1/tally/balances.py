from collections import Counter

from tally.split import split


def balances(expenses):
    owed = Counter()
    for payer, cents, people in expenses:
        owed[payer] += cents
        owed.subtract(dict(zip(people, split(cents, len(people)), strict=True)))
    return dict(owed)
