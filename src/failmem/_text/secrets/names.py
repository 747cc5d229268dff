"""Secrets that a name gives away: in variables, flags, headers, code, JSON, YAML, XML, tables."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

from failmem._text.secrets.values import (
    NO_VALUE,
    Span,
    compiled,
    is_mixed,
    is_password_like,
    is_random,
    is_reference,
    value_at,
)
from failmem._text.untrusted import word_set

#: How surely a name holds a secret: only if the value is random, or a token, or a password.
MAYBE, TOKEN, PASSWORD = 1, 2, 3

_STEMS = ["pass", "pw", "secret", "token", "key", "cred", "auth", "sig", "session", "_pat", "psk"]
_STEMS += ["salt", "pepper", "mnemonic", "jwt", "bearer", "hmac", "_pin", "_phrase"]
# The rest leaves out the commonest words that only start like a secret's name.
_NAME = rf"(?:{'|'.join(_STEMS)})(?!ed\b|ing\b|or\b|error|h\b)[\w-]{{0,32}}+"
_NAME_LETTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
_PASSWORD_ENDINGS = (
    "password",
    "passwd",
    "passphrase",
    "passcode",
    "secret",
    "mnemonic",
    "storepass",
    "keypass",
    "requirepass",
    "masterauth",
)
#: These follow a name without changing what it holds.
_SUFFIXES = word_set("prod production dev staging test old new data value string plain b base")
#: With one of these at its end, a name holds something about a secret.
_ABOUT = word_set("id name file path dir url uri arn ref hash sha type version fingerprint digest")
_SECRET_KEYS = tuple(
    word_set(
        "api access secret private signing encryption master account license licence auth app"
        " client admin subscription service session deploy shared"
    )
)
_PLAIN_KEYS = word_set(
    "cache public pub idempotency primary foreign sort partition range hash row object s bucket"
    " gpg pgp recv host ssh kms project issue dedup dedupe restore lock unique lookup storage"
    " socket index entry message request build task job file map group state trace duplicate"
)
_HINTS = word_set(
    "secret password token credential credentials creds auth sig signature salt pepper jwt bearer"
    " hmac"
)
#: In a value made of words, one of these shows a type or a variable.
_CODE_WORDS = r"(?i)pass|pw|secret|token|str|type|field|hash|input|value|option|text|char|byte"
_CODE = (
    r"[A-Za-z_.?:]+[(\[<].*|[a-z_][A-Za-z_]*(?:\??\.[A-Za-z_]+)+!?|(?:[A-Z][a-z]+)+\):"
    r"|--?[a-z][a-z-]*(?:=.*)?|\([a-z]*"
)

# What can stand between a name and its value. First, a sign or a space.
_CLOSE = r"""\\?["']?"""
_SIGN = rf"{_CLOSE}\]?[ \t]{{0,40}}+(?:[:?]=|=>|=(?!=)|:(?!:))[ \t]*+|>| +"
# Code that leads up to a quoted value: a type, a wrapper, or a fallback for a look-up.
_LITERAL = r"""\s{0,40}(?:[bru@]|(?:default|fallback)\w* ?[=:] ?)?(?=\\?["'`])"""
_FALLBACK = (
    r"(?:\|\||\?\?|\?:|\bor\b|\| ?default\(?|\.(?:unwrap_or\w*|orElse|default)\((?:\|_?\|)?)"
)
_IN_CODE = (
    rf"(?:{_CLOSE}\]? ?:?=|{_CLOSE}:|\??: [^=\n,;(){{}}]{{1,40}}=| [\w*]{{1,12}} ="
    r"|\[\d*\] ?=| \{[^}\n]{1,20}\} =)"
    r"(?: ?\(| (?:Secret\w*|String::from|Some|Field|\[\]byte|Buffer\.from|new String)\()?"
    rf"""|(?:{_CLOSE}|(?:: \w+)? ?[:=] ?(?:<%= )?[\w.\[("']{{1,80}}?)[\])]{{0,2}} ?{_FALLBACK}"""
    r"""|(?:: \w+)? ?:?= ?[\w.]{1,40}\(["'][\w.]{1,60}["'],|["']\) \{"""
    r"""|["'], (?:\w+=[\w.]+, ){0,3}(?=default)"""
)
# The next argument of a call, a comparison, or the argument of a setter.
_NEAR_CODE = r"""\\?["'] ?,|["']?\]? [!=]==?|\("""
# A field that holds the value, where the name is itself the value of another field.
_NAMING_FIELD = r"""(?i)(?:name|key|id|variable|parameter)\\?["']?[\s=:>]+\\?["']?[\w/.:-]*$"""
_VALUE_FIELD = (
    r"(?is)(?:(?!(?<!/)\bname\b|parameterkey|\n\s*\n|\n *- |[}|;&]).){1,160}?"
    r"""(?:(?:\b|parameter)value\\?["']? *[=:>]|--value[ =]|\bdefault"? *[=:]|<string>) *"""
)
_GUTTER = r"(?:[-+>] ++|(?:\d{1,5}(?: ?[:|│)])?|[\w-]+ +\|) ++)?"
_CELL_BORDER = r"\s*[,|│\t]\s*|  +"
_ROWS_READ = 50
# The next line, after a sign or in a list of arguments.
_NEXT_LINE = rf"{_CLOSE}(?:(?: is)? ?[:=] *(?:[|>][+-]?)?|>)?(?:\r?\n[ \t]*+){{1,2}}{_GUTTER}"
# The next cell of a table, or the rest of a sentence.
_NEXT_CELL = r"(?:[ \t]*[|│][ \t]*|\t+| +)(?=[^\s|│]+[ \t|│]*(?:\r?\n|$))"
_IN_PROSE = (
    r"(?: (?:(?:is \w+ )?for \S{1,60}(?=:| is)(?: is)?|is|was|provided|given|used|set to|to))?:? +"
)


def named_values(text: str, lower: str) -> Iterator[Span]:
    if not any(map(lower.__contains__, _STEMS)):
        return
    names, position = compiled(_NAME), 0
    while match := names.search(lower, position):
        position = match.end()
        head = text[max(0, match.start() - 64) : position]
        before = head.rstrip(_NAME_LETTERS)
        name = head[len(before) :]
        if before.endswith("\\"):
            name = name.removeprefix("n")  # It is the end of an escaped newline.
        if name.lower() == "key":
            name = _kind_of_key(before) + name
        elif name.lower() == "pass" and text.startswith("=", position):
            name = "password"  # Anywhere else, it is more likely the result of a test.
        if (strength := strength_of(name)) and not text.startswith("\0", position + 1):
            for span in _values(text, position, _Name(name, strength, before)):
                position = max(position, span[1])
                yield span


def _kind_of_key(before: str) -> str:
    """What the text before the bare word `key` adds to its name."""
    if before.endswith(("?", "&")):
        return "query_"
    word = before[:-1].rpartition(" ")[2].rpartition(".")[2].lower()
    return f"{word}_" if before.endswith((" ", ".")) and word in _SECRET_KEYS else ""


@lru_cache(maxsize=1024)
def strength_of(name: str) -> int:
    """MAYBE, TOKEN or PASSWORD, or 0 for a name that holds no secret."""
    words = [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)] or [""]
    last, joined = words[-1], "".join(words)
    if last.endswith(_PASSWORD_ENDINGS) or last in ("pwd", "pw", "psk"):
        return PASSWORD
    if last == "pass" or (name.isupper() and re.search(r"(?<!by)(?<!com)pass$", last)):
        return int(name == "pass") if name.lower() == "pass" else PASSWORD
    is_key = last.endswith("key") and joined[:-3].endswith(_SECRET_KEYS)
    if is_key or last.endswith("token") or (last in ("pat", "pin", "phrase") and name.isupper()):
        is_cursor = not {"page", "next", "continuation", "cancellation"}.isdisjoint(words)
        return 0 if is_cursor else TOKEN
    if last in _SUFFIXES and len(words) > 1:
        return strength_of("_".join(words[:-1]).upper())
    if last in _ABOUT:
        return int(
            joined.endswith(("sessionid", "secretid")) and name.islower() and "_" not in name
        )
    if last == "key":
        return int(name not in ("key", "Key") and _PLAIN_KEYS.isdisjoint(words))
    return int(not _HINTS.isdisjoint(words) or "apikey" in joined)


