"""The unlisted tool that a runtime's hooks call in a fast install.

Each payload goes to `failmem hook --serve`, a child that stays. So a hook has the same deadline as
ever, waits for no other tool, and runs new code after an upgrade. The child ends with its input.
"""

from __future__ import annotations

import asyncio
import json
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

from mcp import types

#: Claude Code gives every field as a text.
_JSON_FIELDS = ("tool_calls", "tool_input", "is_interrupt")
#: The exit code of a child whose code or plugins have changed, and which did nothing.
_OUTDATED = 75
#: A hook that has waited so long for another one gets a process of its own.
_QUEUE_SECONDS = 0.2


class Hooks:
    TOOL = "hook"

    def __init__(self, runtime: str) -> None:
        self._runtime = runtime
        self._child = _Child(runtime)
        self._turn = threading.Lock()
        self._threads = ThreadPoolExecutor(32)

    async def answer(self, call: types.CallToolRequestParams) -> types.CallToolResult:
        """The result's text is what the command hook would print."""
        payload = dict(call.arguments or {})
        for name in _JSON_FIELDS:
            if isinstance(text := payload.get(name), str):
                with suppress(ValueError, RecursionError):
                    payload[name] = json.loads(text)
        thread = dict(call.meta or {}).get("threadId")  # By this, Codex shows a subagent.
        if thread and thread != payload.get("session_id"):
            payload["agent_id"] = thread
        line = f"{json.dumps(payload)}\n".encode()
        answer = await asyncio.wrap_future(self._threads.submit(self._ask, line))
        text = "{}" if answer in ("", "null") else answer
        return types.CallToolResult(content=[types.TextContent(text=text)])

    def _ask(self, line: bytes) -> str:
        if not self._turn.acquire(timeout=_QUEUE_SECONDS):
            with closing(_Child(self._runtime)) as extra:
                return extra.ask(line)
        try:
            return self._child.ask(line)
        finally:
            self._turn.release()

    def close(self) -> None:
        self._threads.shutdown()
        self._child.close()


class _Child:
    def __init__(self, runtime: str) -> None:
        self._command = [sys.executable, "-E", "-P", "-m", "failmem", "hook", runtime, "--serve"]
        self._process = self._start()

    def _start(self) -> subprocess.Popen[bytes] | None:
        try:
            return subprocess.Popen(self._command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        except OSError:  # An upgrade may be replacing Python itself. The next event tries again.
            return None

    def ask(self, line: bytes) -> str:
        if not self._process or self._process.poll() is not None:
            self._restart()
        for _ in range(2):
            if not (process := self._process):
                return ""
            answer = b""
            assert process.stdin and process.stdout
            with suppress(OSError):
                process.stdin.write(line)
                process.stdin.flush()
                answer = process.stdout.readline()
            if answer.endswith(b"\n"):
                break
            self._restart()
            if process.returncode != _OUTDATED:
                break
        return answer.decode().strip()

    def _restart(self) -> None:
        self.close()
        self._process = self._start()

    def close(self) -> None:
        if self._process:
            with suppress(OSError), self._process:  # Leaving closes the pipes, and waits.
                pass
            self._process.wait()
