"""Settings: defaults, then the user's file, then the project's, then the environment."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from failmem._model.errors import FailmemError
from failmem._model.workspace import Setting
from failmem._state import files
from failmem._state.cache import cached_parse
from failmem._state.home import Home

PROJECT_FILE = ".failmem.yaml"
#: So that no number overflows in a query or a date.
_LARGEST = 10**9
_TRUTH = {"1": True, "true": True, "yes": True, "on": True}
_TRUTH |= {"0": False, "false": False, "no": False, "off": False}


CORE_SETTINGS = (
    Setting(name="disable", default=False, project=True, help="Record nothing and say nothing."),
    Setting(
        name="category",
        default=None,
        help="The session's category, where the caller gives none.",
        env=("CASCADE_CATEGORY", "CASCADE_EXECUTION_CATEGORY", "GRADE_CATEGORY", "WORKER_CATEGORY"),
    ),
    Setting(
        name="guard",
        default=False,
        help="Deny a command once when a confirmed gotcha says that it will fail.",
    ),
    Setting(
        name="guard_curated",
        default=False,
        help="Deny a command once when a rule or lesson matches it.",
    ),
    Setting(
        name="journal_days",
        default=30,
        minimum=1,
        help="Idle days after which a session's journal is summarised and deleted.",
    ),
    Setting(name="plugins.disable", default=(), help="Names of plugins not to load."),
    Setting(
        name="plugins.load",
        default=(),
        help="More plugins to load, each as `module` or `module:object`.",
    ),
)


class Settings:
    """The values in force. A bad one is left out, and named in `problems`."""

    def __init__(self, declared: Iterable[Setting], home: Home, root: Path | None) -> None:
        self.declared = {setting.name: setting for setting in declared}
        self.problems: list[str] = []
        #: Names that no loaded plugin declares: a slip, or meant for another install.
        self.unknown: list[str] = []
        self._values: dict[str, Any] = {}
        #: The file of each value that the cache may not hold. It is read when that is asked for.
        self._uncached: dict[str, Path] = {}
        self._suggested: dict[str, Any] = {}
        #: Why a file, or its `disable`, cannot be read. It might have said to record nothing.
        self.unreadable: str | None = None
        self._project_disables = False
        self._read_file(home, home.config, None)
        if root:
            self._read_file(home, root / PROJECT_FILE, root)
        for setting in self.declared.values():
            for variable in reversed(setting.variables):
                if text := os.environ.get(variable, "").strip():
                    self._set(setting, text, variable, Path(), None)

    @property
    def switched_off(self) -> bool:
        """Whether the user has set `disable`, which alone ends guard mode too."""
        return bool(self._values.get("disable"))

    @property
    def halted(self) -> bool:
        """Whether the project has set `disable`, or a file that cannot be read might have."""
        return self._project_disables or self.unreadable is not None

    def __getitem__(self, name: str) -> Any:
        if name == "disable":
            return self.switched_off or self.halted
        if path := self._uncached.get(name):
            self._values[name] = str(_value_in(path, name) or "").strip()
            self._uncached.pop(name, None)
        if name in self._values:
            return self._values[name]
        return self._suggested.get(name, self.declared[name].default)

    def suggest(self, name: str, value: object) -> None:
        """Stand in for a default, as another tool's settings do. ValueError if it does not fit."""
        if name in self.declared:
            self._suggested[name] = _convert(self.declared[name], value)

    def _read_file(self, home: Home, path: Path, project: Path | None) -> None:
        try:
            content = cached_parse(home, path, _without_secrets) or {}
        except FailmemError as error:
            self.problems.append(str(error))
            self.unreadable = str(error)
            return
        for name, value in content.items():
            if (setting := self.declared.get(name)) is None:
                self.unknown.append(f"{path}: no setting is called {name}")
            elif project and not setting.project:
                self.unknown.append(f"{path}: {name} is ignored, as only you can set it")
            elif value is None and isinstance(setting.default, str | None) and not setting.path:
                self._uncached[name] = path
            else:
                value = _value_in(path, name) if value is None else value
                self._set(setting, value, f"{path}: {name}", path.parent, project)

    def _set(
        self, setting: Setting, raw: object, where: str, base: Path, project: Path | None
    ) -> None:
        try:
            value = _convert(setting, raw)
            if setting.path and isinstance(value, tuple):
                value = tuple(_locate(path, base, project) for path in value)
            elif setting.path:
                value = _locate(value, base, project)
            if setting.name == "disable" and project:  # It cannot undo the user's own.
                self._project_disables = value
            else:
                self._values[setting.name] = value
            self._uncached.pop(setting.name, None)
        except ValueError as error:
            self.problems.append(f"{where}: {error}")
            if setting.name == "disable":
                self.unreadable = self.problems[-1]


def _without_secrets(text: str) -> dict[str, Any]:
    """Each setting in a file, with None for a text that may hold a secret."""
    from failmem._text.redaction import redact

    def is_private(name: str, value: object) -> bool:
        # A URL is never copied, as redaction can take a weak password for a placeholder.
        line = f"{name}: {value}"
        return isinstance(value, str) and ("url" in name or "://" in value or redact(line) != line)

    return {name: None if is_private(name, v) else v for name, v in _parse(text).items()}


def _value_in(path: Path, name: str) -> Any:
    with suppress(OSError, ValueError):  # changed this moment; the next event reads it anew
        return _parse(files.read_text(path)).get(name)
    return None


def _parse(text: str) -> dict[str, Any]:
    from failmem._text.yamltext import parse_yaml  # a hook takes the result from the cache

    content = parse_yaml(text.replace("\xa0", " "))  # as pasted from a web page
    if not isinstance(content, dict | None):
        raise ValueError("expected lines of `name: value`")
    return dict(flatten(content or {}))


def flatten(mapping: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in mapping.items():
        name = prefix + key.strip().lower().replace("-", "_")
        if isinstance(value, dict):
            yield from flatten(value, name + ".")
        elif value is not None:
            yield name, value


def _convert(setting: Setting, raw: object) -> Any:
    default, text = setting.default, str(raw).strip()
    if isinstance(default, tuple):
        parts = raw if isinstance(raw, list) else text.split(os.pathsep if setting.path else ",")
        return tuple(filter(None, (str(part).strip() for part in parts if part is not None)))
    if isinstance(raw, list):
        raise ValueError("expected one value, not a list")
    if isinstance(default, bool):
        if text.lower() not in _TRUTH:
            raise ValueError(f"expected true or false, not {text!r}")
        return _TRUTH[text.lower()]
    if isinstance(default, int | float):
        return _number(setting, text, whole=isinstance(default, int))
    return text


def _number(setting: Setting, text: str, *, whole: bool) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    most = _LARGEST if math.isinf(setting.maximum) else setting.maximum
    if not setting.minimum <= number <= most or (whole and not number.is_integer()):
        top = f"to {most:.10g}" if most != _LARGEST or number > most else "up"
        kind = "a whole number" if whole else "a number"
        raise ValueError(f"expected {kind} from {setting.minimum:g} {top}, not {text!r}")
    return int(number) if whole else number


def _locate(path: str, base: Path, project: Path | None) -> str:
    located = os.path.realpath(base / os.path.expanduser(path))
    if project and not Path(located).is_relative_to(project):
        raise ValueError(f"{path} lies outside the project")
    return located
