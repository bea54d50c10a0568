"""A sender's HTML, made unable to run, load or hide anything. Call it in an isolated process.

The page is written afresh from the elements and styles that we know, and nh3 checks the result.
"""

import base64
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from html import escape
from urllib.parse import unquote

import css_inline
import nh3
from selectolax.lexbor import LexborHTMLParser, LexborNode

from review.display.bodies import Body, Sanitised
from review.display.page_images import page_image
from review.display.styles import Look, Rules, restyled
from sources.text.headers import decode_base64

_BOXES = {"blockquote", "center", "div", "hr", "p", "pre", "h1", "h2", "h3", "h4", "h5", "h6"}
_BOXES |= {"dd", "dl", "dt", "li", "ol", "ul"}
_BOXES |= {"caption", "table", "tbody", "td", "tfoot", "th", "thead", "tr"}
_SPANS = {"a", "b", "br", "code", "em", "i", "span", "strong", "sub", "sup", "tt", "u"}
_SPANS |= {"del", "ins", "s", "strike"}
_AS_DIV = {"address", "article", "aside", "body", "details", "fieldset", "figcaption", "figure"}
_AS_DIV |= {"footer", "form", "header", "main", "nav", "option", "section", "summary", "textarea"}
NEVER_SHOWN = {"head", "script", "style", "title", "colgroup", "-comment"}
_PLAIN_ATTRIBUTES = {
    "dir": re.compile("ltr|rtl|auto"),
    "colspan": re.compile(r"\d{1,3}"),
    "rowspan": re.compile(r"\d{1,3}"),
    "border": re.compile("[0-3]"),
    "cellpadding": re.compile(r"1?\d"),
    "cellspacing": re.compile(r"1?\d"),
    "start": re.compile(r"\d{1,6}"),
    "type": re.compile("[1aAiI]"),
}
_REVEALED = "color:#000;background-color:#fff;font-size:15px;outline:2px dashed #b42318"
_STAND_IN = "color:#555;background-color:#eee;font-size:12px"
_PICTURE_PIXELS = 2_000_000
_PICTURE_CHARACTERS = 12_000_000
_DEEPEST = 200
"""Browsers flatten what is nested deeper, and margins would push it out of sight."""
_LETTER = re.compile(r"\w")


def sanitised(body: Body) -> Sanitised:
    """A fragment with inline styles, whose pictures are `data:` images that we drew."""
    writer = _Writer(body.pictures)
    written = "".join(piece for part in body.parts for piece in writer.write(part))
    html = nh3.clean(
        written,
        tags={*_BOXES, *_SPANS, "img"},
        attributes={"*": {"style", "title", *_PLAIN_ATTRIBUTES}, "img": {"src", "alt", "width"}},
        url_schemes={"data"},
        url_relative="deny",
        link_rel=None,
    )
    return Sanitised(html, writer.revealed, writer.not_shown)


def parsed(html: str) -> LexborNode | None:
    """The body of a page, with its style sheets written into its elements."""
    # Outlook and Excel strike text out through classes. Linked style sheets are never fetched.
    with suppress(css_inline.InlineError):
        html = css_inline.inline(html, link_tags="remove", keep_uninlined_css="none")
    return LexborHTMLParser(html).body


def starts_a_line(tag: str) -> bool:
    return tag in _BOXES or tag in _AS_DIV or tag == "br"


class _Writer:
    def __init__(self, pictures: Mapping[str, bytes]) -> None:
        self.revealed = False
        self.not_shown = 0
        self._pictures = pictures
        self._drawn: dict[str, str] = {}
        self._room = _PICTURE_CHARACTERS

    def write(self, html: str) -> Iterator[str]:
        root = parsed(html)
        waiting: list[str | tuple[LexborNode, Look, int]] = [(root, Look(), 0)] if root else []
        while waiting:
            if isinstance(entry := waiting.pop(), str):
                yield entry
                continue
            node, look, depth = entry
            tag = node.tag or "-comment"
            attributes = {name: value or "" for name, value in node.attributes.items()}
            if node.is_text_node:
                yield self._text(node.text_content or "", look)
            elif tag == "img":
                yield self._picture(attributes)
            elif tag not in NEVER_SHOWN:
                name = "div" if tag in _AS_DIV else tag if tag in _BOXES | _SPANS else "span"
                rules, inner = restyled(tag, attributes, look, name in _BOXES)
                if depth < _DEEPEST or name == "br":
                    yield _opening(name, attributes, rules)
                    waiting.append("" if name in ("br", "hr") else f"</{name}>")
                    look = inner
                inside = [(child, look, depth + 1) for child in node.iter(include_text=True)]
                waiting += reversed(inside)

    def _text(self, text: str, look: Look) -> str:
        if look.hides_text and _LETTER.search(text):
            self.revealed = True
            return f'<span title="Hidden in the original" style="{_REVEALED}">{escape(text)}</span>'
        return escape(text)

    def _picture(self, attributes: Mapping[str, str]) -> str:
        source, label = attributes.get("src", "").strip(), escape(attributes.get("alt", ""))
        if source not in self._drawn:
            self._drawn[source] = self._draw(source) if self._room > 0 else ""
        if (drawn := self._drawn[source]) and len(drawn) <= self._room:
            self._room -= len(drawn)
            # A picture squeezed to a dot would hide what it shows.
            width = re.fullmatch(r"[2-9]\d|[1-9]\d\d", attributes.get("width", ""))
            sized = f' width="{width[0]}"' if width else ""
            return f'<img src="{drawn}" alt="{label}"{sized}>'
        sides = attributes.get("width"), attributes.get("height")
        # A picture of one pixel on a server only tracks who opens the email.
        if not label and source.startswith("http") and {"0", "1"}.intersection(sides):
            return ""
        self.not_shown += 1
        return f'<span style="{_STAND_IN}">[picture{": " if label else ""}{label}]</span>'

    def _draw(self, source: str) -> str:
        if embedded := re.match(r"(?i)data:[^,]*;base64,", source):
            data = decode_base64(unquote(source[embedded.end() :]).encode())
        else:
            data = self._pictures.get(unquote(source).lower(), b"")
        with suppress(Exception):
            drawing = page_image(data, most_pixels=_PICTURE_PIXELS)
            return f"data:{drawing.media_type};base64,{base64.b64encode(drawing.content).decode()}"
        return ""


def _opening(name: str, attributes: Mapping[str, str], rules: Rules) -> str:
    kept = {
        key: attributes[key]
        for key, rule in _PLAIN_ATTRIBUTES.items()
        if rule.fullmatch(attributes.get(key, ""))
    }
    if name == "a" and "href" in attributes:
        # A link says where it leads, and leads nowhere.
        kept["title"] = attributes["href"][:500]
    if rules:
        kept["style"] = ";".join(f"{key}:{value}" for key, value in rules.items())
    listed = "".join(f' {key}="{escape(value)}"' for key, value in kept.items())
    return f"<{name}{listed}>"
