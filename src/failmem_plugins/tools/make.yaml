# make, and the other task runners.
options: [make|gmake|just -f|--file]
folders: [make|gmake -C|--directory]
looks: [make|gmake -n|--dry-run, just|task --list|-l]
bypasses: [make|gmake -i|-k, MAKEFLAGS=-i|-k]
equivalents:
  - [make, gmake, just, task]
errors:
  - pattern: '^make(\[\d+\])?: (?!\*)(?P<program>[\w.-]+): no such file( or directory)?'
    family: dependency
    kind: missing-program
    example: 'make: alembic: No such file or directory'
  - pattern: no rule to make target ['`](?P<subcommand>[^']+)'
    family: usage
    kind: bad-subcommand
    example: 'make: *** No rule to make target ''tests''.  Stop.'
  - pattern: does not contain recipe
    family: usage
    kind: bad-subcommand
    example: 'error: Justfile does not contain recipe `tests`.'
  - pattern: no (makefile|justfile|rakefile|taskfile) found
    family: path
    kind: wrong-folder
    example: 'make: *** No targets specified and no makefile found.  Stop.'
