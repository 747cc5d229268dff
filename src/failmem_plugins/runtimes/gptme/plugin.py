"""failmem inside gptme's process. It does nothing until `failmem install gptme` switches it on."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Any

import attrs
from gptme.config import get_config
from gptme.hooks import HookType, register_hook
from gptme.hooks.confirm import ConfirmationResult
from gptme.lessons import LessonIndex
from gptme.logmanager import LogManager
from gptme.message import Message
from gptme.plugins.plugin import GptmePlugin
from gptme.util import console

from failmem import Memory
from failmem.kit import without_injected
from failmem_plugins.runtimes.gptme import results
from failmem_plugins.runtimes.payloads import Payload

NAME = "gptme"
#: Before gptme's server asks the user (100), and behind its own guardrails (200).
_CONFIRM_PRIORITY = 150
_EXTRA_FOLDERS = "GPTME_LESSONS_EXTRA_DIRS"


@attrs.define
class Conversation:
    workspace: str
    #: How many of failmem's messages it should hold; None before its first step.
    expected: int | None = None
    #: The time of the last message that was matched.
    matched: object = None
    #: Where the tool call in hand started.
    cwd: str | None = None


class _Folders(LessonIndex):  # type: ignore[misc]
    """gptme's own list of lesson folders, without the cost of reading them."""

    def _index_lessons(self) -> None:
        pass


class Bridge:
    """Turns gptme's hook calls into payloads, and answers into messages."""

    def __init__(self) -> None:
        self.memory = Memory()
        self._conversations: dict[str, Conversation] = {}
        #: The user's own value of `_EXTRA_FOLDERS`, once failmem delivers gptme's lessons.
        self._extra_folders: str | None = None

    def take_over_lessons(self, config: Any) -> None:
        """Switch gptme's injector off, for this process only, and pass its settings on."""
        if self._extra_folders is None:
            self._extra_folders = os.environ.get(_EXTRA_FOLDERS, "")
            self._find_lessons()
        for name in ("GPTME_LESSONS_MAX_SESSION", "GPTME_LESSONS_HOLDOUT"):
            if value := config.get_env(name):
                os.environ[name] = value
        os.environ["GPTME_LESSONS_AUTO_INCLUDE"] = "false"

    def _find_lessons(self) -> None:
        """gptme's folders depend on its plugins and its workspace, which it enters late."""
        if self._extra_folders is not None:
            os.environ[_EXTRA_FOLDERS] = self._extra_folders
            os.environ[_EXTRA_FOLDERS] = os.pathsep.join(map(str, _Folders().lesson_dirs))

    def _send(self, hook: str, manager: Any, **fields: object) -> Payload:
        """Never raises: gptme would block the command for an error in a confirm hook."""
        try:
            place = {"logdir": str(manager.logdir), "workspace": self._state(manager).workspace}
            payload = {"hook": hook, **place, "unattended": _is_unattended(manager), **fields}
            answer = self.memory.answer(NAME, payload) or {}
            if notice := answer.get("notice"):
                console.print(notice, markup=False, highlight=False)
            return answer
        except Exception as error:
            self.memory.workspace.report(f"hook {NAME}", error)
            return {}

    def _messages(self, hook: str, manager: Any, **fields: object) -> Iterator[Any]:
        if text := self._send(hook, manager, **fields).get("message"):
            message, state = Message("system", text, hide=True), self._state(manager)
            state.expected = (state.expected or 0) + _is_ours(message)
            yield message

    def _state(self, manager: Any) -> Conversation:
        if (state := self._conversations.get(str(manager.logdir))) is None:
            state = self._conversations[str(manager.logdir)] = Conversation(_workspace_of(manager))
        return state

    def before_step(self, manager: Any) -> Iterator[Any]:
        """Starts contexts too: gptme's TUI and ACP server never fire SESSION_START."""
        state, messages = self._state(manager), list(manager.log.messages)
        spoken = [message for message in messages if message.role in ("user", "assistant")]
        # No hook tells of every compaction, but the log shows that what we said is gone.
        expected, held = state.expected, sum(map(_is_ours, messages))
        state.expected = held
        if expected is None or held < expected:
            answers = [message.timestamp for message in spoken if message.role == "assistant"]
            state.matched = state.matched or (answers[-1] if answers else None)
            self._find_lessons()
            yield from self._messages(
                "session.start", manager, resumed=expected is None and held > 0
            )
        stamps = [message.timestamp for message in spoken]
        if state.matched in stamps:
            spoken = spoken[stamps.index(state.matched) + 1 :]
        elif state.matched:
            spoken = spoken[-1:]
        state.matched = stamps[-1] if stamps else None
        for message in spoken:
            if not message.content.startswith("<system>"):  # gptme's nudges, in the user's name
                content = results.without_shell_calls(message.content)
                yield from self._messages("step.pre", manager, role=message.role, content=content)

    def before_tool(self, data: Any) -> Iterator[Any]:
        """Yields nothing: a message here would stand between a call and its result."""
        if manager := LogManager.get_current_log():
            with suppress(OSError):
                self._state(manager).cwd = os.getcwd()
        yield from ()

    def confirm(self, tool_use: Any, preview: object = None, workspace: object = None) -> Any:
        """Gives None to pass, since confirming would skip the user's own prompt."""
        manager = LogManager.get_current_log()
        reason = manager and self._send("tool.confirm", manager, **self._call(manager, tool_use))
        return ConfirmationResult.skip(reason["skip"]) if reason else None

    def after_tool(self, data: Any) -> Iterator[Any]:
        if manager := LogManager.get_current_log():
            messages = [{"content": message.content} for message in data.result_msgs or ()]
            call = self._call(manager, data.tool_use)
            yield from self._messages("tool.execute.post", manager, result_msgs=messages, **call)

    def end(self, manager: Any, **_: object) -> Iterator[Any]:
        yield from self._messages("session.end", manager)
        self._conversations.pop(str(manager.logdir), None)

    def _call(self, manager: Any, tool_use: Any) -> dict[str, object]:
        names = ("tool", "args", "content", "kwargs", "call_id")
        fields = {name: getattr(tool_use, name, None) for name in names}
        state = self._conversations.get(str(manager.logdir))
        return {"tool_use": fields, "cwd": state and state.cwd}