class _Name:
    """A name that may hold a secret, and the text that leads up to it."""

    def __init__(self, text: str, strength: int, before: str) -> None:
        self.text, self.strength, self.before = text, strength, before
        self.is_flag = text.startswith("-") and not text.startswith("--no-")


def _values(text: str, end: int, name: _Name) -> Iterator[Span]:
    """The secrets that belong to the name that ends at `end`."""
    if span := _after_sign(text, end, name):
        yield span
        # A plan or a diff gives the old value and then the new one.
        if change := compiled(r"""["']? [-=]> (?=["'])""").match(text, span[1]):
            yield value_at(text, change.end())[:2]
    elif (
        span := _in_code(text, end, name) or _in_field(text, end, name) or _nearby(text, end, name)
    ):
        yield span
    elif name.strength > MAYBE:
        yield from _in_column(text, end, name)


def _after_sign(text: str, end: int, name: _Name) -> Span | None:
    if not (sign := compiled(_SIGN).match(text, end)):
        return None
    link, position = sign[0], sign.end()
    if name.before.endswith("${"):  # The shell's `${NAME:-default}`, or Spring's `${name:default}`.
        if link[0] != ":" or compiled(r"[?+]|\d+[:}]").match(text, position):
            return None
        link, position = "=", position + text.startswith("-", position)
    elif not _introduces_value(name, link):
        return None
    elif default := compiled(r"""["']?\$\{[\w.]{1,64}+:[-=]?(?![?+]|\d+[:}])""").match(
        text, position
    ):
        link, position = "=", default.end()
    start, stop, quoted = value_at(text, position, limit=256)
    if link == ">" and not text.startswith("</", stop) and stop - start < 250:
        return None  # A placeholder such as `<token>`, and no element.
    is_last = bool(compiled(r"[ \t]*(?:[\r\n<]|$)|[ \t]+#").match(text, stop))
    if not _is_secret(name, link, text[start:stop], quoted, is_last):
        return None
    return value_at(text, position)[:2] if stop - start > 200 else (start, stop)


