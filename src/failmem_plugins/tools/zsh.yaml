# zsh, the shell of macOS.
errors:
  - pattern: 'no matches found: (?P<glob>\S+)'
    family: usage
    kind: shell
    advice: Quote the glob, or zsh expands it.
    example: '(eval):1: no matches found: --include=*.ts'
  - pattern: 'read-only variable: (?P<variable>\w+)'
    family: usage
    kind: shell
    advice: zsh reserves this name. Use another.
    example: 'zsh:1: read-only variable: status'
  - pattern: :\d*:? (?P<token>=+\S*) not found
    family: usage
    kind: shell
    advice: Quote a word that starts with `=`, or zsh takes it for a program.
    example: '(eval):1: == not found'
  - pattern: bad math expression|no coprocess
    family: usage
    kind: shell
    example: 'zsh:read:1: -p: no coprocess'
