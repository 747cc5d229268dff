"""What tools say when they fail, by family.

Each entry is a regular expression for a line in lower case; ` | ` or a line break parts them. It is
looked up by its plain words, so it needs one that is rarer than `not` or `is`. A group holds whole
words, with `\\s` for a space. Named groups are the failure's subject, and then alone make its
fingerprint. The first entry that matches counts, so one with a subject stands before its like.
"""

SIGNS = {
    "instrument": r"""
broken pipe | brokenpipeerror | sigpipe | write epipe | msys2_arg_conv | not in sorted order
is not sorted | cannot connect to [a-z]: resolve failed | input file is output file
failure writing output to destination | failed writing body | unexpected token '?<.* json
invalid character '<' looking for beginning of value
""",
    "lock": r"""
index\.lock(?!'?:\sno\s) | another git process | \.lock'?: file exists | resource busy
text file busy | being used by another process | could not lock | ebusy | etxtbsy
(unable\sto|failed\sto|could\snot|couldn't|cannot|can't) (acquire|obtain|get|take) lock
(unable\sto|failed\sto|could\snot|couldn't|cannot|can't) (acquire|obtain|get|take) .* lock
(database|table|file|repository|directory|state) is locked | sqlite_busy | deadlock detected
waiting (for|to) (\w+\s){0,3}lock(?![\w.-]) | error acquiring the state lock
lock .* (acquired|held) | lock timeout | lock wait timeout | lock is held
locked by (another|process|pid|user) | another .* (is\salready\srunning|is\srunning|in\sprogress)
another (process|instance) .* (lock|using|running) | lock file .* exists | lockfile .* exists
parallel golangci-lint is running | deadlock found | already locked | could not get lock
timeout waiting to lock | is in use by another | another operation .* in progress
has already locked | is currently locked | lock not available | failed to lock | unable to lock
lock_not_available | to acquire (\w+\s){0,3}lock(?![\w.-])
""",
    "ratelimit": r"""
rate limit | rate limits | rate limited | rate-limit | rate-limited | ratelimit | ratelimiterror
rate_limit_error | rate_limit_exceeded | ratelimitexceeded | too many requests | toomanyrequests
overloaded_error | (is|are|currently|server|api) overloaded | insufficient_quota | e429
exceeded .* quota | exceeded quota | (?<!disk\s)\bquota (has\sbeen\s)?(exceeded|exhausted|reached)
throttlingexception | rate exceeded | resource_exhausted
(usage|weekly|daily|monthly|request) limit (reached|exceeded) | slowdown | limite (semanal|diario)
err_pnpm_fetch_429 | requestlimitexceeded | abuse detection | request was throttled | quotaexceeded
""",
    "resource": r"""
no space left | ports are not available | enospc | disk quota exceeded | disk full | disk is full
too many open files
emfile | address already in use | eaddrinuse | port is already allocated | port .* in use
file too large | file size limit exceeded | cpu time limit exceeded
fork: (retry:\s)?resource temporarily | can't start new thread
unable to create (new\s)?native thread | cannot fork | too many clients | too many connections
remaining connection slots | inotify .* limit | not enough (disk\s)?space
limit for number of file watchers | only one usage of each socket address | failed listening on port
insufficient (disk|storage|space) | no buffer space | edquot | out of disk space
ran out of (disk|space|inodes) | available, non-overlapping
""",
    "fatal": r"""
segmentation fault | segfault | sigsegv | sigabrt | sigkill | sigbus | core dumped | bus error
out of memory | outofmemoryerror | memoryerror | oomkilled | cannot allocate memory | bad_alloc
memory allocation of .* failed | maximum call stack | recursionerror | stack overflow
stackoverflowerror | overflowed its stack | stack level too deep | stack smashing | double free
goroutine stack exceeds | illegal instruction | abort trap | floating point exception
^killed(:\s9)?$ | \d killed(\s\s|:|$) | zsh: killed | signal: killed | killed by signal
exit (code|status):? 13[4789]\b | exited with (code\s|status\s)?13[4789]\b | memory exhausted
fatal python error | addresssanitizer: | terminate called | \d aborted\s\s | unable to allocate
all goroutines are asleep | allowed memory size | corrupted (top|size|double) | trace/bpt trap
outofmemoryexception | gc overhead limit | (?<!or\s)access violation | exc_bad_access | sigill
""",
    "transient": r"""
connection refused | econnrefused | connectionrefusederror | connection reset | econnreset
connectionreseterror | timed out(?!\sin\s\d) | etimedout | timeouterror | readtimeout
connecttimeout | sockettimeoutexception | i/o timeout | deadline exceeded | handshake timeout
could not resolve (host|proxy|hostname) | name resolution | name or service not known | enotfound
eai_again | no such host | nodename nor servname | unknownhostexception | failed to lookup address
network is unreachable | no route to host | enetunreach | ehostunreach | host is down | dns error
socket hang up | bad gateway | service unavailable | gateway timeout | gateway time-out
internal server error | (cannot|can't|couldn't|could\snot|unable\sto|failed\sto) connect to
connection .* was refused | connection to server .* failed: no such | is the docker daemon running
empty reply from server | connection (closed|aborted|lost|broken) | remote end (hung|closed)
server closed the connection | max retries exceeded | fetch failed | connectexception | connecterror
apiconnectionerror | temporarily unavailable(?<!resource\stemporarily\sunavailable)
error connecting to | database system is (starting|shutting) | server has gone away
transfer closed with | conexao recusada | error during connect | temporary failure resolving
could not translate host name | early eof | currently unable to handle the request
err_connection_refused | statement timeout | stream error: stream
failed to establish a new connection | communications link failure | cluster unreachable
no such host is known | connection error | tls connect error | network connection was lost
connection appears to be offline | actively refused | can't reach database
serverselectiontimeouterror | unexpected disconnect | cannot resolve host | could not be reached
connectionrefused
""",
    "config": r"""
permission denied | permissionerror | eacces | eperm | operation not permitted
(?<!pull\s)access denied | accessdenied | accessdeniedexception | access is denied
read-only file system | unauthorized | 403:? forbidden | is forbidden | \(forbidden\)
authentication (failed|required|error) | e401 | authenticationerror
(invalid|incorrect|missing|no) api key | (invalid|incorrect|missing|no) api_key | invalid_api_key
e403 | bad credentials | (invalid|missing|no|locate|valid) credentials | nocredentialserror
eneedauth | could not read (username|password) | not logged in | not authenticated | not authorized
auth login | must be logged in | login required | noauth
token (has\s|is\s)?(expired|invalid|revoked) | (invalid|expired) token(?!\s['"`]) | wrongpass
no password supplied | password is required | role .* does not exist | must be (owner|superuser)
database \S+ does not exist | unknown database | are you root | must be (run\sas\s)?root
certificate verify failed | certificate problem | self[\s-]signed certificate | x509: | pkix path
certificate has expired | local issuer certificate | unknownissuer | host key verification failed
dubious ownership | please tell me who you are | identity unknown | unable to auto-detect email
unbound variable | parameter (null\sor\s)?not set | :\snotpresent | value: notpresent
environment variables? .*(not\s(set|found|defined)|missing|required|must\sbe|unset|empty)
(missing|set|undefined|requires?) .*\benvironment variable | missing .*\benv vars?\b
variable "(?P<variable>\w+)" is not set | is not set(?!,\sthen) | must be set | not configured
improperlyconfigured | nao definid[ao] | (invalid|missing|bad|no) config(?!\.)
(invalid|missing|bad|no) configuration(?!\sfile) | configuration error | config error
failed to (load|parse) .*(config|configuration|\.toml|\.ya?ml) | toml parse error | tomldecodeerror
scannererror | yamlexception | yaml: line | yaml\.parser\.parsererror | yaml\.composer
invalid package\.json | non-parseable pom | errors parsing go\.mod | failed to parse manifest
externally-managed-environment | no virtual environment found | protected branch
repository rule violations | resource not accessible by | required (scope|variable)
no value for required variable | no context exists | context .* does not exist | bad permissions
has no upstream branch | no tracking information | no configured push destination
must specify a region | profile .* could not be found | is not trusted | are not trusted
does not appear to be a git repository | no git remotes | not a tty
'(?P<codec>ascii|charmap)' codec can't (encode|decode) | upstream branch of your current
xcode license | gpg failed to sign | expiredtoken | invalidclienttokenid | signaturedoesnotmatch
permission_denied | unauthenticated | az login | insufficient (permissions?|privileges?|scopes?)
(?<!or\syou\s)do not have (permission|access) | does not have (permission|access)
requires \w+ access to | environment variable .* not present
key not found: "[a-z]+_\w+" \(keyerror\) | unprotected private key | must be run with sudo
superuser privilege | running scripts is disabled | not in the sudoers | terminal is required
sdk location not found | additional (property|properties) .* not allowed | invalid compose project
yaml load error | mapping values are not allowed | not a terminal | non tty
cannot be opened because the developer | requires approval | policy prohibits | invalidconfigerror
configuration resulted in errors | couldn't find an eslint | found in configuration
""",
    "dependency": r"""
(?<![^\s:])(?P<program>[^\s:]++): command not found(?!:) | command not found: (?P<program>\S+)
\d: (?!source:|\[\[:|pushd:|shopt:|declare:|function:)(?P<program>[^\s:/]++): not found
command not found | not recognized as | executable file not found | executable .* not found
command ["'`]\S+ not found | env: .* no such file | bad interpreter
^make(\[\d+\])?: (?!\*)(?P<program>[\w.-]+): no such file | spawn \S+ enoent
required file not found | failed to spawn | cannot spawn | could not determine executable
cannot run program
no module named '?(?P<module>[\w.]+) | modulenotfounderror | module not found(?!.*\s('\.|"file:))
cannot find (module|package) ["'`](?P<module>(?![./]|\w:\\)[^"'`\s]+|\S*node_modules/[^"'`\s]+)
cannot find module(?!\s["'`]([./]|\w:\\)) | cannot find package | failed to resolve import "(?!\.)
importerror(?!.*(circular|relative\simport|while\s)) | err_package_path_not_exported
could not find a version | no matching (distribution|version|package) | no solution found
(?<!\S)(?P<package>\S++) was not found in the .*(registry|package|cache) | resolutionimpossible
conflicting dependencies | could not resolve (dependency|dependencies)
unable to resolve dependency | eresolve | ebadengine | enotcached | failed to select a version
version solving failed | requires a different python | etarget
requires (python|go|node|rustc|ruby) .*\d | unsupported engine | engine .* is incompatible
no interpreter found | is not installed | not installed for | isn't installed | no such toolchain
\(find_package\):$ | \.(h|hpp): no such file | \.(h|hpp)' file not found | cannot find -l\S+
library not (found|loaded) | cannot open shared object | while loading shared libraries
version .*glibc.* not found | no required module provides | missing go\.sum entry | is not in std
is not in goroot | unknown revision(?!\sor\spath) | module lookup disabled | can't find crate
unlinked crate | undeclared crate | no such command: ` | classnotfoundexception
noclassdeffounderror | unsupportedclassversionerror | invalid target release
release version \d+ not supported | package [\w.]+ does not exist | could not find artifact
(artifacts?|dependencies) could not be resolved | has not been downloaded | no plugin found for
cannot load such file | could not find gem | unable to locate package | no installation candidate
fixture '\w+' not found | cannot find implementation or library stub | no available formula
could not find a declaration file | cannot find type definition | package not found | e404
npm (error|err!) 404 | /@v/\S+ 404 not found | err_pnpm_fetch_404 | err_pnpm_no_offline_meta
is not in (this|the\snpm) registry | pkg-config search path | could not find a package configuration
could not find \S+ \(missing | linker \S+ not found | failed to query available provider
required plugins are not installed | missing required provider | module not installed
unsupported terraform core version | pull access denied | manifest unknown | exec format error
bad cpu type | nao encontrado | executable doesn't exist | node_modules missing
node_modules state file | missing packages
please install
unrecognized arguments: (.*\s)?(--cov|-n\b|--timeout|--asyncio|--benchmark|--reruns|--html|--dist)
this is not the tsc command | active developer path | incompatible architecture
missing dependency | unresolved import `(?!crate|super|self)\w+` | unable to locate a java runtime
compiled against a different node | can't locate (?P<module>\S+) in @inc
cmake [\d.]+ or higher is required | could not resolve all | unsupported class file major version
your ruby version is | packagesnotfounderror | unmet dependencies
could not be resolved to an installable | framework not found | no such module | sdk was not found
unable to find package | couldn't find (package|any\sversions) | could not resolve "(?!\.)
can't resolve '(?!\.) | no version is set for | no preset version installed
version .* is not installed | requires go >= | gemnotfound | could not find class
cannot find module providing | unable to find image | couldn't be located | no java runtime
err_pnpm_workspace_pkg_not_found | toolchain not available | did not initialize yet
could not locate executable | is being deprecated | test environment \S+ cannot be found
""",
    "state": r"""
^conflict \( | merge conflict | unmerged (files|paths) | resolve your current index | needs merge
would be overwritten | (unstaged|uncommitted) changes | divergent branches | non-fast-forward
not possible to fast-forward | \[rejected\] | \[remote rejected\] | updates were rejected
unrelated histories | not fully merged | already (checked\sout|used\sby\sworktree)
no stash entries | (merge|rebase|cherry-pick|revert) (is\s)?(already\s)?in progress
no (merge|rebase) .* progress | there is no merge to abort | not concluded your merge
already a rebase-\w+ directory | not currently on a branch | does not have any commits
contains modified or untracked files | paths are ignored by | patch does not apply | patch failed
hunk #\d+ failed | malformed patch | previously applied\) patch | no valid patches
is not mergeable | no commits between | already exists | file exists | eexist | fileexistserror
directory not empty | enotempty | alreadyexists | is already in use by container | duplicate key
unique constraint | duplicate entry | foreign key constraint
(relation|column|schema|type|index) \S+ does not exist | no such (table|column)
table \S+ doesn't exist | unapplied migration | pending migrations | database is not up to date
object file .* is empty | is corrupt | is corrupted | disk image is malformed | bad index file
file is not a database | index file (corrupt|smaller) | checksum mismatch | did not match$
eintegrity | checksums? did not match | integrity check failed | do not match the hashes
crc (error|failed|check) | not in \w+ format | not look like a tar archive
unexpected eof in archive | not a zip file | (gzip|xz|zcat|bzip2): .* unexpected end of
end-of-central-directory signature | ^\S+: failed$ | lockfile .* (?P<stale>needs) to be updated
lock file .* (updated|update) | lockfile .* (updated|frozen|date) | cannot update the lock file
are in sync | err_pnpm_outdated_lockfile | changed significantly since | updates to go\.mod needed
inconsistent vendoring | inconsistent dependency lock | plan is stale | initialization required
cannot publish over | is not running | out of sync | remote ref does not exist
--locked was (passed|provided) | cannot delete branch .* checked | no such remote
you need to start by | wrongtype | already been (applied|merged|taken|used) | violates .* constraint
drift detected | no such container | has dependent child | has active endpoints
working (tree|directory) (is\s)?(dirty|not\sclean) | file format not recognized
unrecognized archive format | bad object | ^base64: invalid input | must first push
changes staged in the index | has local modifications | have local modifications
""",
    "usage": r"""
(unknown|unrecognized|unrecognised|invalid|illegal|unsupported|bad|unexpected) option
(unknown|unrecognized|unrecognised|invalid|unexpected) options | no such option | unknown switch
(unknown|unrecognized|invalid|unexpected) flag | unknown shorthand flag
flag provided but not defined | (unknown|unrecognized|unexpected|extra) argument
(unknown|unrecognized|unexpected) arguments | (unknown|unrecognized|invalid) command
(unknown|unrecognized|invalid|missing) subcommand | is not a \S+ command | no such command
no such subcommand | option .* is unknown
unknown (primary|predicate|operand|lifecycle|json\sfield|compiler\soption|tool|parameter|task)
not expected in this context | wasn't expected | invalid choice | invalid value .* for
arguments (are\srequired|were\snot\sprovided) | required (flag|option|argument|parameter)
missing (\w+\s)?(operand|argument|option|parameter|script) | extra operand | too many arguments$
requires (an\s|a\s|at\sleast\s|exactly\s)(\d+\s)?(arg|value|parameter) | flag needs an argument
accepts .*\d arg\(s\) | expected one argument | a value is required | wrong number of arguments for
cannot be used (with|together|multiple) | not allowed with argument | mutually exclusive
must specify | must be (specified|provided) | must provide | script not found
no rule to make target | no task \S+ found | task \S+ not found | does not contain recipe
no goals have been specified | could not find task | command \S+ not found in
no (bin|test|example) target named | syntax error near | syntax error: | syntax error, unexpected
syntax error at or near | parse error near | ": syntax error | error in your sql syntax
while looking for matching | unmatched \S | bad substitution
no matches found: (?P<flag>--?[\w-]+=) | no matches found: [^\s?\[(]*(?P<glob>[?\[(])
no matches found: | bad pattern | event not found | operator expected | integer expression expected
ambiguous redirect | not a valid identifier | unexpected operator | bad math expression
\[: missing | read-only variable | readonly variable | argument list too long | :\s=+ not found
(source|\[\[|pushd|shopt|declare|function): not found | -e expression #\d | ^sed: \d+: "
^(\w+-)?awk: .*(syntax|missing|unterminated|illegal|line\s\d+) | ^jq: error(?!:\scould\snot\sopen)
regex parse error | error parsing regexp? | invalid regular expression | not allowed in a regex
^grep: (invalid|trailing|parentheses|brackets|bracket|repetition|empty) | unrecognized file type
paths must precede expression | -r not specified
invalid (number|date|mode|time\sinterval|reference\sformat)
ambiguous argument(?!\s'[^\s']*/[^\s']*\w\.[a-z]+') | bad revision | invalid reference
not a valid (object|branch|ref) | src refspec | not something we can merge
couldn't find remote ref | invalid object name | needed a single revision | url rejected
url using bad | bad range in url | nested brace | unsupported protocol | illegal byte count
illegal time format | illegal line count | no coprocess | unrecognized token: | failed to parse jq
doesn't have a resource type | invalid requirement | wrong expression passed to
not running interactively | no tests (ran|collected) in | no test files found | no tests found
^=+ \d+ deselected in | did not match any test files | don't know how to build task | unknown target
requires a value | are the same file | no such service | ^tail: option used | at -e line \d
subcommand wasn't specified | parameter cannot be found | couldn't find a script
no \w+ (target|targets) (named|found) | no projects matched | no packages matched
could not find the selected project | invalid field specification | no go files listed
""",
    "path": r"""
no such file | enoent | filenotfounderror | filenotfoundexception | nosuchfileexception | enotdir
not a directory | is a directory | eisdir | not a git repository | file or directory not found
file not found | cannot find the (path|file) | cannot find path
cannot find module ["'`]([./]|\w:\\) | can't cd to
(path|file|directory|folder|cwd) .* does not exist | did not match any (file|files)
directory nonexistent | unable to access jarfile | could not find or load main class
no makefile found | no pom in this | could not find `?cargo\.toml
no \S*(\.toml|\.json)\S* (was\s)?found | err_pnpm_no_pkg_manifest
err_pnpm_no_importer_manifest_found | cannot find main module | does not contain main module
directory not found | no go files in | build constraints exclude all | matched no packages
no configuration files? (provided|found)?$ | no configuration file provided | no configuration files
is outside repository | neither 'setup\.py' nor | does not appear to be a python project
no files matching | no inputs were found | can't open file | can't read file
can't find file to patch | cannot stat | unknown revision or path | ^error: not found:
exists on disk, but not in | does not exist in ' | repository \S+ not found | repository not found
does not contain a gradle build | could not locate gemfile | does not appear to contain cmakelists
no justfile found | no rakefile found | no taskfile found | bad source, source=
module not found "file: | cannot find the (project|solution) | couldn't find a package\.json
could not find a pyproject\.toml | specify a project or solution | child module .* does not exist
unable to open database file | "/\S*": not found
""",
    "code": r"""
undefined reference to | undefined symbols for | multiple definition of | import cycle not allowed
circular import | cannot find symbol | failed to compile | compilation failed | type error:
compilation errors | type checking failed | ^ts\d+ \[error\]: | found packages .* and
would reformat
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

# What an exit status says by itself: for one program, and for any (128 and a signal's number).
EXIT_CODES: dict[str, dict[int | None, str]] = {
    "": {
        **dict.fromkeys([132, 134, 135, 136, 137, 138, 139, -4, -6, -7, -8, -9, -11], "fatal"),
        **dict.fromkeys([141, -13], "instrument"),
        **dict.fromkeys([152, 153], "resource"),
        64: "usage",
        124: "transient",
        126: "config",
        127: "dependency",
    },
    "curl": {
        **dict.fromkeys([5, 6, 7, 18, 28, 35, 52, 55, 56], "transient"),
        **dict.fromkeys([2, 3], "usage"),
        23: "instrument",
        60: "config",
    },
    "wget": {2: "usage", 4: "transient", 5: "config", 6: "config"},
    "pytest": {4: "usage", 5: "usage"},
    "pg_isready": {1: "transient", 2: "transient"},
}

# Behind a pipe, these say that what came down it was not the data that was asked for.
UNPARSED = ("parse error: invalid", "expecting value: line 1 column 1", "is not valid json")

# Output with none of these is not read at all, unless the exit status says that it failed.
ALARMS = (
    *("err", "fail", "fatal", "not ", "no ", "n't ", "denied", "usage", "invalid", "unknown"),
    *("unrecognized", "illegal", "unable", "panic", "exception", "conflict", "unmatched"),
    *("bad ", "***", "read-only", "killed", "segmentation", "is a directory", ".go:", "missing"),
)

# With exit status 1, a line that starts so is an answer.
ANSWERS = (
    *("nothing to commit", "nothing added to commit", "no changes added to commit"),
    *("no pull requests found", "no checks reported"),
)
