# Poetry, and the other managers of Python environments.
options: [conda|mamba|micromamba -n|--name|-p|--prefix]
launchers: [poetry|pdm|pipenv|hatch|rye|pixi|conda|mamba|micromamba run]
prepares: [poetry|pdm|pipenv|pixi install|sync, conda|mamba|micromamba activate]
installs: [poetry|pdm|rye|pixi add, pipenv|conda|mamba|micromamba install]
safe: [conda shell.*, poetry env activate|info]
remedies:
  missing-module: [poetry|pdm|pipenv|pixi install|sync $]
exits:
  conda|mamba: {any: dependency}
errors:
  - pattern: version solving failed
    family: dependency
    example: Because shop depends on nopkg (^1.0) which doesn't match any versions, version solving failed.
  - pattern: changed significantly since
    family: state
    example: pyproject.toml changed significantly since poetry.lock was last generated. Run `poetry lock` to fix the lock file.
  - pattern: could not find a pyproject\.toml
    family: path
    kind: wrong-folder
    example: Poetry could not find a pyproject.toml file in /srv or its parents
  - pattern: packagesnotfounderror
    family: dependency
    example: 'PackagesNotFoundError: The following packages are not available from current channels:'
