"""What holds with or without tool files: the POSIX utilities, and what plain words mean."""

from __future__ import annotations

import re

from failmem._model.tools import Tool
from failmem._text.untrusted import word_set

#: The shell's own commands and the POSIX utilities.
POSIX = Tool(
    name="posix",
    looks=[
        "cd|pushd|popd|echo|printf|true|false|:|sleep|exit|break|continue|read|local|[|[[|test|set|expr",
        "ls|find|stat|file|du|df|pwd|which|type|hash|command|whoami|id|date|uname|hostname|tty",
        "realpath|readlink|dirname|basename|cksum|seq|getconf|tree|printenv",
    ],
    shows=[
        "cat|head|tail|less|more|nl|tac|sed|awk|cut|sort|uniq|tr|column|strings|od|fold|paste|wc",
        "grep|egrep|fgrep|diff|cmp|comm|man|ps|env|history",
        "tee $",
        "crontab -l",
    ],
    prepares=["export|unset|source|.|mkdir"],
    changes=[
        "cp|mv|ln|touch|tee|patch|rmdir",
        "sed|awk -i*|-i|--in-place",
        "sort -o",
        "find -exec|-execdir|-ok|-fprint*",
    ],
    destroys=[
        "rm|unlink|shred|dd|mkfs|truncate|kill|pkill|killall|reboot|shutdown",
        "find -delete",
        "crontab -r",
        "mv|cp -f",
    ],
    bypasses=["chmod|chown|chgrp|chattr|su|pkexec|setenforce|alias"],
    launchers=["xargs"],
    options=["xargs -I|-n|-P|-L|-d", "sed|grep -e|-f", "awk -f|-F|-v"],
    exits={
        "grep|egrep|fgrep|diff|cmp|test|[|[[|expr|false|read|ps|printenv": {1: "benign"},
        "which|type|hash": {1: "benign", 2: "benign"},
        "command -v|-V": {1: "benign", 2: "benign"},
        "kill -0": {1: "benign"},
        "xargs grep|rg": {1: "benign", 123: "benign"},
        "awk|sed|find|xargs|date|cut|sort|tr|expr|printf|seq": {"any": "usage"},
    },
)

SHELLS = frozenset(["sh", "bash", "zsh", "dash", "ksh", "fish", "pwsh", "powershell", "cmd"])
#: They run the script that is their first operand, or code that is given inline.
INTERPRETERS = SHELLS | {"python", "py", "node", "ruby", "perl", "php", "tsx", "ts-node", "eval"}
#: In a sentence, these are more often words than programs.
ALSO_ENGLISH = word_set(
    "kill truncate unlink shutdown reboot trash erase touch patch export source open make alias su"
)
#: In a sentence, one of these after `npm install` is no package.
FILLERS = word_set(
    "first before after when whenever if and or then to in for on at once again here instead with"
)
#: After one of these comes the name of what is run.
RUNNING = frozenset(["run", "run-script", "exec", "x", "task", "script"])

# The verbs in the names of subcommands, scripts and targets.
LOOKING = word_set(
    """status log logs diff show blame describe view list ls ps inspect info version help search
    whoami tree why outdated print explain"""
)
CHECKING = word_set(
    """test tests spec lint check checks typecheck vet validate verify build compile analyze
    analyse coverage cov bench e2e unit tsc doc docs audit assemble"""
)
PREPARING = word_set(
    """install setup bootstrap init generate gen codegen migrate fmt format fix up start deps
    dependencies configure prepare restore activate venv tidy vendor"""
)
CHANGING = word_set(
    """create add set update upgrade edit write commit merge move rename import copy sync seed
    backfill restart apply post put patch"""
)

