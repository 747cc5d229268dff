import json
import os
import random
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import failmem
from tests.core.plugins import logged
from tests.faults.hooking import NOT_FOUND, briefing, hook, ran, teach
from tests.support import DAY, FAILMEM, cli, stored

#: Writes as fast as it can, so that a race or a kill meets a write. It prints what is finished.
WRITER = """
import sys, failmem
name, count = sys.argv[1], int(sys.argv[2])
session = failmem.Memory().session("shared" if name[-1] in "02468" else name)
session.start()
for n in range(count):
    session.after(f"job {name}-{n}", exit_code=n % 2, output="error: no")
    print(f"job {name}-{n}", flush=True)
"""


def give_way():
    """So many processes would make the hooks of the tests beside this one miss their deadline."""
    os.nice(15)


def writer(project, name, count, **options):
    command = [sys.executable, "-c", WRITER, name, str(count)]
    return subprocess.Popen(command, cwd=project, stdout=subprocess.PIPE, text=True, **options)


def indexed(project):
    records = failmem.Memory(project).workspace.records("failure", "success")
    return sorted(r.data["command"] for r in records if "job" in r.data["command"])


@pytest.mark.logs("database is locked")
def test_32_writers_with_clean_up_and_forget_lose_and_double_nothing(project, home):
    past = failmem.Memory(project, clock=lambda: time.time() - 40 * DAY)
    for n in range(20):
        past.session(f"idle{n}").after("ls", exit_code=0)

    def by_library(name):
        return writer(project, name, 20, preexec_fn=give_way).communicate()[0].splitlines()

    def by_command(name):
        lines = [f"exit {code} # job {name}" for code in (0, 3)]
        runs = [cli("run", line, cwd=project, preexec_fn=give_way) for line in lines]
        assert [run.returncode for run in runs] == [0, 3]
        return lines

    def forget():
        for tool in ("zebra", "quagga"):
            for _ in range(3):
                past.session(tool).after(
                    tool, exit_code=127, output=f"bash: {tool}: command not found", at=time.time()
                )
            items = json.loads(cli("list", "--json", cwd=project).stdout)
            (id,) = (item["id"] for item in items if tool in item["title"])
            assert cli("forget", id, cwd=project).returncode == 0

    with ThreadPoolExecutor(33) as pool:
        forgetting = pool.submit(forget)
        jobs = [pool.submit(by_command if n < 16 else by_library, f"w{n}") for n in range(32)]
        written = sorted(line for job in jobs for line in job.result())
        forgetting.result()
    assert len(written) == 16 * 2 + 16 * 20
    assert indexed(project) == written
    on_disk = [record["data"]["command"] for record in stored(home, "failure", "success")]
    assert sorted(command for command in on_disk if command != "ls") == written
    assert stored(home, "summary")


def test_hooks_that_race_over_one_call_store_it_once(project, home):
    sent = ran(project, "python app.py", NOT_FOUND, tool_use_id="call-1")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: hook(project, sent), range(4)))
    assert len(stored(home, "failure")) == 1


def test_kill_9_at_random_moments(project):
    teach(project)
    chance, finished = random.Random(9), []
    for n in range(8):
        command = [*FAILMEM, "hook", "claude-code"]
        with (
            writer(project, f"w{n}", 10**6) as busy,
            subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as single,
        ):
            finished.append(busy.stdout.readline().strip())
            single.stdin.write(json.dumps(ran(project, f"job h{n}", "Exit code 1")).encode())
            single.stdin.close()
            time.sleep(chance.uniform(0, 0.08))
            busy.kill()
            single.kill()
            finished += [line.strip() for line in busy.stdout if line.endswith("\n")]
            finished += [f"job h{n}"] if single.wait() == 0 else []
    assert "python3" in briefing(project)
    found = indexed(project)
    assert len(found) == len(set(found))
    assert set(finished) <= set(found)
    assert logged() == []
