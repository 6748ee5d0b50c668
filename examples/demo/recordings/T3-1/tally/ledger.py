import csv

from tally.amounts import parse_cents


def read(lines):
    return [(payer, parse_cents(amount), people.split()) for payer, amount, people in csv.reader(lines)]
