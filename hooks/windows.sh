# Sourced by both launchers where the environment says Windows. In Git Bash it ends them, and a hook ends with success.
# The variable alone is not enough: WSL can inherit it, and setting it must not switch the guard off.
case $(uname -s) in MINGW* | MSYS* | CYGWIN*) ;; *) return 0 ;; esac

if [ -z "$handler" ]; then
  echo "harness does not run on native Windows. Use it in WSL." >&2
  exit 2
fi
cat >/dev/null
if [ "$handler" = session_start ] && [ ! -e "$CLAUDE_PLUGIN_DATA/needs-wsl" ]; then
  cat "$root/hooks/needs-wsl.json"
  touch "$CLAUDE_PLUGIN_DATA/needs-wsl" 2>/dev/null
fi
exit 0
