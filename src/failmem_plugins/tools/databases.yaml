# MySQL, SQLite, Redis and MongoDB.
options: [redis-cli -a|-h|-p|-n]
changes: [mysql|mariadb|sqlite3|redis-cli|mongosh|mongo]
secrets:
  - mysql|mysqldump|mysqladmin|mariadb -p*
  - redis-cli -a|--pass
  - redis-cli AUTH|auth
  - mongosh|mongo|mongodump|mongorestore -p|--password
  - sqlcmd -P
exits:
  mysql|mariadb|sqlite3|redis-cli|mongosh|mongo: {any: state}
errors:
  - pattern: '(in prepare,|parse error.*:) no such (table|column): (?P<value>\S+)'
    family: state
    kind: bad-value
    nature: lasting
    example: 'Error: in prepare, no such column: total'
  - pattern: sqlite_busy|lock wait timeout|deadlock found
    family: lock
    example: 'ERROR 1205 (HY000): Lock wait timeout exceeded; try restarting transaction'
  - pattern: server has gone away|communications link failure|serverselectiontimeouterror
    family: transient
    example: 'ERROR 2006 (HY000): MySQL server has gone away'
  - pattern: \bnoauth\b|\bwrongpass\b
    family: config
    example: (error) NOAUTH Authentication required.
  - pattern: disk image is malformed|file is not a database
    family: state
    example: 'Error: file is not a database'
  - pattern: \bwrongtype\b
    family: state
    example: (error) WRONGTYPE Operation against a key holding the wrong kind of value
  - pattern: 'error in your sql syntax|unrecognized token:'
    family: usage
    example: 'ERROR 1064 (42000): You have an error in your SQL syntax'
  - pattern: unable to open database file
    family: path
    example: 'Error: unable to open database file'
