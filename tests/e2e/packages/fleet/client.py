"""One member of a fleet. It does what each line on stdin says, and answers with a line."""

import json
import sys
from contextlib import redirect_stdout

import failmem
from failmem._cli import main

SLIPS = {"gti": "git", "dokcer": "docker", "kubeclt": "kubectl", "crago": "cargo", "nmp": "npm"}

memory = failmem.Memory()
print(json.dumps("ready"), flush=True)
for line in sys.stdin:
    answer = None
    if line == "work\n":
        for wrong, right in SLIPS.items():
            session = memory.session()
            session.start()
            output = f"bash: {wrong}: command not found"
            session.after(f"{wrong} version {sys.argv[1]}", exit_code=127, output=output)
            session.after(f"{right} version {sys.argv[1]}", exit_code=0)
            session.end()
    elif line == "sync\n":
        with redirect_stdout(sys.stderr):
            assert main(["sync"]) == 0
    else:
        answer = [(hint.id, hint.text) for hint in memory.session().start().hints]
    print(json.dumps(answer), flush=True)
