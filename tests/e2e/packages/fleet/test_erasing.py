"""What never reaches the server, and how an erasure does."""

import json
import shutil
import subprocess
from contextlib import closing

import pytest

from failmem import Record
from failmem_plugins.sync.postgres import PostgresStore
from tests.e2e.packages.fleet.machines import on_server
from tests.support import FAILMEM, git

# Redaction cannot know that this is a secret.
LEAK = "correcthorsebattery"
RENAMED = "https://example.invalid/team/store.git"
OLD_SECRET = "Plumtree77x"


def leak(machine):
    machine.memory.session().after(f"login {LEAK}", exit_code=1, output="error: refused")
    machine.cli("sync")


def doctor(machine):
    command = [*FAILMEM, "doctor"]
    return subprocess.run(command, cwd=machine.project, env=machine.env, capture_output=True).stdout


def is_untouched(sql):
    return sql.execute("SELECT to_regclass('failmem_records')").fetchone() == (None,)


@pytest.mark.parametrize("forgets", ["renamed", "old"])
def test_erasing_reaches_every_id_that_a_record_was_sent_under(machine, sql, forgets):
    clones = {"renamed": machine(), "old": machine()}
    leak(clones["renamed"])
    clones["old"].cli("sync")
    git(clones["renamed"].project, "remote", "set-url", "origin", RENAMED)
    clones["renamed"].cli("sync")
    assert str(on_server(sql)).count(LEAK) == 2
    assert "Erased on the sync server" in clones[forgets].cli("forget", "--text", LEAK)
    for each in (*clones.values(), machine(), machine(remote=RENAMED)):
        each.cli("sync")
        each.memory.close()
        assert each.holds(LEAK) == []
    assert LEAK not in str(on_server(sql))


def test_an_erasure_is_pending_until_the_server_has_it(machine, server, database):
    leak(one := machine())
    server.crash()
    assert "is pending" in one.cli("forget", "--text", LEAK)
    assert "is pending" in one.cli("sync", status=1) and b"is pending" in doctor(one)
    server.start()
    one.memory.session().end()
    assert b"is pending" not in doctor(one)
    with server.connect(database) as sql:
        assert LEAK not in str(on_server(sql))


@pytest.mark.parametrize("switch", ["variable", "project", "unreadable project"])
def test_no_way_of_syncing_goes_past_the_off_switch(machine, sql, switch):
    one = machine()
    for command in (f"login {LEAK}", "gti status"):
        one.memory.session().after(command, exit_code=1, output="error: refused")
    if switch == "variable":
        one.env["FAILMEM_DISABLE"] = "1"
    else:
        (one.project / ".failmem.yaml").write_text("disable: true\n" + "\ta: 1\n" * (" " in switch))
    assert "not synced, as failmem is switched off" in one.cli("-C", "..", "sync", "--all")
    assert "is pending" in one.cli("-C", "..", "forget", "--text", LEAK)
    one.cli("sync", "--full", status=int(" " in switch))
    for event in ("SessionStart", "SessionEnd"):
        payload = {"hook_event_name": event, "session_id": "s", "cwd": str(one.project)}
        one.cli("hook", "claude-code", stdin=payload)
    assert is_untouched(sql)
    (one.home / "errors.jsonl").unlink(missing_ok=True)


@pytest.mark.parametrize("is_repository", [True, False])
def test_a_folder_that_no_other_machine_could_recognise_stays_here(machine, sql, is_repository):
    one = machine(remote=None)
    if not is_repository:
        shutil.rmtree(one.project / ".git")
    one.cli("run", "--", "gti", status=127)
    one.learn()
    assert "no other machine could recognise it" in one.cli("sync")
    assert "sent" not in one.cli("sync", "--all")
    assert is_untouched(sql)


def test_what_an_older_release_sent_from_such_a_folder_can_be_erased(machine, url, sql):
    leak(one := machine(remote=None))
    with closing(PostgresStore(url, one.workspace.project.id)) as store:
        store.append(list(one.workspace.records("failure")))
    one.cli("forget", "--text", LEAK)
    assert [record["type"] for record in on_server(sql)] == ["tombstone"]


def old_record(id):
    data = {"command": f"rabbitmqctl add_user bob {OLD_SECRET}", "excerpt": f"bad {OLD_SECRET}"}
    return Record(id=id, type="failure", time=1.0, data=data)


def test_an_older_releases_records_are_redacted_again_both_ways(machine, url, sql):
    one, two = machine(), machine()
    one.workspace.append([old_record("sent")])
    one.cli("sync")
    assert [r["id"] for r in on_server(sql)] == ["sent"]
    assert OLD_SECRET not in json.dumps(on_server(sql))
    with closing(PostgresStore(url, one.workspace.project.id)) as store:
        store.append([old_record("fetched")])
    two.cli("sync")
    assert two.logged() == ["fetched", "sent"] and two.holds(OLD_SECRET) == []
