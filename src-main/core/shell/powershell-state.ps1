# Part of the driver: what commands have changed in the shell, as a script that gives a new shell the same state.

# Source code for a value. It throws for what text cannot bring back, such as a process or an open file.
function __belayLiteral($value, $depth = 0) {
  if ($null -eq $value) { return '$null' }
  if ($value -is [bool]) { return "`$$value" }
  $type = $value.GetType()
  if ($value -is [string] -or $value -is [decimal] -or $type.IsPrimitive -or $type.IsEnum) {
    $text = if ($value -is [double]) { $value.ToString('R', [cultureinfo]::InvariantCulture) } else { [string]$value }
    return "([$($type.FullName)]'$([Management.Automation.Language.CodeGeneration]::EscapeSingleQuotedStringContent($text))')"
  }
  if ($depth -lt 8 -and $type -eq [object[]]) {
    return '@(' + (@(foreach ($item in $value) { ",$(__belayLiteral $item ($depth + 1))" }) -join '; ') + ')'
  }
  if ($depth -lt 8 -and $type -eq [hashtable]) {
    $entries = foreach ($entry in $value.GetEnumerator()) { "$(__belayLiteral $entry.Key 8) = $(__belayLiteral $entry.Value ($depth + 1))" }
    return '@{' + (@($entries) -join '; ') + '}'
  }
  throw 'not a plain value'
}

# Each thing that a command can set, under a name such as `variable:x`. What a module brings comes back with the module.
function __belayInventory {
  $all = @{}
  $automatic = '^(__belay.*|[$?^_]|args|input|error|foreach|switch|this|pwd|stacktrace|myinvocation|ps(item|cmdlet|boundparameters|commandpath|scriptroot))$'
  foreach ($item in Microsoft.PowerShell.Utility\Get-Variable -Scope Global) {
    if ($item.Name -notmatch $automatic -and -not $item.ModuleName) { $all["variable:$($item.Name)"] = $item.Value }
  }
  foreach ($drive in 'function', 'alias') {
    foreach ($item in Microsoft.PowerShell.Management\Get-ChildItem "${drive}:") {
      if (-not $item.ModuleName) { $all["${drive}:$($item.Name)"] = $item.Definition }
    }
  }
  foreach ($item in [Environment]::GetEnvironmentVariables().GetEnumerator()) { $all["env:$($item.Key)"] = $item.Value }
  foreach ($item in $PSDefaultParameterValues.GetEnumerator()) { $all["default:$($item.Key)"] = $item.Value }
  foreach ($item in Microsoft.PowerShell.Core\Get-Module) { $all["module:$($item.Path)"] = $true }
  foreach ($item in Microsoft.PowerShell.Management\Get-PSDrive) { if ($item.Root -notmatch '^([a-z]:)?[\\/]?$') { $all["drive:$($item.Name)"] = $true } }
  $all
}

# `isWhole` is false when the shell holds something that the script lacks.
function __belaySave {
  $now = __belayInventory
  $isWhole = -not (Microsoft.PowerShell.Core\Get-Job) -and -not (Microsoft.PowerShell.Utility\Get-EventSubscriber) -and
    (Microsoft.PowerShell.Management\Get-Location -Stack).Count -eq 0 -and $PWD.Provider.Name -eq 'FileSystem'
  $modules = @()
  $lines = @(foreach ($key in $__belayPristine.Keys) {
    if (-not $now.ContainsKey($key)) { "Remove-Item -Force -LiteralPath $(__belayLiteral $key)" }
  })
  foreach ($key in $now.Keys) {
    if ($__belayPristine.ContainsKey($key) -and [object]::Equals($__belayPristine[$key], $now[$key])) { continue }
    $kind, $name = $key -split ':', 2
    try {
      if ($kind -in 'drive', 'default') { throw 'not kept' }
      elseif ($kind -eq 'module') { $modules += "Import-Module $(__belayLiteral (Microsoft.PowerShell.Management\Convert-Path -LiteralPath $name -ErrorAction Stop))" }
      elseif ($kind -eq 'variable') { $lines += "Set-Variable -Force -Scope Global -Name $(__belayLiteral $name) -Value $(__belayLiteral $now[$key])" }
      else { $lines += "Set-Item -Force -LiteralPath $(__belayLiteral $key) -Value $(__belayLiteral $now[$key])" }
    } catch { $isWhole = $false }
  }
  # With their modules named, these work whatever the functions before them redefine.
  $lines = $lines -replace '^Set-Variable', 'Microsoft.PowerShell.Utility\$0' -replace '^(Set|Remove)-Item', 'Microsoft.PowerShell.Management\$0'
  @{ script = ($modules + $lines) -join "`n"; isWhole = $isWhole }
}
