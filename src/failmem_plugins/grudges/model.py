"""A grudge, which is one fixed bug, and the text of its file as crucible reads and writes it."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from hashlib import sha256
from typing import Any

import attrs

from failmem import redact
from failmem.kit import printable, stable_id
from failmem_plugins.grudges.paths import tidy

DEAD_END = "dead_end"
_REPRO, _WHY = "## Repro", "## Why this kept happening"
_FIX_FIELDS = ("commit", "date", "symptom", "root_cause")


@attrs.frozen
class Grudge:
    """One recording of a fixed bug, with the fixes of it that did not hold."""

    symptom: str = ""
    files: tuple[str, ...] = ()
    root_cause: str = ""
    signature: str = ""
    commit: str = ""
    date: str = ""
    repro: str = ""
    why: str = ""
    #: The fixes that did not hold, oldest first, each with the fields in `_FIX_FIELDS`.
    earlier: tuple[dict[str, str], ...] = ()
    #: `dead_end` for an abandoned approach, whose `symptom` is the approach.
    kind: str = "bug"
    #: The name of its file, which breaks ties in sorting.
    name: str = ""

    @classmethod
    def of(cls, data: Mapping[str, Any]) -> Grudge:
        """From data that anyone may have written. What has the wrong type is left out."""
        texts: dict[str, Any] = {
            name: data[name] for name in attrs.fields_dict(cls) if isinstance(data.get(name), str)
        }
        earlier = (
            {name: str(fix.get(name) or "") for name in _FIX_FIELDS}
            for fix in _listed(data.get("earlier"), dict)
        )
        files = {tidy(path) for path in _listed(data.get("files"), str)} - {""}
        return attrs.evolve(cls(**texts), files=tuple(sorted(files)), earlier=tuple(earlier))

    @property
    def discriminator(self) -> str:
        return self.signature or self.symptom

    @property
    def id(self) -> str:
        """The same in every checkout, which the book's hash is not."""
        return stable_id("grudge", *self.files, self.discriminator, length=12)

    def hash(self, root: str) -> str:
        text = "|".join([root, "\n".join(self.files), self.discriminator])
        return sha256(text.encode(errors="replace")).hexdigest()[:12]

    def cleaned(self) -> Grudge:
        """Redacted, and with one line wherever the header has room for no more."""

        def line(text: str) -> str:
            return " ".join(filter(None, map(str.strip, _clean(text).splitlines())))

        return Grudge.of(
            {name: line(getattr(self, name)) for name in (*_FIX_FIELDS, "kind", "name")}
            | {name: _clean(getattr(self, name)) for name in ("signature", "repro", "why")}
            | {"files": [_clean(path) for path in self.files]}
            | {"earlier": [{name: line(fix[name]) for name in fix} for fix in self.earlier]}
        )

    def following(self, older: Grudge) -> Grudge:
        """This recording of a bug, with all that an older one knew."""
        fixes: list[dict[str, str]] = []
        for fix in (*older.earlier, older._fix(), *self.earlier):
            if not any(_same_fix(fix, other) for other in (*fixes, self._fix())):
                fixes.append(fix)
        kept = ["root_cause", "repro", "why"]
        if _same_fix(older._fix(), self._fix()):
            kept.append("commit")
        blanks = {name: getattr(older, name) for name in kept if not getattr(self, name)}
        return attrs.evolve(
            self, **blanks, earlier=tuple(sorted(fixes, key=lambda fix: fix["date"]))
        )

    def _fix(self) -> dict[str, str]:
        return {name: getattr(self, name) for name in _FIX_FIELDS}


def _same_fix(one: Mapping[str, str], other: Mapping[str, str]) -> bool:
    """A fix is often recorded twice: after debugging, and again when it has a commit."""
    short, long = sorted((one["commit"], other["commit"]), key=len)
    return long.startswith(short) if short else one["date"] == other["date"]


def _clean(text: str) -> str:
    return redact(printable(text)).strip()


def _listed(value: object, kind: type) -> list[Any]:
    values = value if isinstance(value, list | tuple) else ()
    return [part for part in values if isinstance(part, kind)]


