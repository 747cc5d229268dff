"""A grudge: one fixed bug, with the fixes of it that did not hold."""

from __future__ import annotations

from collections.abc import Mapping
from hashlib import sha256
from typing import Any

import attrs

from failmem import redact
from failmem.kit import printable, stable_id
from failmem_plugins.grudges.paths import tidy

DEAD_END = "dead_end"
_FIX_FIELDS = ("commit", "date", "symptom", "root_cause")


@attrs.frozen
class Grudge:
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
            for fix in listed(data.get("earlier"), dict)
        )
        files = {tidy(path) for path in listed(data.get("files"), str)} - {""}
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


def listed(value: object, kind: type) -> list[Any]:
    values = value if isinstance(value, list | tuple) else ()
    return [part for part in values if isinstance(part, kind)]
