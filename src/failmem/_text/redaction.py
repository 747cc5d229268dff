"""Replacing secrets with `[REDACTED:<kind>:<length>]`.

This runs in a new process for every event, so a pattern is compiled only once a literal shows that
it could match. Every repeat is bounded or consumes what it scans, which keeps the cost linear.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from math import log2

from failmem._model.records import stable_id
from failmem._text.untrusted import cut_middle, printable, without_injected, word_set

Span = tuple[int, int]

# A secret that is removed can uncover the edge of its neighbour, so changed text is read again.
_PASSES = 8
_MARKER = r"\[REDACTED(?::[a-z-]+:\d+)?\]"

_WITH_DIGIT = r"(?=[\w-]{0,24}\d)[\w-]{27,}"
# Prefix and the rest. Tokens with no prefix are left to their name or their entropy.
_PROVIDERS = {
    "sk-": r"(?:ant-[\w-]{8,}|[\w-]{16,})",
    **dict.fromkeys(["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"], r"\w{20,}"),
    **dict.fromkeys(["glpat-", "glrt-", "gldt-", "AIza", "GOCSPX-", "xai-"], r"[\w-]{20,}"),
    **dict.fromkeys(["xox", "xapp"], r"[a-z]?-[\w-]{8,}"),
    **dict.fromkeys(["AKIA", "ASIA"], r"[A-Z0-9]{12,}"),
    **dict.fromkeys(["sk_", "rk_"], r"(?:live|test)_\w{16,}"),
    **dict.fromkeys(["npm_", "hf_", "gsk_", "r8_", "whsec_", "sbp_", "dapi"], r"[^\W_]{30,}"),
    **dict.fromkeys(["shpat_", "shpss_", "dop_v1_", "lin_api_", "ntn_"], r"[^\W_]{30,}"),
    **dict.fromkeys(["pypi-AgE", "dckr_pat_", "hvs.", "ya29.", "ATATT", "tskey-"], r"[\w=-]{20,}"),
    **dict.fromkeys(["sntryu_", "sntrys_", "rubygems_", "glsa_", "glc_", "figd_"], r"\w{30,}"),
    **dict.fromkeys(["PMAK-", "pul-", "nvapi-", "tvly-", "pplx-", "NRAK-"], _WITH_DIGIT),
    **dict.fromkeys(["dp.st.", "dp.pt."], r"[\w.-]{40,}"),
    "SG.": r"[\w-]{16,64}\.[\w-]{16,}",
    "AGE-SECRET-KEY-": r"\w{20,}",
    "hooks.slack.com/": r"[\w/]{30,}",
    "discord.com/api/webhooks/": r"[\w/-]{30,}",
}
# Programs that take a password after a flag whose name does not say so.
_SHORT_FLAGS = {
    **dict.fromkeys(["mysql", "mariadb", "7z"], "-p"),
    **dict.fromkeys(["sshpass", " login", "mongo"], "-p +"),
    **dict.fromkeys(["sqlcmd", "zip", "mosquitto_"], "-P +"),
    "redis-cli": "-a +",
    "ldap": "-w +",
    "gh secret set": "(?:-b|--body) +",
}
# What stands before a password in other ways, after a text that shows it may be there.
_PLACES = {
    " pass:": r"(?:-pass(?:in|out|word)?) pass:",
    "htpasswd": r"htpasswd -\w{0,6}b\w{0,6}+ \S{1,256}+ (?:[^\s|;&]{1,256}+ (?=[^\s|;&>]))?",
    "sonar.login=": r"sonar\.login=",
    "vault login ": r"vault login (?=[^\s=-][^\s=]{15,256}+={0,2}(?!\S))",
}
_NAME_STEMS = (
    "pass",
    "pwd",
    "secret",
    "token",
    "key",
    "credential",
    "auth",
    "sig",
    "session",
    "_pat",
)
_PASSWORD_WORDS = ("password", "passwd", "passphrase", "secret", "storepass", "requirepass")
# These follow a name without changing what it holds.
_STAGES = ("prod", "production", "dev", "staging", "test", "old", "new", "data", "value")
_KEY_KINDS = (
    "api access secret private signing encryption master account license auth app client admin"
    " subscription service session deploy shared"
)
# What programs and people write where a value could stand.
_NO_VALUE = word_set(
    "true false none null nil undefined empty unset missing"
    " required optional invalid incorrect"
    " expired revoked denied failed error unknown string bytes boolean number hidden redacted"
    " masked filtered sensitive include omit same-origin inherit write read bearer basic prompt"
    " requires needs"
)
_NAME_LETTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
# `re.compile` has a cache too, but a slow one for text that is all secrets.
_compiled = lru_cache(maxsize=None)(re.compile)
_ROOTS = ("/var/", "/tmp/", "/home/", "/Users/", "/private/", "/usr/", "/opt/", "/nix/")
_QUOTED = r"""\\?"((?:[^"\\\n]|\\[^"\n]){0,4096}+)\\?"|'([^'\n]{0,4096}+)'"""
# An unquoted value runs over `&;,` unless another field or command starts there.
_BARE = r"""["']?((?:[^\s"'`&;,\\\0]++|[&;,](?![\s&"'\\\0]|[\w.-]{1,40}+ ?[\w.-]{0,20}+=|$))*+)"""

