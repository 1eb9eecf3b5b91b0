# The lasting shell. It reads one request a line from the control terminal and reports there in fields that end in NUL.
# No command has that terminal open, so no output can pass for a report. This has to run on bash 3.2, which macOS has.
readonly __belay_control=$1 __belay_records=$2
unset BELAY_DRIVER
set --
set -P
shopt -s expand_aliases

__belay_report() {
  {
    builtin printf '%s\0' "$@"
    builtin pwd -P
    builtin printf '\0'
    builtin jobs -l
    builtin printf '\0\1\0'
  } >|"$__belay_control"
}

# All that decides what a name means.
__belay_describe() {
  {
    builtin printf 'state\0%s\0' "$PATH"
    builtin compgen -A function -A alias -A disabled
    builtin printf '\0'
    builtin hash -l
    builtin printf '\0'
    builtin export -p
    builtin printf '\0%s\n' "$- ${CDPATH-} ${GLOBIGNORE-} ${EXECIGNORE-} $1"
    builtin shopt -p
    builtin printf '\0\1\0'
  } >|"$__belay_control"
}

# Takes the codes of a pipeline's stages, and remembers them if the last one hides a failure. 141 is SIGPIPE.
__belay_note() {
  local IFS=' ' stage
  [[ ${!#} == 0 && ${#__belay_pipelines} -lt 200 && $__belay_pipelines != *" $*,"* ]] || return 0
  for stage; do
    case $stage in 0 | 141) ;; *) __belay_pipelines="$__belay_pipelines $*," && return 0 ;; esac
  done
}

# Runs between the command's own steps, since PIPESTATUS is gone by the time `source` returns. It keeps $_ and is
# silent under `set -x`. `set -T` only lets it into the script: functions and files that the script sources go unwatched.
readonly __belay_watch='{ case ${PIPESTATUS[1]-} in ?*) __belay_last=$_ __belay_stages=("${PIPESTATUS[@]}")
  __belay_note "${__belay_stages[@]}"; : "$__belay_last" ;; esac; } 2>/dev/null'
readonly __belay_enter='case ${BASH_SOURCE-} in ?*) set +T; trap "$__belay_watch" DEBUG RETURN ;; esac'
# After Ctrl+C, every further step returns instead of running, from however deep in functions.
readonly __belay_skip='case ${BASH_SOURCE-} in ?*) return 130 ;; esac'
readonly __belay_interrupt='{ set -T; trap - RETURN; trap "$__belay_skip" DEBUG; '$__belay_skip'; } 2>/dev/null'

# Not a function, inside which `declare` would make variables local. The loop catches a stray `break`.
readonly __belay_run='
  __belay_pipelines=
  builtin trap "$__belay_interrupt" INT
  [[ $__belay_flags == *piped* ]] && builtin set -T && builtin trap "$__belay_enter" DEBUG
  for __belay_once in 1; do
    { builtin source "$__belay_records/$__belay_call.sh" 2>&1; } 2>/dev/null
  done
  __belay_code=$?
  builtin trap : INT
  builtin trap - DEBUG RETURN
  builtin set +aeETuvx
  builtin printf "exit %s\n" "$__belay_code$__belay_pipelines" >>"$__belay_records/$__belay_call.state"'

# Prints the settings that switch off the filters and converters named by this repository and its submodules.
__belay_git_helpers() {
  local scope key entry
  command git "$@" config --show-scope --name-only --get-regexp '^(filter|diff|merge)\..*\.(clean|smudge|process|textconv|driver)$' |
    while IFS=$'\t' read -r scope key; do
      case $scope:$key in
        global:* | system:*) ;;
        *=*) echo unsafe ;;
        *.driver) printf '%s\n' "$key=false" ;;
        *.textconv) printf '%s\n' "$key=cat" ;;
        *) printf '%s\n' "$key=" "${key%.*}.required=false" ;;
      esac
    done
  command git "$@" -c core.fsmonitor=false -c core.quotePath=false ls-files --stage :/ | command grep '^160000' |
    while IFS=$'\t' read -r _ entry; do
      case $entry in
        \"*) echo unsafe ;;
        *) entry=$(command git "$@" -C "./$entry" rev-parse --show-prefix --show-toplevel) &&
          [[ $entry == $'\n'* ]] && __belay_git_helpers -C "${entry#?}" ;;
      esac
    done
}

