"""Puts Bates numbers and legends on pages."""

import re
from collections.abc import Callable, Iterator, Sequence

from review.production.rendering import images
from review.production.rendering.pages import Pages, each_page, opened, place, saved, write
from sources import limits

_FONT, _SIZE, _ADVANCE = "Courier-Bold", 10.0, 0.6
"""Every reader has this font, and each of its letters is as wide as the next."""
_SIDE, _BASELINE = 28, 14
_SECONDS_A_PAGE = 5
_PAGE = re.compile(
    rb"\n(\d+) 0 obj\n<</Type/Page/Resources (\d+) 0 R(/MediaBox\[0 0 (\d+) \d+\]/Parent \d+ 0 R)"
    rb"/Contents (\d+) 0 R>>"
)
_END = re.compile(rb"trailer\n<</Size (\d+)(/Root .*)>>\nstartxref\n(\d+)\n%%EOF\Z")

Files = list[tuple[str, bytes]]


def stamped(
    isolated: Callable[..., Files],
    pages: Pages,
    numbers: Sequence[str],
    legend: str = "",
    as_images: bool = False,
) -> Files:
    """The suffix and content of one PDF, or of an image for each page.

    `isolated` calls a function in an isolated process.
    """
    if pages.is_typeset and not as_images and (updated := _updated(pages.pdf, numbers, legend)):
        return [("pdf", updated)]
    seconds = limits.DOCUMENT_SECONDS + _SECONDS_A_PAGE * len(numbers)
    return isolated(_stamped, pages, numbers, legend, as_images, seconds=seconds)


def _stamps(width: float, number: str, legend: str) -> Iterator[tuple[str, float, float]]:
    """Each text, with its left edge and its size."""
    left = width - _SIDE - len(number) * _ADVANCE * _SIZE
    yield number, left, _SIZE
    if legend:
        yield legend, _SIDE, min(_SIZE, (left - 2 * _SIDE) / (len(legend) * _ADVANCE))


def _stamped(pages: Pages, numbers: Sequence[str], legend: str, as_images: bool) -> Files:
    files = []
    with opened(pages.pdf) as document:
        for page, number in zip(each_page(document), numbers, strict=True):
            for text, left, size in _stamps(page.get_width(), number, legend):
                place(write(document, page, text, size, _FONT), left, _BASELINE)
            if as_images:
                files.append(images.as_file(page, pages.is_black_and_white))
            else:
                page.gen_content()
        return files or [("pdf", saved(document))]


def _updated(pdf: bytes, numbers: Sequence[str], legend: str) -> bytes | None:
    """Stamp by an incremental update, or give None if Typst did not write the file as expected.

    PDFium must parse each page to stamp it, which would be a quarter of a volume's time.
    """
    pages, end = _PAGE.findall(pdf), _END.search(pdf, max(0, len(pdf) - 500))
    if not end or len(pages) != len(numbers):
        return None
    font = b"/Font<</Stamp<</Type/Font/Subtype/Type1/BaseFont/%b/Encoding/WinAnsiEncoding>>"
    first = int(end[1])
    objects = {first: _stream(b"q")}
    for added, (page, number) in enumerate(zip(pages, numbers, strict=True), first + 1):
        own, resources, rest, width, contents = page
        listed = re.search(rb"\n%b 0 obj\n(.*?)/Font<<(.*)" % resources, pdf)
        if not listed:
            return None
        shown = b"".join(
            b"BT/Stamp %.2f Tf %.2f %d Td<%b>Tj ET\n" % (size, left, _BASELINE, _hex(text))
            for text, left, size in _stamps(int(width), number, legend)
        )
        objects[added] = _stream(b"\nQ\n" + shown)
        objects[int(own)] = b"<</Type/Page/Resources%b%b/Contents[%d 0 R %b 0 R %d 0 R]>>" % (
            *(listed[1] + font % _FONT.encode() + listed[2], rest),
            *(first, contents, added),
        )
    whole, table = bytearray(pdf + b"\n"), b"xref\n0 1\n0000000000 65535 f \n"
    for key, body in sorted(objects.items()):
        table += b"%d 1\n%010d 00000 n \n" % (key, len(whole))
        whole += b"%d 0 obj\n%b\nendobj\n" % (key, body)
    trailer = b"trailer\n<</Size %d/Prev %b%b>>\n" % (max(objects) + 1, end[3], end[2])
    return bytes(whole + table + trailer + b"startxref\n%d\n%%%%EOF\n" % len(whole))


def _stream(content: bytes) -> bytes:
    return b"<</Length %d>>\nstream\n%b\nendstream" % (len(content), content)


def _hex(text: str) -> bytes:
    return text.encode("cp1252").hex().encode()
