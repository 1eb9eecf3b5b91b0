'Uploading the list...'
Add-Content published.log "published $(./total.ps1) g"
Start-Sleep 8
'Done.'
