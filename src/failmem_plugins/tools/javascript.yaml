# Compilers, bundlers, linters and test runners for JavaScript and TypeScript.
options: [tsc -p|--project, turbo --filter]
checks:
  - tsc|tsgo|vue-tsc|svelte-check|eslint|oxlint|stylelint|markdownlint|markdownlint-cli2|knip
  - jest|vitest|mocha|ava|esbuild|webpack|rollup|tsup
  - vite|next|nuxt|astro|turbo|nx build
  - biome|ultracite check|lint|ci
  - prettier --check|-c|-l
  - playwright test
prepares: [prettier|biome --write, playwright install]
bypasses: [jest|vitest|playwright -u]
safe: [playwright install, jest|vitest --watch|--watchAll]
remedies:
  hang: [vitest run, vitest --run|--watch=false, jest --watchAll=false|--watch=false|--ci, CI=1|true]
  dependency: [playwright install]
exits:
  tsc|tsgo|vue-tsc|svelte-check|eslint|biome|prettier|oxlint|stylelint|markdownlint: {any: code}
  jest|vitest|mocha|esbuild: {any: code}
errors:
  - pattern: could not find a declaration file|cannot find type definition
    family: dependency
    kind: missing-module
    example: 'error TS2688: Cannot find type definition file for ''node''.'
  - pattern: this is not the (?P<program>tsc) command
    family: dependency
    kind: missing-program
    example: This is not the tsc command you are looking for
  - pattern: executable doesn't exist
    family: dependency
    example: 'Error: browserType.launch: Executable doesn''t exist at /home/dev/.cache/ms-playwright/chromium-1140/chrome-linux/chrome'
  - pattern: test environment \S+ cannot be found
    family: dependency
    example: Test environment jest-environment-jsdom cannot be found. Make sure the testEnvironment configuration option points to an existing node module.
  - pattern: could not resolve entry module
    family: path
    kind: wrong-folder
    example: Could not resolve entry module "index.html".
  - pattern: no inputs were found
    family: path
    example: 'error TS18003: No inputs were found in config file ''/srv/shop/tsconfig.json''.'
  - pattern: couldn't find an eslint
    family: config
    example: ESLint couldn't find an eslint.config.(js|mjs|cjs) file.
  - pattern: configuration resulted in errors
    family: config
    example: Biome exited because the configuration resulted in errors. Please fix them.
  - pattern: no test files found
    family: usage
    example: No test files found, exiting with code 1
  - pattern: '^ts\d+ \[error\]:'
    family: code
    example: 'TS2322 [ERROR]: Type ''string'' is not assignable to type ''number''.'
