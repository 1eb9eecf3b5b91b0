total=$(sh total.sh)
if [ "$total" != 5480 ]; then
  echo "FAIL: expected 5480 g, got $total g"
  exit 1
fi
echo "PASS: the pack weighs $total g"
