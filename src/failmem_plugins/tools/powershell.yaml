# PowerShell.
shows:
  - Get-Content|gc|Select-String|sls|Select-Object|select|Where-Object|?|Sort-Object
  - ForEach-Object|foreach|%|Format-Table|ft|Format-List|fl|Out-String|Out-Host|ConvertFrom-Json
looks:
  - Get-ChildItem|Get-Item|Get-Command|Get-Location|Get-Process|Test-Path|Resolve-Path|Set-Location
  - gci|gi|gcm|gl|sl|chdir|Push-Location|Pop-Location|Join-Path|Split-Path|Get-Date|Get-FileHash
  - Measure-Object|measure|Write-Output|Write-Host|Start-Sleep|Out-Null
prepares: [Import-Module, New-Item -ItemType=Directory]
changes:
  - Set-Content|Add-Content|Out-File|Tee-Object|New-Item|ni|Copy-Item|Move-Item|Rename-Item
destroys: [Remove-Item|ri|Clear-Content|clc|Stop-Process|spps, rmdir -Recurse|-recurse|-r]
bypasses:
  - Set-ExecutionPolicy|Unblock-File|Invoke-Expression|iex|Set-Acl|Set-MpPreference|Add-MpPreference
  # -ExecutionPolicy and -EncodedCommand, in any of their short forms.
  - powershell|pwsh -e*|-E*
  - Start-Process|saps|start -Verb|-verb
installs: [Install-Module|Install-Package]
equivalents:
  - [cat, head, tail, Get-Content, Select-Object]
  - [ls, dir, Get-ChildItem]
  - [which, where, Get-Command]
  - [grep, rg, findstr, Select-String]
errors:
  - pattern: the token '(?P<token>&&|\|\|)' is not a valid statement separator
    family: usage
    kind: shell
    advice: This PowerShell has no `&&` or `||`. Use `;`.
    example: The token '&&' is not a valid statement separator in this version.
  - pattern: the '(?P<token><)' operator is reserved|missing file specification after redirection
    family: usage
    kind: shell
    advice: Pipe the input in, from `Get-Content` or a here-string (`@'` … `'@`).
    example: The '<' operator is reserved for future use.
  - pattern: 'fullyqualifiederrorid : (InvalidEndOfLine|MissingFileSpecification|RedirectionNotSupported|UnexpectedToken|TerminatorExpectedAtEndOfString)|^parsererror:'
    family: usage
    kind: shell
    example: 'FullyQualifiedErrorId : InvalidEndOfLine'
  - pattern: could not find a part of the path '\w:(?P<token>\\dev\\null)'
    family: usage
    kind: shell
    advice: Redirect to `$null`.
    example: 'Out-File: Could not find a part of the path ''C:\dev\null''.'
  - pattern: the term '(?P<program>export|\w+=[^']*)' is not recognized
    family: dependency
    kind: missing-program
    advice: Set a variable with `$env:NAME = 'value';` first.
    example: 'CI=1: The term ''CI=1'' is not recognized as a name of a cmdlet, function, script file, or executable program.'
  - pattern: the term '(?P<program>[^']+)' is not recognized
    family: dependency
    kind: missing-program
    example: 'grep : The term ''grep'' is not recognized as the name of a cmdlet, function, script file, or operable program.'
  - pattern: 'objectnotfound: \((?P<program>[^:]+):string\) \[\], commandnotfound'
    family: dependency
    kind: missing-program
    example: 'CategoryInfo          : ObjectNotFound: (grep:String) [], CommandNotFoundException'
  - pattern: parameter cannot be found that matches parameter name '(?P<flag>[^']+)'
    family: usage
    kind: bad-flag
    example: 'Remove-Item : A parameter cannot be found that matches parameter name ''rf''.'
  - pattern: 'positional parameter cannot be found|fullyqualifiederrorid : (Positional|Named|Ambiguous)Parameter'
    family: usage
    kind: bad-usage
    example: 'mkdir : A positional parameter cannot be found that accepts argument ''tests''.'
  - pattern: 'fullyqualifiederrorid : PathNotFound'
    family: path
    kind: missing-path
    example: 'FullyQualifiedErrorId : PathNotFound,Microsoft.PowerShell.Commands.GetContentCommand'
  - pattern: running scripts is disabled
    family: config
    example: 'npm : File C:\Program Files\nodejs\npm.ps1 cannot be loaded because running scripts is disabled on this system.'
