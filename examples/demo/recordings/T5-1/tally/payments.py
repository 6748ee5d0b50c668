def payments(balances):
    left = dict(balances)
    while any(left.values()):
        debtor, creditor = min(left, key=left.get), max(left, key=left.get)
        cents = min(-left[debtor], left[creditor])
        left[debtor] += cents
        left[creditor] -= cents
        yield debtor, creditor, cents
