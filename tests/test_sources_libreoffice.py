"""Our readers against LibreOffice: the files that it writes, and the words that it finds."""

import io
import re
import tarfile
import zipfile
from hashlib import sha256

import pytest

from sources.options import ReadOptions
from sources.reader import read_upload
from tests import planted
from tests.document_samples import attached

pytestmark = planted.needs_libreoffice

SOURCES = {"fodt": planted.TEXT, "fods": planted.SPREADSHEET, "fodp": planted.PRESENTATION}
TARGETS = {"fodt": "docx doc rtf odt", "fods": "xlsx xls ods", "fodp": "pptx ppt odp"}
# Tab-separated UTF-8, every sheet, and values as they are stored.
AS_CSV = "csv:Text - txt - csv (StarCalc):9,34,76,1,,0,false,true,false,false,false,-1"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("libreoffice")


def stored(data):
    """The planted words that LibreOffice put in the file, in either width of letter."""
    if data.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(data)) as package:
            data = b" ".join(map(package.read, package.namelist()))
    return data.replace(b"\0", b"").decode("latin-1")


@pytest.mark.parametrize(
    ("source", "target"), [(source, each) for source in TARGETS for each in TARGETS[source].split()]
)
def test_a_word_planted_in_each_place_is_found(folder, source, target):
    path = folder / f"planted.{source}"
    path.write_text(f'<?xml version="1.0" encoding="UTF-8"?>{SOURCES[source]}', "utf-8")
    data = (planted.converted(folder, target, path) / f"planted.{target}").read_bytes()
    inside = stored(data)
    wanted = {word for word in re.findall("zq[a-z]+", SOURCES[source]) if word in inside}
    file = attached(f"planted.{target}", data)
    assert len(wanted) > 20
    assert wanted - set(re.findall("zq[a-z]+", file.text)) == set()
    assert (file.status, "Договор 契約" in file.text) == ("ok", True)
    # The old format has no line through text, and stores a table as loose boxes.
    if target != "ppt":
        assert "We [deleted: zqstruck] pay" in file.text
        assert "\n\tzqowed\tzqowing\nzqparty\t\tzqamount\n" in file.text
    if source == "fodt":
        assert "Seller shall [deleted: zqdeleted]" in file.text
    if source == "fods":
        assert re.search(r"\n114305\.76\t(2001-05-15|15/5/01)\t12\.5%\t7 zqunit\n", file.text)
        assert "zqlong " + "é契" * 6000 + " zqlongend" in file.text


def words(text):
    """Words of letters, but for the numbers that a list is given, such as (iv) and (aa)."""
    found = set(re.findall(r"[^\W\d_]{3,}", text.lower().replace("\xad", "")))
    return {word for word in found if not re.fullmatch(r"[ivxl]+|(.)\1+", word)}


def test_its_words_are_among_ours_for_real_attachments(folder, data):
    ours = {}
    with tarfile.open(data / "corpora/edrm_bailey.tar.xz") as corpus:
        for member in (each for each in corpus if each.size > 8_000):
            message = corpus.extractfile(member).read()
            [email] = read_upload("a.eml", message, options=ReadOptions(originals=True, ocr=False))
            for file in email.attachments:
                if file.name.lower().endswith((".doc", ".rtf", ".xls")):
                    name = sha256(file.original).hexdigest()[:12] + file.name[-4:].lower()
                    (folder / name).write_bytes(file.original)
                    # LibreOffice runs deleted letters together with those that replace them.
                    unmarked = re.sub(r"\[deleted: ([^\]]*)\]", r"\1", file.text)
                    ours[name] = words(f"{file.text} {unmarked}")
    books = [folder / name for name in ours if name.endswith(".xls")]
    texts = [folder / name for name in ours if not name.endswith(".xls")]
    exports = [
        *planted.converted(folder, AS_CSV, *books).iterdir(),
        *planted.converted(folder, "txt:Text (encoded):UTF8", *texts).iterdir(),
    ]
    missed = {}
    for name, found in ours.items():
        theirs = [path.read_text("utf-8-sig") for path in exports if path.name[:12] == name[:12]]
        assert theirs, name
        if lacking := words(" ".join(theirs)) - found:
            missed[name] = lacking
    assert len(ours) > 90
    assert missed == {}
