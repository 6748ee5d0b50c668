# Sourced by hooks/launch: `wanted` says whether $event is worth starting Python for.
# It errs towards yes. Who opted in, and what is refused, is decided in Python alone.

only_to_summarise= checked=
LONG=32768 # past this, cutting strings in the shell costs more than Python does

# field NAME: set $value to the first JSON string of that name.
field() {
  value=
  case $event in *\""$1"\":*) ;; *) return 1 ;; esac
  value=${event#*\""$1"\":}
  value=${value#*\"}
  value=${value%%\"*}
}

# locate PATH: set $top to the working tree around a path, and $common to its shared git directory.
locate() {
  top=$1
  until [ -e "$top/.git" ]; do
    case $top in *[!/].git) [ -d "$top/objects" ] && common=$top && return ;; esac
    case $top in */*) top=${top%/*} ;; *) return 1 ;; esac
  done
  common=$top/.git
  [ -f "$common" ] || return 0
  read -r _ common <"$common"
  case $common in /*) ;; *) common=$top/$common ;; esac
  [ ! -f "$common/commondir" ] || common=${common%/*/*}
}

# Whether the summary that harness.guard.policy keeps is still true. Sets $watched and $commit.
read_summary() {
  summary=$common/harness/guard-summary
  [ "$summary" != "$checked" ] || return 0
  checked=
  [ -f "$summary" ] && { read -r stamps && read -r watched && read -r commit; } <"$summary" || return 1
  for other in packed-refs reftable config; do
    [ "$common/$other" -nt "$summary" ] && return 1
  done
  for stamp in $stamps; do
    tip=
    [ -f "$common/${stamp%%:*}" ] && read -r tip <"$common/${stamp%%:*}"
    [ "$tip" = "${stamp#*:}" ] || return 1
  done
  checked=$summary
}

# may_have_opted_in PATH: false only where no branch holds a config.
may_have_opted_in() {
  locate "$1" || return 1
  read_summary && return
  git --git-dir="$common" for-each-ref --format='%(refname):.harness/config.yaml' refs/heads refs/remotes/origin \
    2>/dev/null | git --git-dir="$common" cat-file --batch-check 2>/dev/null | grep -q ' blob '
}

is_command() {
  case $input in *\"command\":* | *\"cmd\":* | *\"script\":*) ;; *) return 1 ;; esac
}

# JSON writes a new line as \n, so a word can also begin after that.
runs_git() {
  case $input in
    *[!A-Za-z0-9_./-]git[\ \\\"\'\;\)\`]* | *\\[nt]git[\ \\\"\']* | *bin/git[\ \\\"\']* | */git\ [a-z-]*) ;;
    *[!A-Za-z0-9_./-]git.exe* | *git-core/git* | *git-filter-* | *:-git\}*) ;;
    *[!A-Za-z0-9_.-]gh[\ \\\'\;]* | *\\[nt]gh\ * | *glab[\ \\\']*) ;;
    *) return 1 ;;
  esac
}

runs_harness() {
  case $input in *harness[\ \\\"\'\;\)\`\|\&]*) ;; *) return 1 ;; esac
}

# The files that the guard protects, and the programs that change them.
names_protected() {
  case $input in
    *.git[!A-Za-z]* | *.gitconfig* | */git/config* | *.husky* | *githooks* | *git-hooks*) ;;
    *.claude[!/A-Za-z]* | *.claude/[!w]* | *settings.local.json* | *managed-settings* | *disableAllHooks*) ;;
    *claude\ plugin* | *pre-commit\ uninstall* | *lefthook\ uninstall* | *husky\ uninstall* | *prek\ uninstall*) ;;
    *curl\ *merge* | *curl\ *erge[PR]* | *curl\ */git/refs/*) ;;
    *) case $cwd/ in */.git/* | */.claude/ | */.husky/*) ;; *) return 1 ;; esac ;;
  esac
}

# A recursive delete that may take a whole working tree.
removes_tree() {
  case $input in *rm\ -* | *\ -delete*) ;; *) return 1 ;; esac
  case $input in *..* | *\ .[\ \"\\]* | *\ ./[\ \"\\*]* | *\ \*[\ \"\\]* | *PWD* | *pwd* | *"${top##*/}"[\ \"\\]* | *"${top##*/}"/[\ \"\\*]*) return ;; esac
  for tree in "$common"/worktrees/*; do
    case $input in *"${tree##*/}"*) [ -d "$tree" ] && return ;; esac
  done
  return 1
}

# The first words of the team's own rules, and the folder that holds the git hooks.
names_watched() {
  read_summary || { only_to_summarise=1 && return; }
  for word in $watched; do
    case $input in *[!A-Za-z0-9_-]"$word"[!A-Za-z0-9_-]* | *\\[nt]"$word"[!A-Za-z0-9_-]*) return ;; esac
  done
  return 1
}

