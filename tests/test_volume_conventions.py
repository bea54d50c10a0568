"""Volumes, as a strict loader that knows nothing of their writer takes them."""

import io
import shutil

import pytest
from PIL import Image

from sources.options import ReadOptions
from sources.reader import read_upload
from tests.document_samples import pdf_with
from tests.matters import mime
from tests.outlook_samples import msg
from tests.support import strict_volume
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
    setup = {"tags": ["Confidential", "Hot"], "requests": [{"number": 3, "text": "All bids"}]}
    case.ask("PUT", "/v1/review/setup", json=setup).raise_for_status()
    suffixes = {"pdf": {".pdf"}, "tiff": {".tif", ".jpg"}, "native": {".pdf"}}
    for number, kind in enumerate(suffixes, 1):
        subject = f"Bids þ as {kind}"
        case.receive(mime(subject, "A line.\n" * 70, files), mime("Alone", f"Locker {number}417"))
        case.decide(name(case.size - 1), tags=setup["tags"], requests=[3])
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
        assert (sheet.fields["REQUESTS"], last.fields["REQUESTS"]) == ("3", "")
        assert sheet.native.read_bytes() == files[0][1]
        assert last.text.strip().endswith("Locker [REDACTED: Personal]")

    shutil.copy(first.images[0], last.images[0])
    with pytest.raises(strict_volume.RefusedError, match="not stamped"):
        strict_volume.load(case.out / "VOL003")


def test_an_email_that_could_not_be_read_gets_a_slip_sheet(tmp_path):
    case = Case(tmp_path)
    case.add(read_upload("cut.msg", msg("Body", "Cut")[:600], options=ReadOptions(originals=True)))
    case.decide(name(1), responsive=True)
    assert "none of it was read" in case.produce("--prefix", "ABC")
    [document] = strict_volume.load(case.out / "VOL001")
    assert document.native.suffix == ".eml"
    assert case.volume().pages(0)[0].startswith("Produced in native format")
