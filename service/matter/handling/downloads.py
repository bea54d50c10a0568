"""Sends files so that a browser saves them and never shows or runs them."""

import io
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any
from urllib.parse import quote

from starlette.responses import Response, StreamingResponse

from review.errors import StorageError
from service.capacity import MIB
from sources.writing import Cell, write_csv

BYTES = "application/octet-stream"
_LONGEST_NAME = 200


def download(name: str, content: bytes) -> Response:
    return Response(content, media_type=BYTES, headers=_headers(name))


def csv_download(name: str, rows: Iterable[Sequence[Cell]]) -> Response:
    write_csv(table := io.StringIO(), rows)
    # Without a byte order mark, Excel would not take the file for UTF-8.
    content = table.getvalue().encode("utf-8-sig", "replace")
    return Response(content, media_type="text/csv", headers=_headers(name))


def file_reply(kind: str) -> dict[str, Any]:
    """The route options that describe a reply of this media type in the API's reference."""
    return {"response_class": Response, "responses": {200: {"content": {kind: {}}}}}


def zip_download(name: str, folder: Path, root: Path) -> Response:
    """Send all of `folder` in a zip, whose paths start below `root`."""
    with ExitStack() as unsent:
        archive = unsent.enter_context(TemporaryFile(dir=folder.parent))
        with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as zipped:
            for file in sorted(folder.rglob("*")):
                zipped.write(file, file.relative_to(root))
        archive.flush()
        unsent.pop_all()

    def chunks() -> Iterator[bytes]:
        with archive:
            archive.seek(0)
            yield from iter(lambda: archive.read(MIB), b"")

    headers = {**_headers(name), "Content-Length": str(archive.tell())}
    return StreamingResponse(chunks(), media_type="application/zip", headers=headers)


@contextmanager
def writing_in(place: Path) -> Iterator[None]:
    """Turn a full or read-only disk into a refusal that names the place."""
    try:
        yield
    except OSError as error:
        raise StorageError(f"Cannot write the export in {place}: {error.strerror}.") from error


def _headers(name: str) -> dict[str, str]:
    encoded = quote(name[-_LONGEST_NAME:], safe="", errors="replace")
    return {
        "Content-Disposition": f"attachment; filename*=UTF-8''{encoded}",
        "Content-Security-Policy": "default-src 'none'; sandbox",
    }