def _introduces_value(name: _Name, link: str) -> bool:
    if link == ">":
        return name.before.endswith(("<", ":"))
    if link.strip():
        return name.before.endswith(" /") or not name.before.endswith(("/", "::"))
    if name.text.startswith("-"):
        return name.is_flag
    words = name.before.lower().split()[-3:]
    is_set = any(word.rpartition(":")[2] in ("set", "setx", "setenv", "#define") for word in words)
    is_directive = name.text in ("requirepass", "masterauth", "PASSWORD")
    return is_directive or is_set or not {"login", "env", "config"}.isdisjoint(words[-2:])


def _is_secret(name: _Name, link: str, value: str, quoted: bool, is_last: bool) -> bool:
    if len(value) < 4 or "\0" in value or (is_reference(value) and not _is_literal(value, quoted)):
        return False
    word = value.lower().strip(".:)")
    if word in NO_VALUE or word == name.text.lower().lstrip("-"):
        return False
    if name.strength == MAYBE:
        pair = re.fullmatch(r"[\w.@-]+[:/]([^/]+)", value)
        holds_pair = name.text.lower().endswith(("auth", "creds", "credentials"))
        return is_random(value) or bool(holds_pair and pair and is_password_like(pair[1]))
    if quoted:
        return " " not in value or (name.strength == PASSWORD and "password" not in word)
    if compiled(_CODE).fullmatch(value):
        return False  # Code, or the next flag.
    if link in ("=", ">"):
        return True
    if name.is_flag and not link.strip():
        return is_last or len(value) >= 8 or is_mixed(value)
    if re.fullmatch(r"[A-Za-z][a-z]*(?:[_A-Z][a-z]+)*[.:]?|[A-Z_]+", value):
        is_word = value.isalpha() and not value.isupper() and len(value) >= 6
        is_code = not value.islower() and re.search(_CODE_WORDS, value)
        return name.strength == PASSWORD and is_last and is_word and not is_code
    return len(value) >= (6 if name.strength == PASSWORD else 8)


def _is_literal(value: str, quoted: bool) -> bool:
    """Whether a quoted value that starts with `$` is too unlike a variable to be one."""
    return (
        quoted and bool(re.fullmatch(r"\$[a-z]{7,}", value)) and not re.search(_CODE_WORDS, value)
    )


def _in_code(text: str, end: int, name: _Name) -> Span | None:
    """A quoted value that code gives to the name."""
    if not compiled(r"""[^"'`]{0,120}+["'`]""").match(text, end):
        return None
    if link := compiled(rf"(?:{_IN_CODE}){_LITERAL}").match(text, end):
        is_sure = "\n" not in link[0]
    elif link := compiled(rf"(?:{_NEAR_CODE}){_LITERAL}").match(text, end):
        if link[0][0] == "(" and name.text.startswith(("get", "read", "load", "fetch", "find")):
            return None
        is_sure = name.text.isupper() and bool(re.search(r"""\( ?["']$""", name.before))
    else:
        return None
    start, stop, _ = value_at(text, link.end())
    value = text[start:stop]
    if is_sure and " " not in value and not re.fullmatch(r"[A-Z]+(?:_[A-Z\d]+)+", value):
        return (start, stop) if _is_secret(name, "=", value, True, True) else None
    return (start, stop) if _is_likely(name, value) else None


