#!/bin/sh
# Runs a Windows Python under Wine, with this checkout's failmem installed in it:
#   sh tests/windows/wine.sh -m failmem doctor
# The first run installs Wine from Debian, and Python and PowerShell from conda-forge, into
# $FAILMEM_E2E_TOOLS (default .e2e). Needs micromamba and an x86-64 machine.
set -eu

checkout=$(cd "$(dirname "$0")/../.." && pwd)
tools=${FAILMEM_E2E_TOOLS:-$checkout/.e2e}
conda_packages="python=3.12 powershell=7.5.4"
# A hook's command has to quote this path for each shell.
python="$tools/windows/Zoë's Python"

installed() { [ "$(cat "$tools/$1.stamp" 2>/dev/null)" = "$2" ]; }
on_drive_z() { printf 'Z:%s' "$1" | tr / '\\'; }

if ! command -v wine >/dev/null; then
    as_root=""
    [ "$(id -u)" = 0 ] || as_root=sudo
    $as_root apt-get update -qq
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends wine wine64
fi

# With Wine's own ucrtbase in place of Microsoft's, a lock that another process holds fails falsely.
export WINEPREFIX="$tools/windows/prefix" WINEDEBUG=-all LC_ALL=C.UTF-8
export WINEDLLOVERRIDES='mshtml=;ucrtbase=n,b'
WINEPATH="$(on_drive_z "$python");$(on_drive_z "$python/Library/bin");$(on_drive_z "$python/powershell")"
export WINEPATH

if ! installed windows "$conda_packages"; then
    if ! command -v micromamba >/dev/null; then
        echo "The Windows Python comes from conda-forge. Install micromamba, and run this again." >&2
        exit 1
    fi
    rm -rf "$tools/windows" "$tools/windows-wheels.stamp"
    # shellcheck disable=SC2086
    micromamba create --quiet --yes --prefix "$tools/windows/python" --platform win-64 \
        --channel conda-forge $conda_packages
    mv "$tools/windows/python" "$python"
    WINEDLLOVERRIDES='mscoree=;mshtml=' wine winecfg -v win10
    echo "$conda_packages" >"$tools/windows.stamp"
fi

packages="$python/Lib/site-packages"
wanted="$checkout $(cksum <"$checkout/pyproject.toml")"
if ! installed windows-wheels "$wanted"; then
    # pip judges "only on Windows" by the machine that it runs on, and so misses colorama.
    "${PYTHON:-python3}" -m pip install --quiet --disable-pip-version-check --upgrade --no-compile \
        --target "$packages" --platform win_amd64 --python-version 3.12 --only-binary :all: \
        "${checkout}[testing]" colorama
    # As in an editable install, the code comes from the checkout.
    rm -r "$packages/failmem" "$packages/failmem_plugins"
    on_drive_z "$checkout/src" >"$packages/failmem.pth"
    echo "$wanted" >"$tools/windows-wheels.stamp"
fi

cp "$checkout/tests/windows/no_deadline.py" "$packages/sitecustomize.py"
unset PYTHONDONTWRITEBYTECODE
# Under Wine, Python does not start if its output is a file, so it always gets a pipe.
exec bash -o pipefail -c 'wine "$@" </dev/null 2>&1 | cat' wine "$python/python.exe" "$@"
