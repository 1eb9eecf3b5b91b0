# Stands in for git during a command that nobody approved, without the helpers that a repository's config names.
function git {
  $real = (Get-Command git -CommandType Application)[0]; $rest = @($args); $before = @()
  while ("$($rest[0])" -like '-*') {
    $take = if ($rest[0] -in '-C', '--git-dir', '--work-tree') { 2 } else { 1 }
    $before += $rest[0..($take - 1)]; $rest = @($rest | Select-Object -Skip $take)
  }
  $settings = 'safe.bareRepository=explicit', 'core.fsmonitor=false', 'core.hooksPath=/dev/null', 'diff.submodule=short', 'protocol.allow=never',
    'log.showSignature=false', 'gpg.program=false', 'gpg.x509.program=false', 'gpg.ssh.program=false'
  foreach ($line in & $real @before config --show-scope --name-only --get-regexp '^(filter|diff)[.].*[.](clean|smudge|process|textconv)$') {
    $scope, $key = $line -split '\t', 2
    if ($key -match '[="]') { throw 'git was not run: this repository names a helper that cannot be switched off.' }
    if ($scope -notin 'global', 'system') { $settings += if ($key -like '*.textconv') { "$key=cat" } else { "$key=", ($key -replace '\w+$', 'required=false') } }
  }
  $verb = if ($rest[0] -in 'stash', 'reflog') { 2 } else { 1 }
  $flags = @(switch -Regex ($rest[0..($verb - 1)] -join ' ') {
    '^(diff|log|show|stash (show|list)|reflog show)$' { '--no-ext-diff', '--no-textconv' }
    '^(diff|status)$' { '--ignore-submodules=dirty' }
  })
  $all = $before + '--no-optional-locks' + @($settings | % { '-c', $_ }) + @($rest | Select-Object -First $verb) + $flags + @($rest | Select-Object -Skip $verb)
  & $real @all
}
