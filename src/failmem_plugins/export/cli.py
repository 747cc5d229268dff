"""`failmem export`."""

from __future__ import annotations

import os
import re
from argparse import ArgumentParser, Namespace
from pathlib import Path

import attrs
import yaml

from failmem import Command, FailmemError, Item, Workspace
from failmem.kit import defuse, one_line, read_text, write_file
from failmem.kit.terminal import plural, say
from failmem_plugins.export import block
from failmem_plugins.export.block import FILE_LIMIT, sentence, shareable

_STANDARD_OUTPUT = Path("-")
#: Of an error, so much is looked for. By itself, a shorter one would match unrelated output.
_ERROR_MINIMUM, _ERROR_LIMIT = 12, 160


def _configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--agents-md",
        action="store_true",
        help="keep the lasting gotchas in a marked block of AGENTS.md or CLAUDE.md",
    )
    parser.add_argument(
        "--output",
        "-o",
        metavar="FILE",
        type=lambda path: Path(path).expanduser(),
        help="write to this file instead (- is standard output)",
    )


def _export(arguments: Namespace, workspace: Workspace) -> int:
    if arguments.agents_md == (arguments.id is not None):
        raise FailmemError("give either the id of a gotcha from `failmem list`, or --agents-md")
    if arguments.agents_md and arguments.project:
        raise FailmemError("--agents-md works on this project; `failmem -C DIR` picks another")
    if arguments.agents_md:
        _export_block(workspace, arguments.output)
    else:
        _export_lesson(workspace, arguments.item, arguments.output)
    return 0


def _export_lesson(workspace: Workspace, item: Item, output: Path | None) -> None:
    if item.hint.kind != "gotcha":
        raise FailmemError(f"only a gotcha can be exported, not this {item.hint.kind}")
    if _is_allowed_here(workspace, item):
        say("failmem: this shares what you allowed on this machine with `--allow`", stderr=True)
    text = _lesson(workspace, item)
    if output == _STANDARD_OUTPUT:
        print(text, end="")
        return
    path = output or _in_project(workspace, "lessons")
    if not output or path.is_dir():
        path /= _file_name(item)
    if not path.exists():
        _write(path, text)
        say(f"Wrote {_shown(path)}. Read it, then commit it for your team.")
    elif read_text(path) == text:
        say(f"{_shown(path)} is up to date.")
    else:
        raise FailmemError(f"{path} exists and differs; delete it first, or use --output")


def _is_allowed_here(workspace: Workspace, gotcha: Item) -> bool:
    """Whether `failmem fix --allow` has lifted the policy for it, which holds on one machine."""
    records = filter(None, map(workspace.get, gotcha.records))
    return any(record.type == "fix" and record.data.get("local") for record in records)


def _file_name(gotcha: Item) -> str:
    subject = gotcha.details.get("blamed") or gotcha.details.get("command") or ""
    words = re.findall("[a-z0-9]+", shareable(f"{subject} {gotcha.details.get('family')}").lower())
    return f"{'-'.join(words)[:60].strip('-')}-{gotcha.hint.id[:7]}.md"


def _lesson(workspace: Workspace, gotcha: Item) -> str:
    """A lesson that is in a teammate's briefing, and fires on the gotcha's error."""
    title = defuse(one_line(shareable(gotcha.hint.title), 120))
    pattern = _pattern(workspace, gotcha)
    fields = {
        "description": title,
        "brief": True,
        "same_as": gotcha.hint.id,
        "match": {"patterns": [pattern] if pattern else [], "topic": False},
        "status": "active",
    }
    front = yaml.safe_dump(fields, sort_keys=False, allow_unicode=True, width=1000)
    return f"---\n{front}---\n# {title}\n\n## Rule\n\n{sentence(gotcha.hint)}\n"


def _pattern(workspace: Workspace, gotcha: Item) -> str:
    """The error, after the command too unless the error names what is at fault."""
    error = _error(workspace, gotcha)
    if not error:
        return ""
    command = gotcha.details.get("command", "")
    ran = shareable(command).split()[:3]
    whole = gotcha.details.get("blamed", command) in (command, "")  # no part of it is to blame
    words = ran if whole else shareable(gotcha.blamed).split()
    names_it = not words or re.search(_literal(words[-1]), error)
    if names_it and len(error) >= _ERROR_MINIMUM:
        return _literal(error)
    step = r"[^\n]*?".join(_spelled(word) for word in words or ran)
    return rf"(?s)(?<!\w){step}(?!\w).*?{_literal(error)}"


