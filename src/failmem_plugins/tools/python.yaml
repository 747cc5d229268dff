# Python, and its linters and formatters.
options: [python -W|-X]
launchers: [python|py -m, coverage run -m]
looks: [json.tool]
checks:
  - mypy|pyright|basedpyright|ty|flake8|pylint|bandit|unittest|tox|nox|py_compile|compileall
  - ruff check
  - ruff format --check|--diff
  - black|isort --check|--check-only|--diff
prepares: [venv|virtualenv|black|isort, ruff format]
bypasses: [PYTHONHTTPSVERIFY|CURL_CA_BUNDLE|REQUESTS_CA_BUNDLE|SSL_CERT_FILE=*]
equivalents:
  - [python, py]
remedies:
  missing-module: [PYTHONPATH=*]
  sandbox: [RUFF_CACHE_DIR|MYPY_CACHE_DIR|MPLCONFIGDIR|PYTHONPYCACHEPREFIX|PRE_COMMIT_HOME=*]
  config: [PYTHONIOENCODING|PYTHONUTF8|LC_ALL|LANG=*]
exits:
  ruff|mypy|pyright|flake8|pylint|black|isort|bandit: {any: code}
errors:
  # Windows has stubs called python and python3 that only point to its Store.
  - pattern: python was not found; run without arguments
    family: dependency
    kind: missing-program
    example: Python was not found; run without arguments to install from the Microsoft Store
  - pattern: cannot find implementation or library stub
    family: dependency
    kind: missing-module
    example: 'error: Cannot find implementation or library stub for module named "yaml"  [import-not-found]'
  - pattern: '''(?P<codec>ascii|charmap)'' codec can''t (encode|decode)'
    family: config
    example: 'UnicodeEncodeError: ''ascii'' codec can''t encode character ''\xe9'' in position 3: ordinal not in range(128)'
  - pattern: tomldecodeerror|scannererror|yaml\.parser\.parsererror|yaml\.composer
    family: config
    example: 'yaml.scanner.ScannerError: while scanning a simple key'
  - pattern: fatal python error
    family: fatal
    example: 'Fatal Python error: Aborted'
  - pattern: would reformat
    family: code
    example: would reformat /srv/shop/cart.py
