"""Exchange's journal wraps each message in a report that lists everyone who received it."""

import re

from sources.content import Content
from sources.text.headers import ADDRESS, addresses

_ENVELOPE = re.compile(r"(?im)^[ \t]*(sender|on-behalf-of|to|cc|bcc|recipients?):[ \t]*(.*)")


def is_journal(headers: dict[str, list[str]]) -> bool:
    marks = headers.get("content-identifier", ())
    return "x-ms-journal-report" in headers or any("ExJournalReport" in mark for mark in marks)


def unwrap_journal(content: Content) -> None:
    """The message takes the place of its report, and gains the recipients that it did not show."""
    envelope = "\n".join(content.texts)
    child = next((each for each in content.children if each.parsed and each.parsed.fields), None)
    if child and (inner := child.parsed):
        content.children = inner.children + [each for each in content.children if each is not child]
        content.fields, content.texts = inner.fields, inner.texts + content.texts
        content.notes |= inner.notes
        content.pictures += inner.pictures
        content.faults += inner.faults
        content.has_logos |= inner.has_logos
    elif _ENVELOPE.search(envelope):
        # The message is a file of another format, or is missing.
        content.fields |= {"sender": "", "to": (), "cc": (), "bcc": ()}
    fields = content.fields
    shown = " ".join([*fields.get("to", ()), *fields.get("cc", ()), *fields.get("bcc", ())])
    known = set(ADDRESS.findall(shown.lower()))
    for label, value in _ENVELOPE.findall(envelope):
        label = label.lower()
        if label in ("sender", "on-behalf-of"):
            fields["sender"] = fields.get("sender") or ", ".join(addresses(value))
        elif (found := ADDRESS.search(value[:1000])) and found[0].lower() not in known:
            known.add(found[0].lower())
            name = label if label in ("to", "cc") else "bcc"
            fields[name] = (*fields.get(name, ()), found[0])
