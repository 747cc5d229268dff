#!/bin/sh
# Runs a command in a network namespace that has only loopback, so that no runtime can reach a real
# model or report home: sh tests/e2e/sealed.sh .venv/bin/python -m pytest tests/e2e/sealed
set -eu

: "${1:?give a command to run}"
loopback='PATH=$PATH:/usr/sbin:/sbin ip link set lo up && exec "$@"'
if [ "$(id -u)" = 0 ]; then
    exec unshare --net sh -c "$loopback" sh "$@"
fi
# Only root can bring loopback up. The command gets the user's own id back, as PostgreSQL wants.
exec unshare --map-root-user --net sh -c "$loopback" sh \
    unshare --map-user="$(id -u)" --map-group="$(id -g)" "$@"
