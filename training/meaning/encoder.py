"""Runs a sentence encoder on onnxruntime. Texts that mean alike get vectors that are close."""

import hashlib
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from models.vocabulary import Floats
from sources.errors import InputError
from sources.processes.cores import cores
from training.meaning.prose import prose

PASSAGES = 4
_AT_ONCE = 100
_TOKENS = 128
"""The length of a passage with its two markers, which is what MiniLM was trained on."""
_CHARACTERS_PER_TOKEN = 8
"""A generous average, by which text is cut before it is tokenised, to spare the work."""


class Encoder:
    def __init__(self, name: str, tokenizer: Path, network: Path) -> None:
        # Unless told not to, onnxruntime reports its use to its maker.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime  # type: ignore[import-untyped]
        from tokenizers import Tokenizer

        onnxruntime.disable_telemetry_events()
        self.name = name
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        try:
            self.digest = digest(network)
            """Vectors can be compared only if they come from the same network."""
            self._tokenizer = Tokenizer.from_file(str(tokenizer))
            self._tokenizer.no_padding()
            self._tokenizer.enable_truncation(_TOKENS)
            self._session = onnxruntime.InferenceSession(
                str(network), options, providers=["CPUExecutionProvider"]
            )
            self._inputs = [each.name for each in self._session.get_inputs()]
            self.width = len(self._passage(self._tokenizer.encode("trial " * _TOKENS).ids))
        except Exception as error:  # Neither library has a narrower class for its errors.
            cause = " ".join(str(error).split())[:200]
            raise InputError(f"The encoder {name} could not be run: {cause}") from error

    def encode(self, texts: Sequence[str], threads: int = 1) -> Floats:
        """A row of length 1 for each text, or of zeros for a text with nothing in it."""
        with ThreadPoolExecutor(threads) as pool:
            rows = list(pool.map(self._text, texts))
        return np.array(rows, np.float32).reshape(len(texts), self.width)

    def passages(self, text: str) -> list[list[int]]:
        """The tokens of each passage that is encoded."""
        if not (opening := prose(text)[: PASSAGES * _TOKENS * _CHARACTERS_PER_TOKEN]):
            return []
        first = self._tokenizer.encode(opening)
        return [passage.ids for passage in [first, *first.overflowing][:PASSAGES]]

    def _text(self, text: str) -> Floats:
        total = np.zeros(self.width, np.float32)
        for place, tokens in enumerate(self.passages(text), 1):
            total += self._passage(tokens) * len(tokens) / place
        return unit(total)

    def _passage(self, tokens: list[int]) -> Floats:
        # Passages run one at a time. A quantised network scales a batch as a whole, so a vector
        # would depend on its neighbours, and padding costs more than batching saves.
        ids = np.array([tokens], np.int64)
        known = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        output = self._session.run(None, {name: known[name] for name in self._inputs})[0][0]
        return unit(np.atleast_2d(output).mean(0))


def encode_all(encoder: Encoder, texts: Sequence[str], show: Callable[[float], None]) -> Floats:
    """Encode on every core. `show` is told the share that is done."""
    vectors = np.zeros((len(texts), encoder.width), np.float32)
    for start in range(0, len(texts), _AT_ONCE):
        end = min(start + _AT_ONCE, len(texts))
        vectors[start:end] = encoder.encode(texts[start:end], cores())
        show(end / len(texts))
    return vectors


def unit(vectors: Floats) -> Floats:
    """Each vector at length 1. Zeros stay zeros."""
    scaled: Floats = vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + np.float32(1e-9))
    return scaled


def digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
