"""Finds redacted words on a file's pages, and makes new pages without them."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate

from review.production.rendering import black_boxes, pages, text_layer
from review.production.rendering.black_boxes import BlackBox
from review.production.rendering.pages import Pages
from review.production.rendering.text_layer import Piece
from review.redaction.matching import Finder
from review.storage import folding
from sources import limits
from sources.ocr import recognition, tesseract
from sources.ocr.pages import Box
from sources.processes.isolated import IsolatedProcess
from sources.text.words import with_new_lines

_TOUCHED = 0.3
"""A letter is taken out of the text once this share of it is covered."""
_UNDER = 0.5
"""A letter or a word is under a reviewer's box once this share of it is covered."""
_MOSTLY = 0.8
_OCR_SECONDS = 6 * limits.OCR_SECONDS


@dataclass(frozen=True)
class _PageText:
    own: list[Piece]
    """The letters of the page's text layer."""
    recognised: list[Piece]
    """The words that OCR finds, if the page may show any that its text layer lacks."""


@dataclass(frozen=True)
class _Passage:
    """Redacted words, or as much of them as stands on one page."""

    label: str
    pieces: list[Piece]


@dataclass(frozen=True)
class Markup:
    """The black boxes that a file's pages need, and the text that they leave. Both are by page."""

    boxes: list[list[BlackBox]]
    texts: list[str]
    found: Counter[str]
    """The redacted words that were found on the pages."""
    is_unconfirmed: bool
    """Some stand in invisible text, and OCR did not find where the page shows them."""

    def may_miss(self, finder: Finder, text: str, is_pictured: bool) -> bool:
        """Whether the file's text has redacted words that may stand uncovered on its pages.

        `is_pictured` says that some of that text is on the pages only as pixels.
        """
        if self.is_unconfirmed:
            return True
        passages = (text[each.start : each.end] for each in finder.passages(text))
        expected = Counter(word for passage in passages for word in folding.words(passage))
        if _letters(expected) <= _letters(self.found):
            return False
        # The words of a file's properties are on no page, but those that a table splits are.
        missing, left = set(expected - self.found), set(folding.words("\n".join(self.texts)))
        return is_pictured or len(missing & left) >= _MOSTLY * len(missing)


def markup(
    process: IsolatedProcess, made: Pages, finder: Finder, drawn: Mapping[int, list[BlackBox]]
) -> Markup:
    """`drawn` has the boxes that reviewers drew, by page from 0."""
    read = [_read(process, made.pdf, number) for number in range(made.count)]
    own = _passages(finder, [page.own for page in read])
    recognised = _passages(finder, [page.recognised for page in read])
    boxes, texts, found, is_unconfirmed = [], [], Counter[str](), False
    for number, page in enumerate(read):
        passages = [*own[number], *recognised[number]]
        over = [BlackBox(box, each.label) for each in passages for box in _lines(each.pieces)]
        boxes.append([*drawn.get(number, ()), *over])
        # Invisible text need not stand where its picture does, so a drawn box may miss it.
        kept = [each for each in page.own if not (each.is_invisible and drawn.get(number))]
        texts.append(with_new_lines(_left(kept, boxes[-1]), _left(page.recognised, boxes[-1])))
        in_layer, in_picture = _words(own[number]), _words(recognised[number])
        found += max(in_layer, in_picture, key=_letters)
        if any(piece.is_invisible for each in own[number] for piece in each.pieces):
            is_unconfirmed |= _letters(in_picture) < _letters(in_layer)
    return Markup(boxes, texts, found, is_unconfirmed)


def redacted(process: IsolatedProcess, made: Pages, marked: Markup) -> Pages:
    """Every page becomes pixels, even one without a box, since pages can share what they draw."""
    burnt = [
        process.call(black_boxes.burnt_in, made.pdf, number, boxes, text)
        for number, (boxes, text) in enumerate(zip(marked.boxes, marked.texts, strict=True))
    ]
    return process.call(pages.joined, burnt)


