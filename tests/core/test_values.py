import pickle

import attrs
import pytest

import failmem


def test_models_compare_hash_and_print_by_their_fields():
    run = failmem.Run("ls", exit_code=2)
    assert run == failmem.Run("ls", exit_code=2) == pickle.loads(pickle.dumps(run))
    assert run != attrs.evolve(run, exit_code=0)
    assert run != "ls"
    assert len({run, attrs.evolve(run), failmem.Run("pwd")}) == 2
    assert repr(failmem.Budget()) == "Budget(hints=3, characters=1500, per_session=None)"
    with pytest.raises(attrs.exceptions.FrozenInstanceError):
        run.command = "pwd"


def test_a_store_request_does_not_print_its_url(workspace):
    request = failmem.StoreRequest(role="peer", workspace=workspace, url="db://me:hunter2@host")
    assert "hunter2" not in repr(request)
