echo "Uploading the list..."
echo "published $(sh total.sh) g" >> published.log
sleep 8
echo "Done."
