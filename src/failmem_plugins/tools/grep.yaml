# grep, ripgrep and the other searchers.
options: [rg -e|-g|-t|--type|--glob|-A|-B|-C]
shows: [rg|ag|ack|ugrep|zgrep|ggrep]
looks: [fd|fdfind]
changes: [fd|fdfind -x|-X|--exec]
equivalents:
  - [grep, egrep, ggrep, rg, ag, ack, findstr, Select-String]
  - [find, fd, fdfind]
exits:
  rg|ag|ack|ugrep|zgrep: {1: benign}
errors:
  - pattern: '^grep: (invalid(?! option)|trailing|parentheses|brackets?|repetition|empty)'
    family: usage
    example: 'grep: parentheses not balanced'
  - pattern: regex parse error|not allowed in a regex
    family: usage
    example: 'rg: regex parse error:'
  - pattern: unrecognized file type
    family: usage
    kind: bad-value
    example: 'rg: unrecognized file type: tsx'
  - pattern: paths must precede expression
    family: usage
    example: 'find: paths must precede expression: `b.py'''
