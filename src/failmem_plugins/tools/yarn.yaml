# Yarn.
folders: [yarn --cwd]
launchers: [yarn exec|dlx]
looks: [yarn why|info|list|outdated]
prepares: [yarn install, yarn $]
changes: [yarn add|up|upgrade|dedupe|link|publish]
installs: [yarn add, yarn global add, yarn dlx]
remedies:
  missing-program: [yarn install $, yarn $]
  missing-module: [yarn install $, yarn $]
exits:
  yarn outdated: {1: benign}
errors:
  - pattern: node_modules state file
    family: dependency
    kind: missing-module
    example: 'Usage Error: Couldn''t find the node_modules state file - running an install might help (findPackageLocation)'
  - pattern: 'defines "packagemanager": "(?P<suggestion>\w+)'
    family: dependency
    kind: wrong-runner
    example: 'error This project''s package.json defines "packageManager": "yarn@4.5.0". However the current global version of Yarn is 1.22.22.'
  - pattern: couldn't find a script named "(?P<subcommand>[^"]+)"
    family: usage
    kind: bad-subcommand
    example: 'Usage Error: Couldn''t find a script named "tests".'
  - pattern: couldn't find a package\.json
    family: path
    kind: wrong-folder
    example: error Couldn't find a package.json file in "/srv/shop"
