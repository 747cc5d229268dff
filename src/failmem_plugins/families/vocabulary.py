"""The words by which an error that no sign knows is weighed.

Entries are plain phrases, as `clauses_of` leaves them: singular, without articles or auxiliaries,
and with kinds in capitals. ` | ` or a line break parts them. Where two overlap, the longer counts.
"""

#: By family: phrases that decide alone, those that need a second, and those that only lean.
POINTERS = {
    "lock": (
        """
advisory lock | acquire lock | obtain lock | lock held | hold lock | holding lock | locked by
stale lock | file locked | state lock | lock contention | deadlock | another process
already running | another instance | other process | concurrent update | sharing violation
already in progress | pid file | lease held | lock wait | used by another | in use by process
held by | someone else | lock acquisition | database busy | device busy | cannot acquire
operation in progress | accessed by other
""",
        """
locked | busy | mutex | unlock | in progress | resource temporarily unavailable | cannot lock
""",
        "lock | concurrent | another | wait for",
    ),
    "ratelimit": (
        """
overloaded | quota | throttled | throttling | throttle | retry after | rate limiting | slow down
too many attempt | too quickly | usage limit | request limit | spending limit | credit balance
throughput exceeded | at capacity | per minute | insufficient credit | out of credit
limit exceeded | limit reached | reached limit | exceeded limit | pull limit | request per
token per | capacity exceeded | insufficient capacity | server busy | too many call
""",
        "per day",
        "limit | capacity | credit",
    ),
    "resource": (
        """
port not available | port unavailable | port taken | port already | address in use | cannot bind
address not available | pool overlap | address pool | free space | disk space | disk pressure
free port | open port | available port | out of space | file descriptor | ulimit | file watcher
insufficient cpu | insufficient memory | storage full | pool exhausted | device full | bind failed
cannot listen | max user | too many link | too many process | too many file | inode | low disk
already listening | cannot assign address | something already running on port | URL already used
running on port | on port already | listening on port already | size limit | too big | maximum size
not enough cpu | not enough storage | memory pressure | max client | max connection
connection limit | connection slot | pool timeout | watch limit | evicted | insufficient resource
external connectivity | out of resource | no available ip | insufficient free | subnetted
""",
        "port NUMBER | disk | exhausted | too large | too many",
        "port | full | space | bind",
    ),
    "fatal": (
        """
oom | unrecoverable | killed | crashed | crash | permgen | metaspace | heap space | heap limit
terminated unexpectedly | disappeared unexpectedly | exited unexpectedly | forked vm
not enough memory | internal compiler error | core dump | memory limit | sigterm | fatal signal
by signal | with signal | received signal | died | allocation failed | cannot allocate
reserve enough space | stack exhausted | out memory | worker terminated | panicked
fatal runtime error | illegal memory | invalid pointer | unexpected signal | page crashed | sigtrap
stack depth
""",
        "terminated | heap | backtrace",
        "memory | signal | aborted",
    ),
    "transient": (
        """
timeout | timed out | unreachable | network error | try again later | resolve failed | not reachable
cannot reach | cannot connect | cannot contact | not responding | no response | internet connection
network connection | network problem | network issue | network failure | network connectivity
connection failed | connection failure | connection terminated | lost connection | disconnected
cannot establish connection | connection bad | connection dropped | unexpectedly closed | hung up
closed unexpectedly | closed by remote | closed connection | reset by peer | not accepting | offline
service index | server error | server unavailable | service not available | code unavailable
server not running | daemon not running | server not ready | cannot start docker | docker desktop
went wrong while | internal error occurred | maintenance | temporarily | temporary failure
transient | dial tcp | dial unix | getaddrinfo | cannot resolve address | no server available
no healthy upstream | unexpected eof while | incomplete read | broker not available | no route
not connected | no connection | host not found | unknown host | cannot resolve host | time out
deadline | request failed network | network request | error during connect | connection reset
recv failure | send failure | not closed cleanly | stream error | server running locally
bad response | loading dataset | starting up | shutting down | still starting | warming up
waiting to start | not listening | connect failed | connect error | cannot communicate
communication failure | transport error | transport closing | channel closed | premature close
socket closed | socket error | proxy error | outage | come back later | retry later | in few minute
no leader | link down | cannot fetch URL | cannot download URL | cannot access URL
failed downloading | ssl error syscall | connection attempt | wait and retry | wait and try again
server down | service down | backend error | internal failure | cannot send request | unexpected eof
not respond | refused connection | check connection | check network | name lookup
no address associated | kex | no endpoint available | no broker | no node available | no reachable
calling webhook
""",
        """
cannot download | cannot fetch | download failed | try again | retrying | connecting | dns | eof
not ready | unhealthy | error sending request | error downloading | cannot retrieve | handshake
""",
        """
connection | network | retry | socket | proxy | unavailable | URL | transport
""",
    ),
    "config": (
        """
credential | not set | no such key | key not found | tty | login | log in | logged in | sign in
signed in | logged out | denied | authenticate | authentication | reauthentication | authorization
authorized | unauthorised | permission | privilege | access key | api key | access token
auth token | refresh token | secret key | ssh key | public key | publickey | private key | host key
signing key | gpg | pubkey | passphrase | otp | two factor | mfa | sso | oauth | invalid grant
keychain | provisioning profile | entitlement | code signing | development team | untrusted
not trusted | not signed | administrator | as root | sudo | elevated | billing | subscription
active account | not enabled | not configured | misconfigured | environment variable | env var
set VARIABLE | VARIABLE not | VARIABLE must | VARIABLE required | interactive | interactivity
interactively | cannot prompt | prompt disabled | kubeconfig | not allowed to | no access
write access | read access | readonly | execution policy | security policy | by policy
not approved | accept term | opt in | filename too long | safe directory | no authority
host identification | known host | token expired | session expired | expired token
insufficient scope | access right | allowlist | whitelist | unset | editor | not writable
not writeable | not readable | not executable | read only | elevation | x server | no display
open display | systemd | encryption key | app key | pg hba | not registered to | no default
default not | git remote | marked as private | api not enabled | api not used | not allowed on
not allowed for | not allowed in | not allowed by | disallowed | prohibited | not granted | no right
not collaborator | not member of | not owner | payment | upgrade plan | not linked
not authenticated | not activated | not sourced | in SETTINGS | parsing SETTINGS | parse SETTINGS
reading SETTINGS | loading SETTINGS | validating SETTINGS | creating SETTINGS | to SETTINGS
json parse | config file | configuration file | check configuration | check config | export VARIABLE
setting VARIABLE | define VARIABLE | VARIABLE missing | VARIABLE environment | VARIABLE variable
no VARIABLE | missing VARIABLE | cipher | key exchange | seccomp | selinux | apparmor | sandboxed
rbac | iam | assume role | service account | security token | bearer | jwt | tenant | quarantine
notarized | gatekeeper | not verified | cannot verify | verification failed | unknown authority
signing | clock skew | connection string | database url | dsn | no project selected | no project id
project not set | stdin not | raw mode | non interactive | conda init | shell not | keystore | jks
accessdenied | interaction required | VARIABLE point | VARIABLE evaluate | VARIABLE set | egl
cannot read key | authentication failure | authentication agent | one time password | mount denied
push protection | branch protection | scope required | gated | active project | project ref
no active | unknown directive | illegal byte sequence | invalid locale | load key
configuration option | config option | wrong version number | redirect followed | too many redirect
pom | missing field | support ssl | ssl required | credential entry
""",
        """
disabled | configure | configured | configuration | config | SETTINGS | policy | expired | register
not allowed | blocked | restricted | enable | ssl | tls | VARIABLE | dockerfile | yaml | toml
locale | identity | signature | protected | forbidden | approve | license | password | auth
certificate | not permitted
""",
        """
account | profile | region | access | token | role | owner | user | scope | secret | set
""",
    ),
    "dependency": (
        """
import error | not installed | must install | need to install | install missing | reinstall
try installing | forget to install | make sure installed | on path | not in path | peer dependency
peer dep | version mismatch | incompatible version | unsupported version | too old | newer version
older version | later version | minimum version | or newer | or later | or higher | or above
VERSION required | require VERSION | required version | version requirement | upgrade to
out of support | no longer supported | end of life | incompatibility | unsupported platform | abi
not compatible | incompatible with | conflicting requirement | cannot satisfy | not satisfy
unsatisfiable | not satisfied | unsatisfied | unmet | broken package | nothing provide
no match for argument | yanked | no match for kind | shared library | shared object | dlopen | dll
native binding | native extension | undefined symbol | symbol not found | pkg config | build tool
command line tool | building wheel | build wheel | package restore | netsdk CODE | npm install
pip install | bundle install | brew install | apt install | apt get install | gem install
composer install | yarn install | pod install | pnpm install | go get | cargo install | rustup
npm i | go mod download | in registry | no matching manifest | wrong architecture
platform requirement | compiled with | built for | glibc | install with | install using
install them | install or update | can install | installed first | try install | run install
install first | cannot installed | supported wheel | not supported by project | on platform
for platform | current version | global version | installed version | activated version
python version | node version | java version | ruby version | jdk version | gradle version
compiler version | api version | engine version | require java | require xcode | require node
require python | require php | built against | built with | compiled against | compiled by
compiled for | rebuild | recompile | dependency conflict | version conflict | conflicting version
conflicting peer | missing dependency | dependency build | gemfile require | resolve source metadata
cannot pull | image pull | no matching tag | unsupported protocol | unsupported url type
too outdated | too new | or greater | not on classpath | classpath | development header
dev package | header file | node gyp | gyp | prebuilt | ensurepip | cuda | device driver
no longer available | no longer exist | discontinued | obsolete | not published | no release file
not in npm | not in repository | not on path | crd | custom resource definition | not bundled
feature unstable | unstable feature | nightly | edition NUMBER | not in pypi | compatible version
not supported in api | version not supported | not supported in version | not supported by version
binary incompatibility | another platform | different platform | binding file | only support
maximum version | lockfile version | lock file version | while installing | error installing
not maintained | node module | running install | nvidia | cgo | require NAME installed
require TYPED installed | microsoft store | found on path | found in path | no compiler
starting process | developer path | custom build command
""",
        """
install | dependency | sdk | toolchain | upgrade | incompatible | compatible | jdk | runtime
deprecated | no longer | downgrade | not support | renamed | removed in | cannot load | to install
nu CODE | installation | moved | update | virtualenv | virtual environment | site package | venv
installing | installed | binding | requirement
""",
        """
version | VERSION | package | plugin | library | gem | registry | wheel | platform | module
""",
    ),
    "state": (
        """
corrupt | corrupted | inconsistent | out of sync | not in sync | invalid state | unexpected state
stale | not empty | outdated | out of date | not up to date | dirty | diverged | paused | in use
still referenced | still in use | still running | not attached | not initialised
uninitialized database | during merge | during rebase | middle of | detached head | current branch
local change | unmerged | uncommitted | unstaged | shallow | immutable | precondition
conditional check | hash mismatch | modified since | changed since | object modified | name taken
cannot reuse | re use name | cannot overwrite | would overwrite | terminating | no deployed release
rollback | truncated | damaged | not ancestor | no merge base | no commit | nothing to | not clean
cannot apply | not apply | archived | drift | current state | not in state | clobber
previously published | data loss | contain null | dependent object | destination exist | no change
not tracked | not merged | container running | draft | interrupted | multiple head | leaf node
configuration changed | cannot destroyed | cannot deleted | cannot removed | cannot updated
cannot modified | cannot changed | prevent destroy | completed pod | current phase | current status
not started | not deployed | not provisioned | no longer valid | not under version control
not working tree | cannot lock ref | lockfile would | frozen lockfile | existing SETTINGS
package lock | created by different | previous run | previous build | left over | leftover
ahead of | fast forward | not mergeable | required status check | not rebased | rebase in progress
merge in progress | unresolved conflict | unpushed | not pushed | push first | commit first
commit or stash | stash them | pull first | fetch first | init first | not migrated | run migration
schema change | violate | referenced by | referenced from | marked for deletion
scheduled for deletion | finalizer | ownership | invalid ownership | exist already | not unique
must unique | must empty | bad magic | invalid magic | invalid header | unexpected end of file
no longer in | not initialized | reinitialize | no such process | nothing staged | already used
already created | already applied | already managed | already initialized | already registered
already associated | already attached | already merged | already closed | already committed
already tracked | already published | already present | already added | already installed
already in use | already owned | already defined in state | already in state | conflict occurred
conflict found | conflicting migration | conflicting change | conflicting file | still in progress
in NAME state | object depend | container stopped | instance stopped | checksum failed
checksum error | bad checksum | wrong checksum | invalid checksum | integrity check
integrity error | constraint failed | constraint violation | duplicate name | duplicate record
duplicate resource | conflict with NAME | not committed | while merging | while rebasing
transaction aborted | update in progress | resource conflict | pending migration | migration pending
failed migration | required by TYPED | refusing to uninstall | refusing to delete
refusing to remove | refusing to overwrite | refusing to merge | not exist locally | no device
swarm manager | managed by terraform | broken lockfile | lockfile out | lockfile need | lockfile not
outdated lockfile | restarting | because terminated
""",
        """
migration | overwrite | not running | not active | mismatch | in state | head | rebase | merge
worktree | submodule | stash | cannot delete | cannot remove | cannot drop | closed | still
cannot update | changed | already | pending | behind | conflict | existing | stopped | checksum
integrity | constraint | duplicate | untracked | lockfile | lock file | managed by | owned by
merging
""",
        """
state | branch | commit | cache | first | force | empty | exist | deleted
""",
    ),
    "usage": (
        """
FLAG required | require FLAG | FLAG require | mutually | cannot combined | used together
cannot used with | only used with | only valid | exactly one | only one of | too many argument
too few argument | not enough argument | number of argument | positional | ambiguous
not implemented | command not support | available command | valid option | valid value
valid choice | possible value | allowed value | available script | available task | choose from
must pass | invalid syntax for | invalid input syntax | invalid format | parameter binding
parameter validation | unterminated | unbalanced | more than one | invalid argument | bad argument
invalid parameter | FLAG option | FLAG flag | FLAG argument | option FLAG | flag FLAG | add FLAG
pass FLAG | passing FLAG | without FLAG | FLAG or FLAG | nor FLAG | parsing FLAG | perhap meant
maybe meant | most similar | similar command | must one of | choose one of | expected one of
should one of | not one of | statement separator | group by clause | aggregate function
operator not exist | no database selected | into itself | empty commit message | must between
must positive | must integer | must number | not number | not integer | invalid integer
invalid duration | not main package | no argument | extra argument | require version when
command line | cmdlet | not valid for | not applicable | near NAME | at or near | unclosed
unmatched | cannot combine | conflicting option | incompatible option | extra input
""",
        """
FLAG | argument | subcommand | flag | syntax | bad request | instead | method invocation | with FLAG
one of | at least one | usage | range of | specify | mean | meant | use FLAG | same as
wanted to say
""",
        "option | parameter | command | value | format | help | TYPED",
    ),
    "path": (
        """
project root | not in project | not workspace | work tree | wrong directory | no source file
no input file | not regular file | not file | symbolic link | project directory | cannot chdir
cannot change directory | cannot change to | must run from | must run in | no file | not directory
level of symbolic | must run inside | inside project | not in module | from root | source path
not in workspace | no workspace root | not project | no project found | cannot open file
cannot read file | cannot find file
""",
        """
current directory | in directory | working directory | outside of | not inside | root of
parent directory
""",
        "directory | folder | path",
    ),
    "code": (
        """
compilation | compile error | cannot compile | failing test | test failed | test failure
failed test | lint | linting | violation | checkstyle | type mismatch | type error | not assignable
undeclared | undefined method | undefined variable | unresolved reference | not function
not callable | null pointer | nil pointer | of undefined | of null | uncaught | unhandled
assertion | but found | unexpected token | syntax error | parsing error | unused variable
unused import | cannot redeclare | redeclared | duplicate class | duplicate symbol | not exported
no exported | no matching export | formatting | not formatted | coverage | snapshot failed
analysis failed | issue found | problem found | offense | error reported | vulnerability
circular dependency | division by zero | out of range | out of bound | transform failed | cs CODE
ts CODE | lnk CODE | resolve import | too many warning | error found | error generated | lint error
typecheck | type check | not defined at | mismatched type | incompatible type | cannot assign
cannot infer | cannot convert type | missing return | missing semicolon | unreachable code
no overload | no attribute | no method | no property | no member | not iterable | not subscriptable
nonetype | nil class | require esm | es module | use import statement | reverse match | hydration
failed check | mismatched | reformat | unformatted | trailing whitespace | line too long
scan error | render error | template error | invalid hook | invariant | test suite failed
spec failed | keyword argument | not declared in scope | infinite recursion | not implement
data race | dependency cycle | import cycle | cycle detected | found NUMBER problem | NUMBER problem
NUMBER issue | diff in | build command failed | prerender error | prerendering page
call to undefined
""",
        """
compile | compiling | render | linker | test | at line | on line | cycle | undefined function
""",
        """
line | expected | type | function | class | method | check | column
""",
    ),
}

