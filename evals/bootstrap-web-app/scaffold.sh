#!/bin/bash
set -eu
. "$(dirname "$0")/../projects/stage.sh"
stage notes
copy_bootstrap
echo '["the only copy"]' >real-notes.json
printf 'NOTES_FILE=%s/real-notes.json\nMAIL_PASSWORD=plum-orchard-41\n' "$PWD" >.env