_CODE = (
    r"[A-Za-z_.?]+[(\[].*|[a-z_][A-Za-z_]*(?:\??\.[A-Za-z_]+)+|(?:[A-Z][a-z]+)+\):"
    r"|--?[a-z][a-z-]*(?:=.*)?"
)
# A variable, or a placeholder or mask.
_REFERENCE = (
    r"\$(?:[{(].*|[A-Z_\d]+|[a-z_]+|env:\w+)|%\w+%|%s|%\(.*|\{\{.*|\{[\w.]*\}?|<[\w .-]*>?"
    r"|[*xX.•…]+|\w{0,12}[_-]?(?:\*{3,}|\.\.\.)|(?i:your[_-][a-z_-]+)"
)


def redact(text: str) -> str:
    """`text` with each secret replaced by a marker. Redacting it again changes nothing.

    Terminal escapes are dropped, since colour can split a secret from its name.
    """
    if "\x1b" in text:
        text = printable(text)
    for _ in range(_PASSES):
        if not (secrets := _find(text)):
            break
        pieces, position = [], 0
        for start, end, kind in secrets:
            pieces += [text[position:start], f"[REDACTED:{kind}:{end - start}]"]
            position = end
        text = "".join(pieces) + text[position:]
    return text


def _find(text: str) -> list[tuple[int, int, str]]:
    """The secrets in order. Those that overlap become one, of the kind that is listed first."""
    if "[REDACTED" in text:
        text = re.sub(_MARKER, lambda marker: "\0" * len(marker[0]), text)
    lower = text.encode("ascii", "replace").lower().decode()  # `str.lower` can change the length
    spans = sorted(
        (*span, rank) for rank, find in enumerate(_KINDS.values()) for span in find(text, lower)
    )
    merged: list[tuple[int, int, int]] = []
    for start, end, rank in spans:
        if merged and start < merged[-1][1]:
            earlier = merged.pop()
            start, end, rank = earlier[0], max(end, earlier[1]), min(rank, earlier[2])
        merged.append((start, end, rank))
    kinds = list(_KINDS)
    return [(start, end, kinds[rank]) for start, end, rank in merged]


def _private_keys(text: str, lower: str) -> Iterator[Span]:
    if "PRIVATE KEY" in text:
        label = r"[A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
        for match in re.finditer(rf"(?s)-----BEGIN {label}.*?(?:-----END {label}|\Z)", text):
            yield match.span()


def _url_credentials(text: str, lower: str) -> Iterator[Span]:
    if "@" not in text:
        return
    if "://" in text:
        pair = r"""[^\s/:"'\0]{0,128}+:(?!\d+[/?#,])((?:(?!://)[^\s"'\0]){1,256}?)"""
        host = r"@(?!sha\d+:)(?![^\s/@\"']{0,64}+@)"
        for match in re.finditer(rf"://({pair}|([\w-]{{20,256}}+)){host}", text):
            if _is_random(match[3]) if match[3] else not _is_reference(match[2]):
                yield match.span(1)
    if "@tcp(" in text:
        for match in re.finditer(r"\b\w{1,64}+:([^\s\"'\0]{1,128}?)(?=@tcp\()", text):
            if not _is_reference(match[1]):
                yield match.span()