def _workspace_of(manager: Any) -> str:
    """A subagent's log names an empty folder of its own, though it works where it was started."""
    return os.getcwd() if manager.logdir.name.startswith("subagent-") else str(manager.workspace)


def _is_unattended(manager: Any) -> bool:
    """No person writes the prompts of `--non-interactive`, or those of a subagent."""
    chat = get_config().chat
    return bool(chat and not chat.interactive) or manager.logdir.name.startswith("subagent-")


def _is_ours(message: Any) -> bool:
    return bool(message.hide and without_injected(message.content) != message.content)


@cache
def _bridge() -> Bridge:
    """One for the process: gptme registers hooks again for each subagent and each server step."""
    return Bridge()


def _register() -> None:
    config = get_config()
    layers = [config.user, *([config.project] if config.project else [])]
    if not any(layer.plugin.get("failmem", {}).get("enabled") for layer in layers):
        return
    bridge = _bridge()
    settings = bridge.memory.workspace.at(os.getcwd()).settings
    register_hook("failmem.step", HookType.STEP_PRE, bridge.before_step)
    register_hook("failmem.before", HookType.TOOL_EXECUTE_PRE, bridge.before_tool)
    register_hook("failmem.after", HookType.TOOL_EXECUTE_POST, bridge.after_tool)
    register_hook("failmem.end", HookType.SESSION_END, bridge.end)
    if settings["guard"] or settings["guard_curated"]:
        register_hook("failmem.guard", HookType.TOOL_CONFIRM, bridge.confirm, _CONFIRM_PRIORITY)
    with suppress(KeyError):  # the setting is gone when the lessons plugin is off
        if settings["lessons.discover"] and not settings["disable"]:
            bridge.take_over_lessons(config)


def register_hooks() -> None:
    try:
        _register()
    except Exception as error:
        _bridge().memory.workspace.report(f"hook {NAME}", error)


plugin = GptmePlugin(name="failmem", register_hooks=register_hooks)
