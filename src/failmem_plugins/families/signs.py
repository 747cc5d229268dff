"""The phrases in which many programs say that they failed, by family and kind of error.

What only one tool says belongs in its tool file. Each entry here is a regular expression for a line
in lower case, and ` | ` or a line break parts them. It is looked up by its plain words, so it needs
one that is rarer than `not` or `is`. A group holds whole words, with `\\s` for a space. Named
groups are facts. The first entry that matches counts, so one with a group stands before its like.
"""

SIGNS = {
    ("instrument", ""): r"""
broken pipe | brokenpipeerror | sigpipe | write epipe | msys2_arg_conv | unexpected token '?<.* json
invalid character '<' looking for beginning of value
""",
    ("lock", ""): r"""
\.lock'?: file exists | resource busy | text file busy | being used by another process | ebusy
could not lock | etxtbsy | deadlock detected | lock .* (acquired|held) | lock timeout | lock is held
(unable\sto|failed\sto|could\snot|couldn't|cannot|can't) (acquire|obtain|get|take) lock
(unable\sto|failed\sto|could\snot|couldn't|cannot|can't) (acquire|obtain|get|take) .* lock
(database|table|file|repository|directory|state) is locked | locked by (another|process|pid|user)
waiting (for|to) (\w+\s){0,3}lock(?![\w.-]) | to acquire (\w+\s){0,3}lock(?![\w.-])
another .* (is\salready\srunning|is\srunning|in\sprogress) | lock file .* exists
another (process|instance) .* (lock|using|running) | lockfile .* exists | already locked
is in use by another | is currently locked | lock not available | failed to lock | unable to lock
lock_not_available
""",
    ("ratelimit", ""): r"""
rate limit | rate limits | rate limited | rate-limit | rate-limited | ratelimit | ratelimiterror
rate_limit_error | rate_limit_exceeded | ratelimitexceeded | too many requests | toomanyrequests
overloaded_error | (is|are|currently|server|api) overloaded | insufficient_quota | quotaexceeded
exceeded .* quota | exceeded quota | (?<!disk\s)\bquota (has\sbeen\s)?(exceeded|exhausted|reached)
rate exceeded | resource_exhausted | (usage|weekly|daily|monthly|request) limit (reached|exceeded)
slowdown | limite (semanal|diario) | request was throttled
""",
    ("resource", ""): r"""
no space left | enospc | disk quota exceeded | disk full | disk is full | too many open files
emfile | address already in use | eaddrinuse | port .* in use | file too large | cannot fork
file size limit exceeded | cpu time limit exceeded | fork: (retry:\s)?resource temporarily
can't start new thread | unable to create (new\s)?native thread | too many connections | edquot
inotify .* limit | not enough (disk\s)?space | only one usage of each socket address
failed listening on port | insufficient (disk|storage|space) | no buffer space | out of disk space
ran out of (disk|space|inodes)
""",
    ("fatal", ""): r"""
segmentation fault | segfault | sigsegv | sigabrt | sigkill | sigbus | core dumped | bus error
out of memory | outofmemoryerror | memoryerror | oomkilled | cannot allocate memory | bad_alloc
memory allocation of .* failed | maximum call stack | recursionerror | stack overflow | sigill
stackoverflowerror | overflowed its stack | double free | illegal instruction | abort trap
floating point exception | ^killed(:\s9)?$ | \d killed(\s\s|:|$) | zsh: killed | signal: killed
killed by signal | exit (code|status):? 13[4789]\b | exited with (code\s|status\s)?13[4789]\b
memory exhausted | \d aborted\s\s | unable to allocate | corrupted (top|size|double)
trace/bpt trap | outofmemoryexception | (?<!or\s)access violation | exc_bad_access
""",
    ("transient", "unreachable"): r"""
connection refused | econnrefused | connectionrefusederror | connectionrefused | conexao recusada
could not resolve (host|proxy|hostname) | name resolution | name or service not known | enotfound
eai_again | no such host | nodename nor servname | unknownhostexception | failed to lookup address
network is unreachable | no route to host | enetunreach | ehostunreach | host is down | dns error
(cannot|can't|couldn't|could\snot|unable\sto|failed\sto) connect to | connection .* was refused
connectexception | connecterror | error connecting to | temporary failure resolving
err_connection_refused | failed to establish a new connection | cluster unreachable
connection appears to be offline | actively refused | cannot resolve host | could not be reached
""",
    ("transient", ""): r"""
connection reset | econnreset | connectionreseterror | timed out(?!\sin\s\d) | etimedout
timeouterror | readtimeout | connecttimeout | sockettimeoutexception | i/o timeout | socket hang up
deadline exceeded | handshake timeout | bad gateway | service unavailable | gateway timeout
gateway time-out | internal server error | connection (closed|aborted|lost|broken) | fetch failed
remote end (hung|closed) | server closed the connection | max retries exceeded | apiconnectionerror
temporarily unavailable(?<!resource\stemporarily\sunavailable) | stream error: stream
currently unable to handle the request | connection error | tls connect error
network connection was lost
""",
    ("config", "sandbox"): r"""
operation not permitted | eperm | read-only file system | erofs
(denied|blocked|refused) by (the\s)?sandbox | sandbox (denied|blocked|violation)
""",
    ("config", "denied"): r"""
permission denied(?!\s\(publickey) | permissionerror | eacces | access is denied
""",
    ("config", "missing-variable"): r"""
unbound variable | parameter (null\sor\s)?not set | variable "(?P<variable>\w+)" is not set
environment variables? .*(not\s(set|found|defined)|missing|required|must\sbe|unset|empty)
(missing|set|undefined|requires?) .*\benvironment variable | missing .*\benv vars?\b
is not set(?!,\sthen) | must be set | nao definid[ao] | required variable
""",
    ("config", ""): r"""
permission denied | (?<!pull\s)access denied | accessdenied | accessdeniedexception | unauthorized
403:? forbidden | is forbidden | \(forbidden\) | authentication (failed|required|error)
authenticationerror | (invalid|incorrect|missing|no) api key | invalid_api_key | bad credentials
(invalid|incorrect|missing|no) api_key | (invalid|missing|no|locate|valid) credentials | auth login
could not read (username|password) | not logged in | not authenticated | not authorized | x509:
must be logged in | login required | token (has\s|is\s)?(expired|invalid|revoked) | are you root
(invalid|expired) token(?!\s['"`]) | password is required | database \S+ does not exist
unknown database | must be (run\sas\s)?root | certificate verify failed | certificate problem
self[\s-]signed certificate | certificate has expired | local issuer certificate | unknownissuer
not configured | (invalid|missing|bad|no) config(?!\.) | configuration error | config error
(invalid|missing|bad|no) configuration(?!\sfile) | toml parse error | yamlexception | yaml: line
failed to (load|parse) .*(config|configuration|\.toml|\.ya?ml) | required scope | is not trusted
are not trusted | not a tty | permission_denied | unauthenticated | must be run with sudo
insufficient (permissions?|privileges?|scopes?) | does not have (permission|access) | non tty
(?<!or\syou\s)do not have (permission|access) | superuser privilege | yaml load error
additional (property|properties) .* not allowed | mapping values are not allowed | not a terminal
requires approval | policy prohibits | invalidconfigerror | found in configuration
""",
    ("dependency", "missing-program"): r"""
(?<![^\s:])(?P<program>[^\s:]++): command not found(?!:) | command not found: (?P<program>\S+)
\d: (?!source:|\[\[:|pushd:|shopt:|declare:|function:)(?P<program>[^\s:/]++): not found
command not found | not recognized as | executable file not found | executable .* not found
command ["'`]\S+ not found | env: '?(?P<program>[^\s':]+)'?: no such file | failed to spawn
(?P<program>[^\s:/]*/[^\s:]+): \S+: bad interpreter | cannot spawn
(?P<program>[^\s:]+): bad interpreter
cannot run program | could not locate executable
""",
    ("dependency", "missing-module"): r"""
no module named '?(?P<module>[\w.]+) | modulenotfounderror | module not found(?!.*\s('\.|"file:))
cannot find (module|package) ["'`](?P<module>(?![./]|\w:\\)[^"'`\s]+|\S*node_modules/[^"'`\s]+)
cannot find module(?!\s["'`]([./]|\w:\\)) | cannot find package | failed to resolve import "(?!\.)
no such module | could not resolve "(?!\.) | can't resolve '(?!\.) | cannot load such file
""",
    ("dependency", "wrong-version"): r"""
requires (python|go|node|rustc|ruby) .*\d | engine .* is incompatible | version .* is not installed
""",
    ("dependency", ""): r"""
required file not found | bad interpreter
importerror(?!.*(circular|relative\simport|while\s))
could not find a version | no matching (distribution|version|package) | conflicting dependencies
(?<!\S)(?P<package>\S++) was not found in the .*(registry|package|cache) | is not installed
could not resolve (dependency|dependencies) | unable to resolve dependency | not installed for
isn't installed | library not (found|loaded) | cannot open shared object | package not found
while loading shared libraries | unknown revision(?!\sor\spath) | exec format error | please install
(artifacts?|dependencies) could not be resolved | failed to query available provider
nao encontrado | missing packages | missing dependency | could not resolve all | framework not found
unable to find package | couldn't find (package|any\sversions) | could not find class
unable to find image | couldn't be located | is being deprecated
""",
    ("state", ""): r"""
merge conflict | (unstaged|uncommitted) changes | \[remote rejected\] | already exists | file exists
eexist | fileexistserror | directory not empty | enotempty | alreadyexists | duplicate key
unique constraint | duplicate entry | foreign key constraint | no such (table|column) | is corrupt
(relation|column|schema|type|index) \S+ does not exist | table \S+ doesn't exist | is corrupted
pending migrations | checksum mismatch | did not match$ | checksums? did not match | ^\S+: failed$
integrity check failed | crc (error|failed|check) | not in \w+ format | is not running | out of sync
lockfile .* (?P<stale>needs) to be updated | lock file .* (updated|update)
lockfile .* (updated|frozen|date) | already been (applied|merged|taken|used)
violates .* constraint | working (tree|directory) (is\s)?(dirty|not\sclean)
file format not recognized
""",
    ("usage", "bad-flag"): r"""
(unknown|unrecognized|unrecognised|invalid|illegal|unsupported|bad|unexpected) option
(unknown|unrecognized|unrecognised|invalid|unexpected) options | no such option | unknown switch
(unknown|unrecognized|invalid|unexpected) flag | unknown shorthand flag | option .* is unknown
flag provided but not defined | (unknown|unrecognized|unexpected|extra) argument | wasn't expected
(unknown|unrecognized|unexpected) arguments | unknown (primary|predicate|compiler\soption)
not expected in this context
""",
    ("usage", "bad-subcommand"): r"""
(unknown|unrecognized|invalid) command | (unknown|unrecognized|invalid) subcommand | no such command
is not a \S+ command | no such subcommand | unknown (lifecycle|tool|task|target) | missing script
script not found | no task \S+ found | task \S+ not found | could not find task
command \S+ not found in | no rule to make target
""",
    ("usage", "bad-value"): r"""
invalid choice | invalid value .* for | invalid (number|date|mode|time\sinterval|reference\sformat)
unknown (operand|parameter) | unsupported protocol | no \w+ (target|targets) (named|found)
""",
    ("usage", "shell"): r"""
no matches found: (?P<glob>\S+) | (read-only|readonly) variable | syntax error near unexpected
parse error near | while looking for matching | bad substitution | bad pattern | ambiguous redirect
not a valid identifier
""",
    ("usage", ""): r"""
arguments (are\srequired|were\snot\sprovided) | required (flag|option|argument|parameter)
missing (\w+\s)?(operand|argument|option|parameter|script|subcommand) | extra operand
too many arguments$ | flag needs an argument | accepts .*\d arg\(s\) | expected one argument
requires (an\s|a\s|at\sleast\s|exactly\s)(\d+\s)?(arg|value|parameter) | a value is required
wrong number of arguments for | cannot be used (with|together|multiple) | not allowed with argument
mutually exclusive | must specify | must be (specified|provided) | must provide | syntax error near
syntax error: | syntax error, unexpected | syntax error at or near | ": syntax error | unmatched \S
operator expected | integer expression expected | unexpected operator | \[: missing | no tests found
argument list too long | error parsing regexp? | invalid regular expression | are the same file
subcommand wasn't specified | parameter cannot be found
""",
    ("path", "wrong-folder"): r"""
no \S*(\.toml|\.json)\S* (was\s)?found | no configuration files? (provided|found)?$
no configuration file provided | no configuration files | not a \w+ repository
""",
    ("path", "missing-path"): r"""
no such file | enoent | filenotfounderror | filenotfoundexception | nosuchfileexception
file or directory not found | file not found | cannot find the (path|file) | cannot find path
cannot find module ["'`]([./]|\w:\\) | can't cd to | directory nonexistent | directory not found
(path|file|directory|folder|cwd) .* does not exist | did not match any (file|files) | cannot stat
no files matching | can't open file | can't read file | "/\S*": not found
""",
    ("path", ""): r"""
enotdir | not a directory | is a directory | eisdir | can't find file to patch
repository \S+ not found | repository not found
""",
    ("code", ""): r"""
circular import | failed to compile | compilation failed | type error: | compilation errors
type checking failed
""",
}

