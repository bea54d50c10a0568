"""The last guard: counsel's names anywhere in the bytes of an email, and the files inside it."""

from dataclasses import dataclass, field
from hashlib import sha256

from review.privilege import passages, unpacking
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
    whole: bool = True

    def take(self, other: "Found") -> None:
        self.mentions = other.mentions | self.mentions
        self.files |= other.files
        self.whole &= other.whole


class Guard:
    """For one counsel list. It searches a file once, however many emails carry it."""

    def __init__(self, terms: list[str]) -> None:
        self._finder = Finder(terms) if terms else None
        self._files: dict[bytes, Found] = {}

    def search(self, matter: Matter, number: int) -> Found:
        found, own = Found(), set()
        for digest, name in matter.run(
            "SELECT digest, name FROM attachments WHERE email = ?", [number]
        ).fetchall():
            if digest not in self._files:
                self._files[digest] = self._unpack(name, store.file(matter, digest) or b"")
            found.take(self._files[digest])
            found.files.add(passages.file_hash(digest))
            own.add(digest)
        if (original := store.without_attachments(matter, number)) is not None:
            found.take(self._unpack("the original", original, own))
        # A load file gives these to the other side too.
        held = copies.of(matter, number)
        names = [*copies.custodians(held), *(copy.id for copy in held if copy.id_given)]
        headers = matter.value("SELECT headers FROM contents WHERE email = ?", [number])
        self._look(found, "its ids, custodians or headers", "\n".join([*names, headers]))
        return found

    def _unpack(self, name: str, data: bytes, known: set[bytes] | None = None) -> Found:
        found = Found()
        skip = (lambda file: sha256(file).digest() in known) if known else None
        try:
            for part in unpacking.parts(name, data, skip):
                found.files.add(passages.file_hash(sha256(part.data).digest()))
                for text in unpacking.texts(part) if self._finder else ():
                    self._look(found, part.name, text)
        except unpacking.TooLargeError:
            found.whole = False
        return found

    def _look(self, found: Found, place: str, text: str) -> None:
        said = words(text)
        for term, places in self._finder.find(said).items() if self._finder else ():
            around = said[max(0, min(places) - _CONTEXT) : min(places) + _CONTEXT]
            found.mentions.setdefault(term, f"{place}: {' '.join(around)}")
