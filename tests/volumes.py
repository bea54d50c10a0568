"""Builds matters of responsive mail, produces them, and reads the volumes as a recipient would."""

import csv
import io
import re
import zipfile
import zlib
from contextlib import suppress
from email import message_from_bytes
from types import SimpleNamespace
from unittest.mock import patch

import pypdfium2
from PIL import Image
from typer.testing import CliRunner

from cli.review.app import app
from sources.options import ReadOptions
from sources.processes.isolated import isolated
from sources.reader import read_upload
from tests.mail_samples import zipped
from tests.matters import Desk
from tests.support import scanner

WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
PACKAGE = "http://schemas.openxmlformats.org/package/2006"


class Case(Desk):
    """Its emails are all responsive, and are numbered from 1 in the order given."""

    def __init__(self, folder, *messages, **options):
        super().__init__(folder, **options)
        self.out, self.size = folder / "out", 0
        self.receive(*messages)

    def receive(self, *messages, ocr=False):
        options = ReadOptions(originals=True, ocr=ocr, custodian="Dana Ruiz")
        for message in messages:
            self.size += 1
            self.add(read_upload(f"{self.size}.eml", message, options=options))
            self.decide(name(self.size), responsive=True)

    def run(self, command, *options):
        arguments = [command, self.path, *options]
        # A renderer's process takes half a second to start, so one serves all the tests.
        shared = SimpleNamespace(call=isolated, stop=lambda: None)
        with (
            patch("review.production.volumes.producing.cores", lambda: 1),
            patch("review.production.rendering.renderer.IsolatedProcess", lambda: shared),
        ):
            done = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return done.output

    def produce(self, *options):
        return self.run("produce", "--out", self.out, "--waive-privilege", *options)

    def redact(self, number, text=None, reason="personal", expect=200, **body):
        body |= {"text": text} if text is not None else {}
        return self.post(f"emails/{name(number)}/redactions", expect=expect, reason=reason, **body)

    def written(self):
        return sorted(each.name for each in self.out.iterdir())

    def volume(self, called="VOL001"):
        return Volume(self.out / called)


class Volume:
    def __init__(self, folder):
        self.folder = folder
        data = folder / "DATA" / folder.name
        with data.with_suffix(".dat").open(encoding="utf-8-sig", newline="") as table:
            self.rows = list(csv.DictReader(table, delimiter="\x14", quotechar="þ"))
        self.lines = [line.split(",") for line in data.with_suffix(".opt").read_text().splitlines()]

    def read(self, path):
        return self.folder.joinpath(*path.split("\\")).read_bytes()

    def column(self, field):
        return [row[field] for row in self.rows]

    def texts(self):
        return [self.read(path).decode() for path in self.column("TEXTPATH")]

    def pages(self, position):
        """The text on each page of a document that is a PDF."""
        return pages_of(self.read(self.lines[position][2]))

    def files(self):
        found = sorted(file for file in self.folder.rglob("*") if file.is_file())
        return {str(file.relative_to(self.folder)): file.read_bytes() for file in found}

    def letters(self):
        """Every letter and digit that any name or file holds, however it is packed."""
        files = self.files()
        inside = [*map(str.encode, files), *(p for file in files.values() for p in _unpacked(file))]
        return re.sub(rb"[^a-z0-9]", b"", b"".join(inside).lower()).decode()


def red_picture():
    return scanner.saved("PNG", Image.new("RGB", (400, 300), "red"))


def name(number):
    return f"MS{number:07d}"


def pages_of(pdf):
    with pypdfium2.PdfDocument(pdf) as document:
        return [page.get_textpage().get_text_bounded() for page in document]


def docx(body, links="", **parts):
    """A Word file that LibreOffice opens. Each further part, such as `comments`, is its XML."""
    kind = "application/vnd.openxmlformats-officedocument.wordprocessingml"
    types = "".join(
        f'<Override PartName="/word/{part}.xml" ContentType="{kind}.{of}+xml"/>'
        for part, of in {"document": "document.main", **{each: each for each in parts}}.items()
    )
    related = (
        'Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"'
    )

    def relations(each):
        return f'<Relationships xmlns="{PACKAGE}/relationships">{each}</Relationships>'

    def relation(to, target):
        return f'<Relationship Id="{to}" Type="{RELATIONS}/{to}" Target="{target}"/>'

    listed = f'<Types xmlns="{PACKAGE}/content-types"><Default {related}/>{types}</Types>'
    spaces = f'xmlns:w="{WORD}" xmlns:r="{RELATIONS}" xmlns:v="urn:schemas-microsoft-com:vml"'
    xml = {"document": f"<w:body>{body}</w:body>", **parts}
    return zipped(
        {
            "[Content_Types].xml": listed,
            "_rels/.rels": relations(relation("officeDocument", "word/document.xml")),
            "word/_rels/document.xml.rels": relations(
                links + "".join(relation(p, f"{p}.xml") for p in parts)
            ),
            **{
                f"word/{part}.xml": f"<w:{part} {spaces}>{each}</w:{part}>"
                for part, each in xml.items()
            },
        }
    )


def paragraph(text):
    return f"<w:p><w:r><w:t>{text}</w:t></w:r></w:p>"


def _unpacked(data):
    yield data
    if data.startswith(b"%PDF") and b"%%EOF" in data:
        yield "".join(pages_of(data)).encode()
        for stream in data.split(b"stream")[1::2]:
            with suppress(zlib.error):
                yield zlib.decompress(stream.lstrip(b"\r\n"))
    elif data.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            for member in archive.namelist():
                yield from _unpacked(archive.read(member))
    elif b"MIME-Version:" in data[:2000]:
        for part in message_from_bytes(data).walk():
            yield from _unpacked(part.get_payload(decode=True) or b"")
