# Part of the driver: what commands have changed in the shell. Each function prints fields that end in NUL.

# All that decides what a name means. The argument is the traps that run between a command's steps.
__belay_describe() {
  builtin printf '%s\0' "$PATH"
  builtin compgen -A function -A alias -A disabled
  builtin printf '\0'
  builtin hash -l
  builtin printf '\0'
  builtin export -p
  builtin printf '\0%s\n' "$- ${CDPATH-} ${GLOBIGNORE-} ${EXECIGNORE-} $1"
  builtin shopt -p
  builtin printf '\0'
}

# A script that gives a new shell this one's state. The arguments are the shell's own.
# Options come before functions, which may need extglob, and aliases after them, lest they be expanded twice.
__belay_save() {
  builtin local IFS=$'\n' __belay_name
  builtin printf 'builtin set --'
  (($# == 0)) || builtin printf ' %q' "$@"
  builtin printf '\n'
  for __belay_name in $__belay_inherited; do
    case $__belay_name in BELAY_SHELL | PWD) ;; *) builtin printf 'builtin unset -v %s\n' "$__belay_name" ;; esac
  done
  for __belay_name in $(builtin compgen -v); do
    case $__belay_name in
      __belay* | BASH | BASHOPTS | BASHPID | BASH_A* | BASH_C* | BASH_LINENO | BASH_S* | BASH_VERS* | BASH_EXEC* | BASH_MONO*) ;;
      _ | DIRSTACK | EPOCH* | EUID | FUNCNAME | GROUPS | HISTCMD | IFS | LINENO | PIPESTATUS | PPID | PWD | *RANDOM) ;;
      BELAY_SHELL | SECONDS | SHELLOPTS | UID) ;;
      *)
        builtin declare -p "$__belay_name"
        # Before bash 4, `declare -p` loses the line breaks of a value.
        ((BASH_VERSINFO < 4)) && [[ ${!__belay_name} == *$'\n'* ]] && builtin printf '%s=%q\n' "$__belay_name" "${!__belay_name}"
        ;;
    esac
  done
  builtin printf 'IFS=%q\n' "$__belay_separators"
  builtin set +o
  builtin shopt -p
  for __belay_name in $(builtin compgen -A function); do
    [[ $__belay_name == __belay* ]] || builtin declare -f "$__belay_name"
  done
  builtin declare -Fx
  builtin umask -p
  for __belay_name in c f n s t v; do
    builtin printf 'builtin ulimit -S%s ' "$__belay_name"
    builtin ulimit "-S$__belay_name"
  done
  for ((__belay_name = ${#DIRSTACK[@]} - 1; __belay_name > 0; __belay_name--)); do
    builtin printf 'builtin pushd -n %q\n' "${DIRSTACK[__belay_name]}"
  done
  builtin alias -p
  builtin enable -n
}

# `name=value` for each variable that the request names, if it is set.
__belay_values() {
  builtin local IFS=' ' __belay_name
  for __belay_name in $__belay_text; do
    [[ ${!__belay_name+set} ]] && builtin printf '%s=%s\0' "$__belay_name" "${!__belay_name}"
  done
}
readonly -f __belay_describe __belay_save __belay_values
