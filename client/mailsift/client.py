"""The client."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import httpx

from . import batching, retrying
from .errors import RefusedError
from .records import Email, Options, Result, TableOptions, results_of

if TYPE_CHECKING:
    from typing import Self

    import pandas as pd
    from typing_extensions import Unpack

Item = TypeVar("Item")
Place = str | os.PathLike[str]


class Client:
    """Each call's results come from one model, in the order of its input.

    `api_key` defaults to MAILSIFT_API_KEY. A busy service is waited for, up to `patience` seconds
    for each request. Any other keyword, such as `verify`, goes to `httpx.Client`.
    """

    def __init__(
        self,
        url: str = "http://127.0.0.1:8000",
        api_key: str | None = None,
        *,
        timeout: float = 300,
        patience: float = 120,
        **settings: Any,
    ) -> None:
        key = (os.environ.get("MAILSIFT_API_KEY", "") if api_key is None else api_key).strip()
        # Mail goes to a proxy only if the caller names one.
        self._http = httpx.Client(base_url=url, timeout=timeout, **{"trust_env": False, **settings})
        if key:
            self._http.headers["Authorization"] = f"Bearer {key}"
        self._send = partial(retrying.send, self._http, patience)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def model(self) -> dict[str, Any]:
        """The served model's card. Its id is under "model"."""
        card: dict[str, Any] = self._send("GET", "/v1/model")
        return card

    def score(self, emails: Iterable[str | Email], **options: Unpack[Options]) -> list[Result]:
        """Score texts, or dictionaries with `text` and optionally `subject` and `id`."""
        if isinstance(emails, str | Mapping) or hasattr(emails, "columns"):
            raise TypeError("Give a list of emails, even for one. A frame goes to score_frame.")
        return _in_turn(self._post_emails, batching.email_batches(emails), dict(options))

    def score_files(
        self, paths: Place | Iterable[Place], **options: Unpack[TableOptions]
    ) -> list[Result]:
        """Score every email in mail files, archives or tables."""
        files = map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths)
        return _in_turn(self._post_files, batching.file_batches(files), dict(options))

    def score_frame(
        self,
        frame: pd.DataFrame,
        text: str | None = None,
        subject: str | None = None,
        **options: Unpack[Options],
    ) -> pd.DataFrame:
        """A copy of the frame with each row's result. `text` and `subject` name its columns."""
        from . import frames

        results = self.score(frames.emails_of(frame, text, subject), **options)
        return frames.with_results(frame, results, options.get("explain", False))

    def _post_emails(self, emails: list[bytes], options: dict[str, Any]) -> Any:
        others = json.dumps({**options, "emails": []}).removesuffix("]}").encode()
        body = b"".join([others, b",".join(emails), b"]}"])
        return self._send(
            "POST", "/v1/score", content=body, headers={"Content-Type": "application/json"}
        )

    def _post_files(self, files: list[tuple[str, Path]], options: dict[str, Any]) -> Any:
        fields = {name: value for name, value in options.items() if value is not None}
        parts = [("files", (name, path.read_bytes())) for name, path in files]
        # Left to itself, httpx would write to the socket four times for each small file.
        form = httpx.Request("POST", "/", data=fields, files=parts)
        kind = {"Content-Type": form.headers["Content-Type"]}
        return self._send("POST", "/v1/score/files", content=form.read(), headers=kind)


def _in_turn(
    post: Callable[[list[Item], dict[str, Any]], Any],
    batches: Iterable[list[Item]],
    options: dict[str, Any],
) -> list[Result]:
    def replies(batch: list[Item]) -> Iterator[Any]:
        try:
            reply = post(batch, options)
        except RefusedError as error:
            # A proxy may have a lower limit, and nobody knows beforehand what archives hold.
            if error.status != 413 or len(batch) == 1:
                raise
            yield from replies(batch[: len(batch) // 2])
            yield from replies(batch[len(batch) // 2 :])
        else:
            # Two models' scores cannot be compared, so the rest must come from this one.
            options["model"] = reply["model"]
            yield reply

    return [result for batch in batches for reply in replies(batch) for result in results_of(reply)]
