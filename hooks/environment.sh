# Sourced by both launchers, with $root set to the plugin's folder. Starts no process once the environment exists.
read -r _ stamp <"$root/requirements.txt"
environment=${HARNESS_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/harness}/env-$stamp
python=$environment/python
search=$root/src:$environment/site
# A wheel brings its own interpreter and packages, and names them for the sessions that it starts.
[ -z "${HARNESS_PYTHON-}" ] || python=$HARNESS_PYTHON search=$HARNESS_PYTHONPATH

# `harness doctor` is the one repair: it has an environment that no longer works built again.
if [ "${1-}" = doctor ] && [ -z "${HARNESS_PYTHON-}" ] && [ -L "$python" ]; then
  "$python" -I -S -c '
import sys
sys.path.append(sys.argv[1])
import click, frontmatter, jinja2, jsonschema, pathspec, psutil, rich, tree_sitter, tree_sitter_bash, yaml
tree_sitter.Language(tree_sitter_bash.language())' "$environment/site" 2>/dev/null || rm -f "$python"
fi

# first_recent PROGRAM...: set $interpreter to the first that is Python 3.10 or newer.
first_recent() {
  for interpreter; do
    "$interpreter" -I -c 'import sys; sys.exit(sys.version_info < (3, 10))' 2>/dev/null </dev/null && return
  done
  return 1
}

# macOS has Python 3.9, and an app that is started from the Dock may not have a newer one's folder on its PATH.
find_python() {
  first_recent python3 python3.14 python3.13 python3.12 python3.11 python3.10 && return
  brew=${HOMEBREW_PREFIX:-/opt/homebrew}
  first_recent "$brew"/bin/python3 "$brew"/bin/python3.1[0-9] "$HOME"/.local/bin/python3.1[0-9] \
    /Library/Frameworks/Python.framework/Versions/3.1[0-9]/bin/python3 \
    "${PYENV_ROOT:-$HOME/.pyenv}"/versions/3.1[0-9]*/bin/python3 && return
  # uv downloads one if it knows of none, unless the user's settings forbid that. A project's own have no say.
  for uv in uv "$HOME/.local/bin/uv" "$brew/bin/uv"; do
    fetched=$(cd / && "$uv" run --no-project --python '>=3.10' python -I -c \
      'import os, sys; print(os.path.realpath(sys.executable))' 2>/dev/null </dev/null) && break
  done
  first_recent "$fetched"
}

ensure_environment() {
  [ -x "$python" ] && return
  if ! find_python; then
    echo "harness needs Python 3.10 or newer, or uv to fetch it. Install either, then run: harness doctor" >&2
    return 1
  fi
  "$interpreter" -I "$root/hooks/build_environment.py" "$root" "$environment" </dev/null >&2
}

# start MODULE ARGUMENT...: become Python, running the module's main().
start() {
  # Python keeps compiled modules beside their source. In a read-only plugin it would compile them for every call.
  bytecode=
  if [ -z "${HARNESS_PYTHON-}" ] && [ ! -d "$root/src/harness/__pycache__" ] && [ ! -w "$root/src/harness" ]; then
    [ ! -w "$environment" ] || bytecode=$environment/bytecode
  fi
  exec "$python" -I -S -X utf8 ${bytecode:+"-Xpycache_prefix=$bytecode"} -c '
import sys
sys.path += sys.argv.pop(1).split(":")
sys.exit(__import__(sys.argv.pop(1), fromlist=["main"]).main())' "$search" "$@"
}
