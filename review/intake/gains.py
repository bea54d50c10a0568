"""What a new reading of an email has, that those who decided on the old one did not see."""

import re
from enum import IntEnum

from review.storage.folding import words
from review.storage.fulltext import BOUNDARY, Entry
from review.storage.rows import Rows

_ROUTING = "Sent by|Reply to|Resent by|Categories|Link"
_PROPERTIES = "Author|Saved by|Changed by|Company|Manager|Title"
_PROPERTY = re.compile(rf"(?m)^(({_ROUTING}|{_PROPERTIES}): .*|([A-Za-z]:\\|\\\\).*\.\w+)$")


class Gain(IntEnum):
    NOTHING = 0
    PROPERTIES = 1
    """A document's author, for example. It may name a lawyer, but is not what the email says."""
    TEXT = 2


def of(old: Entry, new: Rows, is_format_1: bool) -> Gain:
    """Format 1's readers spelled some things in other ways, and that alone is no gain."""
    had, has = old.content_words, new.index_entry.content_words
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
    texts = [new.contents.subject, new.contents.text, *(row.text for row in new.attachments)]
    if any(gained.intersection(words(_PROPERTY.sub("", text))) for text in texts):
        return Gain.TEXT
    names = words(" ".join(row.name for row in new.attachments))
    names_before = old.filename.count(BOUNDARY) + bool(old.filename)
    if len(new.attachments) > names_before and gained & set(names):
        return Gain.TEXT
    return Gain.PROPERTIES if gained else Gain.NOTHING
