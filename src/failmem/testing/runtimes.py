"""What every runtime adapter must do."""

from __future__ import annotations

import json
import os
import shlex
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import attrs
import pytest

from failmem._installing import changes
from failmem._installing.probe import try_hook
from failmem._model.errors import FailmemError
from failmem._model.hints import Advice
from failmem._model.runs import Run
from failmem._model.runtime import Event, Runtime
from failmem.testing.fixtures import isolate

_COMMAND = "cat 'Zoë\\'s notes' \"$HOME\" 2>&1 |\n  wc -l"
_FAILURE = Run(_COMMAND, exit_code=2, output='first line\ncat: "Zoë": No such file or directory')
_ADVICE = '⚠️ HEADING:\n  • `a` fails with "b". What worked: `c`.'


@attrs.frozen
class _Bench:
    runtime: Runtime
    project: Path
    scratch: Path

    def payload(self, kind: Any, **fields: Any) -> dict[str, Any] | None:
        event = Event(kind=kind, session="session-1", folder=str(self.project), **fields)
        example = self.runtime.example(event, self.scratch)
        return None if example is None else dict(json.loads(json.dumps(example)))

    def sent(self, kind: Any, **fields: Any) -> dict[str, Any]:
        return self.payload(kind, **fields) or pytest.skip(f"it sends no such `{kind}` event")

    def round_trip(self, kind: Any, **fields: Any) -> Event:
        events = [e for e in self.runtime.events(self.sent(kind, **fields)) if e.kind == kind]
        assert len(events) == 1, f"the payload of one `{kind}` event gave {len(events)}"
        assert events[0].session == "session-1"
        assert Path(events[0].folder).is_relative_to(self.project)
        return events[0]

    def answer(self, payload: Mapping[str, Any], advice: Advice) -> Any:
        return json.loads(json.dumps(self.runtime.answer(payload, advice)))


