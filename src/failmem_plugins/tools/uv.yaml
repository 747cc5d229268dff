# uv.
options: [uv|uvx --with|--python|-p|--extra|--group|--package|--project|--from|--env-file|-r]
folders: [uv --directory]
launchers: [uv run, uv tool run, uvx]
looks: [uv tree, uv pip list|show|freeze|check]
prepares: [uv sync|venv|lock, uv pip install|sync]
changes: [uv add|publish]
installs: [uv add, uv pip|tool install, uv|uvx --with|--from, uvx, uv tool run]
remedies:
  sandbox: [UV_CACHE_DIR=*]
  denied: [UV_CACHE_DIR=*]
  missing-module: [uv sync]
  missing-program: [uv sync]
errors:
  - pattern: no virtual environment found
    family: config
    example: 'error: No virtual environment found; run `uv venv` to create an environment, or pass `--system` to install into a non-virtual environment'
  - pattern: no solution found
    family: dependency
    example: 'No solution found when resolving dependencies:'
  - pattern: no interpreter found
    family: dependency
    kind: wrong-version
    example: 'error: No interpreter found for Python 3.14 in managed installations or search path'
  - pattern: 'failed to spawn: `(?P<program>[^`]+)`'
    family: dependency
    kind: missing-program
    example: 'error: Failed to spawn: `pytest`'
