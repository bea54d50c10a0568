"""Finds the HTML of a message's body, and the pictures that it shows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from html import escape

from sources import limits
from sources.documents.html import page_source
from sources.errors import UnreadableError
from sources.files.signatures import is_picture
from sources.messages.parts import Part
from sources.text.charsets import decode, valid

HTML_CHARACTERS = 5_000_000
STYLE = (
    "body{margin:0;font:16px/1.45 system-ui,sans-serif;color:#000;background:#fff;"
    "overflow-wrap:break-word}"
    "blockquote{margin:.5em 0;padding-left:.8em;border-left:3px solid #9aa4b2}"
    "a[title]{text-decoration:underline}img{max-width:100%}pre{white-space:pre-wrap}"
    "div,p,table{max-width:100%;box-sizing:border-box}"
)
"""What a sanitised fragment expects of the page around it."""


@dataclass(frozen=True)
class Body:
    parts: Sequence[str]
    """HTML documents, in order. Apple Mail cuts a body wherever it shows an attachment."""
    pictures: Mapping[str, bytes] = field(default_factory=dict)
    """By the address that a page would give, such as `cid:logo`, in lower case."""

    def __post_init__(self) -> None:
        if sum(map(len, self.parts)) > HTML_CHARACTERS:
            raise UnreadableError(f"its HTML passes the limit of {HTML_CHARACTERS:,} characters")


@dataclass(frozen=True)
class Sanitised:
    html: str
    has_revealed_text: bool
    """Some text was hidden by its formatting, and now stands in a dashed box."""
    pictures_not_shown: int
    """They lie on a server, or could not be drawn."""


def html_body(message: bytes) -> Body | None:
    """None if the MIME message has no HTML in its body."""
    if b"\n" not in message:
        # Old Macintosh programs end a line with a carriage return alone.
        message = message.replace(b"\r", b"\n")
    whole = Part(memoryview(message.removeprefix(b"\xef\xbb\xbf").lstrip()))
    others: list[Part] = []
    shown = list(_shown(whole, others, 0))
    if not any(map(_is_html, shown)):
        return None
    pictures: dict[str, bytes] = {}
    for part in others:
        cid, place = (part.header(name) for name in ("content-id", "content-location"))
        names = [f"cid:{cid.strip().strip('<>')}"] * bool(cid) + [place.strip()] * bool(place)
        if names and is_picture(data := part.content()):
            pictures |= dict.fromkeys(map(str.lower, names), data)
    return Body([valid(_as_html(part)) for part in shown], pictures)


def _shown(part: Part, others: list[Part], depth: int) -> Iterator[Part]:
    """The parts that a mail program shows as the body. The rest go into `others`."""
    if not part.media_type.startswith("multipart/"):
        is_file = part.disposition == "attachment" or part.may_have_name
        if part.media_type in ("text/html", "text/plain") and not is_file:
            yield part
        else:
            others.append(part)
    elif depth < 2 * limits.NESTING and len(others) < limits.PARTS:
        inside = [Part(data) for section, data in part.sections() if section == "part"]
        versions = [list(_shown(each, others, depth + 1)) for each in inside[: limits.PARTS]]
        if part.media_type == "multipart/alternative":
            versions = ([each for each in versions if any(map(_is_html, each))] or versions)[-1:]
        yield from (each for version in versions for each in version)


def _is_html(part: Part) -> bool:
    return part.media_type == "text/html"


def _as_html(part: Part) -> str:
    data, charset = part.content(), part.parameter("charset").lower()
    if _is_html(part):
        return page_source(data, charset)
    return f'<div style="white-space:pre-wrap">{escape(decode(data, charset))}</div>'
