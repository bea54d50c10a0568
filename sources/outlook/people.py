"""An Outlook item's header fields. Properties come first, since many items never had headers."""

from collections.abc import Iterator
from email.parser import HeaderParser
from functools import lru_cache
from typing import Any, NamedTuple

from sources.outlook.properties import (
    NAME,
    RECEIVED,
    SENT,
    START,
    SUBJECT,
    TRANSPORT_HEADERS,
    Item,
    Properties,
)
from sources.text.charsets import decode
from sources.text.headers import ADDRESS, header_fields, message_ids, person
from sources.text.words import words

MESSAGE_ID, REFERENCES, IN_REPLY_TO, RECIPIENT_KIND = 0x1035, 0x1039, 0x1042, 0x0C15


class Role(NamedTuple):
    """The properties that describe one person."""

    name: int
    internet_address: int
    address: int = 0
    entry_id: int = 0
    search_key: int = 0


AUTHOR = Role(0x0042, 0x5D02, 0x0065, 0x0041, 0x003B)
SENDER = Role(0x0C1A, 0x5D01, 0x0C1F, 0x0C19, 0x0C1D)
RECIPIENT = Role(NAME, 0x39FE, 0x3003, 0x0FFF, 0x300B)
# Who made the item, changed it last and received it. These may give an address that others lack.
_CREATOR = Role(0x3FF8, 0x5D0A)
_OTHERS = (_CREATOR, Role(0x3FFA, 0x5D0B), Role(0x40, 0x5D07, 0x76), Role(0x44, 0x5D08, 0x78))
# For each header: the kind of recipient, and the property that lists their names.
_RECIPIENTS = {"to": (1, 0x0E04), "cc": (2, 0x0E03), "bcc": (3, 0x0E02)}
_OTHER_NAMES, _PROXY_ADDRESSES = (0x5FF6, 0x3A20), 0x800F
_BARE_SUBJECT = 0x0E1D
_ONE_OFF = bytes.fromhex("812b1fa4bea310199d6e00dd010f5402")


class _Person(NamedTuple):
    name: str
    address: str

    @property
    def keys(self) -> list[frozenset[str]]:
        """What the person is known by: the address, and the words of the name in any order."""
        found = [frozenset([self.address.casefold()]), frozenset(words(self.name))]
        return [key for key in found if any(key)]


def transport_headers(item: Item) -> list[tuple[str, str]]:
    """The Internet headers that the item arrived with, if it came that way."""
    text = item.properties.text(TRANSPORT_HEADERS)
    text = text.removeprefix("Microsoft Mail Internet Headers Version 2.0").lstrip()
    return _parsed(text)


@lru_cache(maxsize=4)
def _parsed(text: str) -> list[tuple[str, str]]:
    return list(HeaderParser().parsestr(text).raw_items())


def headers_by_name(item: Item) -> dict[str, list[str]]:
    headers: dict[str, list[str]] = {}
    for name, value in transport_headers(item):
        headers.setdefault(name.lower(), []).append(value)
    return headers


def fields(item: Item) -> dict[str, Any]:
    own, headers = item.properties, headers_by_name(item)
    sent = header_fields(headers)
    directory = _directory(item, [sent["sender"], *sent["to"], *sent["cc"], *sent["bcc"]])
    author = next(filter(any, (_person(own, role) for role in (AUTHOR, SENDER))), _Person("", ""))
    subject = own.text(SUBJECT, _BARE_SUBJECT)
    found: dict[str, Any] = {
        # In a PST, two leading characters may give the length of a prefix such as "RE: ".
        "subject": subject[2:] if subject.startswith("\x01") else subject,
        "sender": person(*_resolved(author, directory)),
        "message_id": own.text(MESSAGE_ID),
        "references": message_ids(own.text(REFERENCES) + own.text(IN_REPLY_TO)),
    }
    if "@" not in found["sender"]:
        creator = _person(own, _CREATOR)
        if "@" in sent["sender"]:
            found["sender"] = sent["sender"]
        elif creator.address and not creator.name:
            found["sender"] = person(author.name, creator.address)
    for name, (kind, shown) in _RECIPIENTS.items():
        rows = [row for row in item.recipients if (row.integer(RECIPIENT_KIND) & 3 or 1) == kind]
        listed = [_person(row, RECIPIENT) for row in rows]
        if not listed and not any("@" in each for each in sent[name]):
            listed = [_Person(each.strip(), "") for each in own.text(shown).split(";")]
        found[name] = _merged([_resolved(each, directory) for each in listed], sent[name])
    if (date := own.time(SENT) or sent["date"] or own.time(RECEIVED, START)) and not (
        sent["date"] and "date" in headers
    ):
        found |= {"date": date, "raw_date": date.isoformat()}
    return sent | {name: value for name, value in found.items() if value}


