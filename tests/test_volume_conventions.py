"""Volumes, as a strict loader that knows nothing of their writer takes them."""

import io
import shutil

import pytest
from PIL import Image

from tests import strict_volume
from tests.document_samples import pdf_with
from tests.matters import mime
from tests.volumes import Case, name


def picture():
    saved = io.BytesIO()
    Image.new("RGB", (400, 300), "red").save(saved, "PNG")
    return saved.getvalue()


def test_a_strict_loader_accepts_every_format(tmp_path, monkeypatch):
    monkeypatch.setattr("review.production.volumes.producing.cores", lambda: 1)
    files = [
        ("hours.csv", b"hour,load\n7,40\n"),
        ("turned.pdf", pdf_with(page="/Rotate 90")),
        ("sign.png", picture()),
    ]
    case = Case(tmp_path)
    case.ask("PUT", "/v1/review/setup", json={"tags": ["Confidential"]}).raise_for_status()
    suffixes = {"pdf": {".pdf"}, "tiff": {".tif", ".jpg"}, "native": {".pdf"}}
    for number, kind in enumerate(suffixes, 1):
        subject = f"Bids þ as {kind}"
        case.receive(mime(subject, "A line.\n" * 70, files), mime("Alone", f"Locker {number}417"))
        case.decide(name(case.size - 1), tags=["Confidential"])
        case.redact(case.size, f"{number}417")
        case.produce("--prefix", "ABC", "--format", kind)
        documents = strict_volume.load(case.out / f"VOL00{number}")
        first, sheet, *_, last = documents
        assert {image.suffix for each in documents for image in each.images} == suffixes[kind]
        assert [each.fields["FILENAME"] for each in documents] == ["", *dict(files), ""]
        assert (first.fields["SUBJECT"], first.fields["CONFIDENTIALITY"]) == (
            subject,
            "CONFIDENTIAL",
        )
        assert sheet.native.read_bytes() == files[0][1]
        assert last.text.strip().endswith("Locker [REDACTED: Personal]")

    shutil.copy(first.images[0], last.images[0])
    with pytest.raises(strict_volume.RefusedError, match="not stamped"):
        strict_volume.load(case.out / "VOL003")
