"""The notes that programs leave where they took a body or a file out of a message."""

import re
from collections.abc import Iterator
from functools import cache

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

_FILE = r"(attachments?|attachment\(s\)|attached files?|file attachments?|attachment file)"
_MESSAGE = r"(((body|contents?) of (this|the) )?(message|item|e-?mail|mail)( body)?|body)"
_WAS = r"(has|have|was|were|is)( been)?( (automatically|manually|successfully))?"
_GONE = (
    "(removed|stripped|deleted|detached|blocked|quarantined|archived|scrubbed|replaced|dropped"
    "|stubbed)"
)
_LOST = (
    r"(((is|was|are|were) )?(missing|unavailable|not (found|available|included|exported))"
    r"|(could not|cannot) be (found|exported|extracted|retrieved|downloaded))"
)
_NAME = r"( \S{1,100}\.\w{2,5}\W?| \".{1,100}\"| .{1,100}\.\w{2,5}| named \S+| \(size \w+\))"
# A note starts its line: behind a quotation mark, it is about another message. The words in front
# are looked for first, since most mail has none of them and a pattern is many times slower.
_NOTES = [
    (
        ("attach", "scrubbed", "embedded content:", "non-text portions", "quarantined"),
        DETACHED,
        r"attachment converted: |embedded content: \S+: |an? [\w -]{3,50} was scrubbed\.\.\."
        r"|non-text portions of this message|demime [\w.]+ removed|file quarantined\W*$"
        r"|attachment .{1,300} (not found!?|deleted by .{1,100}\]) *$"
        r"|download attachment$|attachments? available until |you deleted an attachment from"
        r"|(this message has had|oe removed access to) .{0,40}attachments"
        r"|.{1,100} with this text message\. the original file"
        r"|(removed|stripped|deleted|detached|archived|blocked|missing) attachments? *:"
        rf"|((the|this|an|your|one or more|all) )?(following |original |\w+/[\w.+-]+ )?{_FILE}"
        rf"({_NAME}| (to|of|in|from) (this|the) {_MESSAGE})? "
        rf"({_WAS} {_GONE}|({_GONE}|{_LOST})(\W*$|:| by ))",
    ),
    (
        ("archive", "stubbed"),
        ARCHIVED,
        rf"((this|the) (original )?{_MESSAGE}( and its attachments?)? {_WAS}|message body) "
        r"(archived|stubbed|moved to (the|an|your) [\w ]{0,30}archive)"
        r"|(click here to )?(view|retrieve|restore|open) (the )?(archived|original) "
        r"(item|message)\b.{0,100}archive|archived by .{0,30}(vault|archiv)",
    ),
    (
        ("downloaded", "truncated", "clipped]", "been transferred", "body "),
        NOT_DOWNLOADED,
        rf"(this |the )?{_MESSAGE} ({_WAS} )?(truncated|clipped)\b|truncated!"
        rf"|(this|the) {_MESSAGE} (has not been|was not|has only been|was only|is only) "
        r"((fully|completely|partially|partly) )?downloaded|this body part will be downloaded"
        r"|only the headers .{0,30}downloaded"
        rf"|(the )?(message body|body of this message) ({_WAS} {_GONE}|{_LOST})\W*$"
        r"|the remainder of this (\S+ )?message has not been transferred",
    ),
    (
        ("secure message", "protected message", "confidential mode"),
        PROTECTED,
        r"(you have received|.{1,150} has sent you) a (secure|protected) message"
        r"|this message was sent with gmail.s confidential mode",
    ),
]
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
_NOTE_BYTES = 1_000
_TELLING = {INCOMPLETE_HEADER.lower(), "x-ms-has-attach", "x-mozilla-status", "content-length"}
_PARTLY_DOWNLOADED = 0x0400
_DECLARED_SIZE = re.compile(r'(?i)\bsize="?[1-9]\d{3}')


def in_text(text: str) -> list[str]:
    text, reasons = text.encode("ascii", "replace").lower().decode(), []
    for needles, reason, pattern in _NOTES:
        for needle in needles:
            if needle in text and any(
                map(_at_line_start(pattern).match, _lines_with(needle, text))
            ):
                reasons.append(reason)
                break
    return reasons


@cache
def _at_line_start(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"[ \t*\[<(=.-]*+(?:(?:warning|error|note): )?(?:{pattern})")


def _lines_with(needle: str, text: str) -> Iterator[str]:
    end = 0
    while (found := text.find(needle, end)) >= 0:
        start, end = text.rfind("\n", 0, found) + 1, text.find("\n", found) + 1 or len(text)
        yield text[start : min(end, start + _NOTE_BYTES)].rstrip()


def in_headers(message: Part, headers: dict[str, list[str]], has_files: bool) -> Iterator[str]:
    """`headers` are the message's own, under their lower-case names."""
    if _TELLING.isdisjoint(headers):
        return

    def value(name: str) -> str:
        return headers.get(name, [""])[0].strip().lower()

    if INCOMPLETE_HEADER.lower() in headers:
        yield "some of the item was lost when it was converted"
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
    """Thunderbird and Apple Mail keep a part's headers, and add one of their own."""
    headers = part.headers
    if length := headers.get("x-apple-content-length"):
        return not bytes(part.body[:100]).strip() and length[0].strip() != "0"
    if len(part.body) < 3 and _DECLARED_SIZE.search(part.header("content-disposition")):
        return True
    return "x-mozilla-altered" in headers or "x-mozilla-external-attachment-url" in headers


def stands_in(file: Child) -> bool:
    """Whether this is a note about a file, under the name of that file."""
    data, suffix = file.data or b"", suffix_of(file.name)
    if len(data) > 2 * _NOTE_BYTES or is_binary(data) or data.startswith((b"{\\rtf", b"%PDF")):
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