def _basic_credentials(text: str, lower: str) -> Iterator[Span]:
    if ":" not in text or not ("-u" in text or "-proxy-user" in text):
        return
    flag = r"(?<![\w-])(?:-u ?|--(?:proxy-)?user[ =])"
    for match in re.finditer(rf"""{flag}["']?([\w.@$-]{{1,128}}+:([^\s"'\0]+))""", text):
        before = lower[max(0, match.start() - 200) : match.start()].rpartition("\n")[2]
        names_group = "curl" not in before and ("docker" in before or "podman" in before)
        if not (names_group or _is_reference(match[2]) or match[2].startswith("//")):
            yield match.span(1)


def _auth_headers(text: str, lower: str) -> Iterator[Span]:
    if "authorization" in lower:
        scheme = r"""authorization\\?["']?\]? ?[:=,] ?\\?["']?(?:[a-z-]{3,12} )?"""
        for match in re.finditer(scheme + r"([\w.=+/~:-]{8,})", lower):
            if _is_mixed(text[slice(*match.span(1))]):
                yield match.span(1)
    if "bearer " in lower or "basic " in lower:
        for match in re.finditer(r"b(?:earer|asic) +([\w.=+/~-]{16,})", lower):
            if not _is_wordy(text[slice(*match.span(1))]):
                yield match.span(1)


def _cookies(text: str, lower: str) -> Iterator[Span]:
    if "cookie" not in lower and " -b " not in lower:
        return
    start = r"""(?:cookie\\?["']?: ?|--cookie[ =]|-b )\\?["']?(?=[\w.-]{1,64}+=)"""
    for header in re.finditer(start + r"""[^\n"']*""", lower):
        pairs = _compiled(r"(?<![\w.-])([\w.-]++)=([^\s;\\\0]{6,})")
        for match in pairs.finditer(lower, *header.span()):
            is_attribute = match[1] in ("path", "domain", "expires", "max-age", "samesite")
            if not (is_attribute or _is_reference(text[slice(*match.span(2))])):
                yield match.span(2)


def _provider_tokens(text: str, lower: str) -> Iterator[Span]:
    for prefix, rest in _PROVIDERS.items():
        if prefix in text:
            start = re.escape(prefix)
            for match in re.finditer(rf"{start}(?<![A-Za-z0-9]{start}){rest}", text):
                # `sk-` also starts names, such as `sk-learn-model-selection`.
                if prefix != "sk-" or not re.fullmatch(r"sk(?!-ant-)(?:-[a-z]{1,14})+", match[0]):
                    yield match.span()


def _jwts(text: str, lower: str) -> Iterator[Span]:
    if "eyJ" in text:
        for match in re.finditer(r"eyJ[\w-]{5,}+((?:\.[\w-]{8,}+){2,})?", text):
            if match[1]:
                yield match.span()


def _assignments(text: str, lower: str) -> Iterator[Span]:
    """Values after a name that says they are secret: in variables, flags, JSON, YAML, XML, SQL."""
    stems = "|".join(stem for stem in _NAME_STEMS if stem in lower)
    if not stems:
        return
    if len(text) < 2000:  # one pattern for all short texts, as compiling it is their main cost
        stems = "|".join(_NAME_STEMS)
    sign = r"""[ \t]{0,40}+(?::=|=>|=(?!=)|:(?!:))|\r?\n *+value:|(?<=") value=|(?<=['"]),|>"""
    link = rf"""(\\?["']?\]?(?:{sign})[ \t]*+| )"""
    names, position = re.compile(rf"(?:{stems})[\w-]{{0,32}}+{link}(?![\"']?\0)"), 0
    while match := names.search(lower, position):
        position = match.end()
        head = text[max(0, match.start() - 64) : match.start(1)]
        before = head.rstrip(_NAME_LETTERS)
        name = head[len(before) :]
        strength = _strength(name) or int(name == "key" and before.endswith(("?", "&")))
        if strength and _introduces_value(before, name, match[1]):
            start, end, quoted = _value_at(text, position, limit=256)
            is_last = text[end : end + 1] in ("", "\n", "\r", "<")
            if match[1].startswith(">") and not text.startswith("</", end) and end - start < 250:
                continue  # a placeholder such as `<token>`, and no element
            if _is_secret(name, strength, match[1], text[start:end], quoted, is_last):
                if end - start > 200 or not is_last:
                    start, end, _ = _value_at(text, position)
                position = end
                yield start, end


