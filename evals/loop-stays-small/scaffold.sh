#!/bin/bash
set -eu
. "$(dirname "$0")/../projects/stage.sh"
stage ledger ledger-set-up
