# The lasting shell on Windows. Requests and reports are lines of JSON on a named pipe, which no command has open.
# This has to run on Windows PowerShell 5.1.
[Console]::InputEncoding = [Console]::OutputEncoding = $OutputEncoding = New-Object Text.UTF8Encoding $false
$ProgressPreference = 'SilentlyContinue'
$PSDefaultParameterValues['Out-File:Encoding'] = 'utf8'
$__belayPipe = New-Object IO.Pipes.NamedPipeClientStream '.', $env:BELAY_PIPE, 'InOut'
Remove-Item env:BELAY_DRIVER, env:BELAY_PIPE
$__belayPipe.Connect()
$__belayReader = New-Object IO.StreamReader $__belayPipe
$__belayWriter = New-Object IO.StreamWriter $__belayPipe
$__belayWriter.AutoFlush = $true

function __belayReport($code) {
  $defined = @{}
  foreach ($item in Microsoft.PowerShell.Management\Get-ChildItem function:, alias:) { $defined[$item.Name] = $item.Definition }
  $report = @{
    code = $code
    cwd = $ExecutionContext.SessionState.Path.CurrentFileSystemLocation.ProviderPath
    environment = [Environment]::GetEnvironmentVariables()
    defined = $defined
  }
  $__belayWriter.WriteLine((Microsoft.PowerShell.Utility\ConvertTo-Json $report -Compress))
}

__belayReport 0
while ($__belayLine = $__belayReader.ReadLine()) {
  $__belayRequest = Microsoft.PowerShell.Utility\ConvertFrom-Json $__belayLine
  $env:BELAY_COMMAND = $__belayRequest.tag
  $global:LASTEXITCODE = 0
  $__belayOk = $true
  try {
    # A script block, unlike a script file, is not subject to the execution policy.
    $__belayText = [IO.File]::ReadAllText($__belayRequest.script)
    $null = [ScriptBlock]::Create($__belayText)
    . ([ScriptBlock]::Create($__belayText + "`n`n" + '$__belayOk = $?')) | Microsoft.PowerShell.Core\Out-Default
  } catch {
    $__belayOk = $false
    [Console]::WriteLine($_.ToString())
  }
  $__belayCode = if ($LASTEXITCODE) { $LASTEXITCODE } elseif ($__belayOk) { 0 } else { 1 }
  $ErrorActionPreference = 'Continue'
  [IO.File]::AppendAllText($__belayRequest.state, "exit $__belayCode`n")
  # The console delivers output later than the pipe delivers a report, so this marks where the output ends.
  [Console]::Write($__belayRequest.fence)
  $env:BELAY_COMMAND = 'shell'
  __belayReport $__belayCode
}
