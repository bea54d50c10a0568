"""Where a file came from: the id, source and custodian of the emails in it."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from sources.record import Email

# Names that a mail program gives, which say nothing about whose mail it is.
_MAIL_FOLDER = re.compile(
    r"\.?(inbox|outbox|sent|sent[ _](items|mail|messages)|drafts|trash|junk|spam|cur|new"
    r"|deleted[ _](items|messages)"
    r"|all[ _](documents|mail( including spam and trash)?))(\.mbox|\.sbd)?",
    re.IGNORECASE,
)
_WRAPPER = re.compile(
    r"maildir|mbox|e?mails?|mailbox(es)?|archive|outlook|backup|export|takeout|exchange", re.I
)
_SUFFIXES = re.compile(r"(\.(mbox|mbx|pst|ost|zip|tar|tgz|gz|bz2|xz))+$", re.IGNORECASE)


class Origin(NamedTuple):
    id: str
    source: str
    name: str
    custodian: str = ""
    named: bool = False
    """The user named this very file, so what is wrong with it as a table ends the run."""
    depth: int = 0
    """How many archives it lies inside."""
    neighbour: Callable[[str], bytes] | None = None
    """Reads the file at a path that this load file gives. None where that is not allowed."""
    custodian_given: bool = False
    """The user named the custodian of everything that is read."""

    def item(self, position: int | str) -> "Origin":
        """One of the emails in this file."""
        id, source = f"{self.id}#{position}", f"{self.source}#{position}"
        return Origin(id, source, "", self.custodian, custodian_given=self.custodian_given)

    def inside(self, name: str, custodian: str) -> "Origin":
        """A file in this folder or archive."""
        name = clean_name(name)
        base = name.rpartition("/")[2]
        return Origin(
            f"{self.id}/{name}",
            f"{self.source}/{name}",
            base,
            custodian,
            depth=self.depth,
            custodian_given=self.custodian_given,
        )

    def as_mailbox(self, custodian: str | None) -> "Origin":
        """A mailbox is named after its custodian, unless it has a name such as Inbox."""
        own = stem(self.name)
        if own == self.name or _MAIL_FOLDER.fullmatch(own) or is_wrapper(own):
            own = self.custodian or own
        return self._replace(custodian=custodian or own)

    def unreadable(self, reason: str, unlisted: bool = False) -> Email:
        return Email(
            id=self.id,
            text="",
            source=self.source,
            status="unreadable",
            reason=reason,
            custodian=self.custodian,
            unlisted=unlisted,
            custodian_given=self.custodian_given,
        )


def clean_name(name: str) -> str:
    """A file name as valid text. `#` is doubled, since one alone marks a position in a file."""
    return name.encode("utf-8", "backslashreplace").decode().replace("#", "##")


def file_name(origin: Origin) -> str:
    """The file's name as it was before `clean_name`."""
    return origin.name.replace("##", "#")


def suffix_of(name: str) -> str:
    """The end of a file's name, in lower case and with its dot."""
    _, dot, suffix = name.lower().rpartition(".")
    return dot + suffix if dot else ""


def natural_order(name: str) -> tuple[str, str]:
    """A key under which 2 comes before 10."""
    return re.sub("[0-9]+", lambda digits: digits[0].zfill(20), name), name


def stem(name: str) -> str:
    """The name of a mailbox or an archive without its suffixes."""
    return _SUFFIXES.sub("", name)


def is_one_mailbox(folders: Iterable[str]) -> bool:
    """Whether these are the folders of one person's mail, rather than one for each person."""
    return any(map(_MAIL_FOLDER.fullmatch, folders))


def is_wrapper(folder: str) -> bool:
    """Whether this is a name such as "maildir" or "export", which is nobody's."""
    return bool(_WRAPPER.fullmatch(folder))


def top_folder(archive: str, member: str) -> str:
    """The custodian of a file in an archive, which is read as a stream and judged by its path."""
    owner = stem(archive)
    for folder in member.split("/")[:-1]:
        if _MAIL_FOLDER.fullmatch(folder):
            break
        if folder not in ("", ".", "..", owner) and not is_wrapper(folder):
            return folder
    return owner
