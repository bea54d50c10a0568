"""Carries the colours, emphasis and tables of an email's HTML over to the pages of its text.

A page shows only the text that was screened and redacted. The HTML's words are lined up with that
text, and lend it their look and their place in a table. So no word can reach a page from the HTML.
`typeset` runs in an isolated process.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from difflib import SequenceMatcher
from itertools import groupby, pairwise

from selectolax.lexbor import LexborNode

from review.display import sanitising, styles
from review.display.bodies import html_body
from review.production.rendering import blocks, typesetting
from review.production.rendering.blocks import Block
from review.production.rendering.pages import Pages
from review.redaction.matching import Finder
from sources.errors import UnreadableError

_TOKEN = re.compile(r"\w+|[^\w\s]")
_MOST_TOKENS = 50_000
"""The time to line up two texts can grow with the square of their length."""
_LONGEST_CELL = 500
"""A table with a longer cell lays out a page, and holds no data."""
_GREY = 48
"""A colour whose red, green and blue differ by less is printed as black."""
_LEAST_CONTRAST = 3.5
"""As WCAG measures it. A colour is darkened until it has this much with what it is written on."""
_FLARE = 0.05
_WHITE = (255, 255, 255)
_BOLD = {"b", "strong", "th", "h1", "h2", "h3", "h4", "h5", "h6"}


@dataclass(frozen=True, slots=True)
class _Style:
    colour: styles.Colour | None = None
    highlight: styles.Colour | None = None
    bold: bool = False
    italic: bool = False
    underline: bool = False
    strike: bool = False


@dataclass(frozen=True, slots=True)
class _Token:
    """A word or a punctuation mark. Those of a redaction's label stand where it starts."""

    text: str
    start: int
    is_label: bool = False

    @property
    def place(self) -> slice:
        return slice(self.start, self.start + len(self.text))


_PLAIN = _Style()
_Cell = range
"""The characters of the HTML's text that a cell holds."""


def typeset(head: Block, text: str, message: bytes, finder: Finder) -> Pages:
    """The pages of an email whose `text` the finder has redacted already."""
    html = _Html(finder)
    body = html_body(message)
    for part in body.parts if body else ():
        if root := sanitising.parsed(part):
            html.read(root, _PLAIN, is_link=False)
    parts = blocks.body(html.with_tables(text), tabular=True)
    used = html.emphasise(parts)
    pages = typesetting.typeset([head, *parts])
    return replace(pages, is_coloured=any(each.colour or each.highlight for each in used))


@dataclass
class _Html:
    """The visible text of an email's HTML, with the style of each character, and its tables."""

    finder: Finder
    characters: list[str] = field(default_factory=list)
    styles: list[_Style] = field(default_factory=list)
    tables: list[list[list[_Cell]]] = field(default_factory=list)
    _rows: list[list[_Cell]] = field(default_factory=list)

    def read(self, node: LexborNode, outer: _Style, is_link: bool) -> None:
        if node.is_text_node:
            return self._add(re.sub("[\xad\u200b\u2060]", "", node.text_content or ""), outer)
        if (tag := node.tag or "-comment") in sanitising.NEVER_SHOWN:
            return None
        is_link = is_link or (tag == "a" and "href" in node.attributes)
        edge = "\n" if sanitising.starts_a_line(tag) else ""
        self._add(edge, _PLAIN)
        start, style = len(self.characters), _style_of(node, outer, is_link, is_inline=not edge)
        if tag == "table":
            self._rows = []
        elif tag == "tr":
            self._rows.append([])
        for child in node.iter(include_text=True):
            self.read(child, style, is_link)
        if tag in ("td", "th") and self._rows:
            span = node.attributes.get("colspan") or ""
            further = int(span) - 1 if re.fullmatch(r"[1-9]\d?", span) else 0
            self._rows[-1] += [range(start, len(self.characters)), *[range(0)] * further]
        elif tag == "table":
            rows, self._rows = self._rows, []
            if _is_a_grid(node):
                self.tables.append(rows)
        return self._add(edge, _PLAIN)

    def with_tables(self, text: str) -> str:
        """The text with a tab between the cells of each table. Nothing but white space changes."""
        if not self.tables:
            return text
        tokens = self._tokens()
        starts = [each.start for each in tokens]
        found = {at: ours.start for ours, at in _aligned(text, tokens)}

        def places(cell: _Cell) -> list[int | None]:
            inside = range(bisect_left(starts, cell.start), bisect_left(starts, cell.stop))
            return list(map(found.get, inside))

        # The last table is done first, so that the places of the others hold.
        for table in reversed(self.tables):
            text = _with_table(text, [list(map(places, row)) for row in table])
        return text

    def emphasise(self, parts: list[Block]) -> set[_Style]:
        """Cut the blocks' texts into styled spans, and give the styles that were used."""
        letters = zip(self.characters, self.styles, strict=True)
        if len({style for letter, style in letters if letter.isalnum()}) < 2:
            # A style that all the words share sets none of them apart.
            return set()
        text = "\0".join(each for part in parts for each in part.get("cells") or [part["text"]])
        found, tokens = [_PLAIN] * len(text), self._tokens()
        pairs = [(ours, tokens[at]) for ours, at in _aligned(text.replace("\0", " "), tokens)]
        for ours, theirs in pairs:
            if not theirs.is_label:
                found[ours.place] = self.styles[theirs.place]
        for (one, _), (other, _) in pairwise(pairs):
            gap = slice(one.place.stop, other.start)
            if not text[gap].strip(" ") and found[gap.start - 1] == found[gap.stop]:
                found[gap] = [found[gap.stop]] * len(text[gap])
        spans = _spans(text, found)
        for part in parts:
            if "cells" in part:
                part["cells"] = [next(spans) for _ in part["cells"]]
            else:
                part["text"] = next(spans)
        return set(found)

    def _add(self, text: str, style: _Style) -> None:
        self.characters += text
        self.styles += [style] * len(text)

    def _tokens(self) -> list[_Token]:
        """They are redacted as the text is, so that a secret cannot shift how the rest lines up."""
        text, tokens, done = "".join(self.characters), [], 0
        for passage in self.finder.passages(text):
            label = _TOKEN.findall(f"[{passage.phrase.label}]")
            tokens += _tokens_of(text, done, passage.start)
            tokens += [_Token(each, passage.start, is_label=True) for each in label]
            done = passage.end
        return tokens + _tokens_of(text, done, len(text))


