# ssh, and the programs that copy or sign through it.
changes: [ssh|scp|sftp|rsync]
looks: [ping|dig|nslookup|getent, nc -z]
bypasses: [ssh-keygen -R]
secrets: [sshpass -p, ssh-keygen -N|-P, gpg --passphrase, openssl -passin|-passout|-pass|-k]
exits:
  nc -z: {1: benign}
  getent: {2: benign}
  ssh|scp|sftp: {any: config}
errors:
  - pattern: '^ssh: connect to host (?P<host>\S+) port \d+: (?!operation not).*'
    family: transient
    kind: unreachable
    example: 'ssh: connect to host example.com port 22: Operation timed out'
  - pattern: host key verification failed
    family: config
    example: Host key verification failed.
  - pattern: unprotected private key|bad permissions
    family: config
    example: 'Load key "/home/dev/.ssh/id_rsa": bad permissions'
