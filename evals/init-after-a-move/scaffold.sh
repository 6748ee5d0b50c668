#!/bin/bash
set -eu
. "$(dirname "$0")/../projects/stage.sh"
stage ledger ledger-set-up
git mv ledger/money.py ledger/display.py
commit "Move formatting to display"
