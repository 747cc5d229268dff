"""Secrets that their own shape gives away: keys, tokens, and credentials inside an address."""

from __future__ import annotations

import re
from collections.abc import Iterator
from math import log2

from failmem._text.secrets.values import (
    Span,
    compiled,
    is_mixed,
    is_password_like,
    is_random,
    is_reference,
    is_wordy,
)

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
_ROOTS = ("/var/", "/tmp/", "/home/", "/Users/", "/private/", "/usr/", "/opt/", "/nix/")
#: Words that stand before a colon, with a name and `@` after it, and are no user.
_SCHEMES = ("mailto", "npm", "jsr", "pkg", "github", "gitlab", "workspace", "user", "member")


def private_keys(text: str, lower: str) -> Iterator[Span]:
    if "PRIVATE KEY" in text:
        label = r"[A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
        for match in re.finditer(rf"(?s)-----BEGIN {label}.*?(?:-----END {label}|\Z)", text):
            yield match.span()


def url_credentials(text: str, lower: str) -> Iterator[Span]:
    if "@" not in text or ":" not in text:
        return
    if "://" in text:
        pair = r"""[^\s/:"'\0]{0,128}+:(?!\d+[/?#,])((?:(?!://)[^\s"'\0]){1,256}?)"""
        host = r"@(?!sha\d+:)(?![^\s/@\"']{0,64}+@)"
        for match in re.finditer(rf"://({pair}|([\w-]{{20,256}}+)){host}", text):
            if is_random(match[3]) if match[3] else not is_reference(match[2]):
                yield match.span(1)
    if "@tcp(" in text:
        for match in re.finditer(r"\b\w{1,64}+:([^\s\"'\0]{1,128}?)(?=@tcp\()", text):
            if not is_reference(match[1]):
                yield match.span()
    if "oracle:" in lower:
        yield from (m.span(1) for m in re.finditer(r"oracle:\w+:\w+/([^\s@$\0]{1,128}+)@", lower))
    bare = r"""(?<![^\s"'=(,])([\w.-]{1,64}+):([^\s:/@"'\0]{6,128}+)@(?!sha\d+:)[A-Za-z]"""
    for match in re.finditer(bare, text):
        if not match[1].lower().endswith((*_SCHEMES, "account")) and is_password_like(match[2]):
            yield match.span(2)


def auth_headers(text: str, lower: str) -> Iterator[Span]:
    if "authorization" in lower:
        scheme = r"""authorization\\?["']?\]? ?[:=,] ?\\?["']?(?:[a-z-]{3,12} )?"""
        for match in re.finditer(scheme + r"([\w.=+/~:-]{8,})", lower):
            if is_mixed(text[slice(*match.span(1))]):
                yield match.span(1)
    if "bearer " in lower or "basic " in lower:
        for match in re.finditer(r"b(?:earer|asic) +([\w.=+/~-]{16,})", lower):
            if not is_wordy(text[slice(*match.span(1))]):
                yield match.span(1)


def cookies(text: str, lower: str) -> Iterator[Span]:
    if "cookie" not in lower and " -b " not in lower:
        return
    start = r"""(?:cookie\\?["']?: ?|--cookie[ =]|-b )\\?["']?(?=[\w.-]{1,64}+=)"""
    for header in re.finditer(start + r"""[^\n"']*""", lower):
        pairs = compiled(r"(?<![\w.-])([\w.-]++)=([^\s;\\\0]{6,})")
        for match in pairs.finditer(lower, *header.span()):
            is_attribute = match[1] in ("path", "domain", "expires", "max-age", "samesite")
            if not (is_attribute or is_reference(text[slice(*match.span(2))])):
                yield match.span(2)


def provider_tokens(text: str, lower: str) -> Iterator[Span]:
    for prefix in filter(text.__contains__, _PROVIDERS):
        start, rest = re.escape(prefix), _PROVIDERS[prefix]
        for match in re.finditer(rf"{start}(?<![A-Za-z0-9]{start}){rest}", text):
            # `sk-` also starts names, such as `sk-learn-model-selection`.
            if prefix != "sk-" or not re.fullmatch(r"sk(?!-ant-)(?:-[a-z]{1,14})+", match[0]):
                yield match.span()


def jwts(text: str, lower: str) -> Iterator[Span]:
    if "eyJ" in text:
        for match in re.finditer(r"eyJ[\w-]{5,}+((?:\.[\w-]{8,}+){2,})?", text):
            if match[1]:
                yield match.span()


def high_entropy(text: str, lower: str) -> Iterator[Span]:
    if max(map(len, text.split()), default=0) < 32:
        return
    for match in compiled(r"(?a)(?<![\w+/-])[\w+/-]{32,}+={0,2}").finditer(text):
        run, start = match[0], match.start()
        if run.islower() or not compiled(r"\d").search(run):
            continue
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
    return -sum(share * log2(share) for share in shares) >= 4 and not is_wordy(run)
