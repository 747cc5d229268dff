"""Finding plugins, and calling them so that one's fault is its own."""

from __future__ import annotations

import os
import sqlite3
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache, reduce
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

import attrs
import pluggy

from failmem._model import hookspecs
from failmem._model.errors import FailmemError
from failmem._model.records import Record, stable_id
from failmem._model.runs import Diagnosis, Family, Run, run_of
from failmem._model.runtime import Runtime
from failmem._model.tools import Tool
from failmem._state import files
from failmem._state.cache import cached
from failmem._state.errorlog import describe
from failmem._state.home import Home
from failmem._state.index import is_damage
from failmem._state.settings import CORE_SETTINGS, Settings
from failmem._state.toolfiles import ToolSources, checked_sources
from failmem._tools.toolbox import Toolbox
from failmem._version import __version__

T = TypeVar("T")

#: Plugins that were once a part of another. Disabling that one still disables them.
_SPLIT_FROM = {"deciders": "rules"}

#: The plugins that are running, innermost last, for a hook's report of one that hangs.
running: list[str] = []


@attrs.frozen
class PluginSource:
    name: str
    target: str
    package: str
    version: str


@attrs.frozen
class Crashed:
    """The result of an implementation that raised."""

    plugin: str


class _Manager(pluggy.PluginManager):
    def parse_hookimpl_opts(self, plugin: object, name: str) -> pluggy.HookimplOpts | None:
        # pluggy would inspect every name in a module, which is slow enough to show in a hook.
        if type(plugin) is ModuleType:
            value = getattr(plugin, name, None)
            if not callable(value) or isinstance(value, (type, pluggy.HookimplMarker)):
                return None
        return super().parse_hookimpl_opts(plugin, name)


class Plugins:
    """The loaded plugins. `entries` is in the order of asking; `faults` are by plugin name."""

    def __init__(self, home: Home, extra: Sequence[object] = (), *, cache: bool = False) -> None:
        self._home = home
        self._errors = home.errors
        self._manager = _Manager("failmem")
        self._manager.add_hookspecs(hookspecs)
        self._ordered: dict[str, list[pluggy.HookImpl]] = {}
        self.faults: dict[str, str] = {}

        settings = Settings(CORE_SETTINGS, home, None)
        self.disabled = {name.lower() for name in settings["plugins.disable"]}
        self.disabled |= {new for new, old in _SPLIT_FROM.items() if old in self.disabled}
        given = {_name_of(plugin, number): plugin for number, plugin in enumerate(extra)}
        self.entries = [
            *(PluginSource(name, name, "(argument)", "") for name in given),
            *(
                PluginSource(target, target, "(settings)", "")
                for target in settings["plugins.load"]
            ),
            *_installed(home if cache else None),
        ]
        for entry in reversed(self.entries):  # pluggy asks the last registered first
            if entry.name.lower() not in self.disabled:
                self._register(entry, given.get(entry.name))

    def _register(self, entry: PluginSource, plugin: object) -> None:
        running.append(entry.name)
        try:
            plugin = _load(entry.target) if plugin is None else plugin
            if not self._manager.is_registered(plugin):
                self._manager.register(plugin, entry.name)
                for caller in self._manager.get_hookcallers(plugin) or ():
                    _check(caller, plugin)
        except (Exception, SystemExit) as error:
            self._manager.set_blocked(entry.name)
            self.fault(entry.name, "loading", error)
        running.pop()

    def fault(self, plugin: str, doing: str, error: BaseException) -> None:
        self.faults[plugin] = f"{doing}: {describe(error)}"
        self._errors.report(f"plugin {plugin}", self.faults[plugin])

    def hooks_of(self, name: str) -> list[str]:
        plugin = self._manager.get_plugin(name)
        callers = self._manager.get_hookcallers(plugin) if plugin is not None else None
        return sorted({caller.name for caller in callers or ()})

    def implementations(self, hook: str) -> list[pluggy.HookImpl]:
        if hook not in self._ordered:
            self._ordered[hook] = getattr(self._manager.hook, hook).get_hookimpls()[::-1]
        return self._ordered[hook]

    def stop_asking(self, hook: str) -> None:
        self._ordered[hook] = []

    def call(
        self, hook: str, one: pluggy.HookImpl, check: Callable[[Any], T], arguments: dict[str, Any]
    ) -> T | Crashed:
        """Call one implementation. `check` runs inside the guard, so a generator's error counts."""
        running.append(one.plugin_name)
        try:
            return check(one.function(*map(arguments.get, one.argnames)))
        except (Exception, SystemExit) as error:
            if isinstance(error, sqlite3.Error) and is_damage(error):
                raise  # the index is at fault, not the plugin
            self.fault(one.plugin_name, hook, error)
            return Crashed(one.plugin_name)
        finally:
            running.pop()

    def each(self, hook: str, kind: type[T], **arguments: Any) -> Iterator[T | Crashed]:
        """Every answer that is not None, asked for lazily."""
        for one in self.implementations(hook):
            result = self.call(hook, one, lambda x: x if x is None else _expect(kind, x), arguments)
            if result is not None:
                yield result

    def answers(self, hook: str, kind: type[T], **arguments: Any) -> Iterator[T]:
        return (x for x in self.each(hook, kind, **arguments) if not isinstance(x, Crashed))

    def first(self, hook: str, kind: type[T], **arguments: Any) -> T | None:
        return next(self.answers(hook, kind, **arguments), None)

    def notify(self, hook: str, **arguments: Any) -> None:
        list(self.each(hook, object, **arguments))

    def collect(self, hook: str, kind: type[T], **arguments: Any) -> list[T]:
        """What all implementations give, as one list."""

        def check(result: Iterable[object] | None) -> list[T]:
            return [_expect(kind, value) for value in result or ()]

        results = (self.call(hook, one, check, arguments) for one in self.implementations(hook))
        return [value for result in results if not isinstance(result, Crashed) for value in result]

    @cached_property
    def families(self) -> tuple[Family, ...]:
        return tuple(self.collect("failmem_families", Family))

    @cached_property
    def tool_sources(self) -> ToolSources:
        user_folder = self._home.config.with_name("tools")
        given: list[Tool | Path] = []
        for one in self.implementations("failmem_tools"):
            found = self.call("failmem_tools", one, checked_sources, {"user_folder": user_folder})
            given += [] if isinstance(found, Crashed) else found
        return ToolSources(given, user_folder, self._home.cache)

    @cached_property
    def tools(self) -> Toolbox:
        """The tools' answers outside any project."""
        return Toolbox(self.tool_sources)

    @cached_property
    def reading_id(self) -> str:
        """It changes with whatever could change a diagnosis: the release, families and tools."""
        hooks = ("failmem_classify", "failmem_families", "failmem_tools")
        names = {one.plugin_name for hook in hooks for one in self.implementations(hook)}
        readers = [(entry.target, entry.version) for entry in self.loaded if entry.name in names]
        rows = [(row.name, row.patterns, row.nature, row.advice) for row in self.families]
        return stable_id(__version__, readers, rows, self.tool_sources.stamp(), length=8)

    def classify(self, run: Run) -> Diagnosis:
        found = self.first(
            "failmem_classify", Diagnosis, run=run, families=self.families, tools=self.tools
        )
        return found or Diagnosis(failed=bool(run.exit_code))

    def diagnosis(self, failure: Record) -> Diagnosis:
        """What a `failure` record means, read again if it would now be read by other means."""
        data = failure.data
        if data.get("read_with") != self.reading_id:
            return attrs.evolve(self.classify(run_of(failure)), failed=True)
        stored = {name: data[name] for name in attrs.fields_dict(Diagnosis) if name in data}
        return attrs.evolve(Diagnosis(failed=True), **stored)

    @property
    def loaded(self) -> list[PluginSource]:
        return [entry for entry in self.entries if self._manager.has_plugin(entry.name)]