def text_on(process: IsolatedProcess, made: Pages) -> str:
    """All that the pages say, in their text layer or to OCR."""
    return "\n".join(markup(process, made, Finder(), {}).texts)


def words_under(process: IsolatedProcess, pdf: bytes, number: int, box: Box) -> str:
    """The words that a box covers. Invisible text is believed only if nothing else is found."""

    def under(pieces: list[Piece]) -> str:
        kept = (p.text if p.box and _overlap(p.box, box) > _UNDER else " " for p in pieces)
        return " ".join("".join(kept).split())

    page = _read(process, pdf, number)
    visible = [each for each in page.own if not each.is_invisible]
    return under(visible) or under(page.recognised) or under(page.own)


def _read(process: IsolatedProcess, pdf: bytes, number: int) -> _PageText:
    own, is_drawn = process.call(text_layer.read, pdf, number)
    if not (is_drawn and (program := tesseract.program())):
        return _PageText(own, [])
    job = pdf, number, program, "eng"
    words = process.call(recognition.recognise, *job, seconds=_OCR_SECONDS).words
    recognised = []
    for word, following in zip(words, [*words[1:], None], strict=False):
        is_last = following is None or following.line != word.line
        recognised += [Piece(word.text, word.box), Piece("\n" if is_last else " ", None)]
    return _PageText(own, recognised)


def _passages(finder: Finder, layers: list[list[Piece]]) -> list[list[_Passage]]:
    """By page. The pages are searched as one text, since a passage may run over a page's end."""
    flat = [(n, piece) for n, layer in enumerate(layers) for piece in (*layer, Piece("\n", None))]
    ends = list(accumulate(len(piece.text) for _, piece in flat))
    found: list[list[_Passage]] = [[] for _ in layers]
    for passage in finder.passages("".join(piece.text for _, piece in flat)):
        span = flat[bisect_right(ends, passage.start) : bisect_right(ends, passage.end - 1) + 1]
        for number in dict.fromkeys(number for number, _ in span):
            pieces = [piece for on, piece in span if on == number]
            found[number].append(_Passage(passage.phrase.label, pieces))
    return found


def _words(passages: list[_Passage]) -> Counter[str]:
    texts = ("".join(piece.text for piece in each.pieces) for each in passages)
    return Counter(word for text in texts for word in folding.words(text))


def _letters(words: Counter[str]) -> int:
    return sum(len(word) * count for word, count in words.items())


def _lines(pieces: list[Piece]) -> Iterator[Box]:
    """One box for each line, so that the gaps between its words do not show."""
    line: list[Box] = []
    for piece in (*pieces, Piece("\n", None)):
        if piece.box:
            line.append(piece.box)
        elif line and "\n" in piece.text:
            yield text_layer.around(line)
            line = []


def _left(pieces: list[Piece], boxes: Sequence[BlackBox]) -> str:
    """The text of the pieces, with a label in place of those under each box."""
    kept, last = [], None
    for piece in pieces:
        box, least = piece.box, _TOUCHED / (len(piece.text) or 1)
        over = next((each for each in boxes if box and _overlap(box, each.box) > least), None)
        if over and over is not last:
            kept.append(f"[{over.label}]")
        elif not over and (box or not last or "\n" in piece.text):
            # The spaces under a box are left out, as they would tell how many words it hides.
            kept.append(" " + piece.text if last and box else piece.text)
        last = over or (last if not box and "\n" not in piece.text else None)
    return "".join(kept)


def _overlap(box: Box, over: Box) -> float:
    """The share of the box that is covered. A mark of no size counts as a point."""
    share = 1.0
    for start, end, low, high in zip(box[:2], box[2:], over[:2], over[2:], strict=True):
        inside = max(0.0, min(end, high) - max(start, low))
        share *= inside / (end - start) if end > start else low <= start <= high
    return share
