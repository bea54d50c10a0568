"""Containers that Mailsift cannot open. They may hold any amount of mail, so none is "not mail"."""

import re

from sources.errors import UnreadableError
from sources.files.streams import File

_MAIL_STORES = (
    ".nsf .ns2 .dxl .olm .olk14message .olk15message .olk14msgsource .olk15msgsource .dbx .edb"
    " .tbb .pmm .hxd .pfc .imm"
)
_ARCHIVES = ".7z .rar .zst .zipx .z01 .001 .cab .arj .lzh .lz4 .sit .sitx .z .ace .pgp .gpg"
_DISK_IMAGES = ".iso .dmg .vhd .vhdx .vmdk .wim .bkf .ad1 .e01 .l01 .ex01 .lx01 .aff4 .ufdr"
_SUFFIXES = frozenset(f"{_MAIL_STORES} {_ARCHIVES} {_DISK_IMAGES}".split())
_SIGNATURES = {
    b"7z\xbc\xaf\x27\x1c": ".7z",
    b"Rar!\x1a\x07": ".rar",
    b"\xcf\xad\x12\xfe": ".dbx",
    b"\x1a\x00\x00\x04\x00\x00": ".nsf",
    b"\x28\xb5\x2f\xfd": ".zst",
    b"MSCF\0\0\0\0": ".cab",
    b"EVF\x09\x0d\x0a": ".e01",
    b"JMF6": "Outlook Express 4",
    b"BABYL OPTIONS:": "Babyl",
}
_SIGNATURE = re.compile(b"|".join(map(re.escape, _SIGNATURES)))
_MMDF = b"\x01\x01\x01\x01\n"
_TECHNICAL_HEADER = re.compile(rb"[\r\n](?:Message-I[Dd]: *<|Received: from |MIME-Version: 1)")
_SENDER_HEADER = re.compile(rb"[\r\n\0]From: [^\r\n]{0,200}@")


def check_content(file: File) -> None:
    """Refuse a container that is known by its first bytes, whatever it is called."""
    head = file.head
    if head.startswith(_MMDF):
        raise UnreadableError("MMDF mailboxes are not supported: convert it to mbox first")
    # Outlook for Mac's archive is a zip in which each message is a file of XML. Unpacked or under
    # another name, it is known by those files.
    is_olm = head.startswith(b"PK") and file.suffix == ".olm"
    if is_olm or (file.suffix == ".xml" and b"<OPFMessageCopy" in head):
        raise _refusal(".olm")
    if found := _SIGNATURE.match(head):
        raise _refusal(_SIGNATURES[found[0]])


def check_name(file: File) -> None:
    if file.suffix in _SUFFIXES:
        raise _refusal(file.suffix)


def check_for_headers(file: File) -> None:
    """Refuse a file of an unknown kind that has mail headers somewhere inside it."""
    if _TECHNICAL_HEADER.search(file.head) and _SENDER_HEADER.search(file.head):
        raise UnreadableError("it holds mail in a form that is not supported: convert it first")


def _refusal(kind: str) -> UnreadableError:
    return UnreadableError(f"{kind} files are not supported: unpack or convert it first")
