"""Reading what a project's own script, package script or make target would run."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from failmem._tools.words import RUNNING, SHELLS

_FILE_LIMIT = 256 * 1024
#: The file, and the table in it, in which each of these programs finds what to run.
_MANIFESTS = {
    **dict.fromkeys(["npm", "pnpm", "yarn", "bun"], ("package.json", "scripts")),
    "composer": ("composer.json", "scripts"),
    "deno": ("deno.json", "tasks"),
}
_RECIPE_FILES = {
    "make": ("GNUmakefile", "makefile", "Makefile"),
    "gmake": ("GNUmakefile", "makefile", "Makefile"),
    "just": ("justfile", "Justfile", ".justfile"),
}


def body(folder: Path, typed: str, names: Sequence[str]) -> str:
    """The shell text behind a step, or an empty text if there is none to read.

    `typed` is the step's first word, and `names` are its program and operands.
    """
    program, *operands = names
    if program in _MANIFESTS:
        file, key = _MANIFESTS[program]
        scripts = _table(_manifest(folder / file), key)
        name = next((word for word in operands if word not in RUNNING), "")
        found = (scripts.get(f"{when}{name}") for when in ("pre", "", "post"))
        lines = (line for one in found for line in (one if isinstance(one, list) else [one]))
        return "\n".join(line.removeprefix("@") for line in lines if isinstance(line, str))
    if program in _RECIPE_FILES:
        texts = (text_of(folder / name) for name in _RECIPE_FILES[program])
        return _recipes(next(filter(None, texts), ""), operands)
    if program in SHELLS or program in ("source", "."):
        return text_of(folder / operands[0]) if operands else ""
    text = text_of(folder / typed) if "/" in typed else ""
    is_shell = typed.endswith(".sh") or re.match(r"#!.*\b(ba|z|da|k)?sh\b", text[:80])
    return text if is_shell else ""


def declares(folder: Path, package: str) -> bool:
    """Whether the project's package.json depends on a package, or on one of its scope."""
    manifest = _manifest(folder / "package.json")
    names = (*_table(manifest, "dependencies"), *_table(manifest, "devDependencies"))
    return any(package in (name, *name.lstrip("@").split("/")) for name in names)


def _recipes(text: str, targets: Sequence[str]) -> str:
    """The commands of some targets, or of the first, and of all that they depend on."""
    rules: dict[str, tuple[list[str], list[str]]] = {}
    values: dict[str, str] = {}
    current: list[str] = []
    for line in text.replace("\\\n", " ").split("\n"):
        if line[:1] in ("\t", " "):
            for target in current:
                rules[target][1].append(line.strip().lstrip("@-+"))
        elif setting := re.match(r"(\w+)\s*[:?]?=\s*(.*)", line):
            values[setting[1]] = setting[2]
        elif rule := re.match(r"([^#:=]+)::?([^#;]*)(?:;(.*))?", line):
            current = rule[1].lstrip("@").split()
            for target in current:
                needs, commands = rules.setdefault(target, ([], []))
                needs += rule[2].split()
                commands += filter(None, [rule[3]])
    wanted = list(targets) or [name for name in rules if name[0] != "."][:1]
    for target in wanted:  # the list grows as it is read
        wanted += [name for name in rules.get(target, ((), ()))[0] if name not in wanted]
    recipe = "\n".join(line for name in wanted if name in rules for line in rules[name][1])
    values |= {"MAKE": "make", "RM": "rm -f"}
    recipe = re.sub(r"\$[({](\w+)[)}]", lambda name: values.get(name[1], f"${name[1]}"), recipe)
    return recipe.replace("$$", "$")


def _manifest(path: Path) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(text_of(path))


def _table(document: Any, key: str) -> dict[str, Any]:
    table = document.get(key) if isinstance(document, dict) else None
    return table if isinstance(table, dict) else {}


def text_of(path: Path) -> str:
    """A file's text, or an empty one if it is missing or too large to be a script."""
    with suppress(OSError, ValueError):
        if path.is_file() and path.stat().st_size <= _FILE_LIMIT:
            return path.read_text(encoding="utf-8-sig", errors="replace")
    return ""