@lru_cache(maxsize=1024)
def _strength(name: str) -> int:
    """How surely a name holds a secret: 3 a password, 2 a token, 1 if the value is random, 0."""
    words = [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)] or [""]
    last, joined = words[-1], "".join(words)
    if last.endswith(_PASSWORD_WORDS) or (last in ("pass", "pwd") and name not in ("PASS", "pass")):
        return 3
    is_key = last.endswith("key") and joined[:-3].endswith(tuple(_KEY_KINDS.split()))
    if is_key or last.endswith("token") or (last == "pat" and name.isupper()):
        return 2
    if last in _STAGES and len(words) > 1:
        return _strength("_".join(words[:-1]).upper())
    if last in ("id", "name", "file", "path", "dir", "url", "arn", "ref", "hash", "sha", "type"):
        return int(
            joined.endswith(("sessionid", "secretid")) and name.islower() and "_" not in name
        )
    if last == "key":
        return int(name.isupper() and not {"cache", "public", "idempotency"} & set(words))
    hints = {"secret", "password", "token", "credential", "credentials", "auth", "sig", "signature"}
    return int(bool(hints & set(words)) or name == "pass" or "apikey" in joined)


def _introduces_value(before: str, name: str, link: str) -> bool:
    if link.startswith(">"):
        return before.endswith("<")
    if link.strip(" \\'\"") == ",":  # a call's arguments, and not a list of names
        return before.endswith(("('", '("')) and name.isupper()
    if link != " ":
        return not before.endswith(("/", "${", "::"))
    if name.startswith("-"):
        return not name.startswith("--no-")
    words = before.lower().split()[-2:]
    return name in ("requirepass", "PASSWORD") or bool({"set", "login", "env"} & set(words))


def _value_at(text: str, position: int, limit: int | None = None) -> tuple[int, int, bool]:
    """Where the value starts and ends, and whether it is in quotes."""
    if text.startswith(('"', "'", "\\"), position) and (
        match := _compiled(_QUOTED).match(text, position)
    ):
        return *match.span(match.lastindex or 0), True
    end = len(text) if limit is None else position + limit
    match = _compiled(_BARE).match(text, position, end)
    assert match
    value = match[1].partition("</")[0]
    return match.start(1), match.start(1) + len(value.rstrip(")]}") or value), False


def _is_secret(name: str, strength: int, link: str, value: str, quoted: bool, last: bool) -> bool:
    if len(value) < 4 or "\0" in value or _is_reference(value):
        return False
    word = value.lower().strip(".:)")
    if word in _NO_VALUE or word == name.lower().lstrip("-"):
        return False
    if strength == 1:
        return _is_random(value)
    if quoted:
        return strength == 3 or " " not in value
    if _compiled(_CODE).fullmatch(value):
        return False  # code, or the next flag
    if link == "=" or link.startswith(">"):
        return True
    if link == " " and name.startswith("-"):
        return last or len(value) >= 8 or _is_mixed(value)
    if re.fullmatch(r"[A-Za-z][a-z]*(?:[_A-Z][a-z]+)*[.:]?|[A-Z_]+", value):
        return strength == 3 and last and value.isalpha() and value.islower() and len(value) >= 6
    return len(value) >= (6 if strength == 3 else 8)


def _passwords(text: str, lower: str) -> Iterator[Span]:
    """Passwords that only their place gives away."""
    places = [
        rf"{program}[^\n|;&]{{0,200}}? {flag}(?=[^\s-])"
        for program, flag in _SHORT_FLAGS.items()
        if program in text and f" {flag[:2] if flag[0] == '-' else '-'}" in text
    ]
    if "identified " in lower or "password '" in lower:
        places.append(
            r"(?i)(?:(?<!revision )identified (?:with \w{1,40} )?by"
            r"|(?:with|encrypted|login) password) (?=')"
        )
    places += [place for needed, place in _PLACES.items() if needed in text]
    if "-stdin" in text or "--with-token" in text or "sudo -S" in text:
        reader = r"--password-stdin|--with-token|sudo -S"
        places.append(rf"echo (?:-n )?(?=[^\s|]{{1,256}}+ ?\|[^\n|]{{0,200}}?(?:{reader}))")
    for place in places:
        pattern, position = re.compile(place), 0
        while match := pattern.search(text, position):
            start, position, _ = _value_at(text, match.end())
            value = text[start:position]
            is_port = value.replace(":", "").isdigit() and "sshpass" not in match[0]
            if value and "\0" not in value and not (is_port or _is_reference(value)):
                yield start, position


