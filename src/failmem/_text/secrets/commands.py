"""Secrets that their place in a command, a query or a call gives away.

The tools' data knows the operands of many more programs, but only where there is a workspace.
These few are for any text, such as a prompt or an error message.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice

from failmem._text.secrets.values import Span, compiled, is_password_like, is_reference, value_at

_SAME_STEP = r"[^\n|;&]{0,300}?"
_QUOTED = r"""(?=\\?["'])"""
_USER = r"""\\?["']?[\w.@%$-]{1,64}+\\?["']?"""
_ONE_MORE = r"(?:[^\s|;&]{1,256}+ (?=[^\s|;&>]))?"
_READS_PASSWORD = (
    r"(?:-(?:password|passphrase|token|secret)-(?:stdin|fd)|--with-(?:token|api-key)|--stdin"
    r"|sudo -\w{0,4}S|\bsu -|passwd|secrets? (?:put|set|create|versions add)"
    r"|env add|kinit|cryptsetup"
    r"|pass(?:word)?(?:-file)?[ =](?:stdin|/dev/stdin|-(?!\S))|(?<!grep|.tee) login(?!\S))"
)
_STORES_SECRET = r"(?:secrets?[ :](?:set|put|create|add|update)|kv put|SecureString)"
#: A literal in lower case that shows it may be there, and all that stands before a password.
_PLACES = [
    (
        ("mysql", "mariadb", "7z"),
        rf"(?:mysql|mariadb|7z){_SAME_STEP} -[ABNfqstv]{{0,4}}p(?=[^\s-])",
    ),
    (
        ("sshpass", " login", "mongo"),
        rf"(?:sshpass| login|mongo){_SAME_STEP} -p +(?!(?:[\d:]+|https|ssh)(?!\S))",
    ),
    (("sshpass",), r"sshpass +-p *"),
    (("sqlcmd", "zip", "mosquitto_"), rf"(?:sqlcmd|zip|mosquitto_){_SAME_STEP} -\w{{0,3}}P +"),
    (("redis-cli",), rf"redis-cli{_SAME_STEP} (?:-a|(?i:auth)(?: +\w+(?= +[^\s|;&>]))?) +"),
    (("ldap",), rf"ldap{_SAME_STEP} -x?w +"),
    ((" pass:",), r"-(?:pass(?:in|out|word)?|secret) +pass:"),
    (
        ("htpasswd",),
        rf"htpasswd(?=[ \w-]{{0,30}}? -\w{{0,6}}b)(?: -C \d+| -\w{{1,8}}){{1,6}}+"
        rf" \S{{1,256}}+ {_ONE_MORE}",
    ),
    (("net use",), r"net use(?:r [^\s/]{1,64}+| [^\n]{1,200}?/user:\S{1,64}+) +(?![/*&|>])"),
    ((" /p", " /rp"), rf"(?i)(?:signtool|freerdp|cmdkey|schtasks){_SAME_STEP} /(?:r?p|pass)[ :]"),
    (("curl",), rf"curl{_SAME_STEP} (?:-E|--cert) +[\w./~-]{{2,200}}+:"),
    (("acl setuser",), rf"(?i)acl setuser{_SAME_STEP} [\"'\\]?>"),
    (("assword",), r"expect [^\n]{0,80}?assword[^\n]{0,20}?\s+send +(?:-- )?[\\\"]*"),
    (
        ("user(", "pdo", "connect(", "connection(", "mysqli("),
        rf"(?:create_\w*user|PDO(?:->__construct)?|[cC]onnect(?:ion)?|mysqli)\("
        rf"(?:{_QUOTED}[^,\n]{{1,200}}, *){{2}}{_QUOTED}",
    ),
    (("sonar.login=",), r"sonar\.login="),
    (("vault login ",), r"vault login (?=[^\s=-][^\s=]{15,256}+={0,2}(?!\S))"),
    (("sqlplus", "sqlldr", "expdp", "impdp"), rf"(?:sqlplus|sqlldr|..pdp){_SAME_STEP}[ =]\w+/"),
    (("lftp",), rf"lftp{_SAME_STEP} -u +[\"']?[\w.@-]+,"),
    (("smb", "rpcclient"), rf"(?:smb|rpcclient){_SAME_STEP} (?:-U|--user)[ =]*[^\s%]{{1,64}}+%"),
    (("secret", "securestring"), rf"{_STORES_SECRET}{_SAME_STEP} (?:-b|--body|--value)[ =]+"),
    (("secret", "kv put"), rf"{_STORES_SECRET}{_SAME_STEP} +\w{{1,64}}+=(?![@/.])"),
    (("securestring",), rf"--value[ =]+(?={_SAME_STEP}SecureString)|-SecureString +(?:-String +)?"),
    (
        ("echo ", "printf "),
        rf"""(?:echo|printf) +(?:-[ne]+ +|["']?%s(?:\\n)?["']? +)?"""
        rf"""(?=(?:"[^"\n]{{1,256}}"|'[^'\n]{{1,256}}'|[^\s|]{{1,256}}+) *\|"""
        rf"{_SAME_STEP}{_READS_PASSWORD})",
    ),
    (("<<<",), rf"{_READS_PASSWORD}{_SAME_STEP}<<< *"),
    (
        ("identified ",),
        r"(?i)(?<!revision )identified +(?:with \w{1,40} +)?by\s+(?:password +)?"
        r"""(?=\\?["']|[a-z]+\d[\w#$]*;)""",
    ),
    (
        ("user ", "role ", "login ", "with password", "encrypted password", "password for"),
        rf"(?i)(?:(?:create|alter) (?:user|role|login) [^\n;]{{0,120}}?password ?=?"
        rf"|(?:with|encrypted|login) password|set password for \S+ =(?: password\()?) *n?{_QUOTED}",
    ),
    (
        ("auth=(", "auth = (", "auth(", "login(", "credential(", "credentials(", "auth: ["),
        rf"(?i)(?:auth ?[=:] ?[(\[]|(?:auth|login|credentials?)\() *{_USER}, *{_QUOTED}",
    ),
    ((":5432:", ":*:"), r"(?m)^[\w.*-]{1,200}+:(?:\d{4,5}|\*):[\w*-]{1,64}+:[\w.@*-]{1,64}+:"),
]
_LITERALS = {literal for literals, _ in _PLACES for literal in literals}
# Few texts have a pipe or a flag, and many name a program.
_SIGNS = {
    "mysql": " -",
    "sshpass": " -p",
    "sqlcmd": "P ",
    "echo ": "|",
    "curl": ":",
    "assword": "send ",
    "user ": "assword",
}
_ITEM = r"""(?:b?'[^'\n]{0,512}+'|\\?"[^"\n]{0,512}+"|[^\s,'"\[\]()]{1,512}+)"""
_ECHOES = ("+ ", "$ ", "> ", "Run ", "ommand failed: ", "Command '", "ing: ", "ly: `", "ing `")
#: How many quoted command lines of one text are read.
_LINES_READ = 100


def passwords(text: str, lower: str) -> Iterator[Span]:
    present = set(filter(lower.__contains__, _LITERALS))
    for literals, place in _PLACES if present else ():
        if present.isdisjoint(literals):
            continue
        sign = _SIGNS.get(literals[0], "")
        if sign not in text and sign.upper() not in text:
            continue
        pattern, position = compiled(place), 0
        while match := pattern.search(text, position):
            start, position, _ = value_at(text, match.end())
            if is_value(text[start:position]):
                yield start, position


def is_value(value: str) -> bool:
    """Whether what stands in a password's place is one, and no flag, variable or answer."""
    is_answer = value.lower().replace("\\n", "") in ("", "y", "n", "yes", "no")
    is_source = value.startswith(("-", "env:", "file:", "fd:")) or value == "stdin"
    return not (is_answer or is_source or "\0" in value or is_reference(value))


def without_quotes(text: str, span: Span) -> Span:
    start, end = span
    quoted = end - start > 1 and text[start] in "'\"" and text[end - 1] == text[start]
    return (start + 1, end - 1) if quoted else span


def basic_credentials(text: str, lower: str) -> Iterator[Span]:
    """`user:password` after `-u`, alone or at the end of other flags, or after a longer flag."""
    if ":" not in text or not (
        "-u" in text or "curl" in text or "-creds" in text or "-auth" in text
    ):
        return
    flag = r"(?:-u *|(-[A-Za-z#]{0,12}[uU]) *|--(?:[a-z]+-)?(?:user|creds|auth)[ =]+)"
    pair = r"""\\?["']?([\w.@$+\\/-]{0,128}+:([^\s"'\0]+))"""
    for match in re.finditer(rf"(?<![\w-]){flag}{pair}", text):
        before = lower[max(0, match.start() - 400) : match.start()].rpartition("\n")[2]
        is_group = "creds" not in match[0] and ("docker" in before or "podman" in before)
        if "curl" not in before and (match[1] or is_group or re.fullmatch(r"\d+:\d+", match[2])):
            continue
        is_path = "/" in match[2].partition(":")[0] and not is_password_like(match[3])
        if not (is_path or is_reference(match[3]) or match[3].startswith("//")):
            yield match.span(2)
    if "curl" in text:  # Some services take a key as the user, with no password.
        for match in re.finditer(
            r""" (?:-\w{0,12}u|--user) +["']?([\w-]{16,}+):(?![^\s"'])""", text
        ):
            yield match.span(1)


def argument_lists(text: str) -> Iterator[tuple[int, str]]:
    """Each list of arguments, as in a traceback, as a command line that starts at an offset."""
    if not ("'-" in text or '"-' in text or ", -" in text or "Command '[" in text):
        return
    listed = rf"(?<=[\[(])\s{{0,40}}+{_ITEM}(?:,\s{{0,40}}+{_ITEM}){{1,200}}+"
    spaced = r"""(?<![^\s"`])(["'])[\w./-]{1,200}+\1(?: \1[^"'\n]{0,512}+\1){2,200}+"""
    lists = compiled(f"{listed}|{spaced}").finditer(text)
    commands = (m for m in lists if "-" in m[0] or text.endswith("Command '[", 0, m.start()))
    for match in islice(commands, _LINES_READ):
        yield match.start(), compiled(rf"{_ITEM}|[,\s]").sub(_as_word, match[0])


def echoed_lines(text: str) -> Iterator[tuple[int, str]]:
    """Each command line that a shell, a runner or an error message repeats, with its offset."""
    for sign in _ECHOES:
        if sign in text:
            start = r"(?m)^(?:\S{1,30} )?\+*" if sign[1] == " " else ""
            line = compiled(rf"{start}{re.escape(sign)}(?!\[)((?:\\\n|[^\n`]){{8,2000}}+)")
            for match in islice(line.finditer(text), _LINES_READ):
                yield match.start(1), match[1].partition("' returned ")[0]


def _as_word(item: re.Match[str]) -> str:
    """An argument without the quotes that it does not need, and a space for a separator."""
    if quoted := re.fullmatch(r"""(b?\\?["'])([^\s"'\\;&|<>()]*)(\\?["'])""", item[0]):
        return " " * len(quoted[1]) + quoted[2] + " " * len(quoted[3])
    return item[0] if item[0].strip(", \t\r\n") else " "
