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
  - pattern: '^sed: \d+: "[^"]*": .*'
    family: usage
    kind: bad-usage
    example: 'sed: 1: "config.yml": command c expects \ followed by text'
  - pattern: '-e expression #\d'
    family: usage
    example: 'sed: -e expression #1, char 5: unterminated `s'' command'
  - pattern: '^(\w+-)?awk: .*(syntax|missing|unterminated|illegal|line \d+)'
    family: usage
    example: 'awk: line 1: syntax error at or near }'
