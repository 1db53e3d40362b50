"""A pretrained sentence encoder in ONNX format, which turns each text into a vector."""

import json
import logging
import os
import textwrap
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from dataworth.model.checks import as_count, user_path
from dataworth.model.errors import InputError, import_extra

if TYPE_CHECKING:
    from dataworth.measuring.data.columns import Columns

Vectors = NDArray[np.float32]

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
BATCH_TOKENS = 2048
_GRAPHS = ("onnx/model.onnx", "model.onnx")
_TOKENIZER = "tokenizer.json"
_POOLING = "1_Pooling/config.json"
_logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Embedded:
    """The vectors of a table's texts, side by side, and its other columns."""

    vectors: Vectors
    others: "Columns"

    @property
    def shape(self) -> tuple[int, int]:
        return self.others.shape

    def __getitem__(self, rows: NDArray[np.intp]) -> "Embedded":
        return Embedded(self.vectors[rows], self.others[rows])


@dataclass(frozen=True)
class SentenceEncoder:
    """`model` is a folder, or a name on the Hugging Face Hub. A text is cut off after `max_tokens`."""

    takes_columns: ClassVar[bool] = True
    model: str = DEFAULT_MODEL
    max_tokens: int = 256

    def __post_init__(self) -> None:
        if not (isinstance(self.model, str) and self.model):
            raise InputError(
                f"model is {self.model!r:.60}. Give a folder, or a name such as {DEFAULT_MODEL}."
            )
        as_count("max_tokens", self.max_tokens, least=3)

    def __call__(self, table: "Columns") -> Embedded:
        if not table.texts.shape[1]:
            raise InputError(
                "The learner embeddings needs a column of text, and found none: a column counts as text "
                "if its values have several words. Choose another learner."
            )
        folder = user_path(self.model)
        graph = _graph_in(folder.resolve() if folder.is_dir() else _downloaded(self.model), self.model)
        encoder = _encoder(graph, graph.stat().st_mtime_ns, self.max_tokens)
        vectors = [encoder.vectors(texts.tolist()) for texts in table.texts.T]
        return Embedded(np.hstack(vectors), replace(table, texts=table.texts[:, :0]))


def _library(name: str) -> Any:
    # Otherwise ONNX Runtime reports its use to its maker.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    return import_extra(name, extra="embeddings", purpose="The learner embeddings")


@lru_cache
def _downloaded(name: str) -> Path:
    hub = _library("huggingface_hub")
    files = [_TOKENIZER, _POOLING, *_GRAPHS, *(f"{graph}_data" for graph in _GRAPHS)]
    try:
        return Path(hub.snapshot_download(name, allow_patterns=files))
    except Exception as cause:
        raise InputError(
            f"The model {name!r:.200} is not a folder, and could not be downloaded from the Hugging Face "
            f"Hub ({textwrap.shorten(str(cause), 200, placeholder=' ...')}). Check the name and the "
            "connection, or give a folder that holds it, as in embeddings(model='models/minilm')."
        ) from cause


def _graph_in(folder: Path, name: str) -> Path:
    graph = next((folder / each for each in _GRAPHS if (folder / each).is_file()), None)
    if graph is None or not (folder / _TOKENIZER).is_file():
        raise InputError(
            f"The model {name!r:.200} must have the files {_TOKENIZER} and {' or '.join(_GRAPHS)}. Export it "
            f"to ONNX, or choose one that has them, such as {DEFAULT_MODEL}."
        )
    return graph


class _Encoder:
    """Embeds texts, and caches the vector of each."""

    def __init__(self, graph: Path, max_tokens: int) -> None:
        folder = graph.parent if (graph.parent / _TOKENIZER).is_file() else graph.parent.parent
        tokenizers = _library("tokenizers")
        tokenizer = tokenizers.Tokenizer.from_file(str(folder / _TOKENIZER))
        tokenizer.padding, tokenizer.truncation = None, tokenizers.Truncation(max_length=max_tokens)
        self._graph, self._tokenizer = graph, tokenizer.compile()
        self._pooling = json.loads((folder / _POOLING).read_bytes()) if (folder / _POOLING).is_file() else {}
        self._known: dict[str, Vectors] = {}

    def vectors(self, texts: Sequence[str]) -> Vectors:
        if new := sorted(set(texts) - self._known.keys()):
            _logger.info("Embedding %d texts with %s.", len(new), self._graph)
            started = time.monotonic()
            self._embed(new)
            _logger.info("The embedding took %.1f seconds.", time.monotonic() - started)
        return np.stack([self._known[text] for text in texts])

    def _embed(self, texts: Sequence[str]) -> None:
        # Texts of one length need no padding, so no work is wasted, and no vector depends on another text.
        by_length: dict[int, list[tuple[str, Any]]] = defaultdict(list)
        for text in texts:
            ids = np.array(
                self._tokenizer.encode(text.encode(errors="replace").decode()).ids or [0], np.int64
            )
            by_length[len(ids)].append((text, ids))
        # The session's threads end with this call. A thread pool that lived on would hang a forked child.
        session = self._session()
        for length, pairs in by_length.items():
            step = max(BATCH_TOKENS // length, 1)
            for start in range(0, len(pairs), step):
                batch, tokens = zip(*pairs[start : start + step], strict=True)
                self._known.update(zip(batch, self._encode(session, np.stack(tokens)), strict=True))

    def _session(self) -> Any:
        runtime = _library("onnxruntime")
        options = runtime.SessionOptions()
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        return runtime.InferenceSession(self._graph, options, providers=["CPUExecutionProvider"])

    def _encode(self, session: Any, ids: NDArray[np.int64]) -> Vectors:
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
            "position_ids": np.tile(np.arange(ids.shape[1], dtype=np.int64), (len(ids), 1)),
        }
        states = session.run(None, {each.name: inputs[each.name] for each in session.get_inputs()})[0]
        vectors: Vectors = states.astype(np.float32)
        if vectors.ndim == 3:
            if self._pooling.get("pooling_mode_cls_token"):
                vectors = vectors[:, 0]
            else:
                vectors = (
                    vectors[:, -1] if self._pooling.get("pooling_mode_lasttoken") else vectors.mean(axis=1)
                )
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)
        return np.ascontiguousarray(vectors)


@lru_cache(maxsize=2)
def _encoder(graph: Path, changed_at: int, max_tokens: int) -> _Encoder:
    return _Encoder(graph, max_tokens)
