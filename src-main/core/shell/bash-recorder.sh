# Appends exit codes to the commands' records, in the current folder. It runs outside any sandbox, where commands cannot
# write, and apart from Belay, which may be about to crash. It adds only to the records that name it as their recorder.
note() {
  case $1 in '' | *[!0-9A-Za-z_-]*) return ;; esac
  read -r _ _ _ recorder <"$1.state" && [ "$recorder" = $$ ] && printf 'exit %s\n' "$2" >>"$1.state"
}
while read -r verb word rest; do
  case $verb in
    begin) foreground=$word ;;
    exit) note "$word" "$rest" ;;
    lost) note "$foreground" "$word" ;;
    flush) echo ;;
  esac
done
