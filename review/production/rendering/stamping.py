"""Puts Bates numbers and legends on pages. `stamped` runs in an isolated process."""

from collections.abc import Sequence
from typing import Any

from review.production.rendering.pages import each_page, opened, place, saved, write

_SIZE, _SIDE, _BASELINE = 10, 28, 14


def stamped(
    pdf: bytes, numbers: Sequence[str], legend: str, as_images: bool, plain: bool
) -> list[tuple[str, bytes]]:
    """The suffix and content of one PDF, or of an image for each page."""
    files = []
    with opened(pdf) as document:
        for page, number in zip(each_page(document), numbers, strict=True):
            _stamp(document, page, number, legend)
            if as_images:
                from review.production.rendering import images

                files.append(images.as_file(page, plain))
        return files or [("pdf", saved(document))]


def _stamp(document: Any, page: Any, number: str, legend: str) -> None:
    line = write(document, page, number, _SIZE)
    left = page.get_width() - _SIDE - line.get_bounds()[2]
    place(line, left, _BASELINE)
    if legend:
        line = write(document, page, legend, _SIZE)
        scale = min(1, (left - 2 * _SIDE) / line.get_bounds()[2])
        place(line, _SIDE, _BASELINE, scale, scale)
    page.gen_content()