# What kind of line a line is, whatever it says. The first kind that fits is its kind.
SHAPES = {
    # A test runner's count or verdict.
    "red": r"""
^(=+\s)?(\d+\s\w+,\s)*[1-9]\d* failed(,|\sin\s|$|\s=) | ^(=+\s)?(\d+\s\w+,\s)*[1-9]\d* errors in \d
^(=+\s)?(\d+\s\w+,\s)*1 error in \d | ^(tests?|test\ssuites|test\sfiles):?\s(.*\s)?[1-9]\d* failed
^failed \((failures|errors)= | ^[1-9]\d* fail$ | ^[1-9]\d* failing$ | ^(#|ℹ) fail [1-9]
^test result: failed | ^fail\s+\S+\s+[\d.]+\w$ | tests run: \d+, failures: (0,\serrors:\s)?[1-9]
\d examples, [1-9]\d* (failures?) | tests completed, \d+ failed | ^failed! +- failed: +[1-9]
^done \d+ tests.* [1-9]\d* (failures?) | ^result: fail$ | tests failed out of \d
^tests: \d+, assertions: \d+, (errors|failures):
\d assertions, (0\sfailures,\s)?[1-9]\d* (failures|errors)
\d tests, (with\s)?[1-9]\d* (failures?) | ^there were failing tests | there are test failures
\d passed\b.*\s[1-9]\d* failed\b | \b[1-9]\d* failed\b.*\d passed\b
""",
    "green": r"""
^(=+\s)?[1-9]\d* passed\b(?!.*(failed|error)) | ^(tests?|test\sfiles):?\s+\d+ passed | ^0 fail$
^test result: ok | ^ok(\s\(.*\))?$ | ^(#|ℹ) fail 0 | ^\d+ passing\b | build success
build successful | ^pass$ | ^ok\s+\S+\s+([\d.]+s|\(cached\))
""",
    # The name of a test that failed.
    "test": r"""
^failed (?P<test>\S+::\S+) | ^error (?P<test>\S+::\S+) | ^--- fail: (?P<test>\S+)
^fail: (?P<test>\w+) \( | ^error: (?P<test>test\w*) \( | ^\(fail\) (?P<test>[^\[]+)
^fail\s+(?P<test>\S+\.\w+\s>.*) | ^fail\s+(?P<file>\S+\.\w+)$ | ^not ok \d+ (?P<test>.*)
^---- (?P<test>\S+) stdout ----$ | ^test (?P<test>\S+) \.\.\. failed
^(?P<test>.+?) \.\.\. failed \(\d+m?s\) | ^\[error\] (?P<test>\S+) .*<<< (failure|error)
""",
    # A compiler's or linter's count of what it found.
    "tally": r"""
^found [1-9]\d* (errors?)\b(?!.*\s0\sremaining) | ^[1-9]\d* error(\sgenerated\.)?$
^[1-9]\d* errors(\sgenerated\.)?$ | ^[1-9]\d* issues:$ | \d problems \([1-9] | 1 problem \(1 error
were emitted while | ^found [1-9]\d* problems | would be reformatted | code style issues found
\.\.\.failed$
""",
    # Words in these do not count. That goes for what a shell's start-up files print, too.
    "aside": r"""
^passed\b | \spassed(\s+\[.*\])?$ | ^\(pass\) | ^--- pass: | ^--- skip: | ^=== run\b | ^ok\s
\.\.\. ok$ | ^skipped\b | ^xfail\b | ^# subtest: | ^hint: | ^help: | ^tip: | ^(=\s)?note: | :\snote:
^=\shelp: | ^(\S+\s){0,3}\W?warning\b(?!:\sretrying) | ^(\S+\s){0,4}\W?warn\b
^(\S+\s){0,3}\W?info\W*\s | ^(\S+\s){0,3}\W?debug\W*\s | ^npm notice | ^deprecated:
^at \S+.*(:\d+|\)$) | ^file "[^"]+", line \d+ | ^warnings\.warn\( | ^shell cwd was reset
^\S*/\.zshrc: | ^\S*/\.zshenv: | ^\S*/\.zprofile: | ^\S*/\.bashrc: | ^\S*/\.bash_profile:
^\S*/\.profile: | ^\S*/shell-snapshots/ | alias:(\d+:)? --: not found
^\w+\.go:\d+:\s | ^symbol:\s | ^location:\s | ^exit code:? 0$ | ^\(no output\)$ | ^found 0 errors
\.\.\.(\(.*\))?passed$ | \.\.\.(\(.*\))?skipped$ | ^found \d+ .* 0 remaining
""",
    # What a test expected and what it got are its own words, not the cause.
    "assertion": r"""
^(e\s+)?assert\b | assertionerror | assertionfailederror | ^assertion .*failed | ^e\s+failed:
^(error:\s)?expect\( | ^expected:\s | ^received:\s | ^expected values to | assertion failed
^error trace: | comparisonfailure | ^\w+: expected .* (but|got)\b | ^failure/error:
""",
    # It only passes on that something before it failed.
    "echo": r"""
^make(\[\d+\])?: \*\*\* .* error \d+ | ^error: script .* exited with code | elifecycle
command failed with exit code | ^error: could not compile | ^error: aborting due to
^exit status [1-9]\d*$ | ^exit(\scode)?:? [1-9]\d*$ | ^collect2: error | ^error: test failed
a complete log of this run | ^error: failed to push some refs | error task failed | ^fail$
^npm (error|err!) (code|errno|syscall|path|command|workspace|location|lifecycle)\b
^error:? .*run failed | ^error: command .* exited \(\d+\) | build failure$ | ^failure: build failed
\[error\] (->\s\[help|to\ssee|re-run|for\smore|\[help|compilation\serror)
^fail\s+\S+ \[(build|setup)\sfailed | ^traceback \(most recent | ^error collecting | ^begin failed
^-- configuring incomplete | ^rake aborted | ^\(see  | ^(tar|xargs): exiting with
^husky - .* failed | err_pnpm_recursive_run_first_fail | ^failed: +\S+#\S+$
exited with code [1-9]\d*$ | ^build failed in \d | ^execution failed for task \S+$
^\* what went wrong:$
^please make sure you have the correct access | ^and the repository exists
^parsererror:$ | ^\+ categoryinfo | ^\+ fullyqualifiederrorid
rails aborted | ^error: recipe \S+ failed | did not complete successfully | ^\* try:$
""",
    # It points to the tool's help, as tools do after a wrong command line.
    "help": r"""
^usage: | for usage | (try|see|run|use)\s.*\s--?help\b | ^for more information, try | ^for help, run
^did you mean(?!:$)
""",
}