def split_file(text: str) -> tuple[dict[str, str], str]:
    """A file's header, which is not YAML, and its body. Raises ValueError if it has none."""
    lines = text.lstrip().split("\n")
    fences = [number for number, line in enumerate(lines) if line.rstrip() == "---"]
    if len(fences) < 2 or fences[0]:
        raise ValueError("it does not start with a header between two lines of ---")
    pairs = (line.partition(":") for line in lines[1 : fences[1]])
    header = {key.strip().lower(): value.strip() for key, colon, value in pairs if colon}
    return header, "\n".join(lines[fences[1] + 1 :])


def from_file(header: Mapping[str, str], body: str, name: str) -> Grudge:
    def text(*keys: str) -> str:
        return next(filter(None, map(header.get, keys)), "")

    def decoded(key: str, kind: type) -> Any:
        with suppress(ValueError, RecursionError):
            if isinstance(value := json.loads(text(key)), kind):
                return value
        return text(key) if kind is str and text(key) != "null" else kind()

    root = text("repo_root")
    entries = decoded("files_touched", list) or _typed_list(text("files_touched"))
    files = (tidy(path, root) for path in _listed(entries, str))
    repro, why = _sections(body)
    data = {
        "symptom": text("symptom", "approach"),
        "files": list(files),
        "root_cause": text("root_cause", "reason_failed"),
        "signature": decoded("anti_pattern_signature", str),
        "commit": text("fixed_in_commit"),
        "date": _tidy_date(text("date_fixed", "date")),
        "repro": repro,
        "why": why,
        "earlier": decoded("earlier_fixes", list),
        "kind": decoded("kind", str) or "bug",
        "name": name,
    }
    return Grudge.of(data).cleaned()


def _tidy_date(date: str) -> str:
    date = date.strip("\"' ")
    if numbers := re.fullmatch(r"(\d{4})\D(\d\d?)\D(\d\d?)", date):
        return "{}-{:0>2}-{:0>2}".format(*numbers.groups())
    return date


def moment(date: str) -> float | None:
    """The time of an ISO date or timestamp, in UTC unless it has a zone."""
    with suppress(ValueError, OverflowError):
        found = datetime.fromisoformat(date)
        return found.replace(tzinfo=found.tzinfo or UTC).timestamp()
    return None


def _typed_list(text: str) -> list[str]:
    """A list as people type it: `[a, 'b',]`."""
    if text[:1] + text[-1:] != "[]":
        return []
    parts = [part.strip().strip("\"'") for part in text[1:-1].split(",")]
    return [] if any(mark in part for part in parts for mark in "\"'") else parts


def _sections(body: str) -> Iterable[str]:
    flags, body = re.IGNORECASE | re.MULTILINE, body.replace("\xa0", " ")
    repro, *why = re.split(rf"^(?:{_WHY}|## Why it failed)[ \t]*$", body, maxsplit=1, flags=flags)
    repro = re.sub(rf"\A(?:{_REPRO}|## Approach tried)", "", repro.strip(), flags=flags)
    return repro, "".join(why)


def to_file(grudge: Grudge, repo: str, root: str, more: Mapping[str, str]) -> str:
    """The text of a file. Older readers pass over the keys in `more`."""
    header = {
        "schema": "1",
        "hash": grudge.hash(root),
        "repo": repo,
        "repo_root": root,
        "fixed_in_commit": grudge.commit,
        "symptom": grudge.symptom,
        "root_cause": grudge.root_cause,
        "files_touched": json.dumps(grudge.files),
        "anti_pattern_signature": json.dumps(grudge.signature),
        "date_fixed": grudge.date,
        **more,
    }
    if grudge.earlier:
        header["earlier_fixes"] = json.dumps(grudge.earlier)
    lines = "".join(f"{key}: {' '.join(value.splitlines())}\n" for key, value in header.items())
    return f"---\n{lines}---\n{_REPRO}\n{grudge.repro}\n\n{_WHY}\n{grudge.why}\n"
