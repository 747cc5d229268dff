# pnpm.
options: [pnpm -F|--filter]
folders: [pnpm -C|--dir|--filter]
launchers: [pnpm exec|dlx, pnpx]
looks: [pnpm ls|list|why|outdated|view, pnpm run $]
prepares: [pnpm install|i|rebuild]
changes: [pnpm add|update|up|dedupe|link|publish]
installs: [pnpm add|install|i, pnpm dlx, pnpx]
remedies:
  missing-program: [pnpm install|i $]
  missing-module: [pnpm install|i $]
exits:
  pnpm outdated: {1: benign}
errors:
  - pattern: this project is configured to use (?P<suggestion>\w+)
    family: dependency
    kind: wrong-runner
    example: ERROR  This project is configured to use yarn
  - pattern: err_pnpm_fetch_429
    family: ratelimit
    example: 'ERR_PNPM_FETCH_429  GET https://registry.example.com/react: Too Many Requests - 429'
  - pattern: err_pnpm_(fetch_404|no_offline_meta|workspace_pkg_not_found)
    family: dependency
    example: ERR_PNPM_NO_OFFLINE_META  Failed to resolve react@^18 in package mirror
  - pattern: node_modules missing
    family: dependency
    kind: missing-module
    example: Local package.json exists, but node_modules missing, did you mean to install?
  - pattern: err_pnpm_outdated_lockfile
    family: state
    example: ERR_PNPM_OUTDATED_LOCKFILE  Cannot install with "frozen-lockfile" because pnpm-lock.yaml is not up to date with package.json
  - pattern: err_pnpm_no_(pkg_manifest|importer_manifest_found)
    family: path
    kind: wrong-folder
    example: ERR_PNPM_NO_PKG_MANIFEST  No package.json found in /srv/shop
  - pattern: no (projects|packages) matched
    family: usage
    kind: bad-value
    example: No projects matched the filters in "/srv/shop"
