# jq and yq.
shows: [jq|yq]
changes: [yq -i]
exits:
  jq|yq -e|--exit-status: {1: benign, 4: benign}
  jq|yq: {any: usage}
errors:
  - pattern: '^jq: error(?!: could not open)|failed to parse jq'
    family: usage
    example: 'jq: error: syntax error, unexpected INVALID_CHARACTER (Unix shell quoting issues?) at <top-level>, line 1:'
