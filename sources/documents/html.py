"""HTML. The text is the page as it is shown, and what only its source shows becomes notes."""

import re
from collections.abc import Callable
from functools import partial
from html import unescape
from typing import Any

from sources.content import Budget, Content
from sources.documents.fields import add_target, note_name
from sources.documents.layout import Change, Layout
from sources.documents.strings import names
from sources.options import DEFAULTS
from sources.processes.isolated import isolated
from sources.text.charsets import decode
from sources.text.words import with_new_lines

_BLOCKS = names(
    "address article aside blockquote br button caption center dd details dialog div dl dt fieldset"
    " figcaption figure footer form h1 h2 h3 h4 h5 h6 header hr legend li main nav ol option p pre"
    " section summary table text textarea ul"
)
_KEEP_LINES = {"pre", "textarea", "xmp", "listing", "plaintext"}
_CHANGES: dict[str, Change] = {"s": "deleted", "strike": "deleted", "del": "deleted"}
_CHANGES["ins"] = "inserted"
# The attributes that hold words, and those that hold the target of a link.
_WORD_ATTRIBUTES = {"alt", "title", "placeholder", "label", "summary", "aria-label", "string"}
_LINK_ATTRIBUTES = {"href", "xlink:href", "action", "cite", "originalsrc", "longdesc", "data"}
_META_SETTINGS = re.compile(
    r"(?i)generator|originator|progid|viewport|created|changed|robots|referrer|.*(detect|scheme|x-)"
)
# The time to parse grows with the square of the nesting, which only a long page can have.
_MANY_TAGS, _MANY_CHARACTERS = 10_000, 2_000_000
_END = "\ufdd4"
"""Put after the page, to tell whether the parser reached its end."""

_META_CHARSET = re.compile(rb"<meta[^>]{0,100}charset=[\"']?([\w-]+)", re.IGNORECASE)
# Left open, these take all the rest of the page for their content.
_SWALLOWING = re.compile(r"<(title|style|script)\b[^<>]{0,300}>", re.IGNORECASE)
_CLOSING = re.compile(r"</(title|style|script)\b", re.IGNORECASE)
# The parser keeps what these hold out of the tree, or leaves it unparsed.
_KEPT_APART = re.compile(r"<(/?)(?:template|noframes|noembed|iframe|frameset)\b", re.IGNORECASE)
_ADDRESS = re.compile(r"<(?=[\w.'+:-]{1,100}@[\w.-]{1,100}>)")
_TAG = re.compile(r"<[^<>]*>")
_NAMED_TAG = re.compile(r"</?[A-Za-z][^<>\xa0]*+\xa0[^<>]*+>")
_PASSAGE = re.compile(r"(?i)<(?:p|div|br|body|table|font|span)[\s>]")
_WORDS_IN_MARKUP = re.compile(r"(?i)\s(?:alt|title|string)=(?:\"([^\"<>]*)|'([^'<>]*))")
_UNSHOWN = re.compile(r"(?is)<(style|script)\b.*?(</\1|\Z)")
_FORWARD = re.compile(r"(?i)\s*\d+\s*;\s*url=(.*)")
_SPACE = re.compile(r"\s+")
_SPACES = re.compile(" {2,}")
_STYLE_RULE = re.compile(r"([^{}]*+)\{([^{}]*+)\}|[^{}]++")
_CSS_DATA = re.compile(r"url\(\s*['\"]?(data:[^)'\"]*)", re.IGNORECASE)
_CSS_TEXT = re.compile(r"(?<![\w-])content\s*:\s*(?:\"([^\"]*)|'([^']*))", re.IGNORECASE)
# What Office writes in comments for its own use: styles, and settings such as <w:View>Normal.
_OFFICE_SETTINGS = re.compile(
    r"(?is)<(style|w:WordDocument|o:OfficeDocumentSettings|x:ExcelWorkbook)\b.*?(</\1>|\Z)"
    r"|\A\s*\[(if|endif)[^\]]*\]>?|<!\[endif\]|\A\s*(Start|End)Fragment\s*\Z|\A\?xml.*"
)


def page_source(data: bytes, charset: str | None) -> str:
    """The page as text, in the given character set or else the one that it declares itself."""
    own = _META_CHARSET.search(data, 0, 2048)
    return decode(data, charset or (own[1].decode() if own else None))


