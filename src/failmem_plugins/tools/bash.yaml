# bash and sh.
errors:
  - pattern: '(?P<token>source|\[+|pushd|shopt|declare|function): not found'
    family: usage
    kind: shell
    advice: This shell is plain sh, not bash.
    example: 'sh: 1: source: not found'
  - pattern: '(?P<token>\S+): event not found'
    family: usage
    kind: shell
    advice: Put a text with `!` in single quotes.
    example: 'bash: !done: event not found'
