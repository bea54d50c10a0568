"""Small invented Outlook files, written from [MS-CFB], [MS-OXMSG] and [MS-OXTNEF].

Properties are {number: value}. A str is stored as Unicode, an `Ansi` as an 8-bit string, bytes as
binary, and an int or a datetime in the stream of fixed sizes.
"""

import struct
from datetime import UTC, datetime
from email.utils import getaddresses

SENT = datetime(2001, 5, 15, 16, 30, tzinfo=UTC)
_SECTOR, _SMALL, _CUTOFF = 512, 64, 4096
_END, _FREE, _FAT = 0xFFFFFFFE, 0xFFFFFFFF, 0xFFFFFFFD


class Ansi(bytes):
    pass


def item(body="See attached.", subject="Schedule", attached=(), properties=(), rows=(), **headers):
    """Takes what `mail_samples.message` does. An attachment is bytes, an item or its properties."""
    people = {"From": "trader@example.com", "To": "desk@example.com", **headers}
    [(name, address)] = getaddresses([people["From"]])
    own = {0x001A: "IPM.Note", 0x0037: subject, 0x1000: body, 0x0039: SENT}
    own |= {0x0C1A: name, 0x0C1F: address, **dict(properties)}
    recipients = list(rows) or [
        {0x0C15: kind, 0x3001: name or address, 0x3003: address}
        for kind, header in enumerate(["To", "Cc", "Bcc"], 1)
        for name, address in getaddresses([people.get(header, "")])
        if address
    ]
    return own, recipients, dict(attached)


def msg(*arguments, named=(), streams=(), **options):
    """A .msg file. `named` gives the numbers that properties 0x8000, 0x8001 ... stand for."""
    entries = b"".join(struct.pack("<IHH", id, 3 << 1, index) for index, id in enumerate(named))
    names = {"__substg1.0_00020102": bytes(16), "__substg1.0_00030102": entries}
    tree = _message(item(*arguments, **options), 32)
    return compound_file(tree | {"__nameid_version1.0": names} | dict(streams))


def compressed(rtf):
    """An RTF body in the uncompressed form of property 0x1009."""
    return struct.pack("<II4sI", len(rtf) + 12, len(rtf), b"MELA", 0) + rtf


def tnef_attribute(level, name, value, kind=6):
    return struct.pack("<BHHI", level, name, kind, len(value)) + value + b"\0\0"


def _message(message, header_size):
    own, recipients, attached = message
    counts = struct.pack("<8x4I", *[len(recipients), len(attached)] * 2)
    tree = _storage(own, counts.ljust(header_size, b"\0"))
    for number, row in enumerate(recipients):
        tree[f"__recip_version1.0_#{number:08X}"] = _storage(row, bytes(8))
    for number, (name, file) in enumerate(attached.items()):
        if isinstance(file, tuple):
            storage = _storage({0x3001: name, 0x3705: 5}, bytes(8))
            storage["__substg1.0_3701000D"] = _message(file, 24)
        else:
            given = file if isinstance(file, dict) else {0x3701: file}
            storage = _storage({0x3707: name, 0x3705: 1} | given, bytes(8))
        tree[f"__attach_version1.0_#{number:08X}"] = storage
    return tree


def _storage(properties, fixed):
    tree = {}
    for number, value in properties.items():
        if isinstance(value, datetime):
            ticks = int((value - datetime(1601, 1, 1, tzinfo=UTC)).total_seconds()) * 10**7
            fixed += struct.pack("<HHIQ", 0x40, number, 6, ticks)
        elif isinstance(value, int):
            fixed += struct.pack("<HHIQ", 0x03, number, 6, value)
        elif value is not None:
            kind = {str: 0x1F, Ansi: 0x1E, bytes: 0x102}[type(value)]
            data = value.encode("utf-16-le") if kind == 0x1F else bytes(value)
            fixed += struct.pack("<HHIQ", kind, number, 6, len(data))
            tree[f"__substg1.0_{number:04X}{kind:04X}"] = data
    return tree | {"__properties_version1.0": fixed}


def compound_file(tree):
    """{name: bytes, or a tree of its own}, in up to 7 MB."""
    large, small, fat, small_fat = bytearray(), bytearray(), [], []

    def store(data, space=large, table=fat, size=_SECTOR):
        first, count = len(table), -(-len(data) // size)
        table += [*range(first + 1, first + count), _END][:count]
        space += data.ljust(count * size, b"\0")
        return first if count else _END

    # Each entry: name, kind, right sibling, first child, first sector, size.
    entries = [["Root Entry", 5, _FREE, _FREE, 0, 0]]

    def add(parent, children):
        link = parent, 3
        for name in sorted(children, key=lambda name: (len(name), name.upper())):
            value, entry = children[name], [name, 1, _FREE, _FREE, 0, 0]
            link[0][link[1]], link = len(entries), (entry, 2)
            entries.append(entry)
            if isinstance(value, dict):
                add(entry, value)
            else:
                where = (small, small_fat, _SMALL) if len(value) < _CUTOFF else ()
                entry[1], entry[4:] = 2, [store(value, *where), len(value)]

    def packed(numbers):
        return struct.pack(f"<{len(numbers)}I", *numbers) + b"\xff" * (-4 * len(numbers) % _SECTOR)

    add(entries[0], tree)
    entries[0][4:] = store(bytes(small)), len(small)
    small_table = store(packed(small_fat)), -(-len(small_fat) // 128)
    directory = store(
        b"".join(
            struct.pack(
                "<64sHBBIII36xIQ", n.encode("utf-16-le"), 2 * len(n) + 2, k, 1, _FREE, *rest
            )
            for n, k, *rest in entries
        )
    )
    tables = range(len(fat), len(fat) + -(-len(fat) // 127))
    header = bytes.fromhex("d0cf11e0a1b11ae1") + struct.pack(
        "<16x5H10x8I",
        0x3E,
        3,
        0xFFFE,
        9,
        6,
        len(tables),
        directory,
        0,
        _CUTOFF,
        *small_table,
        _END,
        0,
    )
    return header + packed(tables)[: 109 * 4] + large + packed(fat + [_FAT] * len(tables))
