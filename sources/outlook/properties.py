"""Outlook items. PST, .msg and winmail.dat store the same numbered properties ([MS-OXPROPS])."""

import struct
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from sources.content import Content
from sources.documents.html import page_source, shows
from sources.documents.rtf import wrapped_html
from sources.errors import UnreadableError
from sources.outlook import codepages
from sources.outlook.compression import decompressed_rtf
from sources.text.charsets import decode
from sources.text.garbled import looks_garbled

# The types of property. MANY is added to another for a list of such values.
UNICODE, ANSI, BINARY, OBJECT, MANY = 0x1F, 0x1E, 0x102, 0x0D, 0x1000

CLASS, SUBJECT, SENT, RECEIVED, TRANSPORT_HEADERS = 0x001A, 0x0037, 0x0039, 0x0E06, 0x007D
BODY, RTF, HTML, FLAGS = 0x1000, 0x1009, 0x1013, 0x0E07
HAS_ATTACHMENTS = 0x10
"""One of the bits of FLAGS."""
START, END = 0x0060, 0x0061
INTERNET_CODE_PAGE, CODE_PAGE, LOCALE = 0x3FDE, 0x3FFD, 0x3FF1
NAME, DATA, SHORT_NAME, LONG_NAME, METHOD = 0x3001, 0x3701, 0x3704, 0x3707, 0x3705
MEDIA_TYPE, CONTENT_ID, CONTENT_LOCATION, ATTACHMENT_FLAGS = 0x370E, 0x3712, 0x3713, 0x3714
FIRST_NAMED = 0x8000
"""From here on, each file numbers the properties in its own way, and lists what they stand for."""
NAMED = 0x10000
"""Such a property is kept here under this plus the number that Outlook knows it by."""

UNKNOWN_PART = "it has a part that Outlook's format does not describe"

_PUBLIC_STRINGS = bytes.fromhex("2903020000000000c000000000000046")
_SHOWN_IN_BODY = 4
_MOST_JOINED = 1 << 20

Name = int | str | None
"""What a named property stands for: one of Outlook's, a user's field, or another program's."""


