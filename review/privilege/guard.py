"""The last guard: it searches the bytes of an email for counsel's names, files and hidden prose."""

import zlib
from collections.abc import Collection
from dataclasses import dataclass, field
from hashlib import sha256

import numpy as np

from review.privilege import hidden, legends, passages, unpacking
from review.privilege.patterns import Finder
from review.storage import copies, store
from review.storage.folding import words
from review.storage.matter import Matter

_CONTEXT = 10


@dataclass
class Found:
    mentions: dict[str, str] = field(default_factory=dict)
    """Each entry of the counsel list that is named, with the place and the words around it."""
    files: set[int] = field(default_factory=set)
    """The hash of every file, at any depth."""
    hidden: list[str] = field(default_factory=list)
    """The folded lines of prose that the email's text does not show."""
    legend: str | None = None
    """A hidden line that calls it privileged, as a label or the name of a folder may."""
    whole: bool = True
    """False if some of it lay past the limits on unpacking."""

    @property
    def hidden_runs(self) -> passages.Runs:
        return passages.Runs(" ".join(self.hidden).split())

    def take(self, other: "Found") -> None:
        self.mentions = other.mentions | self.mentions
        self.files |= other.files
        self.hidden += other.hidden
        self.legend = self.legend or other.legend
        self.whole &= other.whole


def save(matter: Matter, number: int, counsel_version: int, found: Found) -> None:
    """Keep the files and the hidden prose, which are looked up whenever more mail is protected."""
    files = np.array(list(found.files), "<u8").tobytes()
    prose = zlib.compress("\n".join(found.hidden).encode(), level=1)
    matter.run("REPLACE INTO unpacked VALUES (?, ?, ?, ?)", [number, counsel_version, files, prose])


def saved(matter: Matter, number: int) -> Found:
    """What `save` kept. It is empty if the email has changed since."""
    row = matter.run("SELECT hashes, hidden FROM unpacked WHERE email = ?", [number]).fetchone()
    if row is None:
        return Found()
    return Found(
        files=set(np.frombuffer(row["hashes"], "<u8").tolist()),
        hidden=zlib.decompress(row["hidden"]).decode().splitlines(),
    )


class Guard:
    """Serves one counsel list, and searches a file once however many emails carry it."""

    def __init__(self, terms: list[str]) -> None:
        self._finder = Finder(terms)
        self._files: dict[bytes, Found] = {}

    def search(self, matter: Matter, number: int) -> Found:
        found, email = Found(), store.email(matter, number)
        digests = matter.column(
            "SELECT digest FROM attachments WHERE email = ? ORDER BY position", [number]
        )
        for attachment, digest in zip(email.attachments, digests, strict=True):
            if digest not in self._files:
                content = store.file(matter, digest) or b""
                self._files[digest] = self._unpack(attachment.name, content, attachment.text)
            found.take(self._files[digest])
            found.files.add(passages.file_hash(digest))
        if (original := store.without_attachments(matter, number)) is not None:
            shown = f"{email.subject}\n{email.text}"
            found.take(self._unpack("the original", original, shown, skipped=digests))
        # A load file gives these to the other side too.
        held = copies.of(matter, number)
        names = [*copies.custodians(held), *(copy.id for copy in held if copy.id_given)]
        headers = matter.value("SELECT headers FROM contents WHERE email = ?", [number])
        self._find_counsel(found, "its ids, custodians or headers", "\n".join([*names, headers]))
        return found

    def _unpack(self, name: str, data: bytes, shown: str, skipped: Collection[bytes] = ()) -> Found:
        """`shown` is the text that was read from the file, and `skipped` are digests."""
        found, prose = Found(), []
        skip = (lambda file: sha256(file).digest() in skipped) if skipped else None
        try:
            for part in unpacking.parts(name, data, skip):
                found.files.add(passages.file_hash(sha256(part.data).digest()))
                for text in unpacking.texts(part):
                    self._find_counsel(found, part.name, text)
                    prose += hidden.prose(text)
        except unpacking.TooLargeError:
            found.whole = False
        said = words(shown)
        found.hidden = hidden.not_in(said, prose)
        found.legend = legends.in_labels(prose) or legends.in_hidden(found.hidden, said)
        return found

    def _find_counsel(self, found: Found, place: str, text: str) -> None:
        said = words(text)
        for term, places in self._finder.find(said).items():
            around = said[max(0, min(places) - _CONTEXT) : min(places) + _CONTEXT]
            found.mentions.setdefault(term, f"{place}: {' '.join(around)}")
