# Holds the terminal and starts bash-driver.sh anew when a command ends it, so background jobs outlive an `exit`.
# Arguments: the control terminal, and the session's folder for command records.
driver=$BELAY_DRIVER
unset BELAY_DRIVER BELAY_KEEPER
trap : INT QUIT
PATH=$PATH:/usr/bin:/bin stty raw -echo <"$1" || exit
exec 2>/dev/null
while :; do
  BELAY_DRIVER=$driver "$BASH" --norc -c 'eval "$BELAY_DRIVER"' bash "$1" "$2"
  code=$?
  read -r call <"$2/current" && echo "exit $code" >>"$2/$call.state"
  printf '\0\1\0lost\0%s\0\1\0' "$code" >"$1"
  request=
  until [[ $request == again ]]; do read -r request directory <"$1" || exit; done
  printf -v directory %b "$directory"
  cd "$directory"
done
