# cmd.exe.
shows: [findstr]
looks: [dir|where|tasklist|ver]
changes: [copy|xcopy|robocopy|move|ren|setx]
destroys: [del|erase|rd|taskkill, rmdir ... /s|/S, robocopy ... /MIR|/mir|/PURGE|/purge]
bypasses: [icacls|takeown|runas]
exits:
  findstr|where: {1: benign}
errors:
  - pattern: ^'(?P<program>[^']+)' is not recognized as an internal or external command
    family: dependency
    kind: missing-program
    example: '''grep'' is not recognized as an internal or external command,'
  - pattern: ^(?P<token>\S+) was unexpected at this time
    family: usage
    kind: shell
    example: << was unexpected at this time.
  - pattern: the syntax of the command is incorrect
    family: usage
    kind: bad-usage
    example: The syntax of the command is incorrect.
  - pattern: '^findstr: cannot open (?P<flag>-\S+)|invalid switch -'
    family: usage
    kind: bad-flag
    example: 'FINDSTR: Cannot open -e'
