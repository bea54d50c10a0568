"""A model on disk: a folder with a JSON manifest and one file of weights, and no pickle.

The weights are named after their checksum and the manifest is replaced after them, so the folder
always holds one whole model. The folder itself is never replaced, which lets a container mount it.
"""

import hashlib
import io
import json
import re
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from models.autoencoder import Autoencoder
from models.calibration import Calibration, Distribution
from models.card import ModelCard
from models.model import Model
from models.ranker import Ranker, Space
from models.tokens import Tokeniser
from models.vocabulary import Vocabulary
from sources.errors import InputError
from sources.writing import write_files

MANIFEST = "manifest.json"
FORMAT = "mailsift-model"
VERSION = 2
"""Version 1 lacks the calibration, and still opens."""
REPORTS = ("report.json", "report.html")

_WEIGHTS = re.compile(r"weights-[0-9a-f]{16}\.npz")
_TEMPORARY = re.compile(r"\..+\.part")
_LAYERS = ("encoder", "encoder_bias", "decoder", "decoder_bias")


def check_destination(folder: Path) -> None:
    """Refuse a place that holds anything but a bundle, or what an interrupted save left."""
    if not folder.exists():
        return
    if not folder.is_dir():
        raise InputError(f"{folder} is a file. A model needs a folder.")
    names = [path.name for path in folder.iterdir()]
    if any(map(_WEIGHTS.fullmatch, names)) or all(map(_TEMPORARY.fullmatch, names)):
        return
    if MANIFEST not in names or FORMAT.encode() not in (folder / MANIFEST).read_bytes():
        raise InputError(f"{folder} is not empty and holds no model. Choose another folder.")


def save_model(model: Model, folder: Path, beside: Mapping[str, str] | None = None) -> None:
    """Save the model, and text files `beside` it. Nothing is replaced until all is written."""
    check_destination(folder)
    arrays: dict[str, Any] = {name: getattr(model.autoencoder, name) for name in _LAYERS}
    arrays["terms"] = np.frombuffer(b"\n".join(model.vocabulary.columns), np.uint8)
    if ranker := model.ranker:
        arrays |= asdict(ranker.space) | {"weights": ranker.weights, "bias": ranker.bias}
        arrays["error_weight"] = ranker.error_weight
    if calibration := model.calibration:
        arrays["unseen_errors"] = calibration.errors.values
        arrays["unseen_scores"] = calibration.scores.values
    packed = io.BytesIO()
    np.savez(packed, allow_pickle=False, **arrays)
    weights = _weights_name(packed.getvalue())
    manifest = {
        "format": FORMAT,
        "version": VERSION,
        "weights": weights,
        "threshold": model.threshold,
        "cutoff": model.cutoff,
        "card": asdict(model.card),
        "report": model.report,
    }
    manifest["checksum"] = _checksum(json.dumps(manifest).encode())
    texts = {**(beside or {}), MANIFEST: json.dumps(manifest, indent=1)}
    write_bundle({**texts, weights: packed.getvalue()}, folder)


def bundle_files(folder: Path) -> dict[str, bytes]:
    """A bundle's own files, in the order that `write_bundle` wants."""
    reports = [name for name in REPORTS if (folder / name).is_file()]
    names = [*reports, MANIFEST, _read_manifest(folder)[0]["weights"]]
    return {name: (folder / name).read_bytes() for name in names}


def write_bundle(files: Mapping[str, str | bytes], folder: Path) -> None:
    """The weights come last in `files`, so that they are in place before the manifest is."""
    write_files(files, folder)
    for path in folder.iterdir():
        if path.name not in files and _WEIGHTS.fullmatch(path.name):
            path.unlink(missing_ok=True)


def load_model(folder: Path) -> Model:
    manifest, checksum = _read_manifest(folder)
    path = folder / manifest["weights"]
    try:
        packed = path.read_bytes()
    except (FileNotFoundError, IsADirectoryError):
        if _read_manifest(folder)[1] != checksum:  # It was replaced just now.
            return load_model(folder)
        raise _damaged(folder, f"{path.name} is missing") from None
    if _weights_name(packed) != path.name:
        raise _damaged(folder, f"{path.name} does not match its checksum")
    arrays = dict(np.load(io.BytesIO(packed), allow_pickle=False))
    fields = manifest["card"]
    card = ModelCard(**{**fields, "loss": tuple(fields["loss"]), "notes": tuple(fields["notes"])})
    classic = card.preset == "classic"
    ranker = None
    if "weights" in arrays:
        space = Space(arrays["idf"], arrays["basis"], arrays["centre"])
        ranker = Ranker(
            space, arrays["weights"], float(arrays["error_weight"]), float(arrays["bias"])
        )
    calibration = None
    if "unseen_scores" in arrays:
        calibration = Calibration(
            Distribution(arrays["unseen_errors"]), Distribution(arrays["unseen_scores"])
        )
    return Model(
        Vocabulary(Tokeniser(classic), arrays["terms"].tobytes().split(b"\n")),
        Autoencoder("classic" if classic else card.error, *(arrays[name] for name in _LAYERS)),
        ranker,
        manifest["threshold"],
        manifest["cutoff"],
        card,
        manifest["report"],
        checksum,
        calibration,
    )


def _read_manifest(folder: Path) -> tuple[dict[str, Any], str]:
    path = folder / MANIFEST
    if not path.is_file():
        raise InputError(
            f"No model in {folder}: {MANIFEST} is missing. `mailsift train` makes one."
        )
    try:
        manifest = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise _damaged(folder, f"{MANIFEST} is not valid JSON") from error
    if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
        raise _damaged(folder, f"{MANIFEST} is not a Mailsift manifest")
    if manifest.get("version") not in (1, VERSION):
        raise InputError(
            f"The model in {folder} has format version {manifest.get('version')!r}, and this "
            f"release reads up to version {VERSION}. Upgrade Mailsift, or train again."
        )
    checksum = manifest.pop("checksum", None)
    if checksum != _checksum(json.dumps(manifest).encode()):
        raise _damaged(folder, f"{MANIFEST} does not match its checksum")
    return manifest, checksum


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def _weights_name(content: bytes) -> str:
    return f"weights-{_checksum(content)}.npz"


def _damaged(folder: Path, cause: str) -> InputError:
    return InputError(f"The model in {folder} is damaged: {cause}. Restore it or train again.")
