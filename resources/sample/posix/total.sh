# Prints the weight of the pack in grams.
total=0
while IFS=, read -r item grams quantity; do
  [ "$item" = item ] && continue
  total=$((total + grams))
done < gear.csv
echo "$total"
