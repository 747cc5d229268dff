"""What a runtime adapter is: it translates, and holds no matching logic."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import attrs

if TYPE_CHECKING:
    from failmem._model.commands import Check
    from failmem._model.hints import Advice
    from failmem._model.runs import Run

#: What reads a hook's command. An empty text is a POSIX shell. With `none`, the runtime starts the
#: program itself, and `shlex.split` gives its arguments.
HookShell = Literal["", "powershell", "cmd", "none"]


@attrs.frozen(kw_only=True)
class Event:
    """One thing that happened in a runtime, live or in a transcript.

    `start` opens a new context, and `resume` goes on with one that still holds its hints. `folder`
    is any folder of the project. Where the runtime's hooks give no `call_id`, leave it None in
    transcripts too: runs are then told apart by their command and their order. `said` is for a
    runtime where lessons also match the model's own words (`prompt`) or its tool (`run`).
    """

    kind: Literal["start", "resume", "prompt", "said", "before", "after", "read", "edited", "end"]
    session: str
    folder: str
    agent: str | None = None
    prompt: str = ""
    run: Run | None = None
    call_id: str | None = None
    files: tuple[str, ...] = ()
    time: float | None = None
    #: True where the runtime shows that no person is at it, as in a headless run.
    unattended: bool = False
    #: The URL of the folder's git remote, by which `learn` places a folder that is gone.
    remote: str | None = None
    #: The transcript of this session or subagent, from which a fast install fills in missed calls.
    transcript: str | None = None


class Runtime:
    """The base of every adapter. It needs `name`, `events` and `answer`; the rest is optional."""

    name: str
    #: The shell in which the runtime runs a hook's command on Windows.
    windows_shell: HookShell = ""
    #: How many bytes of advice the runtime passes on whole in one answer, if it has a limit.
    advice_limit: int | None = None
    #: Where it finds skills by itself, so that failmem does not deliver those too. A folder that
    #: does not begin with `~` is in the project.
    skill_folders: tuple[str, ...] = ()

    def events(self, payload: Mapping[str, Any]) -> Iterable[Event]:
        """Translate a hook's payload. Raise FailmemError for one that is not this runtime's."""
        raise NotImplementedError

    def answer(self, payload: Mapping[str, Any], advice: Advice) -> Mapping[str, Any] | None:
        """Give the JSON that carries `advice`, which is never silent here, to the model."""
        raise NotImplementedError

    def with_notice(
        self, payload: Mapping[str, Any], answer: Mapping[str, Any] | None, notice: str
    ) -> Mapping[str, Any] | None:
        """Add a line for the user to an answer, or to none, if the runtime can show one."""
        return answer

    def example(self, event: Event, scratch: Path) -> Mapping[str, Any] | None:
        """Give the payload that the runtime would send for `event`, or None if it sends none.

        `doctor` and the tests of parity use it. Files that the payload names go in `scratch`.
        """
        return None

    def present(self) -> bool:
        """Say whether this user has the runtime, so that a bare `failmem install` sets it up."""
        return False

    def entries(self, setup: Setup) -> Iterable[Entry]:
        """Say what belongs in the runtime's settings. failmem writes, checks and removes it."""
        return ()

    def former_entries(self, setup: Setup) -> Iterable[Entry]:
        """Say what an earlier release installed, if that differs and still works.

        `doctor` then only suggests installing again, which replaces it.
        """
        return ()

    def checks(self, setup: Setup) -> Iterable[Check]:
        """Say what else keeps an installed hook from working, for `install` and `doctor`."""
        return ()

    def transcripts(self) -> Iterable[Path]:
        """Find this user's past transcripts."""
        return ()

    def wrote(self, transcript: Path) -> bool:
        """Say whether a file is one of this runtime's transcripts."""
        return False

    def history(self, transcript: Path) -> Iterator[Event]:
        """Stream a transcript's events, in order and with their times."""
        return iter(())


@attrs.frozen(kw_only=True)
class Setup:
    """How failmem is to be wired into one runtime."""

    #: The shell command for the runtime's hooks. It exits 0 even when failmem is gone.
    hook: str
    #: The shell that `hook` is written for. On Windows it is the runtime's `windows_shell`.
    shell: HookShell = ""
    #: The arguments that start the MCP server, or None to register none.
    server: tuple[str, ...] | None = None
    #: Whether guard mode is on. Only then is a hook before each command worth its time.
    guard: bool = False
    #: The one project to set up, or None for all of this user's.
    project: Path | None = None
    #: Whether hooks are to call the server's tool `hook`, where the runtime can, and not a command.
    fast: bool = False
    #: The environment variables of all settings, for a runtime that passes on only named ones.
    variables: tuple[str, ...] = ()


@attrs.frozen(kw_only=True)
class Entry:
    """One object that belongs in a runtime's settings file, which is JSON unless named `.toml`.

    If the last of `keys` is `failmem`, the object is stored under that key. Otherwise it is added
    to the list at `keys`, and is known again by holding `Setup.hook` or `Setup.server`. Every file
    and key that an adapter ever uses must be among its entries when guard and server are both on.

    A `.js` file is failmem's alone. Its keys are `("failmem",)`, and its value is `{"text": ...}`,
    with a first line that names `failmem install` in backticks.
    """

    file: Path
    keys: tuple[str, ...]
    value: Mapping[str, Any]

    @property
    def listed(self) -> bool:
        return self.keys[-1] != "failmem"
