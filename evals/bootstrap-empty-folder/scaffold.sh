#!/bin/bash
set -eu
. "$(dirname "$0")/../projects/stage.sh"
copy_bootstrap
