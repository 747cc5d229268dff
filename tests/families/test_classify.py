import json
import subprocess
import sys
from pathlib import Path

import pytest

from failmem import classify

TRACEBACK = 'Traceback (most recent call last):\n  File "app.py", line 3, in <module>\n    main()\n'
RED = "FAILED tests/test_a.py::test_a - {}\n=== 1 failed, 3 passed in 0.1s ===\n"
TERRAFORM = (
    '│ Error: Unsupported argument\n│\n│   on main.tf line 5, in module "a":\n│    5:   x = 1\n│\n'
    '│ An argument named "{}" is not expected here.\n'
)
STAGED = Path(__file__).parents[2] / "benchmarks" / "staged"


def failure(output, command="./run", exit_code=1):
    return classify(command, exit_code=exit_code, output=output)


@pytest.mark.parametrize(
    ("family", "line"),
    [
        ("usage", "error: unknown option `no-hooks'"),
        ("usage", "(eval):1: no matches found: --include=*.ts"),
        ("usage", 'sed: 1: "notes.txt": extra characters at the end of n command'),
        ("usage", "date: illegal option -- d"),
        ("fatal", "Unhandled exception: access violation reading location 0x00000000"),
        ("usage", "stat: illegal option -- c"),
        ("usage", "head: illegal line count -- -1"),
        ("usage", "bash: line 1: declare: -A: invalid option"),
        ("usage", "sh: 1: source: not found"),
        ("path", "fatal: not a git repository (or any of the parent directories): .git"),
        ("path", "fatal: pathspec 'cli/a.ts' did not match any files"),
        ("path", "Error: Cannot find module './build/index.js'"),
        ("path", "find: ‘src’: No such file or directory"),
        ("dependency", "ModuleNotFoundError"),
        ("dependency", "make: ruff: No such file or directory"),
        ("dependency", "zsh: command not found: timeout"),
        ("dependency", "main.c:8:10: fatal error: zmq.h: No such file or directory"),
        ("dependency", "dyld[41]: Library not loaded: /opt/homebrew/lib/libpq.5.dylib"),
        ("dependency", "xcrun: error: invalid active developer path (/Library/Developer)"),
        ("config", "curl: (22) The requested URL returned error: 403"),
        ("config", "touch: /usr/bin/a: Operation not permitted"),
        ("config", "UnicodeEncodeError: 'ascii' codec can't encode character '\\xf1'"),
        ("code", "src/a.ts(401,24): error TS2339: Property 'quota' does not exist on type 'A'."),
        ("code", './main.go:2:27: cannot use "permission denied" as int value'),
        ("code", "SyntaxError: f-string: unmatched '('"),
        ("code", "ImportError: cannot import name 'a' from 'shop.cart' (/srv/shop/cart.py)"),
        ("state", "CONFLICT (content): Merge conflict in timeout.py"),
        ("state", "the cache is corrupted"),
        ("lock", "fatal: index.lock exists"),
        ("transient", "ENOTFOUND"),
        ("transient", "TimeoutError"),
        ("transient", "Conexão recusada"),
        ("ratelimit", "HTTP 403: API rate limit exceeded"),
        ("resource", "OSError: [Errno 48] Address already in use"),
        ("fatal", "Exit code 137"),
        ("fatal", "Killed: 9"),
        ("instrument", "comm: file 1 is not in sorted order"),
        ("unknown", "took 42900ms"),
        ("unknown", "stopped at line 403"),
        ("unknown", "widget exploded"),
    ],
)
def test_a_line_gives_its_family(family, line):
    found = failure(line)
    assert (found.failed, found.family, found.key_line) == (True, family, line)


