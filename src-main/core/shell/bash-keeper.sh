# Starts the driver anew when a command ends it, so that background jobs and a sandbox outlive an `exit`.
driver=$BELAY_DRIVER
unset BELAY_DRIVER BELAY_KEEPER
trap : INT QUIT
exec 2>/dev/null
while :; do
  BELAY_DRIVER=$driver "$BASH" --norc -c 'eval "$BELAY_DRIVER"' bash "$@"
  code=$?
  echo "lost $code" >&21
  printf '\0\1\0lost\0%s\0\0\1\0' "$code" >&20
  request=
  until [[ $request == again ]]; do LC_ALL=C read -r -d '' request <&20 || exit; done
done
