"""What an Outlook item says outside its body: a meeting's time and place, a contact, a flag."""

import re
from collections.abc import Iterator

from sources.outlook.people import one_off_people, sent_by, transport_headers
from sources.outlook.properties import CLASS, END, FIRST_NAMED, NAMED, START, SUBJECT, Item
from sources.text.headers import decode_words, person
from sources.text.words import words

_MAIL = re.compile(r"(?i)$|ipm$|ipm\.(note|post|microsoft mail\.note)\b|report\.")
_TIMES = {
    "Start": (NAMED + 0x820D, NAMED + 0x8104, NAMED + 0x8706, START),
    "End": (NAMED + 0x820E, NAMED + 0x8708, END),
    "Due": (NAMED + 0x8105,),
}
_LABELS = {
    NAMED + 0x8208: "Location",
    NAMED + 0x8232: "Repeats",
    NAMED + 0x8234: "Time zone",
    NAMED + 0x8238: "Attendees",
    NAMED + 0x811F: "Owner",
    NAMED + 0x8121: "Assigned by",
}
_NOTES = {
    0x1001: "Report",
    0x3004: "Comment",
    0x0049: "Original subject",
    0x005A: "Original sender",
    0x0074: "Original recipients",
    0x0073: "Original copies",
    0x0072: "Original blind copies",
    NAMED + 0x8524: "Vote",
    NAMED + 0x8530: "Flag",
    NAMED + 0x853A: "Contacts",
}
_TOPIC, _REPLY_TO, _MEMBERS = 0x0070, 0x004F, (NAMED + 0x8054, NAMED + 0x8055)
# Versions, accounts, address types, form names and copies of the subject.
_TECHNICAL = {NAMED + number for number in (0x8554, 0x8580, 0x8581, 0x85A1, 0x85A4, 0x85D8)}
_TECHNICAL |= {NAMED + number for number in (0x8082, 0x8092, 0x80A2, 0x80B2, 0x80C2, 0x80D2)}
_CONTACT = range(0x3A00, 0x3B00)


def details(item: Item) -> str:
    """The fields of an item that is not an email. Without them, two meetings may look the same."""
    own = item.properties
    if _MAIL.match(own.text(CLASS)):
        return ""
    lines = [
        f"{label}: {time:%Y-%m-%d %H:%M} UTC"
        for label, numbers in _TIMES.items()
        if (time := own.time(*numbers))
    ]
    for number in sorted(own.keys() - _TECHNICAL - _NOTES.keys()):
        is_field = number in _CONTACT or number >= FIRST_NAMED
        if is_field and own.is_text(number) and (text := own.text(number).strip()):
            lines.append(f"{_LABELS[number]}: {text}" if number in _LABELS else text)
    for number in _MEMBERS:
        lines += [person(*each) for each in one_off_people(own.data(number), own.charset)]
    return "\n".join(dict.fromkeys(lines))


def notes(item: Item) -> Iterator[tuple[str, str]]:
    """Labels and texts that any item may have, and that its window does not show with the body."""
    own = item.properties
    yield "Sent by", sent_by(item)
    for number, label in _NOTES.items():
        if (text := own.text(number)) != "Follow up":
            yield label, text
    for name, number in item.user_fields.items():
        # Programs name their own fields like addresses on the web.
        if own.is_text(number) and not re.search("[:/]", name):
            yield "Categories" if name == "Keywords" else name, own.text(number)
    for each in one_off_people(own.data(_REPLY_TO), own.charset):
        yield "Reply to", person(*each)
    # A subject can be changed after the message arrives.
    sent = [decode_words(text) for name, text in transport_headers(item) if name == "Subject"]
    for subject in [own.text(_TOPIC), *sent] if own.text(SUBJECT) else [own.text(_TOPIC)]:
        if not set(words(own.text(SUBJECT))).issuperset(words(subject)):
            yield "Earlier subject", subject
