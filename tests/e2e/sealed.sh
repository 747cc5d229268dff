#!/bin/sh
# Runs pytest in a network namespace that has only loopback, so that no runtime can reach a real
# model or report home. Arguments go to pytest; with none, it runs all of tests/e2e/sealed.
set -eu

cd "$(dirname "$0")/../.."
[ $# -gt 0 ] || set -- tests/e2e/sealed
python=${PYTHON:-.venv/bin/python}
loopback='PATH=$PATH:/usr/sbin:/sbin ip link set lo up && exec "$@"'

if [ "$(id -u)" = 0 ]; then
    exec unshare --net sh -c "$loopback" sh "$python" -m pytest "$@"
fi
# Only root can bring loopback up. The tests get the user's own id back, as PostgreSQL wants.
exec unshare --map-root-user --net sh -c "$loopback" sh \
    unshare --map-user="$(id -u)" --map-group="$(id -g)" "$python" -m pytest "$@"
