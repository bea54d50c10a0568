"""Notices what was redacted or withheld in one email when it turns up in another."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from hashlib import sha256

from review.privilege import unpacking
from review.redaction import redactions
from review.redaction.matching import Finder, Match, Phrase, merged
from review.redaction.redactions import FamilyRedactions, Redaction
from review.storage import folding
from review.storage.matter import Matter
from sources.record import Attachment, Email

_PRIVILEGED_QUOTE = 12
"""This many words of a privileged attachment count as a quote. Of any other, half must show."""
_FEWEST_WORDS = 3
"""A withheld attachment with less text than this is recognised by its bytes alone."""
_EMPTY_FILE = sha256(b"").digest()


@dataclass(frozen=True)
class Detector:
    """Looks for a set of redactions in any mail. It is false if there are none to look for."""

    redactions: dict[int, Redaction] = field(default_factory=dict)
    finder: Finder = field(default_factory=Finder)
    """It finds the redacted words, and the text of each withheld attachment."""
    files: dict[bytes, list[Redaction]] = field(default_factory=dict)
    """By a file's digest, the redactions that box or withhold it."""

    def __bool__(self) -> bool:
        return bool(self.redactions)

    def in_email(self, email: Email, digests: list[bytes], own: FamilyRedactions) -> set[int]:
        """The redactions that the family would still show once its `own` have been made."""
        texts, found = texts_of(email), set()
        for attachment, digest in zip(email.attachments, digests, strict=True):
            if not own.withheld(digest):
                texts += [attachment.name, attachment.text]
                found |= {r.number for r in self.files.get(digest, ()) if r not in own.redactions}
        return found | self.in_texts(texts, own)

    def in_texts(self, texts: Iterable[str], own: FamilyRedactions) -> set[int]:
        return {match.phrase.number for text in texts for match in self.uncovered(text, own)}

    def in_file(self, content: bytes) -> set[int]:
        """The redactions that a file shows anywhere in its bytes, or in a file packed inside it."""
        found: set[int] = set()
        try:
            for part in unpacking.parts("", content) if self else ():
                found |= self._of_file(part.data)
                found |= self.in_texts(unpacking.texts(part), FamilyRedactions())
        except unpacking.TooLargeError:
            return set(self.redactions)
        return found

    def files_inside(self, content: bytes) -> set[int]:
        """The redactions of the boxed and withheld files that are packed inside this one."""
        try:
            parts = unpacking.parts("", content) if self.files else ()
            return {n for part in parts if part.data != content for n in self._of_file(part.data)}
        except unpacking.TooLargeError:
            return set(self.redactions)

    def uncovered(self, text: str, own: FamilyRedactions) -> list[Match]:
        """The matches in a text that the family's own redactions leave standing."""
        if not (matches := self.finder.matches(text)):
            return []
        covered = own.finder.passages(text)
        matches = [
            m for m in matches if not any(c.start <= m.start and m.end <= c.end for c in covered)
        ]
        quoted = Counter[int]()
        for phrase in {match.phrase for match in matches if self._words_needed(match.phrase)}:
            for passage in merged(match for match in matches if match.phrase is phrase):
                quoted[phrase.number] += len(folding.words(text[passage.start : passage.end]))
        return [m for m in matches if quoted[m.phrase.number] >= self._words_needed(m.phrase)]

    def _of_file(self, content: bytes) -> set[int]:
        return {each.number for each in self.files.get(sha256(content).digest(), ())}

    def _words_needed(self, phrase: Phrase) -> float:
        """How many words of a withheld attachment make a quote. Redacted words always count."""
        redaction, half = self.redactions[phrase.number], len(phrase.words) / 2
        if redaction.kind != "attachment":
            return 0
        return min(half, _PRIVILEGED_QUOTE) if redaction.reason.is_privilege else half


def detector_for(matter: Matter, among: Iterable[Redaction] | None = None) -> Detector:
    """A detector of these redactions, or of all that are in force."""
    every = {r.number: r for r in (redactions.standing(matter) if among is None else among)}
    phrases = []
    files: dict[bytes, list[Redaction]] = {}
    for each in every.values():
        if each.kind == "text":
            phrases.append(each.phrase)
        elif each.digest != _EMPTY_FILE:
            files.setdefault(each.digest, []).append(each)
        if each.kind == "attachment":
            # The text is looked up each time, since OCR may have added to it.
            sql = "SELECT text FROM attachments WHERE digest = ? ORDER BY length(text) DESC LIMIT 1"
            phrase = Phrase(matter.value(sql, [each.digest]) or "", each.reason.label, each.number)
            if len(phrase.words) >= _FEWEST_WORDS:
                phrases.append(phrase)
    return Detector(every, Finder(phrases), files)


def in_attachment(attachment: Attachment, finder: Finder) -> bool:
    """Whether the words stand in the attachment's name, its text or its bytes."""
    texts = attachment.name, attachment.text
    return any(map(finder.matches, texts)) or in_bytes(attachment.original, finder)


def in_bytes(content: bytes | None, finder: Finder) -> bool:
    """Whether the words stand anywhere in a file, even where no reader has seen them.

    A file that cannot be unpacked whole may hold anything, so it counts as holding them.
    """
    try:
        parts = unpacking.parts("", content) if finder and content else ()
        return any(finder.matches(text) for part in parts for text in unpacking.texts(part))
    except unpacking.TooLargeError:
        return True


def texts_of(email: Email) -> list[str]:
    """All that the email's own pages show, apart from its date and its attachments' names."""
    people = ("; ".join(each) for each in (email.to, email.cc, email.bcc))
    return [email.subject, email.sender, *people, email.text]