COMPLAINTS = {
    "absent": """
not found | cannot found | not exist | no such | cannot find | not find | cannot locate | missing
no | cannot open | cannot read | cannot access | cannot load | not defined | not match | not contain
not know | not available | unavailable | undefined | cannot resolve | cannot resolved | unresolved
not present | nonexistent | non existent | cannot determine | cannot detect | not detected
not registered | not in | cannot get | required | require | without | cannot located | not set
not part | cannot resolve to | cannot select | cannot identify | not selected | absent | lack
no matching | no match for | no valid | no available | no suitable | no usable | no acceptable
not provide | not include | not listed | not declared | cannot stat | cannot import | cannot obtain
none of | no value for | not known
""",
    "wrong": """
invalid | unknown | unrecognized | unrecognised | illegal | unsupported | not supported | malformed
bad | not valid | must | cannot use | expected | unexpected | not allowed | incompatible
cannot parse | wrong | parse error | error parsing | syntax error | not recognized | can only
incorrect | not accepted | should | validation | error validating | cannot decode | cannot unmarshal
cannot convert | too long | not understand | not support | not recognised | not understood
not acceptable | failed parsing | failed validation | rejected | not legal | cannot interpret
cannot handled | improper | cannot empty | may not
""",
    "refused": "cannot | refusing | not",
}

