# Sourced by hooks/launch: `wanted` says whether $event is worth starting Python for.
# It errs towards yes. Who opted in, and what is refused, is decided in Python alone.
#
# A tool call is passed over only if it is plain: each word can be read here, and none means anything to the guard.

may_pass_unjudged= checked=
LONG=32768    # past this, cutting strings in the shell costs more than Python does
MOST_WORDS=60 # fewer than it takes to reach the guard's limit on nesting
# The words that mean something to harness.guard: programs that it judges, that write, and that make up commands.
JUDGED='git hub gh glab curl claude harness uninstall'
JUDGED="$JUDGED rm unlink shred rimraf trash rmdir mkdir touch tee sponge truncate chown chgrp chmod"
JUDGED="$JUDGED cp mv ln install rsync sqlite3 dd wget unzip -delete"
JUDGED="$JUDGED sh bash zsh dash ksh ash su script xargs parallel for"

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
  for other in packed-refs reftable config harness/config.yaml; do
    [ "$common/$other" -nt "$summary" ] && return 1
  done
  for stamp in $stamps; do
    tip=
    [ -f "$common/${stamp%%:*}" ] && read -r tip <"$common/${stamp%%:*}"
    [ "$tip" = "${stamp#*:}" ] || return 1
  done
  checked=$summary
}

# may_have_opted_in PATH: false only where no branch holds a config, and there is no local one.
may_have_opted_in() {
  locate "$1" || return 1
  read_summary && return
  [ ! -f "$common/harness/config.yaml" ] || return 0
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

# What is worth building a missing environment for.
is_urgent() {
  case $input in *harness[\ \\\"\'\;\)\`\|\&]* | *rm\ * | *.git[!A-Za-z]* | *.claude* | *.husky*) ;; *) runs_git ;; esac
}

# split SEPARATORS TEXT FUNCTION: call the function with the pieces as its arguments. No piece is taken for a pattern.
split() {
  set -f
  IFS=$1
  set -- "$3" $2
  unset IFS
  set +f
  "$@"
}

# Given the pieces between the backslashes of a JSON string, set $command to its text without `"` and `\`.
unescape() {
  command= after=
  for piece; do
    case $after:$piece in
      backslash:*) [ -n "$piece" ] && after= || after=nothing ;; # the text after JSON's `\\`
      : | nothing:) after=backslash quoted=1 ;;
      nothing:n*) return 1 ;; # whether this joins two lines depends on the quotes
      :n*) piece=" ; ${piece#?}" after= ;;
      :t* | nothing:t*) piece=" ${piece#?}" after= ;;
      :\"* | nothing:\"*) piece=${piece#?} after= quoted=1 ;;
      *) return 1 ;;
    esac
    command=$command${piece%%\"*}
    case $piece in *\"*) break ;; esac
  done
}

# Given the pieces between single quotes, set $command to the text without them.
unquote() {
  command=
  for piece; do command=$command$piece; done
}

# Given the pieces between `>` signs: whether none of them opens a file.
opens_no_file() {
  shift
  for piece; do
    case "${piece# } " in \&[12][\ \;\|\&\)]* | /dev/null[\ \;\|\&\)]*) ;; *) return 1 ;; esac
  done
}

# Whether no word is one of $JUDGED, or a pattern that could match one.
are_plain_words() {
  [ $# -le $MOST_WORDS ] || return 1
  writing=/ # the options with which a program seen so far would write
  for word; do
    case $word in $writing) return 1 ;; esac
    name=${word##*/}
    name=${name%.exe}
    case $name in
      git-*) return 1 ;;
      sed | gsed | perl | sort) writing='-*[io]*' ;;
      *[*?[]*) for each in $JUDGED sed gsed perl sort; do case $each in $name) return 1 ;; esac; done ;;
      *) case " $JUDGED " in *" $name "*) return 1 ;; esac ;;
    esac
  done
}