@pytest.mark.parametrize(
    ("family", "command", "output"),
    [
        ("usage", "acme ship --fast", "acme: `--fast` is not valid here"),
        ("usage", "acme ship", "ship what?\nUsage: acme ship NAME"),
        ("usage", "acme run docs", "error: task 'docs' is not defined"),
        ("path", "acme load a/b.csv", "error: could not read a/b.csv"),
        ("config", "acme ship", "error: region was not found"),
        ("config", "acme ship", "error: expected `]`\n --> acme.toml:7:14"),
        ("code", "acme build", "error: expected `;`\n --> src/main.acme:7:14"),
        ("config", "acme ship", "ACME_DSN is required"),
        ("dependency", "acme add left-padd", "error: GET http://registry/left-padd - 404"),
        ("dependency", "acme build", "error: plugin 'lint' is missing"),
        ("state", "acme use prod", "error: workspace 'prod' is not available"),
        ("unknown", "acme ship", "error: no such branch\nerror: no such package"),
        ("state", "acme ship", "error: the package has no such branch"),
        (
            "state",
            "acme rm",
            "An error occurred (NoSuchBucket) when calling the GetPolicy operation",
        ),
        ("state", "docker rm db", "Error response from daemon: container is paused"),
        ("config", "acme ship", "ERR_ACME_NOT_AUTHENTICATED"),
        ("config", "acme ship", "Error: failed to download plugin: please sign in"),
        ("transient", "acme ship", "Error: it broke\nPlease check your internet connection."),
        ("dependency", "acme ship", "acme: couldn't find any of the plugins 'a', 'b'"),
        ("usage", "acme purge", "error: that is risky\nhint: pass --force to go on"),
        ("code", "npx eslint .", "Something is amiss"),
        ("unknown", "npx acme .", "Something is amiss"),
        ("unknown", "./check.sh", "extra.js should not exist after a rewind"),
    ],
)
def test_a_tool_that_no_entry_knows_is_read_by_its_grammar(family, command, output):
    assert failure(output, command).family == family


@pytest.mark.parametrize(
    ("family", "output"),
    [
        ("code", RED.format("AssertionError: connection refused")),
        ("code", RED.format("FileNotFoundError: no such file")),
        ("code", RED.format("TimeoutError: timed out")),
        ("code", "--- Captured log call ---\nError: permission denied\n=== x ===\n" + RED),
        ("code", "--- FAIL: TestA (0.0s)\n    a_test.go:3: connection refused\nFAIL\n"),
        ("code", "not ok 1 - retries on ECONNRESET\n# fail 1\n"),
        ("code", f"a.py:6: UserWarning: rate limit is near\n{TRACEBACK}ZeroDivisionError: x"),
        ("code", f"{TRACEBACK}KeyError: 'name'"),
        ("code", f"{TRACEBACK}    raise PermissionError()\nshop.Refused: no"),
        ("config", f"{TRACEBACK}  File \"<frozen os>\", line 679, in __getitem__\nKeyError: 'A'"),
        ("dependency", RED.format("ModuleNotFoundError: No module named 'numpy'")),
        ("config", "Unable to connect to the server: it asked for credentials (Unauthorized)"),
        ("config", "TypeError: fetch failed\n  [cause]: Error: self-signed certificate"),
        ("transient", "could not connect to server: No such file or directory"),
        ("transient", "ssh: timed out\nPlease make sure you have the correct access rights"),
        ("config", f"{TRACEBACK}acme.errors.ClientError: no access token was given"),
        ("code", f"{TRACEBACK}RuntimeError: Settings already configured."),
        ("code", f"{TRACEBACK}TypeError: login() takes no access token"),
        ("config", "* What went wrong:\nA problem occurred.\n> SDK location not found.\n* Try:"),
        ("code", "C:\\src\\A.cs(3,9): error CS0103: The name 'lock' does not exist"),
        ("dependency", "/sdk/Sdk.targets(5,5): error NETSDK1073: 'A' was not recognized"),
        ("code", "PHP Fatal error:  Cannot modify readonly property in /a.php on line 3"),
        ("path", "stat /a/cart: directory not found\nFAIL\t./cart [setup failed]\nFAIL\n"),
    ],
)
def test_the_cause_counts_and_not_the_words_round_it(family, output):
    assert failure(output).family == family