def _in_field(text: str, end: int, name: _Name) -> Span | None:
    """A field called `value`, beside the field that holds the name or inside the name's block."""
    naming = compiled(_NAMING_FIELD).search(name.before[-48:])
    opens_block = compiled(r"""["']? ?[:=] ?(?:\{|\r?\n[ \t])""").match(text, end)
    if not (naming or opens_block):
        return None
    earlier = compiled(
        r"""(?:- |\{\s*")[vV]alue"?: *(?=[^\n]+,?\s+"?(?:[nN]ame|[kK]ey)\W+[\w.-]+$)"""
    )
    field = compiled(_VALUE_FIELD).match(text, end)
    if not (field := earlier.search(text, max(0, end - 200), end) or field):
        return None
    start, stop, quoted = value_at(text, field.end())
    value = text[start:stop]
    is_sure = _is_secret(name, "=", value, quoted, True) if naming else _is_likely(name, value)
    return (start, stop) if is_sure else None


def _in_column(text: str, end: int, name: _Name) -> Iterator[Span]:
    """The cells below a name that heads a column of a table."""
    head = compiled(r"[\w ,|│\t-]{0,200}+(?=\r?\n)").match(text, end)
    left = name.before.rpartition("\n")[2]
    if not (head and compiled(r"[\w ,|│\t-]*").fullmatch(left)):
        return
    cells = compiled(_CELL_BORDER).split(f"{left}{name.text}{head[0]}".strip(" |│"))
    if len(cells) < 2 or name.text not in cells:
        return
    rows = compiled(r"[^\r\n]+").finditer(text, head.end(), head.end() + 10_000)
    for row in islice(rows, _ROWS_READ):
        values = compiled(_CELL_BORDER).split(row[0].strip(" |│"))
        if name.text in values:
            return
        if len(values) == len(cells) and _is_likely(name, value := values[cells.index(name.text)]):
            yield (start := row.start() + row[0].index(value)), start + len(value)
        elif len(values) != len(cells) and any(map(str.isalnum, row[0])):
            return


def _nearby(text: str, end: int, name: _Name) -> Span | None:
    """A value on the next line, in the next cell, or in a sentence."""
    if link := compiled(_NEXT_LINE).match(text, end):
        start, stop, quoted = value_at(text, link.end())
        is_alone = compiled(r"""["',;]*[ \t]*(?:[\r\n<]|$)""").match(text, stop)
        is_led_to = name.is_flag or link[0].lstrip("\"'\\ is")[0] in ":=>"
        is_heading = re.search(r"""(?:^|\n)[ \t]*(?:\d+\) ")?$""", name.before)
        value = text[start:stop]
        is_field = re.match(r"[\w.-]+(?::$|==?[^=])", value)
        is_sure = is_alone and (is_led_to or is_heading) and not is_field
        is_given = quoted and is_led_to and _is_secret(name, "=", value, quoted, True)
        return (start, stop) if is_sure and (is_given or _is_likely(name, value)) else None
    starts_row = re.search(r"(?:^|\n)[ \t|│]*$", name.before)
    if starts_row and (link := compiled(_NEXT_CELL).match(text, end)):
        start, stop, quoted = value_at(text, link.end())
        value = text[start:stop]
        is_table = link[0] != " " or "login " in name.before
        if _is_secret(name, ":", value, quoted, True) if is_table else _is_likely(name, value):
            return start, stop
    elif name.strength > MAYBE and (link := compiled(_IN_PROSE).match(text, end)):
        start, stop, _ = value_at(text, link.end())
        value = text[start:stop].rstrip(".:?")
        # The word `secret` is usually followed by a secret's name, and `token` by a parser's.
        is_password = name.strength == PASSWORD and not name.text.lower().endswith("secret")
        is_plain = name.text.isalpha() and not name.before.endswith(("/", ":", ".", "$"))
        if is_password_like(value) and ((is_password and is_plain) or _is_token(value)):
            return start, start + len(value)
    return None


def _is_likely(name: _Name, value: str) -> bool:
    """Whether a value that is only near a name looks enough like a secret by itself."""
    if name.strength == PASSWORD:
        return is_password_like(value)
    return is_password_like(value) and (
        is_random(value) or (name.strength == TOKEN and len(value) > 9)
    )


def _is_token(value: str) -> bool:
    return len(value) >= 16 and is_random(value) and bool(re.fullmatch(r"[\w+/=.-]+", value))
