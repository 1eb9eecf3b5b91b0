# Part of the driver: git without the programs that a repository's config can name.

# Turns `git diff -- a` into `git (__belayGitArguments @('diff', '--', 'a'))`. A function in git's place would not do:
# PowerShell takes `--` and `-a:b` among a function's arguments for its own, and `&&` does not see a function fail.
# A command that nobody approved consists of plain words, so these are all the calls of git in it.
function __belayGuardGit($text) {
  $isGit = { param($node) $node -is [Management.Automation.Language.CommandAst] -and $node.GetCommandName() -eq 'git' }
  $calls = @([ScriptBlock]::Create($text).Ast.FindAll($isGit, $true))
  [array]::Reverse($calls)
  foreach ($call in $calls) {
    $elements = $call.CommandElements
    $words = for ($index = 1; $index -lt $elements.Count; $index++) {
      $word = $elements[$index]
      __belayLiteral $(if ($word -is [Management.Automation.Language.StringConstantExpressionAst]) { $word.Value } else { $word.Extent.Text })
    }
    $before, $after = $text.Substring(0, $elements[0].Extent.EndOffset), $text.Substring($elements[$elements.Count - 1].Extent.EndOffset)
    $text = "$before (__belayGitArguments @($(@($words) -join ', ')))$after"
  }
  $text
}

function __belayGitArguments([string[]]$words) {
  $at = 0
  while ($at -lt $words.Count -and $words[$at] -like '-*') {
    $at += if ($words[$at] -cin '-C', '-c', '--git-dir', '--work-tree', '--namespace') { 2 } else { 1 }
  }
  $before = @($words | Microsoft.PowerShell.Utility\Select-Object -First $at)
  $rest = @($words | Microsoft.PowerShell.Utility\Select-Object -Skip $at)
  $settings = $__belayGitSettings + 'protocol.allow=never'
  foreach ($line in git @before config --show-scope --name-only --get-regexp '^(filter|diff|merge)[.].*[.](clean|smudge|process|textconv|driver)$') {
    $scope, $key = $line -split '\t', 2
    if ($scope -in 'global', 'system') { continue }
    if ($key -match '[="]') { throw 'git was not run: this repository names a helper that cannot be switched off.' }
    $settings += switch -Wildcard ($key) {
      '*.driver' { "$key=false" }
      '*.textconv' { "$key=cat" }
      default { "$key=", ($key -replace '\w+$', 'required=false') }
    }
  }
  $verbLength = if ($rest.Count -and $rest[0] -in 'stash', 'reflog') { 2 } else { 1 }
  $verb = @($rest | Microsoft.PowerShell.Utility\Select-Object -First $verbLength)
  $before
  '--no-optional-locks'
  foreach ($setting in $settings) { '-c', $setting }
  $verb
  switch -Regex ($verb -join ' ') {
    '^(diff|log|show|whatchanged|range-diff|stash (show|list)|reflog show)$' { '--no-ext-diff', '--no-textconv' }
    '^blame$' { '--no-textconv' }
    # A submodule's working files would pass through filters of its own.
    '^(diff|status)$' { '--ignore-submodules=dirty' }
  }
  $rest | Microsoft.PowerShell.Utility\Select-Object -Skip $verbLength
}
