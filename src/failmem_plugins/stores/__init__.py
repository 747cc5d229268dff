"""The store for failmem's own logs and journals."""

from failmem import Store, StoreRequest, hookimpl
from failmem_plugins.stores.jsonl import JsonlStore


@hookimpl
def failmem_store(request: StoreRequest) -> Store | None:
    return JsonlStore(request.path) if request.role == "file" and request.path else None
