$total = ./total.ps1
if ($total -ne 5480) {
  "FAIL: expected 5480 g, got $total g"
  exit 1
}
"PASS: the pack weighs $total g"
