"""Any Python function or block of code as a watched tool."""

from __future__ import annotations

import asyncio
import functools
import inspect
from collections.abc import Callable, Mapping
from contextlib import ExitStack, aclosing
from typing import Any, Self, TypeVar, cast

from failmem._model.hints import Advice
from failmem._pipeline.session import Session
from failmem.integrations.recording import Call, Predicate, harmless, record

Function = TypeVar("Function", bound=Callable[..., Any])


class ToolCall:
    """One call of a tool, as a `with` or `async with` block.

    An exception that leaves the block is a failure, and goes on unchanged. So is a `result` that
    the block sets and `failed` accepts. `advice` holds what to tell the model afterwards.
    """

    def __init__(
        self,
        session: Session | Callable[[], Session],
        name: str,
        arguments: Mapping[str, Any],
        *,
        shell: str | None = None,
        failed: Predicate | None = None,
        on_advice: Callable[[Advice], object] | None = None,
    ) -> None:
        self.result: Any = None
        self.advice = Advice()
        self._session = session
        self._name = name
        self._arguments = dict(arguments)
        self._shell = shell
        self._failed = failed
        self._on_advice = on_advice

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if _finished(error):
            self._record(error)
            self._advise()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if _finished(error):
            await asyncio.to_thread(self._record, error)
            if inspect.isawaitable(pending := self._advise()):
                with harmless("pass advice on"):
                    await pending

    def _record(self, error: BaseException | None) -> None:
        with harmless(f"record a call of {self._name}"):
            session = self._session() if callable(self._session) else self._session
            call = Call(self._name, self._arguments, self.result, error)
            self.advice = record(session, call, self._shell, self._failed)

    def _advise(self) -> object:
        with harmless("pass advice on"):
            return self._on_advice(self.advice) if self.advice and self._on_advice else None
        return None


def _finished(error: BaseException | None) -> bool:
    """A call that was cancelled or interrupted neither failed nor worked."""
    return error is None or isinstance(error, Exception)


def _takes_nothing(function: Any) -> bool:
    try:
        inspect.signature(function).bind()
    except TypeError:
        return False
    except ValueError:  # a built-in with no signature, such as ContextVar.get
        pass
    return True


def _name_of(function: object) -> str:
    return getattr(function, "__name__", type(function).__name__)


def _positions(function: Callable[..., Any]) -> list[str]:
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:  # a built-in with no signature
        return []
    return [each.name for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD]


async def _awaited(call: ToolCall) -> Any:
    pending, call.result = call.result, None
    async with call:
        call.result = await pending
    return call.result


def watch(
    session: Session | Callable[[], Session],
    *,
    name: str | None = None,
    shell: str | None = None,
    failed: Predicate | None = None,
    on_advice: Callable[[Advice], object] | None = None,
) -> Callable[[Function], Function]:
    """Decorate a tool function, sync or async, so that `session` learns from each of its calls.

    `session` may be a function that gives the current one. `shell` names the argument that holds a
    command line. `failed` says whether a result is an error. `on_advice` gets what to tell the
    model. The function's results and exceptions pass through unchanged.
    """
    if not (hasattr(session, "after") or _takes_nothing(session)):
        raise TypeError("watch() takes a session, as in watch(memory.session('run-1'))")

    def decorate(function: Function) -> Function:
        if isinstance(function, staticmethod | classmethod):
            return type(function)(decorate(function.__func__))
        # What a partial has bound is part of each call, and its values must stay out of errors too.
        bound = function if isinstance(function, functools.partial) else functools.partial(function)
        tool = name or getattr(function, "__name__", None) or _name_of(bound.func)
        positions = _positions(bound.func)

        def call(args: tuple[Any, ...], kwargs: dict[str, Any]) -> ToolCall:
            # Not Signature.bind, which refuses just the wrong calls that are worth learning.
            args, kwargs = (*bound.args, *args), bound.keywords | kwargs
            given = dict(zip(positions, args, strict=False))
            arguments = {key: given[key] for key in given if key not in ("self", "cls")} | kwargs
            if rest := args[len(positions) :]:
                arguments["args"] = rest
            return ToolCall(
                session, tool, arguments, shell=shell, failed=failed, on_advice=on_advice
            )

        def plain(*args: Any, **kwargs: Any) -> Any:
            watched = call(args, kwargs)
            with ExitStack() as stack:
                stack.enter_context(watched)
                watched.result = function(*args, **kwargs)
                if inspect.iscoroutine(watched.result):  # behind a plain decorator, or a lambda
                    stack.pop_all()
                    return _awaited(watched)
            return watched.result

        async def coroutine(*args: Any, **kwargs: Any) -> Any:
            async with call(args, kwargs) as watched:
                watched.result = await function(*args, **kwargs)
            return watched.result

        def generator(*args: Any, **kwargs: Any) -> Any:
            with call(args, kwargs):
                return (yield from function(*args, **kwargs))

        async def stream(*args: Any, **kwargs: Any) -> Any:
            async with call(args, kwargs), aclosing(function(*args, **kwargs)) as items:
                async for item in items:
                    yield item

        kinds = (
            (inspect.iscoroutinefunction, coroutine),
            (inspect.isgeneratorfunction, generator),
            (inspect.isasyncgenfunction, stream),
        )
        bodies = (function, type(function).__call__)  # the second is a callable object's
        wrapper = next((w for is_kind, w in kinds if any(map(is_kind, bodies))), plain)
        return cast(Function, functools.wraps(function)(wrapper))

    return decorate