# A sign that ends so names a symptom that has many causes, so any other word on the cause beats it.
VAGUE = (
    *("connect to", "error connecting to", "cluster unreachable", "timed out", "fetch failed"),
    *("max retries exceeded", "connection error", "connecterror", "connection closed", "500"),
    *("internal server error", "remote end hung", "does not exist", "file not found", "400"),
    *("[remote rejected]", "must specify", "must provide", "please install", "failed to lock"),
    *("is not running", "tls connect error", "422", "is forbidden", "(forbidden)"),
    *("failed to query available provider", "could not resolve all", "unable to find image"),
)

# The status of an HTTP answer, where a line shows that the number is one.
STATUSES = {
    **dict.fromkeys(["401", "403", "407"], "config"),
    **dict.fromkeys(["404", "410"], "path"),
    **dict.fromkeys(["400", "405", "422"], "usage"),
    **dict.fromkeys(["408", "500", "502", "503", "504"], "transient"),
    **dict.fromkeys(["429", "529"], "ratelimit"),
    "409": "state",
    "423": "lock",
}

# What an exit status says of any program. Above 128, or below 0, it is a signal's number.
EXIT_CODES: dict[int | None, str] = {
    **dict.fromkeys([132, 134, 135, 136, 137, 138, 139, -4, -6, -7, -8, -9, -11], "fatal"),
    **dict.fromkeys([141, -13], "instrument"),
    **dict.fromkeys([152, 153], "resource"),
    **dict.fromkeys([127, 9009], "dependency"),  # the second is cmd's
    64: "usage",
    124: "transient",
    126: "config",
}

# Behind a pipe, these say that what came down it was not the data that was asked for.
UNPARSED = ("parse error: invalid", "expecting value: line 1 column 1", "is not valid json")

# Output with none of these is not read at all, unless the exit status says that it failed.
ALARMS = (
    *("err", "fail", "fatal", "not ", "no ", "n't ", "denied", "usage", "invalid", "unknown"),
    *("unrecognized", "illegal", "unable", "panic", "exception", "conflict", "unmatched"),
    *("bad ", "***", "read-only", "killed", "segmentation", "is a directory", ".go:", "missing"),
    *("must ", "should ", "require", "forbidden"),
    *(
        "sed: ",
        "sh: ",
        "commit-msg",
        "pre-commit",
        "pre-push",
        "timed out",
        "unbound",
        "ignored by",
    ),
)