def shows(html: str, content_id: str, location: str) -> bool:
    """Whether the page refers to the part with this Content-ID or Content-Location."""
    link = f"cid:{content_id}"
    is_linked = content_id and link in html and re.search(rf"{re.escape(link)}(?![\w.@$-])", html)
    return bool(is_linked or (location and location in html))


def html_text(content: Content, html: str) -> str:
    """The page's text. Its links, pictures and other notes are added to the content."""
    if len(html) < _MANY_CHARACTERS and html.count("<") < _MANY_TAGS:
        return _Page(content).text(html)
    text, found = isolated(_read_isolated, html)
    content.absorb(found)
    return text


def _read_isolated(html: str) -> tuple[str, Content]:
    content = Content(Budget(DEFAULTS))
    return _Page(content).text(html), content


def _safe_to_parse(html: str) -> str:
    """The page without the faults of markup that would make the parser drop text."""
    closings = {tag[1].lower(): tag.start() for tag in _CLOSING.finditer(html)}

    def if_closed(tag: re.Match[str]) -> str:
        is_closed = closings.get(tag[1].lower(), 0) > tag.start() and not tag[0].endswith("/>")
        return tag[0] if is_closed else ""

    if "\xa0" in html:
        # The parser takes a no-break space for a letter of the tag's name.
        html = _NAMED_TAG.sub(lambda tag: tag[0].replace("\xa0", " "), html)
    html = _KEPT_APART.sub(r"<\1div", _ADDRESS.sub("&lt;", _SWALLOWING.sub(if_closed, html)))
    closed = max(html.rfind("-->"), 0)
    return html[:closed] + html[closed:].replace("<!--", " ")


