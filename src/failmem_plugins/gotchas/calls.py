"""Blame and fixes for tools that are not a shell, whose calls are known only by their shape."""

from __future__ import annotations

from failmem._text.toolcalls import CallShape, parse_shape
from failmem_plugins.gotchas.blame import Blame, names
from failmem_plugins.gotchas.edits import Edit


def parameters(call: str) -> list[str]:
    shape = parse_shape(call)
    return [f"{name}: {kind}" for name, kind in shape.arguments.items()] if shape else []


def blame(call: str, said: str) -> Blame:
    # `<query>` stands for a value that the error quoted, and no shape is at fault for that.
    named = [
        parameter
        for parameter in parameters(call)
        if names(said.replace(f"<{_name(parameter)}>", ""), _name(parameter))
    ]
    if len(named) == 1:
        return Blame("parameter", (call.partition("(")[0],), named[0])
    return Blame("task")


def hits(blamed: Blame, call: str) -> bool:
    return call.partition("(")[0] == blamed.head[0] and blamed.word in parameters(call)


def derive(failed: str, output: str, worked: str) -> Edit | None:
    """The change of shape that the error asked for."""
    if failed.partition("(")[0] != worked.partition("(")[0]:
        return None
    before, after = parameters(failed), parameters(worked)
    dropped = [parameter for parameter in before if parameter not in after]
    added = [parameter for parameter in after if parameter not in before]
    old = [parameter for parameter in dropped if names(output, _name(parameter))]
    new = [parameter for parameter in added if names(output, _name(parameter))]
    if len(dropped) == len(added) == 1 and (old or new):
        old, new = dropped, added  # one was renamed, or has another type
    return Edit(tuple(old), tuple(new)) if old or new else None


def apply(edit: Edit, call: str) -> str | None:
    before = parameters(call)
    if not set(edit.old) <= set(before):
        return None
    kept = [parameter for parameter in before if parameter not in edit.old]
    arguments = {_name(p): p.partition(": ")[2] for p in (*kept, *edit.new)}
    fixed = str(CallShape(call.partition("(")[0], arguments))
    return fixed if fixed != call and parse_shape(fixed) else None


def _name(parameter: str) -> str:
    return parameter.partition(": ")[0]
