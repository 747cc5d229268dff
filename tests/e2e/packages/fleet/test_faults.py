"""No record is lost or doubled, no agent is held up, and the password is never shown."""

import json
import logging
import re
import shutil
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import quote

import pytest

from failmem_plugins.sync import failmem_checks
from tests.e2e.packages.fleet.machines import fail_and_fix, on_server, wait_until
from tests.e2e.postgres import PASSWORD
from tests.support import DAY, FAILMEM


def write_notes(machine, count):
    workspace = machine.workspace
    workspace.append([workspace.record("note", {"text": "x" * 300}) for _ in range(count)])


def test_with_the_server_down_all_works_locally_and_catches_up(machine, server):
    one = machine()
    server.crash()
    one.learn()
    assert "`git" in one.briefing().text
    assert len(one.cli("sync", status=1).splitlines()) == 1
    assert "the last sync" in one.cli("doctor", status=1)
    server.start()
    one.briefing()
    assert [check.status for check in sync_checks(one)] == ["ok"]
    assert "`git" in machine().briefing().text


def sync_checks(machine):
    return failmem_checks(machine.workspace)


def test_only_start_and_end_go_to_the_network_and_a_silent_server_is_left(machine):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        one = machine(url=f"postgresql://fleet@127.0.0.1:{silent.getsockname()[1]}/x", seconds=0.3)
        session = one.memory.session()
        session.prompt("deploy")
        session.before("gti status")
        fail_and_fix(session, "gti", "git")
        session.read(["a.py"])
        session.edited(["a.py"])
        one.memory.recall("deploy")
        silent.settimeout(0.5)
        with pytest.raises(TimeoutError):
            silent.accept()
        assert "`git" in one.briefing().text
        silent.settimeout(60)
        silent.accept()[0].close()
        (check,) = sync_checks(one)
        assert check.status == "fault" and "did not answer" in check.message
        one.briefing()
        silent.settimeout(0.5)
        with pytest.raises(TimeoutError):
            silent.accept()
        session.end()
        silent.settimeout(60)
        silent.accept()[0].close()


def test_a_hook_at_a_sessions_end_leaves_a_silent_server_within_a_second(machine):
    """Claude Code stops that hook after 1.5 seconds."""
    with socket.create_server(("127.0.0.1", 0)) as silent:
        one = machine(url=f"postgresql://fleet@127.0.0.1:{silent.getsockname()[1]}/x")
        one.memory.session("s").after("gti", exit_code=127, output="gti: command not found")
        payload = {"hook_event_name": "SessionEnd", "session_id": "s", "cwd": str(one.project)}
        one.cli("hook", "claude-code", stdin=payload)
    waits = re.findall(r"within ([\d.]+) s", str(sync_checks(one)))
    assert all(float(wait) <= 1 for wait in waits) and "last synced" not in str(sync_checks(one))


def test_syncs_that_run_out_of_time_fetch_everything_in_the_end(machine):
    sender, agent_waits = machine(), machine(seconds=0.4)
    write_notes(sender, 12_000)
    sender.cli("sync")

    def fetched_all():
        agent_waits.memory.session("one").end()
        return len(agent_waits.logged("note")) >= 12_000

    wait_until(fetched_all)
    assert agent_waits.logged() == sender.logged()


def test_threads_of_one_memory_sync_at_once(machine, sql):
    sender, busy = machine(), machine()
    write_notes(sender, 1500)
    sender.cli("sync")
    with ThreadPoolExecutor(12) as pool:
        list(pool.map(lambda _: busy.learn(), range(24)))
    assert len(busy.logged("failure")) == 24
    assert busy.logged() == sorted(record["id"] for record in on_server(sql))
    assert not (busy.home / "errors.jsonl").exists()


def test_clocks_that_disagree_lose_nothing(machine):
    ahead, behind, reader = machine(skew=400 * DAY), machine(skew=-400 * DAY), machine()
    for each, wrong in ((ahead, "gti"), (behind, "igt"), (ahead, "gitt"), (behind, "giit")):
        each.learn(wrong)
        reader.briefing()
    ahead.briefing()
    assert len(reader.logged("failure")) == 4
    assert ahead.logged() == behind.logged() == reader.logged()


def kill_when(machine, condition):
    process = subprocess.Popen([*FAILMEM, "sync"], cwd=machine.project, env=machine.env)
    try:
        wait_until(lambda: condition() or process.poll() is not None)
    finally:
        process.kill()
    return process.wait()


def test_clients_killed_while_sending_and_fetching(machine, sql):
    sender, fetcher = machine(), machine()
    sender.cli("sync")
    write_notes(sender, 20_000)

    def sent():
        return sql.execute("SELECT count(*) FROM failmem_records").fetchone()[0]

    def fetched():
        return sum(log.stat().st_size for log in fetcher.home.glob("projects/*/log.jsonl"))

    for each, progress in ((sender, sent), (fetcher, fetched)):
        endings = []
        for _ in range(4):
            before = progress()
            endings.append(kill_when(each, lambda: progress() > before))  # noqa: B023
        assert -9 in endings
        each.cli("sync")
    assert len(set(sender.logged())) == 20_000
    assert sender.logged() == fetcher.logged() == sorted(r["id"] for r in on_server(sql))


