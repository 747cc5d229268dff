# Cargo and rustc.
options: [cargo -p|--package|--features|--manifest-path|--target|--bin|--test]
checks: [cargo build|check|test|clippy|doc|bench|nextest, cargo fmt --check, rustc]
prepares: [cargo fmt|fetch]
looks: [cargo metadata|tree]
changes: [cargo add|update|publish|insta]
bypasses: [cargo -A]
installs: [cargo add|install]
safe: [cargo --no-default-features|--no-fail-fast]
remedies:
  sandbox: [CARGO_TARGET_DIR|CARGO_HOME=*]
exits:
  rustc: {any: code}
  cargo clippy: {any: code}
  rustup: {any: dependency}
errors:
  - pattern: failed to select a version
    family: dependency
    example: 'error: failed to select a version for the requirement `serde = "^9"`'
  - pattern: can't find crate|unlinked crate|undeclared crate|unresolved import `(?!crate|super|self)\w+`
    family: dependency
    kind: missing-module
    example: 'error[E0463]: can''t find crate for `serde`'
  - pattern: 'no such command: `(?P<subcommand>[^`]+)`'
    family: dependency
    kind: bad-subcommand
    example: 'error: no such command: `nextest`'
  - pattern: no such toolchain|linker \S+ not found
    family: dependency
    example: 'error: linker `cc` not found'
  - pattern: failed to parse manifest
    family: config
    example: 'error: failed to parse manifest at `/srv/shop/Cargo.toml`'
  - pattern: ': notpresent|environment variable .* not present'
    family: config
    kind: missing-variable
    example: 'called `Result::unwrap()` on an `Err` value: NotPresent'
  - pattern: --locked was (passed|provided)|cannot update the lock file
    family: state
    example: 'error: the lock file /srv/shop/Cargo.lock needs to be updated but --locked was passed to prevent this'
  - pattern: no (bin|test|example) target named
    family: usage
    kind: bad-value
    example: 'error: no bin target named `shop`'
  - pattern: could not find `?cargo\.toml`?
    family: path
    kind: wrong-folder
    example: 'error: could not find `Cargo.toml` in `/srv` or any parent directory'
