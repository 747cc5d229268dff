"""Stands in for your runtime, and knows nothing of failmem.

`toy-agent COMMAND...` runs the commands as one session, and prints what a model would be told. It
sends each event as JSON to the hooks in `.toy-agent/settings.json`, here and in the home folder.
"""

import json
import os
import subprocess
import sys
import uuid
from pathlib import Path


def hooks():
    for folder in (Path.home(), Path.cwd()):
        file = folder / ".toy-agent" / "settings.json"
        if file.exists():
            yield from (hook["run"] for hook in json.loads(file.read_bytes()).get("hooks", []))


def shell(command, stdin=""):
    return subprocess.run(command, shell=True, input=stdin, capture_output=True, text=True)


def main():
    session = {"session": uuid.uuid4().hex, "cwd": os.getcwd()}

    def fire(event, **fields):
        for hook in hooks():
            if answer := shell(hook, json.dumps({"event": event, **session, **fields})).stdout:
                print(json.loads(answer)["tell_model"])

    fire("opened")
    for number, command in enumerate(sys.argv[1:]):
        done = shell(command)
        output = done.stdout + done.stderr
        print(f"$ {command}\n{output}", end="")
        fire("ran", id=f"call-{number}", command=command, status=done.returncode, output=output)
    fire("closed")
