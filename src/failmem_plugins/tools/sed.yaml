# sed and awk, whose GNU and BSD versions differ.
shows: [gsed|gawk|mawk]
changes: [gsed -i*|-i, perl -i*|-pi*]
equivalents:
  - [sed, gsed]
  - [awk, gawk, mawk]
  - [sed -i, sed -i*, perl -pi*]
exits:
  gawk: {any: usage}
errors:
  - pattern: '^sed: \d+: "[^"\s]*\.\w+( \.\.\.)?": .*|^sed: \d+: "[./][^"\s]*/[^"\s]* \.\.\.": .*'
    family: usage
    kind: bad-flag
    flag: -i
    example: 'sed: 1: "README.md": invalid command code R'
  - pattern: '^sed: can''t read (s[/|#].*|): no such file'
    family: usage
    kind: bad-flag
    flag: -i
    example: 'sed: can''t read s/old/new/: No such file or directory'
  - pattern: '^sed: \d+: ".*'
    family: usage
    kind: bad-usage
    example: 'sed: 1: "s/a/b": unterminated substitute in regular expression'
  - pattern: '-e expression #\d'
    family: usage
    example: 'sed: -e expression #1, char 5: unterminated `s'' command'
  - pattern: '^(\w+-)?awk: .*(syntax|missing|unterminated|illegal|line \d+)'
    family: usage
    example: 'awk: line 1: syntax error at or near }'
