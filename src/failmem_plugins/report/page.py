"""Writing the page from its template. Every value is redacted and escaped on its way in."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from statistics import median

import jinja2
from markupsafe import Markup

from failmem import FailmemError, Item, Workspace, __version__
from failmem.kit import clean, one_line, write_file
from failmem.kit.terminal import ago, plural, say, when
from failmem_plugins.report import charts, counting


def write(here: Workspace, path: Path, name: str, *, every_project: bool) -> int:
    """Write the page to `path`, or under `name` if that is a folder."""
    to_stdout = path == Path("-")
    if path.is_dir():
        path /= name
    if not to_stdout and path.exists() and not path.is_file():
        raise FailmemError(f"{path}: it is not a file; `--output -` prints the page")
    own = (here.project.id, *here.project.former)
    others = (other for other in here.projects() if other.project.id not in own)
    counts = counting.count(chain([here], others if every_project else ()))
    page = _render(counts, None if every_project else here.project.name, here.now())
    if to_stdout:
        print(page)
        return 0
    write_file(path, page.encode(errors="replace"))
    say(f"Wrote {path.absolute().as_uri()}")
    if counts.empty:
        elsewhere = "" if every_project else "`--all` covers every project, and "
        say((f"It is empty so far: {elsewhere}`failmem learn` reads past transcripts.", "dim"))
    return 0


def _render(counts: counting.Counts, project: str | None, now: float) -> str:
    """The page for one project, or for all of them."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__.rpartition(".")[0]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_shown,
    )
    environment.filters |= {
        "ago": lambda moment: ago(moment, now),
        "day": lambda moment: when(moment)[:10],
        "detail": lambda item, name: item.details.get(name),
        "remedy": _remedy,
        "line": _line,
        "plural": plural,
        "spans": _spans,
    }
    characters = list(counts.characters.values())
    return environment.get_template("report.html").render(
        counts=counts,
        project=project,
        now=now,
        version=__version__,
        kinds=Counter(counts.kinds.values()).most_common(),
        timeline=charts.timeline(counts.failures) if counts.failures else None,
        histogram=charts.histogram(characters) if characters else None,
        median_characters=round(median(characters or [0])),
        stale_days=counting.STALE_DAYS,
        stale_sessions=counting.STALE_SESSIONS,
    )


def _shown(value: object) -> object:
    if isinstance(value, int):
        return f"{value:,}"
    return value if isinstance(value, Markup) or not isinstance(value, str) else clean(value)


def _line(text: str, limit: int = 200) -> str:
    """Redacted first, since a cut could leave part of a secret unrecognised."""
    return one_line(clean(str(text)), limit)


def _remedy(gotcha: Item) -> str | None:
    """The fix as the agent is told it, in which only commands are code."""
    if (fix := gotcha.fix) is None:
        return None
    _, found, told = gotcha.hint.text.rpartition("What worked: ")
    return told.removesuffix(".") if found else fix


def _spans(markdown: str) -> Iterator[tuple[str, str]]:
    """Pairs of prose and the code that follows it."""
    parts = re.split(r"(`+) ?(.+?) ?\1(?!`)", _line(markdown, 400))
    return zip(parts[::3], [*parts[2::3], ""], strict=True)
