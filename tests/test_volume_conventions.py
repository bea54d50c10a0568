"""Volumes, as a strict loader that knows nothing of their writer takes them."""

import shutil

import pytest
from PIL import Image

from sources.options import ReadOptions
from sources.reader import read_upload
from tests.document_samples import pdf_with
from tests.matters import mime
from tests.outlook_samples import msg
from tests.support import strict_volume
from tests.volumes import Case, name, red_picture

FAULTS = [
    ("dat", "BEGBATES", "BEGIN", "the DAT's fields"),
    ("dat", "\r\n", "\n", "does not end with CR LF"),
    ("dat", "Bids þþ", "Bids þ", "broken field"),
    ("dat", "ABC0000004þ\x14þABC0000004", "ABC0000009þ\x14þABC0000009", "ABC0000004 is missing"),
    ("dat", "þABC0000005þ\x14þþ", "þABC0000004þ\x14þþ", "family range"),
    ("dat", "03/01/2024", "3/1/2024", "the date"),
    ("dat", "þNoþ", "þYesþ", "a native or a hash"),
    ("dat", "þCONFIDENTIALþ", "þþ", "legend of ABC0000001"),
    ("dat", "TEXT\\TEXT001", "TEXT/TEXT001", "backslashes"),
    ("dat", "NATIVES\\NATIVE001\\ABC0000003.csv", "", "no native behind a slip sheet"),
    ("opt", "Y,,,2", "Y,,,3", "page count"),
    ("opt", "Y,,,1", "Y,,1", "6 columns"),
    ("opt", "IMG001", "IMG002", "is missing"),
]
"""A load file, a text in it, what spoils that text, and what the loader must then say."""


def test_a_strict_loader_accepts_every_format(tmp_path):
    files = [
        ("hours.csv", b"hour,load\n7,40\n"),
        ("turned.pdf", pdf_with(page="/Rotate 90")),
        ("sign.png", red_picture()),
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
        for each in case.get("redactions"):
            case.post(f"redactions/{each['number']}", apply=False)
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

    for suffix, text, spoilt, said in FAULTS:
        file = case.out / "VOL001" / "DATA" / f"VOL001.{suffix}"
        whole = file.read_bytes()
        file.write_bytes(whole.replace(text.encode(), spoilt.encode()))
        with pytest.raises(strict_volume.RefusedError, match=said):
            strict_volume.load(case.out / "VOL001")
        file.write_bytes(whole)
    page = case.out / "VOL002" / "IMAGES" / "IMG001" / "ABC0000007.tif"
    Image.new("1", (2550, 3300), "black").save(page, compression="group4", dpi=(300, 300))
    with pytest.raises(strict_volume.RefusedError, match="cover content"):
        strict_volume.load(case.out / "VOL002")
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