@pytest.mark.parametrize(
    ("family", "command", "exit_code"),
    [
        ("fatal", "./app", 139),
        ("fatal", "./app", -9),
        ("transient", "timeout 5 ./app", 124),
        ("transient", "curl -s localhost:8000", 7),
        ("unknown", "./app", 7),
    ],
)
def test_a_silent_failure_is_read_by_its_exit_status(family, command, exit_code):
    found = failure("", command, exit_code)
    assert (found.failed, found.family, found.key_line) == (True, family, "")


def test_an_error_page_piped_into_a_parser_is_the_instruments_fault():
    output = "parse error: Invalid numeric literal at line 1, column 23"
    assert failure(output, "curl -s $URL | jq .jobs", 4).family == "instrument"


@pytest.mark.parametrize("place", [0, 7_000, 20_000])
def test_the_key_line_is_found_anywhere_in_a_long_output(place):
    lines = [f"step {number}: built, errors=0" for number in range(20_000)]
    lines.insert(place, "\x1b[31msh: 1: protoc: not found\x1b[0m\r")
    assert failure("\n".join(lines)).key_line == "sh: 1: protoc: not found"


@pytest.mark.parametrize(
    ("same", "one", "other"),
    [
        (True, "bash: line 1: rg: command not found", "(eval):3: command not found: rg"),
        (False, "bash: rg: command not found", "bash: fd: command not found"),
        (True, "E   ModuleNotFoundError: No module named 'a'", "/bin/python: No module named a"),
        (True, "cat: /tmp/tmpab12cd/a.csv: Is a directory", "cat: /srv/x/a.csv: Is a directory"),
        (False, "cat: a.csv: Is a directory", "cat: b.csv: Is a directory"),
        (True, "error: db:5432: Connection refused", "error: db:6543: Connection refused"),
        (False, "error: db:5432: Connection refused", "error: api:5432: Connection refused"),
        (False, "error: HTTP 502", "error: HTTP 503"),
        (True, "a.ts(1,7): error TS2322: Bad type.", "a.ts:18:7 - error TS2322: Bad type."),
        (False, "a.ts(1,7): error TS2322: Bad type.", "a.ts(1,7): error TS2345: Bad type."),
        (True, "zsh: no matches found: a/[id].ts", "zsh: no matches found: b/[slug].ts"),
        (False, "zsh: no matches found: a/[id].ts", "zsh: no matches found: --include=*.ts"),
        (True, "docker: Cannot connect to the daemon", "Cannot connect to the daemon"),
        (True, 'pods "web-7d9f8b6c5-x2k4p" not found', 'pods "web-55fcbd9f4d-qzwrt" not found'),
        (False, 'pods "web-7d9f8b6c5-x2k4p" not found', 'pods "api-7d9f8b6c5-x2k4p" not found'),
        (True, "rate limit (req_011CTxa9Lm2Qz8Yp)", "rate limit (req_011CUb7RkW3nVd5H)"),
        (True, "HTTP 502, id 1741:4C3C:19A0E:64BABFF9", "HTTP 502, id E569:59E9:2911772:60FD6CB3"),
        (True, "HTTP 502, request id: Zk3hPq0aLx9=", "HTTP 502, request id: mTTwqBvnKoo="),
        (True, "error: timed out after 1m30s", "error: timed out after 450ms"),
        (True, "Mon Dec 28 10:01:02 disk full", "Fri Jan  1 09:00:00 disk full"),
        (True, "2026-01-02T10:01:02.1Z disk full", "2027-03-04T01:00:59+01:00 disk full"),
        (True, "dial [::1]:80: connection refused", "dial 127.0.0.1:80: connection refused"),
        (True, "write a: only 1.5 GB, disk full", "write a: only 300MB, disk full"),
        (
            True,
            "rm: /tmp/build-Xk3fQa: Permission denied",
            "rm: /tmp/build-p0ZZtr: Permission denied",
        ),
        (False, "rm: /tmp/cache: Permission denied", "rm: /tmp/build: Permission denied"),
        (True, "GET https://a.io/x?sig=k3j: HTTP 403", "GET https://a.io/x?sig=zzq&t=b: HTTP 403"),
        (False, "GET https://a.io/x: HTTP 403", "GET https://b.io/x: HTTP 403"),
        (True, "C:\\A B\\x\\a.txt: Access is denied", "D:\\w\\a.txt: Access is denied"),
        (False, "error: no such table: users_v2", "error: no such table: users_v3"),
        (False, "error: unknown option --sha256sum", "error: unknown option --sha512sum"),
        (False, TERRAFORM.format("ami"), TERRAFORM.format("zone")),
        (False, "Error: it failed:\n  the left widget", "Error: it failed:\n  a gadget"),
        (True, "./a.go:2:5: undefined: b", "vet: ./a.go:7:1: undefined: b"),
        (True, RED.format("assert 1 == 2"), RED.format("assert 3 == 2")),
        (False, RED.format("assert 0"), RED.format("assert 0").replace("::test_a", "::test_b")),
    ],
)
def test_repeats_share_a_fingerprint_and_near_twins_do_not(same, one, other):
    assert (failure(one).fingerprint == failure(other).fingerprint) is same