class _Page:
    def __init__(self, content: Content) -> None:
        self._content = content
        self._layout = Layout()
        self._change: Change = None
        self._keeps_lines = self._is_whole = False
        self._struck_classes: set[str] = set()
        self._tables: list[_Table] = [_Table()]

    def text(self, html: str) -> str:
        from selectolax.lexbor import LexborHTMLParser

        html = _safe_to_parse(html)
        page = LexborHTMLParser(html + _END)
        for style in page.css("style"):
            self._read_styles(sheet := style.text())
            if passage := _PASSAGE.search(sheet):
                # It was left open, and the end of a later one closed it.
                self._note_markup(sheet[passage.start() :])
        # Without recursion, since pages nest deeply. An entry is a node, or what closes one.
        waiting: list[Any] = [page.root.parent.child if page.root and page.root.parent else None]
        while waiting:
            if (node := waiting.pop()) is None:
                continue
            if callable(node):
                node()
            else:
                waiting.append(node.next)
                waiting += self._enter(node)
        text = self._layout.finish(self._content)
        if not self._is_whole:
            # A tag or a quote that never closes took the end of the page with it.
            source = unescape(_TAG.sub(" ", _UNSHOWN.sub(" ", html)))
            text = with_new_lines(text, source)
        lines = (line.strip(" ") for line in _SPACES.sub(" ", text).split("\n"))
        return "\n".join(line for line in lines if line.strip("> "))

    def _enter(self, node: Any) -> list[Any]:
        """Start on a node. Returns what is still to do for it, to be taken from the end."""
        tag, layout = node.tag, self._layout
        if tag == "-text":
            text = node.text_content or ""
            if _END in text:
                text, self._is_whole = text.replace(_END, ""), True
            # Soft hyphens and spaces of no width stand inside words.
            text = text.replace("\xad", "").replace("\u200b", "").replace("\u2060", "")
            layout.write(text if self._keeps_lines else _SPACE.sub(" ", text), self._change)
            return []
        if tag == "-comment":
            self._note_markup(_OFFICE_SETTINGS.sub(" ", node.comment_content or ""))
            return []
        if tag == "title":
            self._content.add_note(node.text(), "Title")
        if not node.is_element_node or tag in ("script", "style", "title"):
            return []
        attributes = node.attributes
        closing: list[Any] = []
        if tag in _BLOCKS:
            layout.write("\n")
            closing.append(partial(layout.write, "\n"))
        if attributes:
            self._read_attributes(tag, attributes)
        if close := self._open(tag, attributes):
            closing.append(close)
        change = self._change_of(tag, attributes)
        if change or tag in _KEEP_LINES:
            closing.append(partial(self._set_style, self._change, self._keeps_lines))
            self._set_style(change or self._change, self._keeps_lines or tag in _KEEP_LINES)
        return [*closing, node.child]

    def _set_style(self, change: Change, keeps_lines: bool) -> None:
        self._change, self._keeps_lines = change, keeps_lines

    def _change_of(self, tag: str, attributes: dict[str, str | None]) -> Change:
        classes = (attributes.get("class") or "").split() if self._struck_classes else ()
        is_struck = "line-through" in (attributes.get("style") or "").lower()
        if is_struck or not self._struck_classes.isdisjoint(classes):
            return "deleted"
        return None if self._change else _CHANGES.get(tag)

    def _open(self, tag: str, attributes: dict[str, str | None]) -> Callable[[], object] | None:
        layout, table = self._layout, self._tables[-1]
        if tag == "img":
            self._content.has_logos = True
            layout.write(" ")
        elif tag == "blockquote":
            return partial(layout.quote, layout.position())
        elif tag == "table":
            self._tables.append(_Table())
            return self._tables.pop
        elif tag == "tr":
            table.row, table.column = table.row + 1, 0
            layout.start_row()
            return layout.end_row
        elif tag in ("td", "th"):
            columns, rows = (_span(attributes.get(name)) for name in ("colspan", "rowspan"))
            for _ in range(table.place(columns, rows)):
                layout.end_cell()
            return partial(layout.end_cell, columns)
        return None

    def _read_attributes(self, tag: str, attributes: dict[str, str | None]) -> None:
        content = self._content
        for name, value in attributes.items():
            if not value:
                continue
            if value.startswith("data:") or (
                name in _LINK_ATTRIBUTES and tag not in ("link", "base")
            ):
                add_target(content, value)
            elif name == "style" and "data:" in value:
                self._read_styles(value)
            elif name == "value" and tag == "input":
                self._layout.write(f" {value} ")
            elif name == "srcdoc":
                content.add_unpacked("frame.html", value.encode(errors="replace"))
            elif name in _WORD_ATTRIBUTES:
                content.add_note(value)
            elif name == "content" and (label := attributes.get("name")):
                content.add_note("" if _META_SETTINGS.match(label) else value, label.capitalize())
            elif name == "content" and (forward := _FORWARD.match(value)):
                add_target(content, forward[1])
            elif name == "src" and tag in ("div", "frame", "embed"):
                add_target(content, value)
            elif name == "name" and tag == "a":
                note_name(content, value)
            elif ">" in value:
                # A quote that closes late takes part of the page into the value.
                self._note_markup(value)

    def _read_styles(self, sheet: str) -> None:
        for target in _CSS_DATA.findall(sheet):
            add_target(self._content, target)
        for texts in _CSS_TEXT.findall(sheet):
            self._content.add_note("".join(texts))
        for selectors, rule in _STYLE_RULE.findall(sheet) if "line-through" in sheet else ():
            if "line-through" in rule:
                self._struck_classes.update(re.findall(r"\.([\w-]+)\s*(?:,|\Z)", selectors))

    def _note_markup(self, markup: str) -> None:
        """Note the words and links in HTML that the parser did not take for HTML."""
        for target in re.findall(r"(?i)\bhref=[\"']([^\"'<>]*)|(data:image/[^\"'<>)]*)", markup):
            add_target(self._content, unescape("".join(target)))
        # Word keeps a watermark's words in an attribute, inside a comment.
        for words in _WORDS_IN_MARKUP.findall(markup):
            self._content.add_note(unescape("".join(words)))
        self._content.add_note(unescape(_TAG.sub(" ", markup)))


class _Table:
    """Follows the cells that reach down from a row above, which leave a gap in those below."""

    def __init__(self) -> None:
        self.row = self.column = 0
        self._last_rows: dict[int, int] = {}

    def place(self, columns: int, rows: int) -> int:
        """How many columns the next cell has to pass over."""
        start = self.column
        while self._last_rows.get(self.column, -1) >= self.row:
            self.column += 1
        if rows > 1:
            for column in range(self.column, self.column + columns):
                self._last_rows[column] = self.row + rows - 1
        passed, self.column = self.column - start, self.column + columns
        return passed


def _span(value: str | None) -> int:
    """How many columns or rows a cell covers, by its colspan or rowspan."""
    return max(1, int(value)) if value and value.isdecimal() and len(value) < 3 else 1
