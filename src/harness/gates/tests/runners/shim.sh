#!/bin/sh
# Stands first on PATH under a program's name. It puts back the variables that load the adapters, which scripts
# such as `NODE_OPTIONS=... jest` overwrite, and it wraps the runners that have no way to load one.
name=${0##*/} shims=${0%/*}
. "$shims/../settings.sh"

# A version manager's shim would find this one again, so the real program starts without it on PATH.
rest=:$PATH:
while case $rest in *":$shims:"*) true ;; *) false ;; esac; do rest=${rest%%":$shims:"*}:${rest#*":$shims:"}; done
rest=${rest#:} && PATH=${rest%:}

case $name in
ctest)
  [ -n "${HARNESS_RECORDING-}" ] || exec "$python" -I -S -X utf8 -c "$wrapper" for_ctest ctest "$@"
  ;;
meson)
  [ "${HARNESS_RECORDING-}${1-}" != test ] || exec "$python" -I -S -X utf8 -c "$wrapper" for_meson meson "$@"
  ;;
go | cargo | bun)
  case ${HARNESS_RECORDING-}" $* " in
  " "*"test "* | " t "*) exec "$python" -I -S -X utf8 -c "$wrapper" "for_$name" "$name" "$@" ;;
  esac
  ;;
node)
  case ${NODE_OPTIONS-} in *"$preload"*) ;; *) export NODE_OPTIONS="${NODE_OPTIONS-} $preload" ;; esac
  # Node wants a destination for each reporter, or else just one reporter.
  case "$NODE_OPTIONS $* " in
  *--test-reporter-destination*--test-reporter-destination*) ;;
  *--test-reporter[=\ ]*--test-reporter[=\ ]*) set -- --test-reporter-destination=stdout "$@" ;;
  esac
  ;;
*)
  case :${PYTHONPATH-}: in *":$folder:"*) ;; *) export PYTHONPATH="$folder${PYTHONPATH:+:$PYTHONPATH}" ;; esac
  ;;
esac
exec "$name" "$@"
