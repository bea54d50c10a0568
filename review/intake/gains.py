"""What a new reading of an email has, that those who decided on the old one did not see."""

import re
from enum import IntEnum

from review.intake.arrivals import said
from review.storage.folding import words
from review.storage.fulltext import BOUNDARY
from review.storage.rows import Rows

_ROUTING = "Sent by|Reply to|Resent by|Categories|Link"
_PROPERTIES = "Author|Saved by|Changed by|Company|Manager|Title"
_PROPERTY = re.compile(rf"(?m)^(({_ROUTING}|{_PROPERTIES}): .*|([A-Za-z]:\\|\\\\).*\.\w+)$")


class Gain(IntEnum):
    NOTHING = 0
    PROPERTIES = 1
    """Such as a document's author. They may name a lawyer, but are not what the email says."""
    TEXT = 2


def of(old: tuple[str, ...], new: Rows, is_format_1: bool) -> Gain:
    """`old` is what the index holds. Format 1's readers spelled some things in other ways."""
    had, has = said(old), said(new.words)
    if not (is_format_1 and has - had):
        return Gain.TEXT if has - had else Gain.NOTHING
    lost = " ".join(had - has)
    is_reformatted = any(map(str.isdigit, lost))
    gained = {
        word
        # An attached message is now named NAME.eml.
        for word in has - had - {"eml"}
        # Words that had run together are parted, and a cell's number is written as it is shown.
        if word not in lost and not (is_reformatted and word.isdigit())
    }
    texts = [*new.contents[:1], new.contents[-1], *(row[-1] for row in new.attachments)]
    if any(gained.intersection(words(_PROPERTY.sub("", str(text)))) for text in texts):
        return Gain.TEXT
    names = words(" ".join(str(row[1]) for row in new.attachments))
    if len(new.attachments) > old[-2].count(BOUNDARY) + bool(old[-2]) and gained & set(names):
        return Gain.TEXT
    return Gain.PROPERTIES if gained else Gain.NOTHING
