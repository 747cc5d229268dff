"""The public surface, as released. It may grow; nothing in it may go or change."""

import argparse
import importlib
import inspect
from pathlib import Path

import failmem
from failmem._cli import parser
from failmem._model import hookspecs

PINNED = Path(__file__).parent / "fixtures" / "public.txt"


def parameters(name, function):
    """A line for each parameter, so that a new optional one changes no pinned line."""
    found = inspect.signature(function).parameters.values()
    required = [p.name for p in found if p.default is p.empty and p.kind is p.KEYWORD_ONLY]
    positional = [p for p in found if p.kind <= p.POSITIONAL_OR_KEYWORD and p.name != "self"]
    yield f"{name}({', '.join([p.name for p in positional if p.default is p.empty] + required)})"
    for p in found:
        if p.default is not p.empty:
            default = repr(p.default) if isinstance(p.default, str | int | float | None) else "..."
            place = positional.index(p) if p in positional else "*"
            yield f"{name} {place} {p.name}={default}"


def members(name, value):
    if inspect.isfunction(value):
        yield from parameters(name, value)
    elif inspect.isclass(value):
        yield name
        # Only failmem makes a Session or a Workspace.
        made_by_users = value not in (failmem.Session, failmem.Workspace, failmem.Store)
        if made_by_users and inspect.isfunction(value.__init__):
            yield from parameters(name, value.__init__)
        # A field is a member whether it has a slot or only an annotation.
        for member, attribute in {**inspect.get_annotations(value), **vars(value)}.items():
            if not member.startswith(("_", "test_")):
                yield from members(f"{name}.{member}", attribute)
    else:
        yield name


def flags(name, command):
    yield name
    for action in command._actions:
        yield from (f"{name} {flag}" for flag in action.option_strings if "-h" not in flag[:3])
        if isinstance(action, argparse._SubParsersAction):
            for word, choice in action.choices.items():
                yield from flags(f"{name} {word}", choice)


def surface(workspace):
    for module in (
        "failmem",
        "failmem.kit",
        "failmem.kit.terminal",
        "failmem.kit.installing",
        "failmem.testing",
        "failmem.integrations",
    ):
        names = importlib.import_module(module)
        for name in names.__all__:
            yield from members(f"{module}.{name}", getattr(names, name))
        # These cannot be loaded without their frameworks. The code in their pages uses them.
        yield from (f"{module}.{name}" for name in vars(names).get("_EXTRAS", ()))
    for name, hook in vars(hookspecs).items():
        if name.startswith("failmem_"):
            yield f"hook {name}"
            yield from (f"hook {name} {p}" for p in inspect.signature(hook).parameters)
    plugins = workspace.plugins
    yield from flags("$ failmem", parser._parser(parser._commands(plugins), plugins))
    yield from (f"setting {name}" for name in workspace.settings.declared)


def test_all_that_was_released_is_still_there(workspace):
    missing = set(PINNED.read_text().splitlines()) - set(surface(workspace))
    assert not missing, "a program written against a release would break"


def test_all_that_is_public_is_pinned(workspace):
    new = sorted(set(surface(workspace)) - set(PINNED.read_text().splitlines()))
    assert not new, f"if these are meant to last, add them to {PINNED.name}:\n" + "\n".join(new)
