# mise, and the other managers of toolchains.
options: [nix-shell --run]
launchers:
  - mise exec|x --
  - asdf|rbenv|pyenv exec
  - fnm exec
  - volta|devbox run
  - direnv exec *
  - rustup run *
  - nix develop|shell -c|--command
  - dotenv --
  - doppler|op|infisical run --
prepares: [nvm|fnm|sdk use, mise|asdf install $]
bypasses: [mise trust, direnv allow]
safe:
  - rbenv|pyenv|nodenv|jenv init
  - mise activate|env
  - fnm env
  - direnv export|hook
  - opam env
remedies:
  wrong-version: [mise exec|x, nvm|fnm use, asdf exec]
exits:
  nvm|pyenv|rbenv|asdf|mise: {any: dependency}
errors:
  - pattern: no version is set for|no preset version installed
    family: dependency
    kind: wrong-version
    example: No version is set for command node
