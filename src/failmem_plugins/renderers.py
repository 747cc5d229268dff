"""The preamble for one-line hints, and Markdown for documents.

`failmem.kit.without_injected` knows both shapes, so that neither is ever learned from.
"""

from collections.abc import Sequence

from failmem import Hint, hookimpl
from failmem.kit import defuse, one_line

HEADING_MARK = "⚠️ "
BULLET = "  • "
DOCUMENT_START = "<!-- failmem -->"
DOCUMENT_END = "<!-- /failmem -->"


@hookimpl(trylast=True)
def failmem_render(hints: Sequence[Hint]) -> str:
    heading = one_line(hints[0].heading or hints[0].kind.upper())
    return _markdown(heading, hints) if hints[0].document else _preamble(heading, hints)


def _preamble(heading: str, hints: Sequence[Hint]) -> str:
    lines = (BULLET + defuse(one_line(hint.text)) for hint in hints)
    return "\n".join([f"{HEADING_MARK}{heading}:", *lines])


def _markdown(heading: str, hints: Sequence[Hint]) -> str:
    parts = [f"## {heading}"]
    for hint in hints:
        source = f"\n*Source: {one_line(hint.source)}*" if hint.source else ""
        parts.append(f"### {one_line(hint.title)}{source}\n\n{hint.text.strip()}")
    body = "\n\n".join(parts)
    # A document may hold HTML of its own, but not the marks of what it is wrapped in.
    for mark in (DOCUMENT_START, DOCUMENT_END, "</system-reminder>", "</hook_context>"):
        body = body.replace(mark, defuse(mark))
    return f"{DOCUMENT_START}\n{body}\n{DOCUMENT_END}"
