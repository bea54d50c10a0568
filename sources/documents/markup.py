"""The text of HTML and RTF."""

import re

from sources import limits
from sources.charsets import decode
from sources.content import SCANNED, Content, Picture
from sources.headers import decode_base64
from sources.isolated import isolated

_BLOCKS = (
    "address,article,aside,blockquote,br,caption,center,dd,div,dl,dt,fieldset,figcaption,figure,"
    "footer,form,h1,h2,h3,h4,h5,h6,header,hr,li,main,nav,ol,option,p,pre,section,table,tr,ul"
)
# A mark that survives the folding of white space.
_BREAK = "\x1e"
_MANY_TAGS = 10_000
_META_CHARSET = re.compile(rb"<meta[^>]{0,100}charset=[\"']?([\w-]+)", re.IGNORECASE)
_PICTURE = re.compile(r"<img\b", re.IGNORECASE)
_DATA_PICTURE = re.compile(r"data:image/[\w+.-]+;base64,([\w+/=\s]+)", re.ASCII)
# Left open, these take all the rest of the page for their content.
_SWALLOWING = re.compile(r"<(title|style|script)\b[^<>]{0,300}>", re.IGNORECASE)
_CLOSING = re.compile(r"</(title|style|script)\b", re.IGNORECASE)
_ADDRESS = re.compile(r"<(?=[\w.'+:-]{1,100}@[\w.-]{1,100}>)")
_RTF_DATA = re.compile(r"(?:[0-9a-fA-F]{64,}+\r?\n?){4,}")
# The library skips these groups, though a reader of the document sees them.
_RTF_SHOWN = re.compile(
    r"(?:\\\*)?\\(footnote|annotation|(?:header|footer)[flr]?|shp|shpinst|shpgrp|shptxt)(?![a-zA-Z])"
)


def page_source(data: bytes, charset: str | None) -> str:
    own = _META_CHARSET.search(data, 0, 2048)
    return decode(data, charset or (own[1].decode() if own else None))


def html_text(content: Content, html: str) -> str:
    """The text. The pictures, which are not read, are noted on the content."""
    content.has_logos |= bool(_PICTURE.search(html))
    for found in _DATA_PICTURE.finditer(html):
        content.pictures.append(Picture(decode_base64(found[1].encode()), "inline"))
    # The time to parse grows with the square of the nesting, which only a long page can have.
    if html.count("<") > _MANY_TAGS:
        return isolated(_page_text, html)
    return _page_text(html)


def _page_text(html: str) -> str:
    """Lines break at block tags only, so that a word in two styles stays one word."""
    from selectolax.lexbor import LexborHTMLParser

    closings = {tag[1].lower(): tag.start() for tag in _CLOSING.finditer(html)}

    def if_closed(tag: re.Match[str]) -> str:
        is_closed = closings.get(tag[1].lower(), 0) > tag.start() and not tag[0].endswith("/>")
        return tag[0] if is_closed else ""

    page = LexborHTMLParser(_ADDRESS.sub("&lt;", _SWALLOWING.sub(if_closed, html)))
    page.strip_tags(["script", "style", "head"])
    for node in page.css(_BLOCKS):
        node.insert_before(_BREAK)
        node.insert_after(_BREAK)
    for node in page.css("td,th,img"):
        node.insert_after(" ")
    text = page.root.text() if page.root else ""
    # Soft hyphens and spaces of no width stand inside words.
    text = text.replace("\xad", "").replace("\u200b", "")
    lines = (" ".join(line.split()) for line in text.split(_BREAK))
    return "\n".join(filter(None, lines))


def rtf_text(content: Content, data: bytes, compressed: bool = False) -> str:
    """The text. `compressed` is the form in which Outlook stores a body."""
    text, faults = isolated(_rtf, data, compressed)
    content.faults += faults
    return text


def _rtf(data: bytes, compressed: bool) -> tuple[str, list[str]]:
    from compressed_rtf import decompress
    from striprtf.striprtf import rtf_to_text

    whole = decode(decompress(data) if compressed else data, "cp1252")
    # Pictures are most of the bytes, and the library's search for links is far from linear.
    source = _RTF_DATA.sub("", whole)
    faults = []
    if "\\objdata" in source:
        faults.append("a document embedded in it was not read")
    elif "\\pict" in source and len(whole) - len(source) > 2 * limits.LOGO_BYTES:
        faults.append(SCANNED)
    source = _RTF_SHOWN.sub(r"\\line", source).replace("HYPERLINK", "LINK").rstrip("\0")
    return rtf_to_text(source, errors="replace"), faults  # type: ignore[no-untyped-call]