def test_processes_that_share_a_home_fetch_each_record_once(machine):
    sender, shared = machine(), machine()
    write_notes(sender, 5000)
    sender.cli("sync")
    command = [*FAILMEM, "sync"]
    racing = [subprocess.Popen(command, cwd=shared.project, env=shared.env) for _ in range(4)]
    assert [process.wait() for process in racing] == [0] * 4
    assert shared.logged() == sender.logged()


def test_a_server_restored_from_a_backup_is_filled_again(machine, server, database):
    one = machine()
    one.learn("gti")
    wait_until(lambda: not connected(server, database))
    backup = server.create_database(template=database)
    one.learn("igt")
    server.drop_database(database)
    server.create_database(database, template=backup)
    machine().learn("gitt")  # which takes the lost records' positions
    one.briefing()
    new = machine()
    new.briefing()
    assert len(new.logged("failure")) == 3
    assert new.logged() == one.logged()


def connected(server, database):
    with server.connect() as connection:
        query = "SELECT count(*) FROM pg_stat_activity WHERE datname = %s"
        return connection.execute(query, (database,)).fetchone()[0]


@pytest.mark.parametrize("lost", ["cache", "projects"])
def test_a_lost_cache_or_log_doubles_nothing(machine, sql, lost):
    one = machine()
    one.learn()
    before = one.logged()
    shutil.rmtree(one.home / lost)
    one.cli("sync")
    assert one.logged() == before == sorted(record["id"] for record in on_server(sql))


def test_twenty_clients_through_a_restart_end_with_the_same_hints(machine, server, database):
    clients = [machine() for _ in range(20)]
    script = Path(__file__).with_name("client.py")

    def tell(word):
        for process in processes:
            print(word, file=process.stdin, flush=True)

    def hear():
        return [json.loads(process.stdout.readline()) for process in processes]

    def failures_on_server():
        with server.connect(database) as sql:
            return sum(record["type"] == "failure" for record in on_server(sql))

    clients[0].cli("sync")
    with ExitStack() as stack:
        processes = []
        for number, client in enumerate(clients):
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
            command = [sys.executable, script, str(number)]
            process = subprocess.Popen(command, cwd=client.project, env=client.env, **pipes)
            processes.append(stack.enter_context(process))
            stack.callback(process.kill)
        hear()
        tell("work")
        wait_until(lambda: failures_on_server() >= 20)
        server.crash()
        hear()
        tell("work")
        server.start()
        assert failures_on_server() < 200
        hear()
        for word in ("sync", "sync", "hints"):
            tell(word)
            hints = hear()
    assert len(hints[0]) == 5 and all(text.startswith("[40x]") for _, text in hints[0])
    assert all(each == hints[0] for each in hints)
    assert failures_on_server() == 200
    with server.connect(database) as sql:
        everything = sorted(record["id"] for record in on_server(sql))
    assert all(client.logged() == everything for client in clients)


SECRET = "swordfish"


@pytest.mark.parametrize(
    "form",
    [
        "postgresql://fleet:{secret}@127.0.0.1:{port}/postgres",
        "postgresql://fleet@127.0.0.1:{port}/postgres?password={secret}",
        "postgresql://fleet:{secret}%zz@127.0.0.1:{port}/postgres",
        "postgresql://fleet:a@{secret}@127.0.0.1:{port}/postgres",
        "postgresql://fleet:a/{secret}@127.0.0.1:{port}/postgres",
        "postgresql://fleet:a b{secret}@127.0.0.1:{port}/postgres",
        "postgresql://fleet@127.0.0.1:{port}/postgres?password=a&{secret}",
        "postgresql://fleet@127.0.0.1:{port}/postgres?password=a&{secret}=b",
        "postgresql://127.0.0.1:{secret}",
        "postgres:/fleet:{secret}@127.0.0.1:{port}/postgres",
        "mysql://fleet:{secret}@127.0.0.1:{port}/postgres",
        "host=127.0.0.1 port={port} password={secret}",
    ],
)
def test_a_wrong_url_gets_one_line_without_its_password(machine, server, caplog, form):
    one = machine(url=form.format(secret=SECRET, port=server.port))
    with caplog.at_level(logging.DEBUG):
        one.learn()
    refusal = one.cli("sync", status=1)
    assert len(refusal.splitlines()) == 1
    assert SECRET not in refusal + caplog.text + str(sync_checks(one))
    assert one.holds(SECRET) == []


def test_a_wrong_url_is_explained(machine, url):
    assert "option `pgbouncer`" in machine(url=f"{url}?pgbouncer=true").cli("sync", status=1)
    form = "postgresql://<user>:<password>@<host>:<port>/<database> (in a password, write @ as %40"
    assert form in machine(url="postgresql://a@b@127.0.0.1/x").cli("sync", status=1)


@pytest.mark.parametrize("source", ["settings", "environment"])
def test_the_right_password_is_never_shown_or_stored(machine, url, source):
    one = machine(url=url if source == "settings" else None)
    if source == "environment":
        one.env["FAILMEM_SYNC_URL"] = url
    one.learn()
    shown = one.cli("sync") + one.cli("list") + one.cli("plugins")
    doctor = subprocess.run([*FAILMEM, "doctor"], cwd=one.project, env=one.env, capture_output=True)
    assert b"last synced" in doctor.stdout
    for spelling in (PASSWORD, quote(PASSWORD, safe="")):
        assert spelling not in shown + doctor.stdout.decode()
        assert one.holds(spelling) == []
