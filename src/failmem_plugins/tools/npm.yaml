# npm and npx.
options: [npm -w|--workspace, npx -p|--package]
folders: [npm --prefix]
launchers: [npx, npm exec|x]
looks: [npm ls|list|view|info|outdated|why|explain|root|prefix|whoami, npm run $, npm config get|list]
checks: [npm t|pack]
prepares: [npm ci|install|i|rebuild, corepack enable|install]
changes: [npm update|dedupe|version|link|publish|init, npm audit fix]
installs: [npm install|i|add, npx, npm exec|x, npx -p|--package]
secrets: [npm --otp, npm config set *_authToken|*_password]
safe: [npm --ignore-scripts|--no-audit, npx --no-install]
equivalents:
  - [npm, pnpm, yarn, bun]
  - [npm install|i|ci $, pnpm install|i $, yarn install $, yarn $, bun install|i $]
  - [npm install|i|add *, pnpm add, yarn add, bun add]
remedies:
  missing-program: [npm ci|install|i $]
  missing-module: [npm ci|install|i $]
  sandbox: [npm_config_cache|NPM_CONFIG_CACHE=*, npm --cache]
exits:
  npm outdated|ls: {1: benign}
  corepack: {any: dependency}
errors:
  - pattern: unsupported url type "(workspace|catalog|link):"
    family: dependency
    kind: wrong-runner
    example: 'npm error Unsupported URL Type "workspace:": workspace:*'
  - pattern: \beresolve\b|\betarget\b|\benotcached\b
    family: dependency
    example: npm error ERESOLVE unable to resolve dependency tree
  - pattern: \bebadengine\b|unsupported engine
    family: dependency
    kind: wrong-version
    example: npm error code EBADENGINE
  - pattern: \be404\b|npm (error|err!) 404|is not in (this|the npm) registry
    family: dependency
    example: npm error 404 Not Found - GET https://registry.example.com/leftpadd - Not found
  - pattern: could not determine executable
    family: dependency
    kind: missing-program
    example: npm error could not determine executable to run
  - pattern: \be40[13]\b|\beneedauth\b
    family: config
    example: npm error code ENEEDAUTH
  - pattern: \be429\b
    family: ratelimit
    example: npm error code E429
  - pattern: invalid package\.json
    family: config
    example: 'npm error JSON.parse Invalid package.json: JSONParseError: Unexpected token'
  - pattern: \beintegrity\b
    family: state
    example: npm error code EINTEGRITY
  - pattern: are in sync
    family: state
    example: npm error `npm ci` can only install packages when your package.json and package-lock.json or npm-shrinkwrap.json are in sync.
  - pattern: cannot publish over
    family: state
    example: 'npm error You cannot publish over the previously published versions: 1.0.0.'
