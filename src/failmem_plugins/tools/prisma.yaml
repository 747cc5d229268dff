# Prisma.
prepares: [prisma generate|format, prisma migrate dev]
checks: [prisma validate]
changes: [prisma db|migrate]
remedies:
  dependency: [prisma generate]
exits:
  prisma: {any: state}
errors:
  - pattern: did not initialize yet
    family: dependency
    example: 'Error: @prisma/client did not initialize yet. Please run "prisma generate" and try to import it again.'
  - pattern: can't reach database
    family: transient
    kind: unreachable
    example: 'Error: P1001: Can''t reach database server at `localhost:5432`'
  - pattern: drift detected
    family: state
    example: 'Drift detected: Your database schema is not in sync with your migration history.'
