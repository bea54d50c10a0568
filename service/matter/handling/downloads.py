"""Sends files so that a browser saves them and never shows or runs them."""

import io
import zipfile
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any
from urllib.parse import quote

from starlette.responses import Response, StreamingResponse

from review.errors import StorageError
from review.production.exports import exporting
from review.production.exports.parts import Part
from review.storage.matter import Matter
from sources.writing import Cell, write_csv
from sources.writing.temporary import temporary_folder

_BYTES = "application/octet-stream"
_CHUNK = 1 << 20


def download(name: str, content: bytes) -> Response:
    return Response(content, media_type=_BYTES, headers=_headers(name))


def csv_download(name: str, rows: Iterable[Sequence[Cell]]) -> Response:
    write_csv(table := io.StringIO(), rows)
    # Without its mark, Excel would not take the file for UTF-8.
    content = table.getvalue().encode("utf-8-sig", "replace")
    return Response(content, media_type="text/csv", headers=_headers(name))


def file_reply(kind: str) -> dict[str, Any]:
    """What a route that answers with a file tells the API's description."""
    return {"response_class": Response, "responses": {200: {"content": {kind: {}}}}}


def zipped_export(matter: Matter, reviewer: str, parts: Collection[Part], waive: bool) -> Response:
    # Beside the matter, since the system's temporary folder may be small, shared or unencrypted.
    beside = matter.path.resolve().parent
    with _writing_in(beside), temporary_folder(beside, "export") as scratch:
        exporting.export(
            matter, reviewer, out := Path(scratch, "export"), parts, waive, "a download"
        )
        return _zipped(f"{matter.path.stem}-export.zip", out, out)


def zipped_folder(name: str, whole: Path) -> Response:
    """The zip holds the folder itself, and not only what is in it."""
    with _writing_in(whole.parent):
        return _zipped(name, whole, whole.parent)


@contextmanager
def _writing_in(place: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StorageError(f"Cannot write the export in {place}: {error.strerror}.") from error


def _zipped(name: str, whole: Path, root: Path) -> Response:
    with ExitStack() as unsent:
        archive = unsent.enter_context(TemporaryFile(dir=whole.parent))
        with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as zipped:
            for file in sorted(whole.rglob("*")):
                zipped.write(file, file.relative_to(root))
        archive.flush()
        unsent.pop_all()

    def chunks() -> Iterator[bytes]:
        with archive:
            archive.seek(0)
            yield from iter(lambda: archive.read(_CHUNK), b"")

    headers = {**_headers(name), "Content-Length": str(archive.tell())}
    return StreamingResponse(chunks(), media_type="application/zip", headers=headers)


def _headers(name: str) -> dict[str, str]:
    encoded = quote(name[-200:], safe="", errors="replace")
    return {
        "Content-Disposition": f"attachment; filename*=UTF-8''{encoded}",
        "Content-Security-Policy": "default-src 'none'; sandbox",
    }
