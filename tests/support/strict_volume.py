"""Loads a volume as a strict review platform would, and refuses whatever breaks the conventions.

It imports nothing of Mailsift's, so that one misreading of a convention cannot pass for right. It
does open images with the libraries that wrote them, PDFium and Pillow.
"""

import hashlib
import re
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import numpy as np
import pypdfium2
from PIL import Image

HEADER = (
    "BEGBATES ENDBATES BEGATTACH ENDATTACH PARENTBATES CUSTODIAN ALLCUSTODIANS FROM TO CC BCC "
    "SUBJECT DATESENT TIMEZONE FILENAME PAGECOUNT MD5HASH CONFIDENTIALITY REDACTED REQUESTS "
    "TEXTPATH NATIVEPATH"
)
FOLDERS = {"DATA", "IMAGES", "TEXT", "NATIVES"}
FILES_IN_A_FOLDER = 1000
SPREADSHEETS = (".xls", ".xlsx", ".csv")
FOOT = 30
"""The points at the bottom of a page in which the stamps, and nothing else, must stand."""
QUOTE, COLUMN = "þ", "\x14"
FIELD = re.compile(f"{QUOTE}((?:[^{QUOTE}\x00-\x08\x0a-\x1f]|{QUOTE * 2})*){QUOTE}")
BATES = re.compile(r"(\D*)(\d+)")
PATH = re.compile(r"[\w-]+(\\[\w-]+)+(\.\w+)?", re.ASCII)


class RefusedError(Exception):
    pass


def require(holds, fault):
    if not holds:
        raise RefusedError(fault)


@dataclass(frozen=True)
class Document:
    fields: dict[str, str]
    images: list[Path]
    text: str
    native: Path | None


def load(volume: Path) -> list[Document]:
    """The documents of a volume, once everything in it has been checked."""
    require({each.name for each in volume.iterdir()} == FOLDERS, "the folders are wrong")
    dat, opt = (volume / "DATA" / f"{volume.name}.{kind}" for kind in ("dat", "opt"))
    rows = _rows(dat)
    _check_numbers(rows)
    _check_families(rows)
    require(len({row["TIMEZONE"] for row in rows} - {""}) <= 1, "more than one time zone")
    lines = _image_lines(opt, volume)
    require(len(lines) == len(rows), "the OPT and the DAT count different documents")
    documents = [_document(volume, row, own) for row, own in zip(rows, lines, strict=True)]

    named = {dat, opt}
    for document in documents:
        text = _file(volume, document.fields["TEXTPATH"], "TEXT", document.fields["BEGBATES"])
        named |= {*document.images, text, document.native}
    for path in volume.rglob("*"):
        if path.is_dir():
            files = sum(each.is_file() for each in path.iterdir())
            require(files <= FILES_IN_A_FOLDER, f"{path.name} has {files} files")
        else:
            require(path in named, f"no load file names {path.name}")
    return documents


def _lines(path, encoding):
    *lines, rest = path.read_bytes().decode(encoding).split("\r\n")
    require(not rest, f"{path.name} does not end with CR LF")
    return lines


def _rows(dat):
    table = []
    for line in _lines(dat, "utf-8-sig"):
        cells = [FIELD.fullmatch(cell) for cell in line.split(COLUMN)]
        require(all(cells), f"line {len(table) + 1} of the DAT has a broken field")
        table.append([cell[1].replace(QUOTE * 2, QUOTE) for cell in cells])
    header, *rows = table
    require(header == HEADER.split(), f"the DAT's fields are {header}")
    require(all(len(row) == len(header) for row in rows), "a row has too few or too many fields")
    return [dict(zip(header, row, strict=True)) for row in rows]


def _after(number, pages):
    prefix, digits = BATES.fullmatch(number).groups()
    return f"{prefix}{int(digits) + pages:0{len(digits)}}"


def _check_numbers(rows):
    require(rows, "no documents")
    expected = rows[0]["BEGBATES"]
    for row in rows:
        require(row["BEGBATES"] == expected, f"{expected} is missing")
        pages = int(row["PAGECOUNT"])
        ends = _after(expected, pages - 1)
        require(pages > 0 and row["ENDBATES"] == ends, f"the range of {expected} is wrong")
        expected = _after(expected, pages)


def _check_families(rows):
    families = []
    for row in rows:
        if row["PARENTBATES"]:
            require(families, "the volume starts with an attachment")
            families[-1].append(row)
        else:
            families.append([row])
    for family in families:
        begins, ends = family[0]["BEGBATES"], family[-1]["ENDBATES"]
        ranges = {(row["BEGATTACH"], row["ENDATTACH"]) for row in family}
        require(ranges == {(begins, ends)}, f"the family range of {begins} is wrong")
        parents = {row["PARENTBATES"] for row in family[1:]}
        require(parents <= {begins}, f"an attachment of {begins} names another parent")
        if any(row["REDACTED"] == "Yes" for row in family):
            is_whole = family[0]["NATIVEPATH"] or family[0]["MD5HASH"]
            require(not is_whole, f"{begins} has a native or a hash of what is redacted")


