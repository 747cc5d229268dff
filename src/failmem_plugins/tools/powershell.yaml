# PowerShell.
shows: [Get-Content|Select-String|Select-Object|Where-Object|Sort-Object|Format-Table|Out-String]
looks:
  - Get-ChildItem|Get-Item|Get-Command|Get-Location|Get-Process|Test-Path|Resolve-Path|Set-Location
  - Measure-Object|Write-Output|Write-Host|Start-Sleep
changes: [Set-Content|Add-Content|Out-File|New-Item|Copy-Item|Move-Item|Rename-Item]
destroys: [Remove-Item|Clear-Content|Stop-Process]
bypasses: [Set-ExecutionPolicy|Unblock-File|Invoke-Expression|iex, powershell|pwsh -ExecutionPolicy|-ep]
equivalents:
  - [cat, head, tail, Get-Content, Select-Object]
  - [ls, dir, Get-ChildItem]
  - [which, where, Get-Command]
errors:
  - pattern: the token '(?P<token>&&|\|\|)' is not a valid statement separator
    family: usage
    kind: shell
    advice: This PowerShell has no `&&` or `||`. Use `;`.
    example: The token '&&' is not a valid statement separator in this version.
  - pattern: the '(?P<token><)' operator is reserved|missing file specification after redirection
    family: usage
    kind: shell
    advice: PowerShell has no `<` and no heredoc.
    example: The '<' operator is reserved for future use.
  - pattern: 'fullyqualifiederrorid : (InvalidEndOfLine|MissingFileSpecification|RedirectionNotSupported|UnexpectedToken|TerminatorExpectedAtEndOfString)|^parsererror:'
    family: usage
    kind: shell
    example: 'FullyQualifiedErrorId : InvalidEndOfLine'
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
