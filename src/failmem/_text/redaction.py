"""Replacing secrets with `[REDACTED:<kind>:<length>]`."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from failmem._model.records import stable_id
from failmem._text.secrets import MARKER, Operands, Secret, find, merged
from failmem._text.secrets.names import MAYBE, strength_of
from failmem._text.secrets.values import is_password_like, is_random
from failmem._text.untrusted import cut_middle, printable, without_injected, word_set

TEXT_LIMIT = 100_000
NAME_LIMIT = 200
# A secret that is removed can uncover the edge of its neighbour, so changed text is read again.
_PASSES = 8
#: How many different secrets of one run are looked for in the rest of it.
_VALUES_FOLLOWED = 50
#: Passwords of test set-ups, which are also the names of programs, users and databases.
_COMMON = word_set(
    "postgres postgresql password secret mariadb rabbitmq keycloak minioadmin wordpress localhost"
    " example docker django ubuntu oracle elastic grafana airflow jenkins testing development"
)


def redact(text: str) -> str:
    """`text` with each secret replaced by a marker. Redacting it again changes nothing.

    Terminal escapes are dropped, since colour can split a secret from its name.
    """
    if "\x1b" in text:
        text = printable(text)
    for _ in range(_PASSES):
        if not (secrets := find(text)):
            break
        text = _replaced(text, secrets)
    return text


def redact_together(
    command: str, texts: Sequence[str], operands: Operands | None, known: Iterable[str] = ()
) -> list[str]:
    """A command and its texts, redacted. What is a secret in one of them goes from all.

    So do the `known` values. The texts must be printable.
    """
    every = [command, *texts]
    found = [find(command, operands, is_command=True) if command else []]
    found += [find(text, operands) if text else [] for text in texts]
    if not (values := dict.fromkeys(known)) and not any(found):
        return every
    for text, secrets in zip(every, found, strict=True):
        for start, end, kind in secrets[:_VALUES_FOLLOWED]:
            values |= dict.fromkeys(_spellings(text[start:end], kind))
    results = []
    for text, secrets in zip(every, found, strict=True):
        secrets += [secret for value in values if value in text for secret in _repeats(text, value)]
        results.append(redact(_replaced(text, secrets)) if secrets else text)
    return results


def _spellings(secret: str, kind: str) -> Iterator[str]:
    """The ways in which a program may print a secret, if they would not match ordinary words."""
    is_pair = kind.endswith("credential") or re.fullmatch(r"[\w.@-]+:[^/:]+", secret)
    for value in {secret, secret.partition(":")[2] if is_pair else secret}:
        is_word = not re.search(r"[^\w-]", value)
        is_distinct = is_password_like(value) or (len(value) >= 6 and (is_word or " " in value))
        if is_distinct and value.lower() not in _COMMON:
            yield value
            yield re.sub(r"[^\w.~-]", lambda sign: f"%{ord(sign[0]):02X}", value)
            yield re.sub(r"%([0-7][\dA-Fa-f])", lambda code: chr(int(code[1], 16)), value)


def _repeats(text: str, value: str) -> Iterator[Secret]:
    """Where `value` stands in `text`. A word counts only if it is not part of a longer name."""
    edge = r"[\w-]" if re.fullmatch(r"[A-Za-z_-]+|\d+", value) else "(?!)"
    for match in re.finditer(rf"{MARKER}|(?<!{edge})({re.escape(value)})(?!{edge})", text):
        if match[1]:
            yield *match.span(), "repeated"


def secrets_from_environment(text: str) -> list[str]:
    """The values in `text` of secret variables, which a hook shares with the agent's shell."""
    return [
        value
        for name, value in os.environ.items()
        if len(value) >= 8 and value in text and not os.path.isabs(value)
        if strength_of(name) > (0 if is_random(value) else MAYBE) and is_password_like(value)
    ]


def _replaced(text: str, secrets: Iterable[Secret]) -> str:
    pieces, position = [], 0
    for start, end, kind in merged(secrets):
        pieces += [text[position:start], f"[REDACTED:{kind}:{end - start}]"]
        position = end
    return "".join(pieces) + text[position:]


def clean(text: str, limit: int = TEXT_LIMIT) -> str:
    """Someone else's text, fit to be matched, stored and shown."""
    return _clean_short(text, limit) if len(text) <= NAME_LIMIT else _clean(text, limit)


def _clean(text: str, limit: int) -> str:
    return cut_middle(redact(plain(text)), limit)


def plain(text: str) -> str:
    """A text as `clean` would give it, but for the redaction."""
    return printable(without_injected(cut_middle(text, TEXT_LIMIT)))


# Ids, folders and paths come again with every event of a session.
_clean_short = lru_cache(maxsize=1024)(_clean)


def identifier(text: object) -> str:
    """A session's, agent's or call's id as stored: itself, unless it is too long or a secret."""
    name = str(text)
    return name if clean(name, NAME_LIMIT) == name else stable_id(name)
