"""Finds redacted words on a file's pages, and makes new pages without them."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate

from review.production.rendering import black_boxes, pages
from review.production.rendering.black_boxes import BlackBox, Piece
from review.production.rendering.pages import Pages
from review.redaction.matching import Finder
from review.storage import folding
from sources import limits
from sources.content import with_new_lines
from sources.ocr import recognition, tesseract
from sources.ocr.pages import Box
from sources.processes.isolated import IsolatedProcess

_TOUCHED = 0.3
"""A letter is gone from the text once this share of it is covered."""
_MOSTLY = 0.8

Layers = tuple[list[Piece], list[Piece]]
"""A page's own letters, and the words that OCR finds on it."""


@dataclass(frozen=True)
class Covering:
    covers: list[list[BlackBox]]
    """By page, as are the texts."""
    texts: list[str]
    """What is left."""
    found: Counter[str]
    """The redacted words that were found on the pages."""

    def may_miss(self, finder: Finder, text: str, ocr: bool) -> bool:
        """Whether the file's text has redacted words that may stand uncovered on its pages."""
        passages = (text[each.start : each.end] for each in finder.passages(text))
        expected = Counter(word for passage in passages for word in folding.words(passage))
        if _letters(expected) <= _letters(self.found):
            return False
        # Words of a comment are on no page, but those that a table splits are still there.
        missing, left = set(expected - self.found), set(folding.words("\n".join(self.texts)))
        return ocr or len(missing & left) >= _MOSTLY * len(missing)


def planned(
    child: IsolatedProcess, made: Pages, finder: Finder, boxes: Mapping[int, list[BlackBox]]
) -> Covering:
    """`boxes` are those that reviewers drew, by page from 0."""
    read = [layers(child, made.pdf, number) for number in range(made.count)]
    covers = [list(boxes.get(number, ())) for number in range(made.count)]
    found = [(Counter[str](), Counter[str]()) for _ in read]
    for layer in (0, 1):
        for number, label, pieces in _located(finder, [both[layer] for both in read]):
            covers[number] += [BlackBox(box, label) for box in _lines(pieces)]
            found[number][layer].update(folding.words("".join(piece.text for piece in pieces)))
    texts = [
        with_new_lines(_left(own, over), _left(recognised, over))
        for (own, recognised), over in zip(read, covers, strict=True)
    ]
    words = sum((max(both, key=_letters) for both in found), Counter[str]())
    return Covering(covers, texts, words)


def covered(child: IsolatedProcess, made: Pages, covering: Covering) -> Pages:
    """Every page becomes pixels, since a PDF's pages can share what they draw."""
    both = enumerate(zip(covering.covers, covering.texts, strict=True))
    burnt = [child.call(black_boxes.burnt, made.pdf, number, *page) for number, page in both]
    return child.call(pages.joined, burnt)


def layers(child: IsolatedProcess, pdf: bytes, number: int) -> Layers:
    own, is_drawn = child.call(black_boxes.pieces, pdf, number)
    if not (is_drawn and (program := tesseract.program())):
        return own, []
    seconds = 6 * limits.OCR_SECONDS
    words = child.call(recognition.recognise, pdf, number, program, "eng", seconds=seconds).words
    recognised = []
    for word, following in zip(words, [*words[1:], None], strict=False):
        is_last = following is None or following.line != word.line
        recognised += [Piece(word.text, word.box), Piece("\n" if is_last else " ", None)]
    return own, recognised


def words_under(child: IsolatedProcess, pdf: bytes, number: int, box: Box) -> str:
    """Those that a box covers wholly or mostly."""

    def under(pieces: list[Piece]) -> str:
        kept = (each.text if each.box and _overlap(each.box, box) > 0.5 else " " for each in pieces)
        return " ".join("".join(kept).split())

    own, recognised = layers(child, pdf, number)
    return under(own) or under(recognised)


def _located(finder: Finder, sheets: list[list[Piece]]) -> Iterator[tuple[int, str, list[Piece]]]:
    """The page, label and pieces of each passage. One may run over a page's end."""
    flat = [(n, piece) for n, sheet in enumerate(sheets) for piece in (*sheet, Piece("\n", None))]
    ends = list(accumulate(len(piece.text) for _, piece in flat))
    for passage in finder.passages("".join(piece.text for _, piece in flat)):
        span = flat[bisect_right(ends, passage.start) : bisect_right(ends, passage.end - 1) + 1]
        for number in dict.fromkeys(number for number, _ in span):
            yield number, passage.phrase.label, [piece for on, piece in span if on == number]


def _lines(pieces: list[Piece]) -> Iterator[Box]:
    """A box for each line, which hides where its words part."""
    line: Box | None = None
    for piece in pieces:
        if box := piece.box:
            lefts, tops, rights, bottoms = zip(line or box, box, strict=True)
            line = min(lefts), min(tops), max(rights), max(bottoms)
        elif line and "\n" in piece.text:
            yield line
            line = None
    if line:
        yield line


def _left(pieces: list[Piece], covers: Sequence[BlackBox]) -> str:
    kept, last = [], None
    for piece in pieces:
        box, least = piece.box, _TOUCHED / (len(piece.text) or 1)
        cover = next((each for each in covers if box and _overlap(box, each.box) > least), None)
        if cover and cover is not last:
            kept.append(f"[{cover.label}]")
        elif not cover and (box or not last or "\n" in piece.text):
            # The spaces under a box would tell how many words it hides.
            kept.append(" " + piece.text if last and box else piece.text)
        last = cover or (last if not box and "\n" not in piece.text else None)
    return "".join(kept)


def _overlap(box: Box, cover: Box) -> float:
    """The share of the box that is covered. A mark of no size counts as a point."""
    share = 1.0
    for start, end, low, high in zip(box[:2], box[2:], cover[:2], cover[2:], strict=True):
        inside = max(0.0, min(end, high) - max(start, low))
        share *= inside / (end - start) if end > start else low <= start <= high
    return share


def _letters(words: Counter[str]) -> int:
    return sum(len(word) * count for word, count in words.items())
