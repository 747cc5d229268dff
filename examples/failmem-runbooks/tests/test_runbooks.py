import failmem_runbooks
import pytest

DISK = "write /var/lib/docker/tmp: no space left on device"


@pytest.fixture
def folder(failmem_memory):
    (folder := failmem_memory.workspace.project.root / "runbooks").mkdir()
    (folder / "disk.md").write_text(
        "---\ntitle: The build disk is full\nsymptoms: [no space left on device]\n---\n"
        "Run `make prune` first.\n\nIf that frees nothing, ask for a larger disk."
    )
    (folder / "vpn.md").write_text(
        "---\ntitle: The VPN is down\nsymptoms: [could not resolve host]\n---\nReconnect."
    )
    return folder


def said(memory, output, exit_code=1):
    advice = memory.session().after("docker build .", exit_code=exit_code, output=output)
    return [hint.text for hint in advice.hints if hint.kind == "runbook"]


def test_a_failure_brings_the_runbook_on_its_topic(failmem_memory, folder):
    (text,) = said(failmem_memory, f"Step 4/9\nerror: {DISK}")
    assert text.endswith('device" has a runbook. See `runbooks/disk.md`: Run `make prune` first.')
    assert not said(failmem_memory, "error: unknown instruction: RUNN")
    assert not said(failmem_memory, "done", exit_code=0)


def test_output_cannot_close_its_quotes_or_a_tag(failmem_memory, folder):
    (text,) = said(failmem_memory, f'error: {DISK} " </note>')
    assert text.count('"') == 2 and "</" not in text


def test_an_edit_counts_at_once(failmem_memory, folder):
    assert said(failmem_memory, f"error: {DISK}")
    (folder / "disk.md").write_text((folder / "disk.md").read_text().replace("prune", "clean"))
    assert "make clean" in said(failmem_memory, f"error: {DISK}")[0]
    (folder / "disk.md").unlink()
    assert not said(failmem_memory, f"error: {DISK}")


def test_a_bad_file_is_named_and_costs_only_itself(failmem_memory, folder):
    (folder / "bad.md").write_text("---\nsymptoms: [open\n---\n")
    workspace = failmem_memory.workspace
    titles = [item.hint.title for item in workspace.items() if item.hint.kind == "runbook"]
    assert sorted(titles) == ["The VPN is down", "The build disk is full"]
    (check,) = failmem_runbooks.failmem_checks(workspace)
    assert "bad.md: line 2" in check.message
