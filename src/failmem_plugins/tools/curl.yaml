# curl and wget.
options: [curl -H|-X|-d|-o|-u|-w|-m|-F|-A]
shows: [curl|wget]
changes: [curl -X|-d|-F|-T|-o|-O|--data*|--json|--request|--form|--upload-file, wget *]
destroys: [curl -X=DELETE|--request=DELETE]
bypasses: [curl -k]
exits:
  curl:
    {2: usage, 3: usage, 5: transient, 6: transient, 7: transient, 18: transient, 23: instrument,
     28: transient, 35: transient, 52: transient, 55: transient, 56: transient, 60: config}
  wget: {2: usage, 4: transient, 5: config, 6: config}
errors:
  - pattern: failure writing output to destination|failed writing body
    family: instrument
    example: 'curl: (23) Failure writing output to destination'
  - pattern: empty reply from server|transfer closed with
    family: transient
    example: 'curl: (52) Empty reply from server'
  - pattern: url rejected|url using bad|bad range in url|nested brace
    family: usage
    example: 'curl: (3) bad range in URL position 28:'
