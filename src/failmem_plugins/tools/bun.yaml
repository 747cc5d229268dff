# Bun.
options: [bun --filter]
folders: [bun --cwd]
launchers: [bunx, bun x]
prepares: [bun install|i]
changes: [bun add|update|link|publish]
installs: [bun add|install|i, bunx, bun x]
remedies:
  missing-program: [bun install|i $]
  missing-module: [bun install|i $]
errors:
  - pattern: did not match any test files
    family: usage
    example: 'The following filters did not match any test files:'
