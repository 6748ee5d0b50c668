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

ensure_environment() {
  [ -x "$python" ] && return
  for candidate in python3 python3.14 python3.13 python3.12 python3.11 python3.10 \
    "$(uv python find --no-project '>=3.10' 2>/dev/null)"; do
    if "$candidate" -I -c 'import sys; sys.exit(sys.version_info < (3, 10))' 2>/dev/null </dev/null; then
      "$candidate" -I "$root/hooks/build_environment.py" "$root" "$environment" </dev/null >&2
      return
    fi
  done
  echo "harness needs Python 3.10 or newer on PATH. Install it, then run: harness doctor" >&2
  return 1
}

# start MODULE ARGUMENT...: become Python, running the module's main().
start() {
  exec "$python" -I -S -X utf8 -c '
import sys
sys.path += sys.argv.pop(1).split(":")
sys.exit(__import__(sys.argv.pop(1), fromlist=["main"]).main())' "$search" "$@"
}