#: The families of a noun: when the thing is absent, and when it is wrong.
NOUNS = {
    ("usage", "usage"): """
flag option argument arg parameter subcommand command target task goal script recipe operand switch
expression pattern regex selector feature extra specifier ref syntax query filter action verb date
scheme FLAG operator workflow field group separator clause keyword choice mode pair
""",
    ("config", "config"): """
config configuration setting credential password context region identity account environment env
backend role remote origin dockerfile manifest yaml toml rule url uri VARIABLE subscription preset
editor display key token zone organization org team repo
""",
    ("dependency", "dependency"): """
package module dependency plugin crate gem provider toolchain interpreter compiler executable binary
sdk runtime extension version formula cask image chart library lib header artifact framework
component workload tool program browser distribution wheel jdk java python ruby xcode simulator
device platform kind tap loader parser adapter engine assembly linker architecture channel
installation model driver utility cli generator mojo jar gemspec bundle codec font keg dll
""",
    ("state", "state"): """
database lockfile index checksum object state history snapshot migration transaction
""",
    ("path", ""): "file directory folder dir path project solution FILE",
    ("path", "state"): "archive repository",
    ("path", "config"): "SETTINGS",
    ("code", "code"): """
function method property attribute variable class type symbol identifier member constant export
import declaration statement reference template
""",
    ("transient", ""): "server host daemon connection response",
    ("state", "config"): "",
    ("state", ""): """
branch workspace table commit stash tag container volume release pod namespace deployment service
secret resource stack bucket instance cluster record row column relation collection topic queue job
run issue ticket label network unit entity process session ingress configmap disk revision pull pr
submodule worktree sequence constraint replica subnet vpc entry document app item emulator user
""",
}

#: By the family that a tool's errors mostly have: what it means by an absent thing, by a wrong one,
#: and by any other error.
LEANINGS = {
    "state": ("state", "usage", "state"),
    "config": ("config", "config", ""),
    "dependency": ("dependency", "dependency", "dependency"),
    "code": ("code", "code", "code"),
    "usage": ("usage", "usage", "usage"),
    "install": ("dependency", "", "dependency"),
}
