"""A runtime adapter. It only translates: failmem does the learning and the matching."""

import shutil
from pathlib import Path

import failmem

KINDS = {"opened": "start", "ran": "after", "closed": "end"}


def field(payload, name, kind=str):
    if not isinstance(value := payload.get(name), kind):
        raise failmem.FailmemError(f"the payload has no {kind.__name__} in {name!r}")
    return value


class ToyAgent(failmem.Runtime):
    name = "toy-agent"

    def events(self, payload):
        kind = KINDS.get(field(payload, "event"))
        place = {"session": field(payload, "session"), "folder": field(payload, "cwd")}
        if kind == "after":
            run = failmem.Run(
                field(payload, "command"),
                exit_code=field(payload, "status", int),
                output=field(payload, "output"),
                cwd=place["folder"],
            )
            yield failmem.Event(kind=kind, run=run, call_id=field(payload, "id"), **place)
        elif kind:
            yield failmem.Event(kind=kind, **place)

    def answer(self, payload, advice):
        return {"tell_model": advice.text}

    def example(self, event, scratch):
        name = next((name for name, kind in KINDS.items() if kind == event.kind), None)
        if name is None or event.agent:
            return None
        payload = {"event": name, "session": event.session, "cwd": event.folder}
        if run := event.run:
            payload |= {"command": run.command, "status": run.exit_code, "output": run.output}
            payload["id"] = event.call_id or run.command
        return payload

    def present(self):
        return shutil.which("toy-agent") is not None

    def entries(self, setup):
        file = (setup.project or Path.home()) / ".toy-agent" / "settings.json"
        yield failmem.Entry(file=file, keys=("hooks",), value={"run": setup.hook})


@failmem.hookimpl
def failmem_runtimes():
    return [ToyAgent()]