class Properties(dict[int, tuple[int, bytes]]):
    """Each property's type and bytes."""

    charset: str | None = None
    """The character set of its 8-bit strings."""

    def data(self, number: int) -> bytes:
        return self.get(number, (0, b""))[1]

    def integer(self, number: int) -> int:
        return int.from_bytes(self.data(number)[:8], "little")

    def is_text(self, number: int) -> bool:
        return self[number][0] in (UNICODE, ANSI)

    def text(self, *numbers: int) -> str:
        """The text of the first of these properties that has any."""
        for kind, data in filter(None, map(self.get, numbers)):
            is_wide = kind == UNICODE
            text = data.decode("utf-16-le", "replace") if is_wide else decode(data, self.charset)
            if text := text.rstrip("\0"):
                return text
        return ""

    def time(self, *numbers: int) -> datetime | None:
        # Outlook writes the year 4501 for no date.
        ticks = next((each for each in map(self.integer, numbers) if 0 < each < 1 << 59), 0)
        start = datetime(1601, 1, 1, tzinfo=UTC)
        return start + timedelta(seconds=ticks // 10_000_000) if ticks else None

    def add_value(self, number: int, kind: int, data: bytes) -> None:
        """The values of a property that has several are joined."""
        if kind & MANY:
            kind &= ~MANY
            if len(self.data(number)) > _MOST_JOINED:
                raise UnreadableError("a property has too many values")
            if kind in (UNICODE, ANSI) and number in self:
                codec = "utf-16-le" if kind == UNICODE else "ascii"
                data = (
                    self.data(number).removesuffix("\0".encode(codec)) + "; ".encode(codec) + data
                )
            elif number in self:
                data = self.data(number) + data
        self[number] = kind, data


@dataclass(slots=True)
class Item:
    properties: Properties = field(default_factory=Properties)
    recipients: list[Properties] = field(default_factory=list)
    attachments: list[tuple[Properties, "Item | None"]] = field(default_factory=list)
    """The properties of each attachment, and its item if it is a message."""
    user_fields: dict[str, int] = field(default_factory=dict)
    """The numbers of the properties that a form or a user made, by their names."""
    _formatted: tuple[str, bytes] | None = None

    def resolve_names(self, names: dict[int, Name]) -> None:
        """Give the named properties numbers that are the same in every file."""
        own = self.properties
        for number in [number for number in own if number in names]:
            value, name = own.pop(number), names[number]
            if isinstance(name, int):
                own[NAMED + name] = value
            elif name:
                own[-number], self.user_fields[name] = value, -number

    def find_charsets(self, inherited: str | None = None) -> None:
        """8-bit strings are in the code page of the writer's Windows, not that of the Internet."""
        own = self.properties
        declared = (
            codepages.of_windows(own.integer(CODE_PAGE)),
            codepages.of_locale(own.integer(LOCALE)),
            codepages.nearest_of_windows(own.integer(INTERNET_CODE_PAGE)),
            inherited,
        )
        sample = b" ".join(own[n][1][:2000] for n in (SUBJECT, BODY) if own.get(n, [0])[0] == ANSI)
        charsets = list(filter(None, declared))
        fitting = (each for each in charsets if not looks_garbled(decode(sample, each)))
        charset = next(fitting, next(iter(charsets), None))
        for each in (own, *self.recipients, *(file for file, _ in self.attachments)):
            each.charset = charset
        for _, message in self.attachments:
            if message:
                message.find_charsets(charset)

    def formatted_body(self, content: Content) -> tuple[str, bytes]:
        """Its HTML, or else its RTF. Outlook often keeps HTML only as wrapped in RTF."""
        if self._formatted is None:
            html, rtf, faults = self._html(), b"", len(content.faults)
            with content.guarded():
                if not html and self.properties.data(RTF):
                    rtf = decompressed_rtf(self.properties.data(RTF))
                    html = wrapped_html(rtf) or ""
            if len(content.faults) > faults:
                return "", b""
            self._formatted = html, b"" if html else rtf
        return self._formatted

    def _html(self) -> str:
        own = self.properties
        kind, data = own.get(HTML, (UNICODE, b""))
        if kind == UNICODE:
            return own.text(HTML)
        charset = codepages.charset(own.integer(INTERNET_CODE_PAGE))
        if charset is None and b"charset=" not in data[:2048].lower():
            charset = own.charset
        return page_source(data.rstrip(b"\0"), charset)


def is_shown(file: Properties, html: str) -> bool:
    """Whether the body shows this attachment. Mail programs give a Content-ID to any."""
    id, location = file.text(CONTENT_ID).strip("<>"), file.text(CONTENT_LOCATION)
    if html:
        return shows(html, id, location)
    return bool(file.integer(ATTACHMENT_FLAGS) & _SHOWN_IN_BODY)


def file_name(file: Properties, message: Item | None) -> str:
    name = file.text(LONG_NAME, SHORT_NAME, NAME)
    if message is None:
        return name
    # It has no bytes of its own, and is kept as a MIME message.
    return f"{name.removesuffix('.msg').removesuffix('.eml') or 'message'}.eml"


def name_of(property_set: bytes, name: int | str) -> Name:
    if isinstance(name, str):
        return name if property_set == _PUBLIC_STRINGS else None
    return name if name >= FIRST_NAMED else None


def named_properties(table: Properties) -> dict[int, Name]:
    """The list of named properties, which a PST and a .msg keep alike ([MS-OXMSG] 2.2.3)."""
    sets, entries, strings = table.data(2), table.data(3), table.data(4)
    names = {}
    for value, packed, index in struct.iter_unpack("<IHH", entries[: len(entries) // 8 * 8]):
        position = (packed >> 1) - 3
        own_set = _PUBLIC_STRINGS if position == -1 else sets[position * 16 : position * 16 + 16]
        name = value
        if packed & 1:
            size = min(int.from_bytes(strings[value : value + 4], "little"), 512)
            name = strings[value + 4 : value + 4 + size].decode("utf-16-le", "replace")
        names[FIRST_NAMED + index] = name_of(own_set, name)
    return names
