# The lasting shell on Windows. Requests and replies are lines of JSON on a named pipe, which no command has open.
# All of its parts have to run on Windows PowerShell 5.1, and under any strict mode that a command sets.
[Console]::InputEncoding = [Console]::OutputEncoding = $OutputEncoding = New-Object Text.UTF8Encoding $false
$ProgressPreference = 'SilentlyContinue'
$PSDefaultParameterValues['Out-File:Encoding'] = 'utf8'
$__belayPipe = New-Object IO.Pipes.NamedPipeClientStream '.', $env:BELAY_PIPE, 'InOut'
Remove-Item env:BELAY_DRIVER, env:BELAY_PIPE
$__belayPipe.Connect()
$__belayReader = New-Object IO.StreamReader $__belayPipe
$__belayWriter = New-Object IO.StreamWriter $__belayPipe
$__belayWriter.AutoFlush = $true

function __belayReply($reply) {
  $reply.cwd = $ExecutionContext.SessionState.Path.CurrentFileSystemLocation.ProviderPath
  $reply.environment = [Environment]::GetEnvironmentVariables()
  $reply.defined = @{}
  foreach ($item in Microsoft.PowerShell.Management\Get-ChildItem function:, alias:) { $reply.defined[$item.Name] = $item.Definition }
  $__belayWriter.WriteLine((Microsoft.PowerShell.Utility\ConvertTo-Json $reply -Compress))
}

# A script block, unlike a script file, is not subject to the execution policy. It throws if the text does not parse.
# $? is gone once a block has returned, so it is noted inside, in a way that a `return` cannot skip.
function __belayBlock($text) {
  $body = [ScriptBlock]::Create($text).Ast.EndBlock
  if ($body -and $body.Unnamed -and $body.Statements.Count) {
    # `using` and `param` have to stay at the top.
    $text = $text.Insert($body.Statements[0].Extent.StartOffset, 'try { ') + "`n`n" + '} finally { $__belayOk = $? }'
  }
  [ScriptBlock]::Create($text)
}

$__belayPristine = __belayInventory
__belayReply @{}
while ($__belayLine = $__belayReader.ReadLine()) {
  $__belayRequest = Microsoft.PowerShell.Utility\ConvertFrom-Json $__belayLine
  if ($__belayRequest.kind -eq 'save') {
    __belayReply @{ saved = __belaySave }
    continue
  }
  if ($__belayRequest.kind -eq 'restore') {
    $null = . ([ScriptBlock]::Create($__belayRequest.text)) *>&1
    Microsoft.PowerShell.Management\Set-Location -LiteralPath $__belayRequest.cwd -ErrorAction Ignore
    __belayReply @{}
    continue
  }

  $env:BELAY_COMMAND = $__belayRequest.tag
  $global:LASTEXITCODE = 0
  $__belayOk = $true
  try {
    $__belayText = $__belayRequest.text
    if ($__belayRequest.unprompted) { $__belayText = __belayGuardGit $__belayText }
    # A stray `break` or `continue` leaves the nearest loop, which must not be the driver's own.
    do { . (__belayBlock $__belayText) | Microsoft.PowerShell.Core\Out-Default } while ($false)
  } catch {
    $__belayOk = $false
    [Console]::WriteLine($_.ToString())
  }
  $__belayCode = if ($LASTEXITCODE) { $LASTEXITCODE } elseif ($__belayOk) { 0 } else { 1 }
  $ErrorActionPreference = 'Continue'
  [IO.File]::AppendAllText($__belayRequest.record, "exit $__belayCode`n")
  # The console delivers output later than the pipe delivers a reply, so this marks where the output ends.
  [Console]::Write($__belayRequest.fence)
  $env:BELAY_COMMAND = 'shell'
  __belayReply @{ code = $__belayCode }
}
