"""Does each slow, repeatable step of a benchmark once: encoding a text, and training a network.

With BENCHMARK_CACHE set to a folder, the results also last from run to run, and so do the peers'.
"""

import hashlib
import io
import os
import tempfile
from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np

from training import network
from training.meaning.finding import DEFAULT, load_encoder
from training.meaning.prose import prose


@cache
def _scratch() -> tempfile.TemporaryDirectory:
    return tempfile.TemporaryDirectory()


def folder() -> Path:
    path = Path(os.environ.get("BENCHMARK_CACHE") or _scratch().name)
    path.mkdir(parents=True, exist_ok=True)
    return path


class KeptEncoder:
    def __init__(self) -> None:
        self._encoder = load_encoder(DEFAULT, print)
        self.name, self.width = self._encoder.name, self._encoder.width
        self._by_text: dict[str, np.ndarray] = {}

    def encode(self, texts: Sequence[str], threads: int = 1) -> np.ndarray:
        return np.array([self._vector(text) for text in texts]).reshape(-1, self.width)

    def path(self, text: str) -> Path:
        return folder() / hashlib.sha256((self.name + prose(text)).encode()).hexdigest()

    def _vector(self, text: str) -> np.ndarray:
        if text not in self._by_text:
            path = self.path(text)
            if not path.exists():
                _write(path, self._encoder.encode([text]).tobytes())
            self._by_text[text] = np.fromfile(path, np.float32)
        return self._by_text[text]


encoder = cache(KeptEncoder)


def shared_networks() -> AbstractContextManager:
    """Within this, runs that share their non-responsive mail also share their networks."""
    fit_network = network.fit_network

    def remembered(inputs, recipe, seed, on_epoch):
        given = inputs.indices.tobytes() + inputs.data.tobytes() + repr((recipe, seed)).encode()
        path = folder() / f"{hashlib.sha256(given).hexdigest()}.npz"
        if not path.exists():
            fitted, loss = fit_network(inputs, recipe, seed, on_epoch)
            packed = io.BytesIO()
            np.savez(packed, loss, *fitted.get_weights())
            _write(path, packed.getvalue())
        with np.load(path) as saved:
            loss, *weights = saved.values()
        return SimpleNamespace(get_weights=lambda: weights), tuple(loss.tolist())

    return patch.object(network, "fit_network", remembered)


def _write(path: Path, content: bytes) -> None:
    """Whole or not at all, since another worker may be reading."""
    draft = path.with_suffix(f".{os.getpid()}")
    draft.write_bytes(content)
    draft.replace(path)