# Whether any word of the call is a path in a repository that may have opted in.
aims_elsewhere() {
  case $input in *cd\ * | *pushd\ * | *-C\ * | *git-dir* | *GIT_DIR* | */.git* | */.claude* | *_path\":*) ;; *) return 1 ;; esac
  locate "$cwd" && seen=$top || seen=
  set -f
  for IFS in " \"'\\;&|()=<>" "\"'\\"; do
    for word in $input; do
      case $word in
        /*) ;;
        \~/* | \$HOME/*) word=$HOME/${word#*/} ;;
        *) word=$cwd/$word && [ -e "${word%%/.git/*}" ] || continue ;;
      esac
      locate "$word" && [ ! "$top" -ef "$seen" ] || continue
      seen=$top
      may_have_opted_in "$top" && unset IFS && return
    done
  done
  return 1
}

roles_in_force() {
  field agent_type && case $value in harness:*) return ;; esac
  field session_id && [ -n "$value" ] || return 1
  [ -e "$common/harness/sessions/$value" ] || [ -e "$common/harness/sessions/$value.learning" ]
}

# Without starting git: whether harness has been here, or its config is in the working tree.
looks_opted_in() {
  locate "$1" && { [ -d "$common/harness" ] || [ -e "$top/.harness/config.yaml" ]; }
}

tool_call_wanted() {
  case $event in *\"tool_input\":*) input=${event#*\"tool_input\":} ;; *) return 1 ;; esac
  [ -z "${HARNESS_TOKEN-}" ] || return 0
  looks_opted_in "${CLAUDE_PROJECT_DIR-}" && roles_in_force && may_have_opted_in "$top" && return
  if [ ${#event} -gt $LONG ]; then
    may_have_opted_in "$cwd"
    return
  fi
  field tool_name
  case $value in
    Agent | Task)
      may_have_opted_in "$cwd" || may_have_opted_in "${CLAUDE_PROJECT_DIR-}"
      return
      ;;
    mcp__*__git_* | mcp__*erge* | mcp__*[Gg]it[HhLl]*)
      may_have_opted_in "$cwd" || aims_elsewhere
      return
      ;;
    Write | Edit | MultiEdit | NotebookEdit) { field file_path || field notebook_path; } && input="\"file_path\":\"$value\"" ;;
    *) case $input in \{\"command\":*) input=${input%%\",\"description\":*}\" ;; esac ;;
  esac
  if runs_git || runs_harness || names_protected; then
    may_have_opted_in "$cwd" || aims_elsewhere
  else
    looks_opted_in "$cwd" && { roles_in_force || removes_tree || names_watched; } && may_have_opted_in "$cwd"
  fi
}

# Note where the protected branch stands at the first tool call of a turn, for harness.guard.turns.
begin_turn() {
  [ "$handler" = pre_tool_use ] && locate "$cwd" && read_summary || return 0
  field prompt_id
  prompt=$value
  field agent_id && prompt= || field session_id
  case $value in '' | */*) return 0 ;; esac
  # A turn that was interrupted has no Stop, so a new prompt begins a new one.
  [ -f "$common/harness/turns/$value" ] && read -r _ earlier <"$common/harness/turns/$value" &&
    [ "$earlier" = "$prompt" ] && return 0
  { echo "$commit $prompt" >"$common/harness/turns/$value"; } 2>/dev/null
}

is_metered() {
  locate "${CLAUDE_PROJECT_DIR:-$PWD}" || return 1
  [ -n "${HARNESS_TOKEN-}" ] || [ -e "$common/harness/sessions/${CLAUDE_CODE_SESSION_ID-}" ]
}

# Every fifth turn of each agent, as harness.hooks.tool_batch expects.
reading_is_due() {
  is_metered && { field agent_id || field session_id; } || return 1
  case $value in '' | */*) return 1 ;; esac
  counter=$common/harness/meters/$value
  [ -f "$counter" ] && read -r turns <"$counter" || { turns= && mkdir -p "${counter%/*}"; } 2>/dev/null
  [ "$turns" != .... ] && turns=$turns. || turns=
  { echo "$turns" >"$counter"; } 2>/dev/null
  [ -z "$turns" ]
}

# Whether this Claude Code follows a mission, or a typed command is about to give it one.
has_handed_over() {
  [ "${CLAUDE_CODE_SESSION_ATTENDED-}" = 1 ] && { looks_opted_in "$cwd" || looks_opted_in "${CLAUDE_PROJECT_DIR-}"; } ||
    return 1
  [ ! -e "$common/harness/sessions/host-${CLAUDE_PID-}" ] || return 0
  field prompt && case $value in /harness:approve* | /approve* | /harness:resume*) ;; *) return 1 ;; esac
}

wanted() {
  field cwd
  cwd=$value
  [ -n "$cwd" ] && cd -P -- "$cwd" 2>/dev/null && cwd=$PWD && cd "$OLDPWD" || cwd=$PWD
  case $handler in
    pre_tool_use) tool_call_wanted ;;
    tool_batch) reading_is_due || case $event in *"Your part is done"* | *'"tool_name":"Agent"'*) ;; *) return 1 ;; esac ;;
    notification) is_metered && field prompt && case $value in '<task-notification>'*) ;; *) return 1 ;; esac ;;
    follow) has_handed_over ;;
    subagent_start) is_metered ;;
    typed_command) field command_name && case $value in harness:*) ;; *) return 1 ;; esac ;;
    *) may_have_opted_in "$cwd" || may_have_opted_in "${CLAUDE_PROJECT_DIR-}" ;;
  esac
}
