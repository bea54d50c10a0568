"""Mail headers: telling them from prose, and their words, addresses and ids."""

import binascii
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from typing import Any

from sources.text.charsets import decode
from sources.text.dates import mail_date
from sources.text.garbled import repaired

_HEADER_START = re.compile(r"\s{0,200}+\ufeff?(?:From [^\n]{0,200}\n)?(?=[A-Za-z][\w-]{0,60}:)")
_HEADER_LINE = re.compile(r"([!-9;-~]+) ?:[^\n]*(?:\n[ \t][^\n]*)*\n?")
# A stray line before a message has no mark that could make it the header row of a table.
_JUNK_LINE = re.compile(rb'[^\n",;|\0-\x09\x0e-\x1f]{0,300}\n')
_JUNK_LINES = 8
_LONGEST_HEAD = 65_536
ADDRESS = re.compile(r"(?<![\w.'+=&-])[\w.'+=&-]++@[\w.-]++")
_PEOPLE = ("from", "to", "cc", "bcc")
_EXCHANGE_BCC = "x-ms-exchange-organization-bcc"
# Headers that no field of an Email holds, and their labels in its text.
_NOTED = {"sender": "Sent by", "reply-to": "Reply to", "resent-from": "Resent by"}
_NOTED |= {"comments": "Comment", "keywords": "Categories"}
# Only programs write these headers. The other usual ones also stand in mail pasted as text.
_TECHNICAL = {"mime-version", "content-type", "content-transfer-encoding", "message-id", "received"}
_USUAL = _TECHNICAL | {
    "from",
    "to",
    "cc",
    "subject",
    "date",
    "return-path",
    "delivered-to",
    "x-from",
}
_USUAL_START = re.compile(
    rb"(?i)(?:message-id|received|return-path):.*\n(?:[ \t].*\n)*+(?:date|from|subject|to):"
)
_ENCODED = r"=\?([^?\s*]+)(?:\*[\w-]*)?\?([BbQq])\?([^?]*)\?="
_ENCODED_RUN = re.compile(rf"{_ENCODED}(?:\s*{_ENCODED})*")
_NOT_BASE64 = re.sub(rb"[A-Za-z0-9+/=]", b"", bytes(range(256)))
_PLAIN_LIST = re.compile(r"(?:[\w.'+-]++@[\w.-]++(?:[,;] ?|$))+")
_ADDRESS_TOKEN = re.compile(r'"[^"]{0,500}"|<[^<>]{0,500}>|\([^()]{0,500}\)|[^,;"<(]+|.')


def looks_like_mime(text: str) -> bool:
    """Whether this is a raw message, as opposed to prose or a pasted From/To/Subject block."""
    names = _header_names(text)
    return len(names & _USUAL) >= 2 and not names.isdisjoint(_TECHNICAL) if names else False


def looks_like_message(head: bytes) -> bool:
    """Whether a file with no telling name starts as an email does."""
    if _USUAL_START.match(head):
        return True
    text = decode(head[:_LONGEST_HEAD], "utf-8")
    names = _header_names(text if "\n" in text else text.replace("\r", "\n"))
    return len(names & _USUAL) >= 2 or "subject" in names or bool(junk_before_headers(head))


def junk_before_headers(data: bytes) -> int:
    """How many bytes stand before a message, such as a server's "+OK 812 octets"."""
    position = 0
    for _ in range(_JUNK_LINES):
        if not (line := _JUNK_LINE.match(data, position)):
            break
        position = line.end()
        if looks_like_mime(data[position : position + 16384].decode("latin-1")):
            return position
    return 0


def _header_names(text: str) -> set[str]:
    names = set()
    if start := _HEADER_START.match(text):
        position = start.end()
        while line := _HEADER_LINE.match(text, position, _LONGEST_HEAD):
            names.add(line[1].lower())
            position = line.end()
    return names


def header_fields(headers: dict[str, list[str]]) -> dict[str, Any]:
    """The fields of an Email, from headers under their lower-case names."""

    def first(*names: str) -> list[str]:
        for name in names:
            if values := headers.get(name):
                return values
        return []

    def people(*names: str) -> tuple[str, ...]:
        values = first(*names)
        return tuple([each for value in values for each in addresses(value)]) if values else ()

    raw_date = " ".join("".join(first("date", "sent")[:1]).split())
    date = mail_date(decode_words(raw_date))
    if not date:
        # The last of these was added first, by the server nearest to the sender.
        stamps = [value.rpartition(";")[2] for value in reversed(headers.get("received", []))]
        stamps += first("resent-date", "delivery-date", "x-original-date", "nntp-posting-date")
        for stamp in (" ".join(each.split()) for each in stamps):
            if date := mail_date(stamp):
                raw_date = raw_date or stamp
                break
    return {
        "subject": subject(headers),
        # Exports from Notes and Exchange keep people who had no Internet address under X- names.
        "sender": _sender(", ".join(people("from", "sender", "x-from")), headers),
        "to": people("to", "x-to", "apparently-to") + people("resent-to"),
        "cc": people("cc", "x-cc") + people("resent-cc"),
        "bcc": people("bcc", "x-bcc") + people("resent-bcc", _EXCHANGE_BCC),
        "date": date,
        "raw_date": raw_date,
        "message_id": "".join("".join(first("message-id")[:1]).split()),
        "references": message_ids(" ".join(first("references") + first("in-reply-to"))),
    }