class RuntimeSuite:
    """Subclass it as `Test...`, and give the fixture `runtime`.

    The adapter must be installed, and must have `example`. Check that against payloads captured
    from the real runtime: this suite can only show that the adapter agrees with itself.
    """

    @pytest.fixture
    def runtime(self) -> Runtime:
        raise NotImplementedError("define the fixture `runtime` in your subclass")

    @pytest.fixture
    def _bench(self, runtime: Runtime, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> _Bench:
        isolate(tmp_path, monkeypatch)
        project, scratch = tmp_path.resolve() / "failmem-project", tmp_path / "failmem-scratch"
        (project / ".git").mkdir(parents=True)
        scratch.mkdir()
        return _Bench(runtime, project, scratch)

    def test_its_name_can_be_typed(self, runtime: Runtime) -> None:
        assert runtime.name == shlex.quote(runtime.name).lower()
        assert "/" not in runtime.name

    @pytest.mark.parametrize("run", [_FAILURE, Run("true", exit_code=0)], ids=["failed", "worked"])
    def test_a_finished_command_arrives_whole(self, _bench: _Bench, run: Run) -> None:
        assert _bench.payload("after", run=run), "`example` must give a finished command's payload"
        found = _bench.round_trip("after", run=run, call_id="call-1")
        assert found.run and (found.run.command, found.run.tool) == (run.command, "shell")
        assert found.run.output.strip() == run.output
        assert found.run.exit_code in (run.exit_code, None)
        assert found.call_id in ("call-1", None)

    def test_a_command_about_to_run_arrives_whole(self, _bench: _Bench) -> None:
        run = _bench.round_trip("before", run=Run(_COMMAND)).run
        assert run and (run.command, run.exit_code, run.output) == (_COMMAND, None, "")

    @pytest.mark.parametrize("kind", ["start", "resume", "end"])
    def test_a_session_opens_and_ends(self, _bench: _Bench, kind: str) -> None:
        assert _bench.round_trip(kind).agent is None

    def test_a_subagent_is_told_from_its_parent(self, _bench: _Bench) -> None:
        assert _bench.round_trip("start", agent="agent-1").agent == "agent-1"

    def test_a_prompt_arrives_whole(self, _bench: _Bench) -> None:
        assert _bench.round_trip("prompt", prompt=_COMMAND).prompt == _COMMAND

    def test_an_edit_names_its_file(self, _bench: _Bench) -> None:
        file = str(_bench.project / "src" / "cart.py")
        event = _bench.round_trip("edited", files=(file,))
        assert [os.path.join(event.folder, name) for name in event.files] == [file]

    @pytest.mark.parametrize("payload", [{}, {"event": "of another tool", "cwd": 7}], ids=str)
    def test_a_foreign_payload_is_refused(self, _bench: _Bench, payload: dict[str, Any]) -> None:
        with pytest.raises(FailmemError):
            list(_bench.runtime.events(payload))

    @pytest.mark.parametrize("kind", ["start", "prompt", "before", "after"])
    def test_a_damaged_payload_is_refused_or_read(self, _bench: _Bench, kind: str) -> None:
        run = _FAILURE if kind in ("before", "after") else None
        for payload in _damaged(_bench.sent(kind, run=run, prompt="deploy")):
            with suppress(FailmemError):
                for event in _bench.runtime.events(payload):
                    texts = [event.session, event.folder, event.prompt]
                    texts += [event.run.command, event.run.output] if event.run else []
                    assert all(isinstance(text, str) for text in texts), payload
                    assert not event.run or isinstance(event.run.exit_code, int | None), payload

    @pytest.mark.parametrize("kind", ["start", "after"])
    def test_advice_is_carried_unchanged(self, _bench: _Bench, kind: str) -> None:
        payload = _bench.sent(kind, run=_FAILURE if kind == "after" else None)
        answer = _bench.answer(payload, Advice(text=_ADVICE))
        assert any(_ADVICE in text for text in _texts(answer))

    def test_a_command_is_never_approved_and_denied_only_on_request(self, _bench: _Bench) -> None:
        payload = _bench.sent("before", run=Run("ls"))
        advised = _bench.answer(payload, Advice(text=_ADVICE))
        denied = _bench.answer(payload, Advice(text=_ADVICE, deny=True))
        assert not {"allow", "approve", "deny", "block"} & set(_texts(advised))
        assert not {"allow", "approve"} & set(_texts(denied))
        assert denied is None or any(_ADVICE in text for text in _texts(denied))

    def test_installing_is_idempotent_and_can_be_undone(self, _bench: _Bench) -> None:
        runtime, project = _bench.runtime, _bench.project
        entries = list(runtime.entries(changes.full_setup(runtime, project)))
        if not entries:
            pytest.skip("it has no installer")
        if not all(entry.file.resolve().is_relative_to(project.parent) for entry in entries):
            pytest.skip("it would write outside the test's folder")
        for wanted in (entries, []):
            for change in changes.plan(runtime, project, wanted, _bench.scratch):
                changes.apply(change, _bench.scratch)
            assert len(changes.installed(runtime, project)) == len(wanted)
            assert changes.plan(runtime, project, wanted, _bench.scratch) == []
        assert [path for path in {entry.file for entry in entries} if path.exists()] == []

    def test_the_real_hook_learns_a_fix_and_gives_it_back(self, _bench: _Bench) -> None:
        command = changes.python_arguments(sys.executable, "hook", _bench.runtime.name)
        (check,) = try_hook(_bench.runtime, shlex.join(command), remedy="")
        assert check.status == "ok", check.message


def _damaged(payload: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """The payload with each field in turn left out, or of another type."""
    for key, value in payload.items():
        yield {name: kept for name, kept in payload.items() if name != key}
        inner = _damaged(value) if isinstance(value, dict) else ()
        for wrong in (None, 7, "text", [7], {"x": 7}, *inner):
            yield {**payload, key: wrong}


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _texts(part)