def _expect(kind: type[T], value: object) -> T:
    if not isinstance(value, kind):
        raise TypeError(f"gave {type(value).__name__}, not {kind.__name__}")
    return value


def _check(caller: pluggy.HookCaller, plugin: object) -> None:
    for one in caller.get_hookimpls():
        if one.plugin is plugin and not (caller.has_spec() or one.optionalhook):
            raise TypeError(f"there is no hook called {caller.name}")
        if one.plugin is plugin and (one.wrapper or one.hookwrapper):
            raise TypeError(f"{caller.name} is a wrapper, which cannot be isolated")


def _name_of(plugin: object, number: int) -> str:
    return f"{getattr(plugin, '__name__', type(plugin).__name__)}#{number + 1}"


def _load(target: str) -> object:
    module, _, attribute = target.partition(":")
    return reduce(
        getattr, filter(None, attribute.strip().split(".")), import_module(module.strip())
    )


def installation_stamp() -> str:
    """Changes when a package is installed or removed, since that touches its folder."""
    return " ".join(files.stamp(folder or os.curdir) for folder in sys.path)


def _installed(cache: Home | None) -> list[PluginSource]:
    stamp = installation_stamp()
    if cache is None:
        return _scan(stamp)
    return [
        PluginSource(*row)
        for row in cached(
            cache, f"plugins{sys.path}", stamp, lambda: [*map(attrs.astuple, _scan(stamp))]
        )
    ]


@lru_cache(maxsize=1)
def _scan(stamp: str) -> list[PluginSource]:
    from importlib import invalidate_caches, metadata

    invalidate_caches()
    points = metadata.entry_points(group="failmem")
    packages = {dist: (dist.name, dist.version) for dist in {p.dist for p in points} if dist}
    found: dict[str, PluginSource] = {}
    for point in sorted(points, key=lambda p: not p.module.startswith("failmem_plugins.")):
        package, version = packages[point.dist] if point.dist else ("", "")
        name = f"{package}:{point.name}" if point.name in found else point.name
        found[name] = PluginSource(name, f"{point.module}:{point.attr or ''}", package, version)
    return sorted(found.values(), key=lambda entry: (entry.package == "failmem", entry.name))


def adapters(plugins: Plugins) -> list[Runtime]:
    """Every adapter, and the first of two with one name."""
    named: dict[str, Runtime] = {}
    for runtime in plugins.collect("failmem_runtimes", Runtime):
        named.setdefault(runtime.name, runtime)
    return list(named.values())


def find_runtime(plugins: Plugins, name: str) -> Runtime:
    for runtime in plugins.collect("failmem_runtimes", Runtime, name=name):
        if runtime.name == name:
            return runtime
    known = ", ".join(runtime.name for runtime in adapters(plugins))
    raise FailmemError(f"no runtime is called {name!r}; there are: {known}")
