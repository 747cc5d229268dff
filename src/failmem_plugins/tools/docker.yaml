# Docker, Compose and Podman.
options: [docker|podman|docker-compose -f|--file|-p|--project-name|--env-file|--context|--format]
looks: [docker|podman ps|images|version|info, docker|podman compose ps|config|ls]
shows: [docker|podman logs|inspect, docker|podman compose logs, docker-compose logs]
checks: [docker|podman build, docker|podman compose|buildx build, hadolint]
prepares:
  - docker|podman start
  - docker|podman compose up|start|pull
  - docker-compose up|start|pull
  - colima|orb|orbctl start
  - open Docker -a
changes: [docker|podman|docker-compose]
destroys: [docker|podman compose up -V|--renew-anon-volumes]
installs: [docker|podman pull]
bypasses: [docker|podman -u|--user|--pid|--network=host, docker|podman run -v|--volume|--mount]
secrets: [docker|podman login -p|--password]
equivalents:
  - [docker, podman, nerdctl]
  - [docker compose up, docker-compose up, podman compose up]
  - [docker compose build, docker-compose build, podman compose build]
  - [docker compose ps|logs|config, docker-compose ps|logs|config]
remedies:
  unreachable: [docker compose up|start, docker-compose up, colima start, open Docker -a]
exits:
  docker|podman|docker-compose: {any: state}
  hadolint: {any: code}
errors:
  - pattern: the input device is not a tty
    family: config
    kind: bad-flag
    flag: -t
    example: the input device is not a TTY
  - pattern: is the docker daemon running|error during connect
    family: transient
    kind: unreachable
    example: Cannot connect to the Docker daemon at unix:///var/run/docker.sock. Is the docker daemon running?
  - pattern: ports are not available|port is already allocated
    family: resource
    example: 'Bind for 0.0.0.0:5432 failed: port is already allocated'
  - pattern: available, non-overlapping
    family: resource
    example: could not find an available, non-overlapping IPv4 address pool among the defaults to assign to the network
  - pattern: pull access denied|manifest unknown
    family: dependency
    example: 'Error response from daemon: manifest unknown'
  - pattern: invalid compose project
    family: config
    example: 'service "web" depends on undefined service "db": invalid compose project'
  - pattern: is already in use by container|no such container|has dependent child|has active endpoints
    family: state
    example: 'Error response from daemon: No such container: api'
  - pattern: no such service
    family: usage
    kind: bad-value
    example: 'no such service: api'