def test_a_line_of_progress_marks_is_cut_to_its_cause():
    one, other = (
        failure("push failed: " + "| Uploading.../ Uploading..." * turns + "Connection reset")
        for turns in (12, 90)
    )
    assert (one.key_line, one.fingerprint) == ("Connection reset", other.fingerprint)


@pytest.mark.parametrize("label", ["@a/b:test: ", "a/b test: ", "[test] ", "web-1  | ", "#8 0.41 "])
def test_a_task_runners_labels_change_nothing(label):
    lines = ["(pass) a > is not configured", "(fail) a > adds [1ms]", "1 pass", "1 fail"]
    assert failure("".join(f"{label}{line}\n" for line in lines)) == failure("\n".join(lines))


def test_failures_that_say_nothing_are_told_apart_by_their_commands():
    assert failure("", "./a").fingerprint != failure("", "./b").fingerprint


@pytest.mark.parametrize("name", ["first", "second", "third"])
def test_the_staged_failures_are_still_recognised(name):
    cases = map(json.loads, (STAGED / f"{name}.jsonl").read_text(encoding="utf-8").splitlines())
    right = [
        failure(case["output"], case["command"], case["exit_code"]).family
        in (case["family"], *case["also_ok"])
        for case in cases
    ]
    assert sum(right) / len(right) > 0.9


def test_a_plain_success_loads_neither_the_classifier_nor_the_shells_grammar():
    program = """if True:
        import sys, failmem
        assert not failmem.classify("make test", exit_code=0, output="error: no such file").failed
        print({"failmem_plugins.families.diagnosis", "tree_sitter"} & sys.modules.keys())
    """
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"


def test_an_sql_error_is_no_crash():
    line = "PDOException: SQLSTATE[42000]: Syntax error or access violation: 1064"
    assert failure(line).family != "fatal"


@pytest.mark.parametrize(("ending", "exit_code"), [("", 1), (" 2>&1 | tail -n 5", 0)])
@pytest.mark.parametrize(
    ("command", "line", "rest"),
    [
        (
            "git stauts",
            "git: 'stauts' is not a git command. See 'git --help'.",
            "\n\nThe most similar command is\n\tstatus",
        ),
        ("tool --fast", "tool: unknown option --fast, try 'tool --help'", ""),
        ("tool biuld", "tool: unknown command biuld. Did you mean build?", ""),
    ],
)
def test_a_cause_is_found_in_a_line_that_also_offers_help(command, line, rest, ending, exit_code):
    found = failure(line + rest, command + ending, exit_code)
    assert (found.failed, found.family, found.key_line) == (True, "usage", line)