# Stands in for git during a command that nobody approved.
__belay_git() (
  set +euvx
  before=() settings=() flags=()
  while [[ $1 == -* ]]; do
    case $1 in -C | -c | --git-dir | --work-tree | --namespace) before+=("$1") && shift ;; esac
    before+=("$1")
    shift
  done
  for setting in safe.bareRepository=explicit core.fsmonitor=false core.hooksPath=/dev/null core.alternateRefsCommand=true diff.submodule=short \
    log.showSignature=false gpg.program=false gpg.x509.program=false gpg.ssh.program=false; do
    settings+=(-c "$setting")
  done
  export GIT_PAGER=cat GIT_OPTIONAL_LOCKS=0 GIT_NO_LAZY_FETCH=1 GIT_ALLOW_PROTOCOL=none
  while IFS= read -r setting; do
    [[ $setting == unsafe ]] && echo 'git was not run: this repository names a helper that cannot be switched off.' >&2 && exit 126
    [[ $setting ]] && settings+=(-c "$setting")
  done <<<"$(__belay_git_helpers "${before[@]}" 2>/dev/null </dev/null)"
  case "$1 $2" in
    'stash show' | 'stash list' | 'reflog show') flags=("$1" "$2" --no-ext-diff --no-textconv) && shift 2 ;;
    'diff '* | 'log '* | 'show '* | 'whatchanged '* | 'range-diff '*) flags=("$1" --no-ext-diff --no-textconv) && shift ;;
    'blame '*) flags=("$1" --no-textconv) && shift ;;
  esac
  exec git "${before[@]}" "${settings[@]}" "${flags[@]}" "$@"
)
readonly -f __belay_report __belay_describe __belay_note __belay_git_helpers __belay_git

trap : INT QUIT
__belay_report ready "$$" ''
while :; do
  IFS=' ' builtin read -r __belay_request __belay_call __belay_tag __belay_output __belay_flags <"$__belay_control" || builtin exit
  if [[ $__belay_request == describe ]]; then
    __belay_describe "$(builtin trap -p ERR CHLD)"
    builtin continue
  fi
  if [[ $__belay_request == tidy ]]; then
    # Keys that nobody read must not reach the next command, nor a mode that a killed program left behind.
    (PATH=$PATH:/usr/bin:/bin && command stty -icanon min 0 time 0 && command cat; command stty sane) >/dev/null
    __belay_report ready "$$" ''
    builtin continue
  fi
  # This also clears the notices of jobs that have ended, which would otherwise appear in the next output.
  builtin jobs >/dev/null
  # The folder may have been replaced, as by a fresh clone. A command belongs in the one that now has the name.
  [[ . -ef $PWD ]] || builtin cd -- "$PWD" 2>/dev/null
  builtin export BELAY_COMMAND="$__belay_tag"
  [[ $__belay_flags == *unprompted* ]] && function git { __belay_git "$@"; }
  if [[ $__belay_request == run ]]; then
    # If the command ends this shell, bash-keeper.sh records the exit code.
    builtin echo "$__belay_call" 1<>"$__belay_records/current"
    builtin eval "$__belay_run" >|"$__belay_output"
    __belay_outcome=(ended "$__belay_code" "$__belay_pipelines")
  else
    # Job control gives it a process group of its own, out of reach of a Ctrl+C meant for another command.
    builtin set -m
    {
      (
        builtin set +m
        builtin trap : INT
        (builtin eval "$__belay_run")
        builtin printf 'exit %s\n' "$?" >>"$__belay_records/$__belay_call.state"
      ) &
    } <"$__belay_output" >|"$__belay_output"
    builtin set +m
    builtin disown
    __belay_outcome=(started "$!" '')
  fi
  [[ $__belay_flags == *unprompted* ]] && builtin unset -f git
  builtin export BELAY_COMMAND=shell
  __belay_report "${__belay_outcome[@]}"
done
