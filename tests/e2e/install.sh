#!/bin/sh
# Installs what the end-to-end tests run: the agent runtimes, into $FAILMEM_E2E_TOOLS
# (default .e2e), and three Debian packages. Needs Node 20. Running it again does nothing.
set -eu

checkout=$(cd "$(dirname "$0")/../.." && pwd)
tools=${FAILMEM_E2E_TOOLS:-$checkout/.e2e}
npm_packages="@anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 @google/gemini-cli@0.72.0"
gptme="gptme==0.35.1"

installed() { [ "$(cat "$tools/$1.stamp" 2>/dev/null)" = "$2" ]; }

mkdir -p "$tools"
if ! installed npm "$npm_packages"; then
    # shellcheck disable=SC2086
    npm install --prefix "$tools" --no-audit --no-fund --save-exact $npm_packages
    echo "$npm_packages" >"$tools/npm.stamp"
fi

# Each of these has a folder of its own, since both versions of OpenCode have one command's name.
while read -r folder package; do
    if ! installed "$folder" "$package"; then
        npm install --prefix "$tools/$folder" --no-audit --no-fund --save-exact "$package" </dev/null
        echo "$package" >"$tools/$folder.stamp"
    fi
done <<END
opencode-1 opencode-ai@1.19.5
opencode-2 @opencode/cli@2.2.5
copilot @github/copilot@1.0.102
END

# gptme loads failmem in its own process. The checksum notices new dependencies and entry points.
wanted="$gptme $checkout $(cksum <"$checkout/pyproject.toml")"
if ! installed gptme "$wanted"; then
    "${PYTHON:-python3}" -m venv "$tools/gptme"
    "$tools/gptme/bin/python" -m pip install --quiet "$gptme" --editable "$checkout"
    echo "$wanted" >"$tools/gptme.stamp"
fi

powershell="powershell=7.6.6"
if ! installed powershell "$powershell"; then
    if ! command -v micromamba >/dev/null; then
        echo "PowerShell comes from conda-forge. Install micromamba, and run this again." >&2
        exit 1
    fi
    rm -rf "$tools/powershell"
    micromamba create --quiet --yes --prefix "$tools/powershell" --channel conda-forge "$powershell"
    echo "$powershell" >"$tools/powershell.stamp"
fi

missing=""
PATH=$PATH:/usr/sbin:/sbin
command -v ip >/dev/null || missing="$missing iproute2"
ls /usr/lib/postgresql/*/bin/initdb >/dev/null 2>&1 || missing="$missing postgresql"
command -v chromium >/dev/null || missing="$missing chromium"
if [ -n "$missing" ]; then
    as_root=""
    [ "$(id -u)" = 0 ] || as_root=sudo
    $as_root apt-get update -qq
    # shellcheck disable=SC2086
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $missing
fi
