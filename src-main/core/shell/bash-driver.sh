# The lasting shell, which has to run on bash 3.2 for macOS. It knows Belay only through the descriptors that it
# inherits, so it runs the same inside a sandbox. Commands inherit none of them but their own terminal.
#   0    the keyboard
#   20   a socket to Belay. A request is three fields; a reply is any number, and then \1. Each field ends in NUL.
#   21   a socket to bash-recorder.sh, for exit codes
#   30…  the terminals, one for each command that still has a process. $1 lists them, and $2 is the root.
__belay_hide=
for __belay_fd in 20 21 $1; do
  __belay_hide="$__belay_hide $__belay_fd>&-"
  # Bash 3.2 passes even a hidden descriptor on to programs, unless it is marked close-on-exec. The copy that bash keeps
  # of a redirected input has that mark, so each descriptor is replaced by such a copy: the second one, which is 11.
  ((BASH_VERSINFO < 4)) && { { eval "exec $__belay_fd>&-; exec $__belay_fd>&11"; } </dev/null; } <&"$__belay_fd"
done
readonly __belay_hide __belay_root=$2
unset BELAY_DRIVER
set --
set -P
shopt -s expand_aliases
readonly __belay_inherited=$(compgen -e)

__belay_reply() {
  {
    builtin printf '%s\0' "$@"
    builtin pwd -P
    builtin printf '\0\1\0'
  } >&20
}

# Takes the codes of a pipeline's stages, and remembers them if the last one hides a failure. 141 is SIGPIPE.
# An entry also names the latest programs: `grep x file | wc -l` adds " 1 0://////grep/wc,".
__belay_note() {
  local IFS=' ' stage
  [[ ${!#} == 0 && ${#__belay_pipelines} -lt 3000 && $__belay_pipelines != *" $*:$__belay_trail,"* ]] || return 0
  for stage; do
    case $stage in 0 | 141) ;; *) __belay_pipelines="$__belay_pipelines $*:$__belay_trail," && return 0 ;; esac
  done
}
readonly -f __belay_reply __belay_note

# Runs between the command's own steps, since PIPESTATUS is gone by the time `source` returns. It keeps $_ and is
# silent under `set -x`. `set -T` only lets it into the script: functions and files that the script sources go unwatched.
# The first look after the script has returned sees the stages of its last step, which the next command may ask for.
readonly __belay_watch='{ __belay_last=$_ __belay_stages=("${PIPESTATUS[@]}") __belay_word=${BASH_COMMAND:0:40}
  case ${__belay_stages[*]} in *[1-9]*) __belay_none_failed= ;; esac
  case ${BASH_SOURCE-}$__belay_last_stages in "") __belay_last_stages=${__belay_stages[@]} ;; esac
  case ${__belay_stages[1]-} in ?*) __belay_note "${__belay_stages[@]}" ;; esac
  __belay_word=${__belay_word%% *}; __belay_trail=${__belay_trail#*/}/${__belay_word//[!a-zA-Z0-9]/}
  : "$__belay_last"; } 2>/dev/null'
readonly __belay_enter='case ${BASH_SOURCE-} in ?*) set +T; trap "$__belay_watch" DEBUG RETURN; '$__belay_watch' ;; esac'
# After Ctrl+C or Stop, every further step returns instead of running, from however deep in functions.
readonly __belay_skip='case ${BASH_SOURCE-} in ?*) return 130 ;; esac'
readonly __belay_interrupt='{ __belay_interrupted=130; set -T; trap - RETURN; trap "$__belay_skip" DEBUG; '$__belay_skip'; } 2>/dev/null'