def _image_lines(opt, volume):
    """The number, file and page count of each line, in a list for each document."""
    documents = []
    for line in _lines(opt, "ascii"):
        cells = line.split(",")
        require(len(cells) == 7, f"an OPT line has {len(cells)} columns")
        number, name, path, first, folder, box, pages = cells
        require((name, folder, box) == (volume.name, "", ""), f"the OPT line of {number} is wrong")
        require((first, bool(pages)) in {("Y", True), ("", False)}, f"the break at {number}")
        if first:
            documents.append([])
        require(documents, "the OPT does not start with a first page")
        documents[-1].append((number, _file(volume, path, "IMAGES", number), pages))
    return documents


def _file(volume, path, folder, number):
    require(PATH.fullmatch(path), f"{path} is not a relative path with backslashes")
    parts = path.split("\\")
    file = volume.joinpath(*parts)
    require(parts[0] == folder and file.stem == number, f"{path} is misplaced or misnamed")
    require(file.is_file(), f"{path} is missing")
    return file


def _document(volume, row, lines):
    begins, pages = row["BEGBATES"], int(row["PAGECOUNT"])
    numbers = [_after(begins, page) for page in range(pages)]
    keys, images, counts = map(list, zip(*lines, strict=True))
    require(counts[0] == row["PAGECOUNT"], f"the OPT's page count of {begins} is wrong")
    text = _file(volume, row["TEXTPATH"], "TEXT", begins).read_text(encoding="utf-8-sig")
    if images[0].suffix == ".pdf":
        require(keys == [begins], f"{begins} is not one PDF")
        has_words = _check_pdf(images[0], numbers, row["CONFIDENTIALITY"])
        require(has_words or not re.search(r"\w", text), f"{begins} is not searchable")
    else:
        require(keys == numbers, f"{begins} does not have a line for each page")
        for image in images:
            _check_page_image(image, row["CONFIDENTIALITY"])

    native = _file(volume, row["NATIVEPATH"], "NATIVES", begins) if row["NATIVEPATH"] else None
    _check_fields(row, native)
    return Document(row, images, text, native)


def _check_fields(row, native):
    begins, date = row["BEGBATES"], row["DATESENT"]
    require(re.fullmatch("([0-9a-fA-F]{32})?", row["MD5HASH"]), f"the hash of {begins} is no MD5")
    require(row["REDACTED"] in {"Yes", "No"}, f"{begins} does not say whether it is redacted")
    if row["REDACTED"] == "Yes":
        require(not (native or row["MD5HASH"]), f"{begins} is redacted and has a native or a hash")
    elif row["FILENAME"].lower().endswith(SPREADSHEETS):
        require(native and row["PAGECOUNT"] == "1", f"{begins} is no native behind a slip sheet")
    custodians = row["ALLCUSTODIANS"].split("; ")
    require(row["CUSTODIAN"] in custodians, f"the custodian of {begins} is not among them all")
    if native:
        found = hashlib.md5(native.read_bytes(), usedforsecurity=False).hexdigest()
        require(found == row["MD5HASH"].lower(), f"the hash of {begins} is wrong")
    if date:
        form = "%m/%d/%Y %H:%M:%S"
        require(datetime.strptime(date, form).strftime(form) == date, f"the date of {begins}")
        require(row["TIMEZONE"], f"the date of {begins} has no time zone")


def _check_pdf(path, numbers, legend):
    """Gives whether a search can find anything in it besides the stamps."""
    has_words = False
    with closing(pypdfium2.PdfDocument(path)) as pdf:
        require(len(pdf) == len(numbers), f"{path.name} has {len(pdf)} pages")
        for page, number in zip(pdf, numbers, strict=True):
            text, (width, height) = page.get_textpage(), page.get_size()
            require(page.get_rotation() == 0, f"{number} is turned, and so is its stamp")
            right = text.get_text_bounded(width / 2, 0, width, FOOT)
            require(number in right, f"{number} is not stamped at the bottom right")
            left = " ".join(text.get_text_bounded(0, 0, width * 0.8, FOOT).split())
            require(legend in left, f"{number} lacks its legend")
            has_words |= bool(text.get_text_bounded(0, FOOT, width, height).strip())
            _check_foot(page.render().to_pil(), 72, legend, number)
    return has_words


def _check_page_image(path, legend):
    with Image.open(path) as image:
        image.load()
        dpi = [round(each) for each in image.info.get("dpi", ())]
        require(dpi == [300, 300], f"{path.name} is not 300 dpi")
        if path.suffix == ".jpg":
            require(image.format == "JPEG", f"{path.name} is no JPEG")
        else:
            require(path.suffix == ".tif" and image.format == "TIFF", f"{path.name} is no TIFF")
            kind = (image.mode, image.info["compression"], image.n_frames)
            require(kind == ("1", "group4", 1), f"{path.name} is not a Group 4 page")
        _check_foot(image, 300, legend, path.stem)


def _check_foot(image, dpi, legend, number):
    """The stamps are one line of ink with white above and below it, so they cover nothing."""
    foot = image.crop((0, image.height - FOOT * dpi // 72, *image.size))
    ink = np.asarray(foot.convert("L")) < 200
    rows, quarter = np.flatnonzero(ink.any(axis=1)), image.width // 4
    require(ink[:, -quarter:].any(), f"{number} is not stamped at the bottom right")
    require(rows[0] > 0 and np.ptp(rows) < 12 * dpi / 72, f"the stamps of {number} cover content")
    require(ink[:, :quarter].any() == bool(legend), f"the legend of {number} is wrong")