def _tokens_of(text: str, start: int, end: int) -> list[_Token]:
    return [_Token(each[0], each.start()) for each in _TOKEN.finditer(text, start, end)]


def _aligned(text: str, theirs: list[_Token]) -> list[tuple[_Token, int]]:
    """Each token of the text that the HTML has too, with its index among the HTML's tokens."""
    ours = _tokens_of(text, 0, len(text))
    if max(len(ours), len(theirs)) > _MOST_TOKENS:
        raise UnreadableError("it is too long")
    matcher = SequenceMatcher(None, [each.text for each in ours], [each.text for each in theirs])
    runs = matcher.get_matching_blocks()
    return [(ours[run.a + step], run.b + step) for run in runs for step in range(run.size)]


def _style_of(node: LexborNode, outer: _Style, is_link: bool, is_inline: bool) -> _Style:
    """A link's colour and underline say only that it is a link, so they are not kept."""
    tag = node.tag or ""
    attributes = {name: value or "" for name, value in node.attributes.items()}
    rules, look = styles.restyled(tag, attributes, styles.Look(), is_box=False)
    lines, weight = rules.get("text-decoration", ""), rules.get("font-weight")
    slant = rules.get("font-style")
    is_highlighted = is_inline and "background-color" in rules
    return _Style(
        colour=_unless_grey(look.ink) if "color" in rules and not is_link else outer.colour,
        highlight=_tint(look.paper) if is_highlighted else outer.highlight,
        bold=weight not in ("normal", "400", "500") if weight else outer.bold or tag in _BOLD,
        italic=slant != "normal" if slant else outer.italic or tag in ("i", "em"),
        underline=outer.underline or (not is_link and (tag in ("u", "ins") or "under" in lines)),
        strike=outer.strike or tag in ("s", "strike", "del") or "line-through" in lines,
    )


def _unless_grey(colour: styles.Colour) -> styles.Colour | None:
    return None if max(colour) - min(colour) < _GREY else colour


def _tint(colour: styles.Colour) -> styles.Colour | None:
    """A highlight is made paler, so that it hides nothing that is written on it."""
    return _unless_grey(colour) and tuple(255 - (255 - level) // 3 for level in colour)


def _printed(style: _Style) -> Block:
    """The style as document.typ takes it, with ink that can be read on its highlight."""
    ink, paper = style.colour, style.highlight
    brightest = (styles.luminance(paper or _WHITE) + _FLARE) / _LEAST_CONTRAST - _FLARE
    while ink and styles.luminance(ink) > brightest:
        ink = tuple(level * 9 // 10 for level in ink)
    colours = {"colour": ink, "highlight": paper}
    return asdict(style) | {name: styles.as_hex(c) if c else "" for name, c in colours.items()}


def _is_a_grid(table: LexborNode) -> bool:
    """Whether its cells stand in plain rows and columns, with no table or tall cell among them."""
    is_nested = any(each != table for each in table.css("table"))
    return not is_nested and all(c.attributes["rowspan"] == "1" for c in table.css("[rowspan]"))


def _with_table(text: str, rows: list[list[list[int | None]]]) -> str:
    """`rows` has, for each cell, where each of its tokens stands in the text, if it does."""
    filled = [cell for row in rows for cell in row if cell]
    starts = [cell[0] for cell in filled if cell[0] is not None]
    if len(starts) < len(filled) or sum(sum(map(bool, row)) > 1 for row in rows) < 2:
        return text
    last = max(at for at in filled[-1] if at is not None)
    first, end = text.rfind("\n", 0, starts[0]) + 1, f"{text}\n".index("\n", last)
    pieces = [" ".join(text[at:to].split()) for at, to in pairwise([*starts, end])]
    is_laid_out = text[first:end].count("\t") >= len(filled) - len(rows)
    # What stands before it on its line, such as the marks of a quotation, belongs to no cell.
    is_quoted = text[first : starts[0]].strip()
    if is_laid_out or is_quoted or max(map(len, pieces)) > _LONGEST_CELL:
        return text
    cells = iter(pieces)
    lines = ["\t".join(next(cells) if cell else "" for cell in row) for row in rows if any(row)]
    return text[:first] + "\n".join(lines) + text[end:]


def _spans(text: str, found: list[_Style]) -> Iterator[list[Block]]:
    """The styled spans of each piece of the text, where NUL parts the pieces."""
    start = 0
    for piece in text.split("\0"):
        styled = zip(piece, found[start : start + len(piece)], strict=True)
        yield [
            {"text": "".join(letter for letter, _ in run), **_printed(style)}
            for style, run in groupby(styled, lambda each: each[1])
        ]
        start += len(piece) + 1
