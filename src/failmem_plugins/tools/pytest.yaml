# pytest.
options: [pytest -k|-m|-p|-c|-o|-n]
checks: [pytest|py.test]
bypasses: [pytest -k|--deselect|--lf|--last-failed|-W=ignore*|-p=no:warnings]
exits:
  pytest: {4: usage, 5: usage}
errors:
  - pattern: fixture '\w+' not found
    family: dependency
    kind: missing-module
    example: E       fixture 'mocker' not found
  - pattern: '(pytest|py\.test|__main__\.py|-c): error: unrecognized arguments: (.* )?(?P<flag>--cov|-n|--timeout|--asyncio|--benchmark|--reruns|--html|--dist)\b'
    family: dependency
    kind: bad-flag
    example: 'pytest: error: unrecognized arguments: --cov=shop'
  - pattern: wrong expression passed to
    family: usage
    example: 'ERROR: Wrong expression passed to ''-k'': a b: at column 3: expected end of input; got identifier'
  - pattern: no tests (ran|collected) in|^=+ \d+ deselected in
    family: usage
    example: no tests ran in 0.01s
  - pattern: '^error: not found:'
    family: path
    kind: missing-path
    example: 'ERROR: not found: /srv/shop/tests/test_cart.py::test_tax'