# Not a function, inside which `declare` would make variables local. The loop catches a stray `break`.
# Stop sends USR2, because bash 3.2 runs the trap for INT only when the child died of that signal too.
# There a trap also overwrites PIPESTATUS, so a command that reads it is not watched.
readonly __belay_run='
  __belay_pipelines= __belay_last_stages= __belay_none_failed= __belay_interrupted= __belay_trail=///////
  builtin trap "$__belay_interrupt" INT USR2
  if [[ $__belay_flags == *piped* && ( $BASH_VERSINFO != 3 || $__belay_text != *PIPESTATUS* ) ]]; then __belay_none_failed=" none-failed" && builtin set -T && builtin trap "$__belay_enter" DEBUG; fi
  for __belay_once in 1; do
    { builtin source /dev/fd/22 2>&1; } 22<<<"$__belay_text" 2>/dev/null '$__belay_hide'
  done
  __belay_code=${__belay_interrupted:-$?}
  builtin trap : INT USR2
  builtin trap - DEBUG RETURN
  builtin set +aeETuvx
  builtin printf "exit %s %s\n" "$__belay_call" "$__belay_code$__belay_pipelines" >&21'

# Job control gives a job a process group of its own, out of reach of a Ctrl+C meant for another command.
readonly __belay_start_job='
  builtin set -m
  (
    builtin set +m
    builtin trap : INT
    (builtin eval "$__belay_run")
    builtin printf "exit %s %s\n" "$__belay_call" "$?" >&21
  ) <&"$__belay_terminal" >&"$__belay_terminal" &
  builtin set +m
  builtin disown'

trap : INT QUIT USR2
__belay_reply ready ''
while :; do
  {
    IFS=' ' builtin read -r -d '' __belay_request __belay_terminal __belay_call __belay_tag __belay_flags &&
      LC_ALL=C IFS= builtin read -r -d '' __belay_directory &&
      LC_ALL=C IFS= builtin read -r -d '' __belay_text
  } <&20 || builtin exit
  __belay_outcome=(ready '')
  case $__belay_request in
    describe) __belay_describe "$(builtin trap -p ERR CHLD)" >&20 ;;
    save)
      __belay_separators=${IFS-$' \t\n'}
      { __belay_save "$@"; builtin trap -p; builtin printf '\0'; } >&20
      # The shell is about to be ended, but to its commands it goes on.
      builtin trap - EXIT TERM HUP
      ;;
    values) __belay_values >&20 ;;
    quit) builtin exit 0 ;;
    restore)
      builtin cd -- "$__belay_directory"
      builtin source /dev/fd/22 22<<<"$__belay_text" >/dev/null
      ;;
    tidy) (PATH=$PATH:/usr/bin:/bin && command stty -icanon min 0 time 0 && command cat; command stty sane) <&"$__belay_terminal" >/dev/null ;;
    run | job)
      # This also clears the notices of jobs that have ended, which would otherwise appear in the next output.
      builtin jobs >/dev/null
      # The folder may have been replaced, as by a fresh clone. A command belongs in the one that now has the name.
      if [[ . -ef $__belay_directory ]] || builtin cd -- "$__belay_directory"; then
        builtin export BELAY_COMMAND="$__belay_tag"
        [[ $__belay_flags == *unprompted* ]] && function git { __belay_git "$@"; }
        if [[ $__belay_request == job ]]; then
          builtin eval "$__belay_start_job"
        else
          __belay_reply ready ''
          # From here on, the end of the shell is the end of this command. Before, it is that of one that never ran.
          builtin printf 'begin %s\n' "$__belay_call" >&21
          builtin eval "$__belay_run" >&"$__belay_terminal"
          __belay_outcome=("$__belay_last_stages" ended "$__belay_code$__belay_pipelines$__belay_none_failed")
          builtin pwd -P >/dev/null || builtin cd -- "$PWD" || { builtin cd -- "$__belay_root"; __belay_outcome[1]=moved; }
        fi
        [[ $__belay_flags == *unprompted* ]] && builtin unset -f git
        builtin export BELAY_COMMAND=shell
      else
        builtin cd -- "$__belay_root"
        __belay_outcome=(moved '')
      fi
      ;;
  esac
  __belay_reply "${__belay_outcome[@]}"
done