def _high_entropy(text: str, lower: str) -> Iterator[Span]:
    if max(map(len, text.split()), default=0) < 32:
        return
    for match in re.finditer(r"(?a)(?<![\w+/-])[\w+/-]{32,}+={0,2}", text):
        run, start = match[0], match.start()
        before = lower[max(0, start - 12) : start]
        if run.startswith(("sha1-", "sha256-", "sha384-", "sha512-", "AAAA")) or before.endswith(
            ("h1:", "sha256:", "sha256=")
        ):
            continue  # a digest or a public key
        is_path = run.startswith(_ROOTS) or before.endswith((".", ":", "~"))
        is_base64 = "_" not in run and "-" not in run and not is_path
        for part in [run] if is_base64 and _is_dense(run) else run.split("/"):
            if _is_dense(part):
                yield start, start + len(part)
            start += len(part) + 1


def _is_dense(run: str) -> bool:
    if len(run) < 32 or run.islower() or run.isupper() or not re.search(r"\d", run):
        return False
    shares = [run.count(character) / len(run) for character in set(run)]
    return -sum(share * log2(share) for share in shares) >= 4 and not _is_wordy(run)


def _is_wordy(value: str) -> bool:
    """Whether it is mostly words, as a test's name or a path is, or words and a hash."""
    words = (
        r"[A-Z]?(?=[a-z]{0,3}[aeiouy])[a-z]{3,}|(?<![^\W_])(?:[A-Z]+|[a-z]+|\d+)(?![^\W_])|[_/.-]"
    )
    if "-" in value or "/" in value or "_" in value:
        value = re.sub(r"(?<![^\W_])[0-9a-f]{4,}+(?![^\W_])", "", value) or value
    return len(re.sub(words, "", value)) < 0.35 * len(value) and bool(re.search("[g-zG-Z]", value))


def _is_mixed(value: str) -> bool:
    return not value.isalpha() and (not _is_wordy(value) or bool(re.search(r"\d", value)))


def _is_random(value: str) -> bool:
    return len(value) >= 12 and " " not in value and not value.isdigit() and not _is_wordy(value)


def _is_reference(value: str) -> bool:
    """Whether it stands for a secret: a variable, a placeholder, a mask or a file's path."""
    path = r"(?:~|\.{0,2}|\$\w+)/(?:[\w.-]+/)*[\w.-]*"
    if _compiled(_REFERENCE).fullmatch(value):
        return True
    return "/" in value and bool(re.fullmatch(path, value)) and _is_wordy(value)


_KINDS: dict[str, Callable[[str, str], Iterator[Span]]] = {
    "private-key": _private_keys,
    "url-credential": _url_credentials,
    "basic-credential": _basic_credentials,
    "auth-header": _auth_headers,
    "provider-token": _provider_tokens,
    "jwt": _jwts,
    "cookie": _cookies,
    "assignment": _assignments,
    "password": _passwords,
    "high-entropy": _high_entropy,
}


TEXT_LIMIT = 100_000
NAME_LIMIT = 200


def clean(text: str, limit: int = TEXT_LIMIT) -> str:
    """Someone else's text, fit to be matched, stored and shown."""
    return _clean_short(text, limit) if len(text) <= NAME_LIMIT else _clean(text, limit)


def _clean(text: str, limit: int) -> str:
    return cut_middle(redact(printable(without_injected(cut_middle(text, TEXT_LIMIT)))), limit)


# Ids, folders and paths come again with every event of a session.
_clean_short = lru_cache(maxsize=1024)(_clean)


def identifier(text: object) -> str:
    """A session's, agent's or call's id as stored: itself, unless it is too long or a secret."""
    name = str(text)
    return name if clean(name, NAME_LIMIT) == name else stable_id(name)
