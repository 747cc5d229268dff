"""Writing lesson files, and asking which of them fire."""

import json


def write(path, front="", body="Take care.", title="A title"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"---\n{front}\n---\n# {title}\n\n{body}\n", encoding="utf-8")
    return path


def lesson(project, name, *keywords, body="Take care.", title="A title", more="", **match):
    """One in the project's `lessons/`. `more` is further front matter."""
    match = {"keywords": list(keywords), **match}
    return write(
        project / "lessons" / f"{name}.md", f"match: {json.dumps(match)}\n{more}", body, title
    )


def shown(advice):
    return [hint.id for hint in advice.hints]


def held(advice):
    return {hint.id: reason.partition(":")[0] for hint, reason in advice.skipped}
