"""Sentence embeddings, where the extra `semantic` is installed. No hook imports this."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any

from failmem import FailmemError, Workspace
from failmem.kit import stable_id, stamp
from failmem_plugins.incidents import match, model

if TYPE_CHECKING:
    from numpy.typing import NDArray

PROFILE = "all-MiniLM-L6-v2"
HUB_REPOSITORY = f"Xenova/{PROFILE}"
FILES = ("tokenizer.json", "onnx/model.onnx")
_PACKAGES = ("huggingface_hub", "numpy", "onnxruntime", "tokenizers")
_TOKENS = 256
#: The cosine that unrelated texts reach by chance, and the one that suffices to show a lesson.
_CHANCE, _ENOUGH = 0.1, 0.3
#: A long text is a little like everything, so at `_LONG` characters both are this much higher.
_LONG, _BLUR = 1000, 0.15

_failed: set[str | None] = set()
_loading = Lock()


class Model:
    def __init__(self, vocabulary: Path, weights: Path) -> None:
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        tokenizer = Tokenizer.from_file(str(vocabulary))
        tokenizer.padding = None
        tokenizer.truncation = Truncation(max_length=_TOKENS)
        self._tokenizer = tokenizer.compile()
        self._session = onnxruntime.InferenceSession(weights, providers=["CPUExecutionProvider"])
        self._name = stamp(weights)

    def embed(self, text: str) -> NDArray[Any]:
        """The mean of the tokens' vectors, at length 1."""
        import numpy

        ids = numpy.array([self._tokenizer.encode(text).ids], dtype=numpy.int64)
        known = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        inputs = {wanted.name: known[wanted.name] for wanted in self._session.get_inputs()}
        mean = self._session.run(None, inputs)[0][0].mean(axis=0)
        return numpy.asarray(mean / numpy.linalg.norm(mean), dtype=numpy.float32)

    def search(self, workspace: Workspace, text: str) -> dict[str, float]:
        """Evidence for the nearest lessons, as `search.rank` takes it."""
        lessons = [known for known in model.lessons(workspace) if known.visible or known.successor]
        if not lessons:
            return {}
        cosines = self._vectors(workspace, lessons) @ self.embed(text)
        cosines -= _BLUR * min(len(text) / _LONG, 1)
        return {
            lessons[row].signature: (float(cosines[row]) - _CHANCE) / (_ENOUGH - _CHANCE)
            for row in (-cosines).argsort()[: match.CANDIDATES]
            if cosines[row] > _CHANCE
        }

    def near_pairs(
        self, workspace: Workspace, lessons: Sequence[model.Lesson], distance: float
    ) -> Iterator[tuple[int, int]]:
        vectors = self._vectors(workspace, lessons)
        for row, vector in enumerate(vectors):
            for other in (1 - vectors[:row] @ vector <= distance).nonzero()[0]:
                yield row, int(other)

    def _vectors(self, workspace: Workspace, lessons: Sequence[model.Lesson]) -> NDArray[Any]:
        """A row for each lesson. They are kept in the index, by model and by a hash of the text."""
        import numpy

        query = "SELECT text, vector FROM incident_vectors WHERE model = ?"
        kept = dict(workspace.db.execute(query, (self._name,)))
        texts = [passage(lesson.wording) for lesson in lessons]
        if new := {
            stable_id(t): self.embed(t).tobytes() for t in texts if stable_id(t) not in kept
        }:
            with workspace.writing():
                rows = [(self._name, *pair) for pair in new.items()]
                workspace.db.executemany("REPLACE INTO incident_vectors VALUES (?, ?, ?)", rows)
        kept |= new
        return numpy.array([numpy.frombuffer(kept[stable_id(t)], numpy.float32) for t in texts])


def passage(wording: Mapping[str, str]) -> str:
    names = ("rule", "prevention", "applicability", "component")
    return ". ".join(wording[name] for name in names if wording[name])


def load(workspace: Workspace) -> Model | None:
    """The model, or None if there is none. One that will not load is reported, once."""
    folder = workspace.settings["incidents.model"]
    if not _wanted(workspace) or folder in _failed:
        return None
    try:
        with _loading:
            return _open(folder)
    except Exception as error:  # the hub, the tokenizer and ONNX share no narrower class
        _failed.add(folder)
        advice = "set incidents.model to a folder that has it, or incidents.semantic to false"
        workspace.report("incidents", f"cannot load {PROFILE}; {advice}: {error}")
        return None


def status(workspace: Workspace) -> str:
    if not _wanted(workspace):
        return "vector_fallback_nonsemantic"
    return "index_pending" if workspace.settings["incidents.model"] in _failed else "ready"


def _wanted(workspace: Workspace) -> bool:
    return bool(workspace.settings["incidents.semantic"]) and all(map(find_spec, _PACKAGES))


@cache
def _open(folder: str | None) -> Model:
    if folder is None:
        return Model(*map(_fetch, FILES))
    if missing := [name for name in FILES if not Path(folder, name).is_file()]:
        raise FailmemError(f"{folder} has no {missing[0]}")
    return Model(*(Path(folder, name) for name in FILES))


def _fetch(name: str) -> Path:
    import huggingface_hub as hub

    if isinstance(cached := hub.try_to_load_from_cache(HUB_REPOSITORY, name), str):
        return Path(cached)
    # Asked once first: without a network, a download retries for half a minute.
    hub.get_hf_file_metadata(hub.hf_hub_url(HUB_REPOSITORY, name), timeout=5)
    return Path(hub.hf_hub_download(HUB_REPOSITORY, name))
