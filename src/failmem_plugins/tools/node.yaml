# Node.js and Deno.
checks: [node --test|--check, deno test|check|lint]
bypasses: [deno -A|--allow-all, NODE_TLS_REJECT_UNAUTHORIZED=*]
safe: [NODE_OPTIONS=--max-old-space-size=*|--experimental-vm-modules|--enable-source-maps]
equivalents:
  - [node, nodejs, tsx, ts-node, bun]
errors:
  - pattern: err_package_path_not_exported
    family: dependency
    example: 'Error [ERR_PACKAGE_PATH_NOT_EXPORTED]: No "exports" main defined in /shop/node_modules/chalk/package.json'
  - pattern: compiled against a different node
    family: dependency
    kind: wrong-version
    example: was compiled against a different Node.js version using
  - pattern: node\.js version .* is required
    family: dependency
    kind: wrong-version
    example: You are using Node.js 16.20.2. For Next.js, Node.js version >= v18.17.0 is required.
  - pattern: \bspawn (?P<program>\S+) enoent
    family: dependency
    kind: missing-program
    example: 'Error: spawn ffmpeg ENOENT'
  - pattern: requires \w+ access to
    family: config
    example: 'error: Uncaught (in promise) NotCapable: Requires net access to "example.com:443", run again with the --allow-net flag'
  - pattern: limit for number of file watchers
    family: resource
    example: 'Error: ENOSPC: System limit for number of file watchers reached'
  - pattern: 'module not found "file:'
    family: path
    kind: missing-path
    example: 'error: Module not found "file:///srv/shop/main.ts".'
