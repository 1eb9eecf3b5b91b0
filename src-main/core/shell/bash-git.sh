# Part of the driver: git without the programs that a repository's config can name.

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
  for setting in "${__belay_git_settings[@]}"; do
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
readonly -f __belay_git_helpers __belay_git
