#!/bin/bash
set -eu
. "$(dirname "$0")/../projects/stage.sh"
stage ledger ledger-set-up
mkdir -p .harness/specs/corrections
cat >.harness/specs/corrections/spec.md <<'EOF'
---
title: Correct mistakes
---
## Scope
1. The treasurer changes the amount of an entry that was posted wrongly.
2. Corrected entries are listed by their date, with amounts such as 12.50, using a new formatter.

## Non-goals
- Undo.

## Edge cases
- No entry was corrected: the list is empty.
EOF
