"""Notices what was redacted or withheld in one email when it turns up in another."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from hashlib import sha256

from review.privilege import unpacking
from review.redaction import redactions
from review.redaction.matching import Finder, Match, Phrase, merged
from review.redaction.redactions import Redacted, Redaction
from review.storage import folding
from review.storage.matter import Matter
from sources.record import Email

_PRIVILEGED_RUN = 12
"""So many words of a privileged attachment are a quote. Of any other it takes half."""
_FEWEST_WORDS = 3
_NO_FILE = sha256(b"").digest()


@dataclass(frozen=True)
class Detector:
    redactions: dict[int, Redaction] = field(default_factory=dict)
    finder: Finder = field(default_factory=Finder)
    files: dict[bytes, list[Redaction]] = field(default_factory=dict)
    """The boxes on a file and the withholding of it, by its digest."""

    def __bool__(self) -> bool:
        return bool(self.redactions)

    def in_email(self, email: Email, digests: list[bytes], own: Redacted) -> set[int]:
        """The redactions whose words or files the family would show, given its `own`."""
        texts, found = texts_of(email), set()
        for attachment, digest in zip(email.attachments, digests, strict=True):
            if not own.withheld(digest):
                texts += [attachment.name, attachment.text]
                found |= {r.number for r in self.files.get(digest, ()) if r not in own.redactions}
        return found | self.in_texts(texts, own)

    def in_texts(self, texts: Iterable[str], own: Redacted) -> set[int]:
        return {match.phrase.number for text in texts for match in self.uncovered(text, own)}

    def in_file(self, content: bytes, as_text: bool = False) -> set[int]:
        """Those in a file that would leave as it is, in whatever is packed inside it.

        One that leaves redacted, `as_text`, still shows the text of the files inside it.
        """
        found: set[int] = set()
        try:
            for part in unpacking.parts("", content) if self else ():
                if not (as_text and part.data == content):
                    found |= {r.number for r in self.files.get(sha256(part.data).digest(), ())}
                if not as_text:
                    found |= self.in_texts(unpacking.texts(part), Redacted())
        except unpacking.TooLargeError:
            return set(self.redactions)
        return found

    def uncovered(self, text: str, own: Redacted) -> Iterator[Match]:
        if not (matches := self.finder.matches(text)):
            return
        covers, quoted = own.finder.passages(text), Counter[int]()
        matches = [
            m for m in matches if not any(c.start <= m.start and m.end <= c.end for c in covers)
        ]
        for phrase in {match.phrase for match in matches if self._is_file(match.phrase)}:
            for passage in merged(match for match in matches if match.phrase is phrase):
                quoted[phrase.number] += len(folding.words(text[passage.start : passage.end]))
        for match in matches:
            if not self._is_file(phrase := match.phrase) or quoted[phrase.number] >= self._least(
                phrase
            ):
                yield match

    def _is_file(self, phrase: Phrase) -> bool:
        return self.redactions[phrase.number].kind == "attachment"

    def _least(self, phrase: Phrase) -> float:
        half = len(phrase.words) / 2
        return (
            min(half, _PRIVILEGED_RUN)
            if self.redactions[phrase.number].reason.is_privilege
            else half
        )


def detector_for(matter: Matter, watched: Iterable[Redaction] | None = None) -> Detector:
    """Over these redactions, or over all that stand."""
    every = {r.number: r for r in (redactions.standing(matter) if watched is None else watched)}
    phrases = []
    files: dict[bytes, list[Redaction]] = {}
    for each in every.values():
        if each.kind == "text":
            phrases.append(each.phrase)
        elif each.digest != _NO_FILE:
            files.setdefault(each.digest, []).append(each)
        if each.kind == "attachment":
            # Its text as it is now, which OCR may have added to.
            sql = "SELECT text FROM attachments WHERE digest = ? ORDER BY length(text) DESC LIMIT 1"
            phrase = Phrase(matter.value(sql, [each.digest]) or "", each.reason.label, each.number)
            phrases += [phrase] if len(phrase.words) >= _FEWEST_WORDS else []
    return Detector(every, Finder(phrases), files)


def texts_of(email: Email) -> list[str]:
    """All that the email's own pages show, but for its date and its attachments' names."""
    people = ("; ".join(each) for each in (email.to, email.cc, email.bcc))
    return [email.subject, email.sender, *people, email.text]