def _sender(shown: str, headers: dict[str, list[str]]) -> str:
    """Exchange names its own people by their place in its directory, and not by an address."""
    if "IMCEAEX-" not in shown and ("@" in shown or "/o=" not in shown.lower()):
        return shown
    others = (value for name in ("x-sender", "return-path") for value in headers.get(name, ()))
    address = ADDRESS.search(" ".join(others)[:1000])
    return person(shown.partition("<")[0], address[0]) if address else shown


def header_notes(headers: dict[str, list[str]]) -> Iterator[tuple[str, str]]:
    """Labels and texts for the people and remarks that no field of an Email holds."""
    if headers.keys().isdisjoint(_NOTED):
        return
    shown = shown_people(headers).lower()
    for name, label in _NOTED.items():
        for value in headers.get(name, ()) if name != "sender" or "list-id" not in headers else ():
            named = ADDRESS.findall(value[:1000].lower())
            if not named or not all(address in shown for address in named):
                yield label, decode_words(value)


def shown_people(headers: dict[str, list[str]]) -> str:
    return decode_words(" ".join([value for name in _PEOPLE for value in headers.get(name, ())]))


def subject(headers: dict[str, list[str]]) -> str:
    return " ".join(repaired(decode_words(" ".join(headers.get("subject", ())))).split())


def message_ids(value: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(re.findall(r"<[^<>\s]+>", value))) if value else ()


def decode_words(value: str) -> str:
    """Decode RFC 2047 words. Neighbours are joined as bytes, since a character may span two."""
    return _ENCODED_RUN.sub(_decode_run, value) if "=?" in value else value


def encoded_words(text: str) -> list[str]:
    return [_decode_run(run) for run in _ENCODED_RUN.finditer(text)]


def _decode_run(run: re.Match[str]) -> str:
    words = groupby(re.findall(_ENCODED, run[0]), key=lambda word: word[0].lower())
    return "".join(
        decode(b"".join(_word_bytes(kind, text.encode()) for _, kind, text in same), charset)
        for charset, same in words
    )


def _word_bytes(kind: str, text: bytes) -> bytes:
    return decode_base64(text) if kind in "Bb" else binascii.a2b_qp(text, header=True)


def decode_base64(data: bytes) -> bytes:
    """Decode it whatever its padding, which programs leave out or repeat after every line."""
    if data.find(b"=", 0, -6) < 0:
        with suppress(binascii.Error):
            return binascii.a2b_base64(data)
    decoded = []
    for run in filter(None, data.translate(None, _NOT_BASE64).split(b"=")):
        # One character left over holds less than a byte.
        decoded.append(binascii.a2b_base64((run[:-1] if len(run) % 4 == 1 else run) + b"=="))
    return b"".join(decoded)


def addresses(value: str) -> tuple[str, ...]:
    """Each person in a list, as written. The strict parsers drop those they cannot parse."""
    if not value:
        return ()
    value = " ".join(value.split())
    if "," not in value and ";" not in value:
        return (decode_words(value),) if value else ()
    if _PLAIN_LIST.fullmatch(value):
        return tuple(value.replace(",", " ").replace(";", " ").split())
    people: list[str] = []
    name: list[str] = []
    entry = ""
    for token in [*_ADDRESS_TOKEN.findall(value), ";"]:
        if token not in ",;":
            entry += token
            continue
        entry = entry.strip()
        if "<" in entry and not entry.startswith(("<", '"')) and name:
            # "Counsel, Outside <counsel@example.org>": the comma was part of the name.
            given, bracket, address = entry.partition("<")
            people += [*name[:-1], f'"{name[-1]}, {given.strip()}" {bracket}{address}']
            name = []
        elif "@" in entry or "<" in entry or token == ";":
            is_name = "@" not in entry and "<" not in entry
            people += (
                [", ".join(filter(None, [*name, entry]))] if is_name else [", ".join(name), entry]
            )
            name = []
        elif entry:
            name.append(entry)
        entry = ""
    return tuple(decode_words(person) for person in people if person)


def person(name: str, address: str) -> str:
    """One entry of an address list."""
    name, address = name.strip("'\" \0"), address.strip(" \0")
    if not name or not address or name == address:
        return address or name
    name = name.replace('"', "'")
    return f'"{name}" <{address}>' if re.search(r"[,;<(@]", name) else f"{name} <{address}>"