# is_plain_path PATH: whether it leads where it says, and not to a file that the guard protects.
is_plain_path() {
  case $1/ in
    */../* | */./* | *//* | *\\* | "${common:-/.git}"/*) return 1 ;;
    *.git/* | *.husky* | */.claude/ | */.claude/[!w]* | *settings*.json/) return 1 ;;
  esac
  above=$1
  while [ -n "$above" ]; do
    [ ! -L "$above" ] || return 1
    above=${above%/*}
  done
}

# Given the words of a lone `rm`: whether each is a plain path that holds no working tree.
removes_no_tree() {
  shift
  for word; do
    case $word in /* | *[*?[~]*) return 1 ;; esac
    doomed=$cwd/${word%/}
    is_plain_path "$doomed" || return 1
    case $common in "$doomed"/*) return 1 ;; esac
    for link in "$common"/worktrees/*/gitdir; do
      [ -f "$link" ] && read -r tree <"$link" || continue
      case $tree in "$doomed"/* | [!/]*) return 1 ;; esac
    done
    # A repository further down may have a git directory and hooks of its own.
    ! locate "$doomed" || [ "$top" = "$home" ] || return 1
  done
  command="$command $cwd" # the folder that holds the git hooks may be this one
}

is_plain_command() {
  case $input in *\"command\":*) text=${input#*\"command\":} ;; *) return 0 ;; esac
  quoted=
  case $text in *\'*) quoted=1 ;; esac
  split \\ "t${text#*\"}" unescape && split \' "$command" unquote || return 1
  case $command in
    *[\$\`\{]* | *\<\(*) return 1 ;;
    *[\;\&\|\(\<\>]*) ;;
    " rm "*) [ -z "$quoted" ] && split ' ' "$command" removes_no_tree; return ;;
  esac
  split \> "$command " opens_no_file && split ' ;&|()<>=' "$command" are_plain_words
}

is_plain_call() {
  command=
  locate "$cwd" || top= common=
  home=$top
  case $tool in
    Write | Edit | MultiEdit | NotebookEdit)
      field file_path || field notebook_path
      input="\"file_path\":\"$value\""
      case $value in /*) is_plain_path "$value" ;; *) is_plain_path "$cwd/$value" ;; esac
      ;;
    mcp__*__[Gg]it_*) return 1 ;;
    mcp__*)
      case $input in
        *\"command\":* | *\"cmd\":* | *\"script\":* | *\"repo\":* | *\"project_id\":*) return 1 ;;
        *path\":* | *\"source\":* | *\"destination\":*) return 1 ;;
      esac
      ;;
    *)
      case $input in \{\"command\":*) input=${input%%\",\"description\":*}\" ;; esac
      is_plain_command
      ;;
  esac
}

# The first words of the team's own rules, and the folders that lead to the git hooks.
names_watched() {
  read_summary || { may_pass_unjudged=1 && return; }
  for word in $watched; do
    case " $command " in *[!A-Za-z0-9_-]"$word"[!A-Za-z0-9_-]*) return ;; esac
  done
  return 1
}

changes_folder() {
  case $command in *cd[\ =]* | *pushd* | *\ -[CD]* | *--ch* | *--cw* | *--dir*) ;; *) return 1 ;; esac
}

# Replace a `~` or an environment variable at the start of $word.
expand_word() {
  case $word in
    \~ | \~/*) word=${HOME-}${word#?} ;;
    \$*)
      name=${word#\$} && name=${name#\{} && name=${name%%[!ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_]*}
      case $name in '' | [0-9]*) return ;; esac
      rest=${word#*"$name"}
      eval "word=\${$name-}\${rest#\}}"
      ;;
  esac
}

# is_elsewhere PATH: whether it is in another repository than the last one seen, and that one may have opted in.
is_elsewhere() {
  locate "$1" && [ ! "$common" -ef "$seen" ] || return 1
  seen=$common
  may_have_opted_in "$top"
}

# Given the words of a call: whether any is a path in another repository that may have opted in.
name_other_repository() {
  base=$cwd previous=
  locate "$cwd" && seen=$common || seen=
  for word; do
    [ -n "$word" ] || continue
    expand_word
    case $word in
      /*) path=$word ;;
      *) path=$base/$word && [ -e "${path%%/.git/*}" ] || path=$cwd/$word ;;
    esac
    if [ -d "$path" ] && cd -P -- "$path" 2>/dev/null; then
      path=$PWD && cd "$OLDPWD"
      case $previous in cd | ncd | pushd | npushd | -C) base=$path ;; esac # the n is what is left of a JSON \n
    fi
    previous=$word
    case $word in /* | */*) ;; *) [ -e "$path" ] || continue ;; esac
    is_elsewhere "$path" && return
  done
  return 1
}

# The second reading keeps a quoted path with spaces whole.
aims_elsewhere() {
  split " \"'\\;&|()=<>" "$input" name_other_repository || split "\"'\\" "$input" name_other_repository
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
    may_have_opted_in "$cwd" && return
    # Only what can name a folder: the file that a tool writes, a change of folder, or a git directory.
    places='(_path": ?"|(cd|pushd|-C) (\\")?)[^";&|\\]*|[ "][^ "\\]*\.git/'
    input=$(printf '%s\n' "$input" | LC_ALL=C grep -oE "$places" | head -n 200 | tr '\n' '"')
    aims_elsewhere
    return
  fi
  field tool_name
  tool=$value
  case $tool in Agent | Task) may_have_opted_in "$cwd" || may_have_opted_in "${CLAUDE_PROJECT_DIR-}"; return ;; esac
  looks_opted_in "$cwd" && roles_in_force && may_have_opted_in "$cwd" && return
  if is_plain_call; then
    looks_opted_in "$cwd" && names_watched && may_have_opted_in "$cwd" && return
    changes_folder && aims_elsewhere
  else
    is_urgent || may_pass_unjudged=1
    may_have_opted_in "$cwd" || aims_elsewhere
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

# A lead's wake-up, or a person's prompt that speaks of a commit or of shipping.
prompt_wanted() {
  field prompt || return 1
  case $value in '<task-notification>'*) is_metered; return ;; /*) return 1 ;; esac
  [ -z "${HARNESS_TOKEN-}" ] && looks_opted_in "$cwd" || return 1
  case $event in
    *\"prompt\":*[Cc]ommit* | *\"prompt\":*COMMIT* | *\"prompt\":*[\ \"][Ss]hip* | *\"prompt\":*[\ \"][Mm]erge*) ;;
    *) return 1 ;;
  esac
}

wanted() {
  field cwd
  cwd=$value
  [ -n "$cwd" ] && cd -P -- "$cwd" 2>/dev/null && cwd=$PWD && cd "$OLDPWD" || cwd=$PWD
  case $handler in
    pre_tool_use) tool_call_wanted ;;
    tool_batch) reading_is_due || case $event in *"Your part is done"* | *'"tool_name":"Agent"'*) ;; *) return 1 ;; esac ;;
    notification) prompt_wanted ;;
    follow) has_handed_over ;;
    subagent_start) is_metered ;;
    typed_command) field command_name && case $value in harness:*) ;; *) return 1 ;; esac ;;
    *) may_have_opted_in "$cwd" || may_have_opted_in "${CLAUDE_PROJECT_DIR-}" ;;
  esac
}
