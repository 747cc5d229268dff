# PostgreSQL.
options: [psql -d|-U|-h|-p|-c|-f]
looks: [pg_isready, psql -l]
prepares: [createdb, pg_ctl|pg_ctlcluster ... start]
changes: [psql|pg_restore]
bypasses: [psql -U|-h]
remedies:
  hang: [PSQL_PAGER=cat|]
exits:
  pg_isready: {1: transient, 2: transient}
  psql|pg_restore|pg_dump: {any: state}
errors:
  - pattern: '^error: +column "?(?P<value>[^\s"]+)"? does not exist'
    family: state
    kind: bad-value
    nature: lasting
    example: 'ERROR:  column "total" does not exist'
  - pattern: 'connection to server .* failed: no such( file or directory)?'
    family: transient
    kind: unreachable
    example: 'psql: error: connection to server on socket "/tmp/.s.PGSQL.5432" failed: No such file or directory'
  - pattern: database system is (starting|shutting)
    family: transient
    example: 'FATAL:  the database system is starting up'
  - pattern: could not translate host name
    family: transient
    example: 'psql: error: could not translate host name "db" to address: Name or service not known'
  - pattern: statement timeout
    family: transient
    example: 'ERROR:  canceling statement due to statement timeout'
  - pattern: too many clients|remaining connection slots
    family: resource
    example: 'FATAL:  sorry, too many clients already'
  - pattern: no password supplied|\brole .* does not exist|must be (owner|superuser)
    family: config
    example: 'FATAL:  role "dev" does not exist'
