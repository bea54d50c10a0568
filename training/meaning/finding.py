"""Finds the encoder that was asked for: in a folder, in the local cache, or by one download."""

import logging
import os
import re
import threading
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path

from sources.errors import InputError
from training.meaning.encoder import Encoder, digest

NONE = "none"
DEFAULT = "Xenova/all-MiniLM-L6-v2"

_TOKENIZER = "tokenizer.json"
_NETWORKS = (
    "onnx/model_quantized.onnx",
    "onnx/model_quint8_avx2.onnx",
    "model_quantized.onnx",
    "onnx/model.onnx",
    "model.onnx",
)
"""Where publishers put a network, the quantised ones first since they are faster."""
_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_SHA256 = {
    _TOKENIZER: "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
    _NETWORKS[0]: "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
}
_HUB_NAME = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?:@([\w.-]+))?", re.ASCII)
_ANSWER_SECONDS = 4
_STALL_SECONDS = 10
_DIGEST_SHOWN = 12


class UnavailableError(Exception):
    """The message is a clause that says why."""


def resolved(choice: str | None) -> str:
    """The choice in a form that means the same from any working folder."""
    choice = (choice or os.environ.get("MAILSIFT_ENCODER") or DEFAULT).strip()
    if choice.lower() == NONE:
        return NONE
    if (folder := Path(os.path.expanduser(choice))).is_dir():  # noqa: PTH111
        return str(folder.resolve())
    if not _HUB_NAME.fullmatch(choice):
        raise InputError(
            f"The encoder {choice!r} is not a folder, a model's name such as {DEFAULT}, or {NONE}."
        )
    return choice


def checked(choice: str | None) -> str:
    """The resolved choice. A folder is tried at once, so that no long run ends in its fault."""
    if Path(choice := resolved(choice)).is_absolute():
        load_encoder(choice)
    return choice


def find_encoder(choice: str | None, say: Callable[[str], None]) -> Encoder | None:
    """None for `none`, and for a model that cannot be had, which is said in one line.

    A folder that holds no working encoder is a mistake to put right, and so is an error.
    """
    if (choice := resolved(choice)) == NONE:
        return None
    try:
        return load_encoder(choice, say)
    except UnavailableError as error:
        say(f"The encoder {choice} is not available ({error}), so ranking uses words alone.")
        return None


def load_encoder(choice: str, say: Callable[[str], None] | None = None) -> Encoder:
    """Load a resolved choice. A download must be announced, so without `say` there is none."""
    named = _HUB_NAME.fullmatch(choice)
    if named is None:
        return _from_folder(Path(choice))
    name, revision = named[1], named[2] or (_REVISION if named[1] == DEFAULT else "main")
    # The hub's client reads these once, on import.
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"
    os.environ.setdefault("HF_HUB_DOWNLOAD_TIMEOUT", str(_STALL_SECONDS))
    files = _cached(name, revision) or _download(name, revision, say)
    for file, path in files.items() if revision == _REVISION else ():
        if digest(path) != _SHA256.get(file):
            raise UnavailableError(f"{path} does not match its checksum; delete it to try again")
    tokenizer, network = files.values()
    commit = tokenizer.parent.name
    try:
        return Encoder(f"{name}@{commit}", tokenizer, network)
    except InputError as error:
        raise UnavailableError("its files are not a working ONNX encoder") from error


def _from_folder(folder: Path) -> Encoder:
    network = next((folder / file for file in _NETWORKS if (folder / file).is_file()), None)
    if network is None or not (folder / _TOKENIZER).is_file():
        raise InputError(
            f"{folder} holds no encoder. It needs {_TOKENIZER}, and model.onnx or onnx/model.onnx."
        )
    # Reports are shared, so they leave out the folder's path. The digest says which model it held.
    encoder = Encoder(folder.name, folder / _TOKENIZER, network)
    encoder.name += f"@{encoder.digest[:_DIGEST_SHOWN]}"
    return encoder


def _cached(name: str, revision: str) -> dict[str, Path] | None:
    from huggingface_hub import try_to_load_from_cache

    try:
        paths = {
            file: try_to_load_from_cache(name, file, revision=revision)
            for file in (_TOKENIZER, *_NETWORKS)
        }
    except (OSError, ValueError):
        return None
    found = [(file, Path(path)) for file, path in paths.items() if isinstance(path, str)]
    return dict(found[:2]) if len(found) > 1 and found[0][0] == _TOKENIZER else None


def _download(name: str, revision: str, say: Callable[[str], None] | None) -> dict[str, Path]:
    from huggingface_hub import constants, hf_hub_download

    if say is None or constants.HF_HUB_OFFLINE:
        raise UnavailableError("it has not been downloaded")
    logging.getLogger("huggingface_hub").setLevel(logging.CRITICAL)
    # A blocked network may never answer, and no timeout of the client's covers looking up a name.
    answer: Future[tuple[str, int]] = Future()
    threading.Thread(target=_ask, args=(name, revision, answer), daemon=True).start()
    try:
        network, size = answer.result(_ANSWER_SECONDS)
    except TimeoutError as error:
        raise UnavailableError(f"{_hub()} did not answer") from error
    say(
        f"Downloading the encoder {name} ({size / 1e6:.0f} MB) from {_hub()}. "
        "This happens once, and no mail is sent."
    )
    try:
        return {
            file: Path(hf_hub_download(name, file, revision=revision))
            for file in (_TOKENIZER, network)
        }
    except Exception as error:  # The client's errors, its transport's and the disk's.
        cause = getattr(error, "strerror", None) or type(error).__name__
        raise UnavailableError(f"the download failed: {cause}") from error


def _hub() -> str:
    """The hub's address, without any name and password that HF_ENDPOINT gives for it."""
    from huggingface_hub import constants

    return re.sub(r"^(\w+://)?.*@", r"\1", constants.ENDPOINT)


def _ask(name: str, revision: str, answer: "Future[tuple[str, int]]") -> None:
    """Which network the model has, and its size in bytes."""
    from huggingface_hub import errors, get_hf_file_metadata, hf_hub_url

    cause = "it has no ONNX network"
    for file in _NETWORKS:
        try:
            facts = get_hf_file_metadata(hf_hub_url(name, file, revision=revision))
        except errors.EntryNotFoundError:
            continue
        except errors.HfHubHTTPError as error:
            cause = f"{_hub()} answered {error.response.status_code}"
        except Exception:
            cause = f"{_hub()} could not be reached"
        else:
            if facts.commit_hash:
                return answer.set_result((file, facts.size or 0))
            cause = f"{_hub()} did not answer as a model hub does; a proxy may be in the way"
        break
    return answer.set_exception(UnavailableError(cause))