def _error(workspace: Workspace, gotcha: Item) -> str:
    """The words that state the cause, which unlike their whole line are the same on any machine."""
    records = (workspace.get(id) for id in reversed(gotcha.records))
    failure = next((record for record in records if record and record.type == "failure"), None)
    phrase = failure and workspace.diagnosis(failure).facts.get("phrase")
    error = shareable(phrase or gotcha.details.get("key_line") or "")
    error = error.partition("[REDACTED")[0].strip("… ")
    return error if len(error) <= _ERROR_LIMIT else error[:_ERROR_LIMIT].rsplit(" ", 1)[0]


def _spelled(text: str) -> str:
    """A pattern for a text with any spacing, numbers and home folder, and all that `…` hides."""
    pattern = r"\s+".join(map(re.escape, text.split())).replace(r"\~/", r"\S*/")
    return re.sub(r"\b\d+\b", r"\\d+", pattern).replace("…", ".*?").replace(r"\-", "-")


def _literal(text: str) -> str:
    """The same as whole words, so that one for `python` does not match `ipython`."""
    start = r"(?<![\w-])" if re.match(r"[\w-]", text) else ""
    return start + _spelled(text) + (r"(?![\w-])" if text[-1:].isalnum() else "")


def _export_block(workspace: Workspace, output: Path | None) -> None:
    gotchas = [
        attrs.evolve(item, state="muted") if _is_private(workspace, item) else item
        for item in workspace.items()
        if item.hint.kind == "gotcha"
    ]
    gotchas.sort(key=lambda item: (-item.sessions, -item.count, item.hint.id))
    if output == _STANDARD_OUTPUT:
        print(block.with_block("", block.updated([], gotchas).inside), end="")
        return
    for path in [output] if output else _instruction_files(workspace):
        before = _read(path)
        update = block.updated(block.lines_in(before), gotchas)
        try:
            after = block.with_block(before, update.inside)
        except ValueError as error:
            raise FailmemError(f"{path}: {error}; mend that and try again") from None
        count = plural(update.count, "gotcha")
        if update.left_out:
            count += f", and no room for {update.left_out:,} more"
        if update.added or update.removed:
            _write(path, after)
            say(f"Updated {_shown(path)}: {count}. Read the change before you commit it.")
            for line in update.removed:
                say(("  removed: ", "red"), shareable(block.text_of(line)))
            for line in update.added:
                say(("  added: ", "green"), block.text_of(line))
        elif update.lines:
            say(f"{_shown(path)} is up to date: {count}.")
        else:
            say(f"No lasting gotchas yet, so {_shown(path)} is unchanged. See `failmem learn`.")


def _is_private(workspace: Workspace, gotcha: Item) -> bool:
    """Whether the block leaves it alone, neither adding nor removing its line."""
    allowed = gotcha.state == "active" and _is_allowed_here(workspace, gotcha)
    return allowed or workspace.is_muted(gotcha.hint)


def _instruction_files(workspace: Workspace) -> list[Path]:
    """Those that have the block, else the first that exists, else a new AGENTS.md."""
    paths = [_in_project(workspace, name) for name in ("AGENTS.md", "CLAUDE.md")]
    present = [path for path in paths if path.exists()]
    marked = {path.resolve(): path for path in present if block.has_block(_read(path))}
    return list(marked.values()) or (present or paths)[:1]


def _in_project(workspace: Workspace, name: str) -> Path:
    root = workspace.project.root
    if root is None or not root.is_dir():
        raise FailmemError(
            f"{workspace.project.name} has no folder here; name a file with --output"
        )
    if not (root / name).resolve().is_relative_to(root):  # a cloned repository's link
        raise FailmemError(f"{root / name} leads out of the project; name it with --output")
    return root / name


def _read(path: Path) -> str:
    """The file such that `_write` gives back every byte of it."""
    if not path.exists():
        return ""
    if not path.is_file():
        raise FailmemError(f"{path}: it is not a file")
    if path.stat().st_size > FILE_LIMIT:
        raise FailmemError(f"{path}: it is over the limit of {FILE_LIMIT >> 20} MiB")
    if b"\0" in (content := path.read_bytes()):
        raise FailmemError(f"{path}: it holds NUL bytes, as UTF-16 does; save it as UTF-8")
    return content.decode(errors="surrogateescape")


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.open("ab").close()  # an ordinary mode for a new file, and a refusal for a read-only one
    write_file(path, text.encode(errors="surrogateescape"))


def _shown(path: Path) -> str:
    return str(path).removeprefix(os.getcwd() + os.sep)


COMMAND = Command(
    name="export",
    help="write gotchas as Markdown for your team to commit",
    run=_export,
    configure=_configure,
    item="optional",
)
