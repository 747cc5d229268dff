"""Frozen attrs classes that are quick to define, for the models that every hook imports.

attrs compiles equality, hashing and `repr` anew for each class, which is half of what defining one
costs. These classes share theirs.
"""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import attrs

if TYPE_CHECKING:
    from attrs import frozen as frozen
else:
    frozen = partial(attrs.frozen, eq=False, repr=False, slots=False, match_args=False)


class Value:
    """The base of a class under `frozen`."""

    def _values(self) -> tuple[object, ...]:
        return tuple(getattr(self, field.name) for field in self._fields())

    def _fields(self) -> tuple[attrs.Attribute[object], ...]:
        return self.__attrs_attrs__  # type: ignore[attr-defined, no-any-return]

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Value) or type(other) is not type(self):
            return NotImplemented
        return self._values() == other._values()

    def __hash__(self) -> int:
        return hash(self._values())

    def __repr__(self) -> str:
        shown = (f"{f.name}={getattr(self, f.name)!r}" for f in self._fields() if f.repr)
        return f"{type(self).__name__}({', '.join(shown)})"