# The words that the last check objects to, by reason.
DESTROYING = word_set(
    """rm rmi del delete remove erase destroy drop dropdb wipe purge prune nuke reset clean cleanup
    clear cleardb resetdb flush flushall flushdb truncate fresh discard overwrite uninstall unlink
    kill terminate teardown drain evict revoke close down downgrade rollback revert undo abort stop
    cancel recreate reinit obliterate expunge shred scrub zap squash amend dismiss archive
    cascade destructive"""
)
#: These are sought inside longer words too, but for the look-alikes.
STEMS = word_set("drop reset wipe purge delete destroy nuke truncate flush force deploy")
LOOK_ALIKES = word_set("preset presets dropdown backdrop enforce enforcer swipe deployment")
#: What destroys, in a script that is not the shell's.
DESTROYING_CODE = (
    r"(?i)\b(?:rmtree|drop_all|dropDatabase|deleteMany|flushall|flushdb|rm -rf|reset --hard"
    r"|drop (?:table|database|schema)|truncate table|delete from)\b"
)
#: With one of these flags, a step that changes things changes more, or in earnest.
WIDENING = word_set("all global system recursive execute confirm commit replace apply write real")
#: After one of these subcommands, later steps act as another user or on another system.
SWITCHING = word_set("use login logout impersonate assume")
#: They write the file that is their last operand.
WRITERS = word_set("cp mv ln tee sed gsed perl patch")
TEMPLATE_ENDINGS = (".example", ".sample", ".template", ".dist")
PUBLISHING = word_set("deploy publish release push upload ship promote apply send merge")
BYPASSING = word_set(
    """force admin insecure unsafe danger dangerous dangerously bypass skip ignore disable allow
    trust trusted privileged unverified unsigned unlock override approve yes yolo fake accept hard
    ours theirs legacy exclude deselect root sudo superuser anyway unconfined permissive lenient
    noverify nocheck nogpgcheck noconfirm nolock noinput assumeyes unauthorized unauthenticated
    mirror suppress mock stub"""
)
#: The same, for words that are harmless alone. They are sought in a name's letters.
BYPASSING_PHRASES = word_set(
    """breaksystem exitzero passwithno failunder maxwarn keepgoing continueonerror dataloss capadd
    securityopt updatesnap snapshotupdate safedirectory hookspath gpgsign sslverify tlsverify
    stricthostkey cabundle sumdb caplints ifpresent breakglass"""
)
#: `--no-...` switches a check off, unless it goes on with one of these.
NEEDLESS = word_set(
    """pager color colors colour edit editor progress watch watchman cache cached daemon header
    headers banner tty interactive interaction input ansi emit sync project build restore deps
    open browser telemetry fund ff rebase stat patch merges ext decorate heading filename line
    capture parallel optional dev install update logo profile summary verbose wait run"""
)
#: A flag with one of these makes a command more careful, so it may be added and not dropped.
CAREFUL = word_set(
    """dry dryrun check verify strict locked frozen immutable sign signoff lease interactive
    preserve clobber werror require noop whatif simulate readonly backup"""
)
ENVIRONMENTS = word_set("prod production prd live staging stage stg preprod uat")
LOCAL_ENVIRONMENTS = word_set("test testing dev development local debug ci")
#: The value of a flag or variable with one of these says which system or account is acted on.
AIMING = word_set(
    """context kubecontext kubeconfig namespace namespaces profile account subscription cluster
    stage env environment region tenant org organization stack host hostname server endpoint url uri
    registry proxy remote repo repository database db dbname user username as role identity
    index"""
)
SECRET = word_set("token secret password passwd passphrase pass key apikey credential credentials")
#: The value of a flag or variable with one of these is code, which the command would run.
LOADING = word_set(
    "preload dyld askpass command cmd exec eval require import startup editor pager options"
)
OPPOSITES = (
    *(("private", "public"), ("enable", "disable"), ("on", "off"), ("true", "false")),
    *(("start", "stop"), ("open", "close"), ("pull", "push"), ("import", "export")),
    *(("get", "set"), ("read", "write"), ("encrypt", "decrypt"), ("allow", "deny")),
    *(("include", "exclude"), ("download", "upload"), ("backup", "restore"), ("dump", "load")),
    *(("login", "logout"), ("local", "global"), ("draft", "ready"), ("pause", "resume")),
    *(("approve", "reject"), ("attach", "detach"), ("soft", "hard"), ("internal", "public")),
)
#: A name that ends so is a file's, and not a host's.
FILE_ENDINGS = word_set(
    """py pyi js ts tsx jsx mjs cjs mts sh bash zsh rb go rs md mdx txt json jsonl jsonc yaml yml
    toml ini cfg conf lock xml html css scss sql csv tsv env mk c h cc cpp hpp java kt kts php db
    log tf tfvars gradle exe bat cmd ps1 swift cs csproj sln vue svelte ex exs pl lua r dart zig nix
    bin out gz tgz zip tar jar png jpg svg pdf proto ipynb patch diff example local test mod sum
    xcodeproj xcworkspace tex rst sqlite bak tmp config so dll dylib"""
)
#: Folders that a build makes, which a project's script may remove.
BUILD_OUTPUT = word_set(
    """dist build out lib bin obj target coverage cache tmp temp next nuxt turbo pycache egg pyc
    modules generated gen tsbuildinfo htmlcov site venv o"""
)


def words_in(name: str) -> list[str]:
    """The words of a compound name, in lower case: `reset-db`, `settings_prod`, `-DskipTests`."""
    if name.startswith("-D"):
        name = name[2:]
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+(?:2e)?", name)]
