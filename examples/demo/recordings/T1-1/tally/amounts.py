from decimal import Decimal


def parse_cents(text):
    return int(Decimal(text) * 100)
