# Prints the weight of the pack in grams.
$total = 0
foreach ($row in Import-Csv gear.csv) {
  $total += [int]$row.grams
}
$total
