# pip and pipx.
options: [pip -r|-c|--requirement]
launchers: [pipx run]
looks: [pip list|show|freeze|check|index]
prepares: [pip|pipx install]
installs: [pip|pipx install, pipx run]
equivalents:
  - [pip install, uv pip install]
  - [pip list|show|freeze, uv pip list|show|freeze]
remedies:
  missing-module: [pip install -e|-r]
  sandbox: [PIP_CACHE_DIR=*]
exits:
  pip show: {1: benign}
  pipx: {any: dependency}
errors:
  - pattern: externally-managed-environment
    family: config
    example: 'error: externally-managed-environment'
  - pattern: resolutionimpossible
    family: dependency
    example: 'ERROR: ResolutionImpossible: for help visit https://pip.pypa.io/en/latest/topics/dependency-resolution/'
  - pattern: requires a different python
    family: dependency
    kind: wrong-version
    example: 'ERROR: Package ''shop'' requires a different Python: 3.9.6 not in ''>=3.11'''
  - pattern: do not match the hashes
    family: state
    example: 'ERROR: THESE PACKAGES DO NOT MATCH THE HASHES FROM THE REQUIREMENTS FILE.'
  - pattern: invalid requirement
    family: usage
    example: 'ERROR: Invalid requirement: ''requests=2.0'''
  - pattern: neither 'setup\.py' nor|does not appear to be a python project
    family: path
    kind: wrong-folder
    example: 'ERROR: Directory ''.'' is not installable. Neither ''setup.py'' nor ''pyproject.toml'' found.'
