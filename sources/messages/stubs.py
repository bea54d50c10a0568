"""Stubs, which programs leave where they took a body or a file out of a message.

Here they are told by their structure, in any language. `stub_notes` tells them by their words.
"""

import re
from collections.abc import Iterator

from sources.content import REMOVED, Child
from sources.files.origin import suffix_of
from sources.files.signatures import is_binary
from sources.messages.parts import Part

ARCHIVED = "a stub for a message that was moved to an archive"
NOT_DOWNLOADED = "only some of the message was downloaded"
DETACHED = f"an attachment is {REMOVED}"
PROTECTED = "encrypted: it only says where a protected message can be read"
INCOMPLETE_HEADER = "X-Mailsift-Incomplete"
"""What a converted message lacks."""
CLASS_HEADER = "X-Outlook-Message-Class"
"""The class of the Outlook item that a message was converted from."""

# The classes that archiving programs give to what they leave in the mailbox.
_STUB_CLASS = re.compile(r"(?i)shortcut|stub|[.-](eas|pammessage|aftermail|archived?\w*)\b")
# Where Exchange and the programs that convert its mail keep an item's class.
_CLASS_HEADERS = (CLASS_HEADER.lower(), "content-class", "x-message-class", "x-mapi-message-class")
_NEVER_TEXT = re.compile(r"\.(gif|jpe?g|png|tiff?|bmp|heic|webp|wav|mp[34g]|mov|avi|wmv|exe)")
_TEXT_FILES = (".txt", ".htm", ".html", ".csv", ".log", ".eml", ".ics", ".vcf", ".xml", ".json")
_EXCUSE = re.compile(
    rb"(?i)not (be )?(found|available|exported|extracted|retrieved|included)|unable to|missing"
    rb"|removed|stripped|deleted|blocked|quarantined|archived|placeholder|unavailable|no such file"
    rb"|error|failed|infected|replaced|\A([a-z]:|\\\\[\w.-]+)\\[^\n]+\s*\Z"
)
_NOTE_NAME = re.compile(
    r"(?i)(deleted|removed|blocked|stripped|infected)[ _-]?(attachment|file)|_removed\."
    r"|(attachment|virus)[ _-]?warning"
)
_SHORTCUT = re.compile(rb"(?i)\[InternetShortcut\]|http-equiv=\W?refresh")
_LONGEST_STAND_IN = 2_000
_TELLING_HEADERS = {
    INCOMPLETE_HEADER.lower(),
    "x-ms-has-attach",
    "x-mozilla-status",
    "content-length",
}
_TELLING_HEADERS |= set(_CLASS_HEADERS)
_PARTLY_DOWNLOADED = 0x0400
_DECLARED_SIZE = re.compile(r'(?i)\bsize="?[1-9]\d{3}')


def in_class(message_class: str) -> list[str]:
    """The reason why an Outlook item of this class is not whole, if there is one."""
    if _STUB_CLASS.search(message_class):
        return [ARCHIVED]
    return [NOT_DOWNLOADED] if message_class.lower().startswith("ipm.remote") else []


def in_headers(message: Part, headers: dict[str, list[str]], has_files: bool) -> Iterator[str]:
    """The reasons why a message is not whole, by its own headers under their lower-case names."""
    if _TELLING_HEADERS.isdisjoint(headers):
        return

    def value(name: str) -> str:
        return headers.get(name, [""])[0].strip().lower()

    if INCOMPLETE_HEADER.lower() in headers:
        yield "some of the item was lost when it was converted"
    for name in _CLASS_HEADERS:
        yield from in_class(value(name))
    if not has_files and promises_files(headers):
        yield DETACHED
    status = re.fullmatch(r"[0-9a-fA-F]{4}", value("x-mozilla-status"))
    length = re.fullmatch(r"[0-9]{1,12}", value("content-length"))
    # Programs change line ends and encodings without correcting the length, but do not halve it.
    is_short = length and int(length[0]) > 2 * len(message.body) + 200
    if is_short or (status and int(status[0], 16) & _PARTLY_DOWNLOADED):
        yield NOT_DOWNLOADED


def promises_files(headers: dict[str, list[str]]) -> bool:
    return headers.get("x-ms-has-attach", [""])[0].strip().lower() == "yes"


def is_detached(part: Part) -> bool:
    """Whether the file was taken out of this part. Mail programs then keep only its headers."""
    headers = part.headers
    if length := headers.get("x-apple-content-length"):
        return not bytes(part.body[:100]).strip() and length[0].strip() != "0"
    if len(part.body) < 3 and _DECLARED_SIZE.search(part.header("content-disposition")):
        return True
    return "x-mozilla-altered" in headers or "x-mozilla-external-attachment-url" in headers


def stands_in(file: Child) -> bool:
    """Whether this is a note about a file, under the name of that file."""
    data, suffix = file.data or b"", suffix_of(file.name)
    if len(data) > _LONGEST_STAND_IN or is_binary(data) or data.startswith((b"{\\rtf", b"%PDF")):
        return False
    is_picture = file.media_type.startswith("image/") and "svg" not in file.media_type
    if (is_picture or _NEVER_TEXT.fullmatch(suffix)) and data.isascii():
        return True
    is_renamed = _NOTE_NAME.search(file.name) or re.search(
        r"\.(docx?|xlsx?|pdf|zip)\.\w+$", file.name
    )
    if is_renamed and _SHORTCUT.search(data):
        return True
    is_other_kind = suffix not in ("", *_TEXT_FILES)
    return bool((is_renamed or is_other_kind) and _EXCUSE.search(data))