def sent_by(item: Item) -> str:
    """Whoever sent it on behalf of its author."""
    author, sender = (_person(item.properties, role) for role in (AUTHOR, SENDER))
    is_another = any(author) and set(author.keys).isdisjoint(sender.keys)
    return person(*sender) if is_another else ""


def one_off_people(entry_ids: bytes, charset: str | None) -> Iterator[tuple[str, str]]:
    """The name and address in each entry id that spells them out ([MS-OXCDATA] 2.2.5.1)."""
    for entry in entry_ids.split(_ONE_OFF)[1:]:
        is_wide = int.from_bytes(entry[2:4], "little") & 0x8000
        text = entry[4:].decode("utf-16-le", "replace") if is_wide else decode(entry[4:], charset)
        name, _, address, *_ = [*text.split("\0"), "", ""]
        yield name, address


def _person(own: Properties, role: Role) -> _Person:
    name = own.text(role.name, *_OTHER_NAMES) if role is RECIPIENT else own.text(role.name)
    address = own.text(role.internet_address, role.address)
    if "@" in address:
        return _Person(name, address)
    spelled, known = next(one_off_people(own.data(role.entry_id), own.charset), ("", ""))
    hints = [own.text(role.address), known, own.data(role.search_key).decode("latin-1").lower()]
    hints += [own.text(_PROXY_ADDRESSES)] if role is RECIPIENT else []
    internet = ADDRESS.search(" ".join(hints).replace("\0", " ")[:2000])
    return _Person(name or spelled, internet[0] if internet else address or known)


def _written(text: str) -> _Person:
    name, bracket, address = text.rpartition("<")
    if bracket:
        return _Person(name.strip('" '), address.rstrip("> "))
    return _Person("", text) if "@" in text else _Person(text, "")


def _directory(item: Item, written: list[str]) -> dict[frozenset[str], str]:
    """Internet addresses, by the names and Exchange addresses that stand beside them anywhere."""
    roles = [(item.properties, role) for role in (AUTHOR, SENDER, *_OTHERS)]
    roles += [(row, RECIPIENT) for row in item.recipients]
    known = [(_person(own, role), own.text(role.address)) for own, role in roles]
    known += [(_written(each), "") for each in written]
    found: dict[frozenset[str], str] = {}
    for (name, address), other in known:
        if "@" in address:
            for key in _Person(name, other).keys:
                # Two people of one name leave it open which is meant.
                found[key] = address if found.get(key, address).lower() == address.lower() else ""
    return found


def _resolved(one: _Person, directory: dict[frozenset[str], str]) -> _Person:
    if "@" in one.address:
        return one
    return _Person(one.name, next(filter(None, map(directory.get, one.keys)), one.address))


def _merged(listed: list[_Person], written: tuple[str, ...]) -> tuple[str, ...]:
    """Each person once: those of the recipient table, then any whom only the headers name."""
    people: dict[str, str] = {}
    for one in filter(any, listed):
        people.setdefault((one.address or one.name).casefold(), person(*one))
    known = set(words(" ".join(people.values())))
    for text in written:
        one = _written(text)
        if "@" in one.address or not known.issuperset(words(one.name or one.address)):
            people.setdefault((one.address or one.name).casefold(), text)
    return tuple(people.values())
