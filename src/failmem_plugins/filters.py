"""Reasons to hold a hint back that apply to every kind of memory."""

from failmem import Hint, Setting, Situation, Workspace, hookimpl


@hookimpl
def failmem_settings() -> list[Setting]:
    return [
        Setting(
            name="allow_uncategorised",
            default=False,
            help="Show lessons that are restricted to categories when the session has none.",
        )
    ]


@hookimpl
def failmem_filter(workspace: Workspace, situation: Situation, hint: Hint) -> str | None:
    if workspace.is_muted(hint):
        return "muted"
    if hint.categories and not _lists(hint.categories, situation.category):
        wanted = ", ".join(hint.categories)
        if situation.category:
            return f"category: only for {wanted}, and this session is {situation.category}"
        if not workspace.settings["allow_uncategorised"]:
            return f"category: only for {wanted}, and this session has none"
    if hint.runtimes and not _lists(hint.runtimes, situation.runtime):
        return f"runtime: only for {', '.join(hint.runtimes)}"
    return None


def _lists(names: tuple[str, ...], name: str | None) -> bool:
    return name is not None and name.lower() in (listed.strip().lower() for listed in names)
