"""Real mail for benchmarks, and any number of distinct emails made from it.

    uv run python -m tests.support.corpus 100000 mail.mbox     (or .csv, .jsonl)

The real mail is the Enron maildir in MAILSIFT_DATA. A generated email joins the start of one real
body to the end of another, so lengths and words are those of real mail. It also has a reference
number and a made-up word of its own, since a real collection's vocabulary never stops growing.
"""

import json
import os
import random
import re
import sys
import tarfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from email.parser import HeaderParser
from email.utils import format_datetime, parsedate_to_datetime
from functools import cache
from itertools import chain
from pathlib import Path
from string import ascii_lowercase

from sources.record import Email

COLUMNS = ("id", "from", "to", "date", "custodian", "subject", "email", "responsive")
_TOPIC = re.compile(r"california|\bferc\b|\bcaiso\b|\bcpuc\b", re.IGNORECASE)


def data() -> Path:
    if not os.environ.get("MAILSIFT_DATA"):
        sys.exit("Set MAILSIFT_DATA to the folder of benchmark data.")
    return Path(os.environ["MAILSIFT_DATA"])


def archive() -> Path:
    return data() / "corpora" / "enron_maildir.tar.xz"


@cache
def real() -> tuple[Email, ...]:
    """One unlabelled email for each distinct body in the maildir, in a fixed, shuffled order."""
    return tuple(email for email, _ in _filed())


def folders() -> list[list[str]]:
    """The paths of all the copies of each email of `real`."""
    return [paths for _, paths in _filed()]


@cache
def _filed() -> list[tuple[Email, list[str]]]:
    by_body: dict[str, tuple[Email, list[str]]] = {}
    with tarfile.open(archive(), "r|xz") as members:
        for member in members:
            if stream := members.extractfile(member) if member.isfile() else None:
                head, _, body = stream.read().decode("latin-1").replace("\r", "").partition("\n\n")
                if body.strip() and body not in by_body:
                    by_body[body] = _parse(member.name, head, body), []
                if body in by_body:
                    by_body[body][1].append(member.name)
    emails = list(by_body.values())
    random.Random(0).shuffle(emails)
    return emails


def generate(count: int, seed: int = 0, labelled: bool = False) -> Iterator[Email]:
    """Stream `count` distinct emails.

    With `labelled`, those that mention California or its regulators are responsive. That rule gives
    timing runs something to learn, and is no measure of quality.
    """
    pool, chance = real(), random.Random(seed)
    start = datetime(2000, 1, 1, tzinfo=UTC)
    for number in range(count):
        first, second = chance.choice(pool), chance.choice(pool)
        name = f"G{seed}-{number:08}"
        word = "".join(chance.choices(ascii_lowercase, k=8))
        text = f"{_halves(first.text)[0]}\n{_halves(second.text)[1]}\nRef {name} {word}"
        yield replace(
            first,
            id=name,
            text=text,
            date=start + timedelta(minutes=chance.randrange(1_000_000)),
            message_id=f"<{name}@example.com>",
            responsive=bool(_TOPIC.search(text)) if labelled else None,
        )


def write_table(path: Path, emails: Iterable[Email]) -> Path:
    """Write JSON Lines if the name ends in .jsonl, else CSV."""
    rows = map(_row, emails)
    with path.open("w", encoding="utf-8", newline="") as stream:
        if path.suffix == ".jsonl":
            stream.writelines(f"{json.dumps(row)}\n" for row in rows)
        else:
            # The csv module is several times slower on long cells.
            for cells in chain([COLUMNS], (row.values() for row in rows)):
                stream.write(",".join('"' + c.replace('"', '""') + '"' for c in cells) + "\r\n")
    return path


def write_mbox(path: Path, emails: Iterable[Email]) -> Path:
    with path.open("wb") as stream:
        for email in emails:
            escaped = re.sub(rb"\n(>*From )", rb"\n>\1", mime(email))
            stream.write(b"From MAILER-DAEMON Sat Jan  1 00:00:00 2000\n%b\n" % escaped)
    return path


def mime(email: Email) -> bytes:
    """The email as a plain-text .eml file."""
    headers = {
        "Message-ID": email.message_id,
        "Date": format_datetime(email.date) if email.date else "",
        "From": email.sender,
        "To": ",\n ".join(email.to),
        "Subject": email.subject,
        "Content-Type": "text/plain; charset=utf-8",
    }
    head = "".join(f"{name}: {value}\n" for name, value in headers.items() if value)
    return f"{head}\n{email.text}\n".encode()


def _parse(name: str, head: str, body: str) -> Email:
    headers = HeaderParser().parsestr(head)
    return Email(
        id=name,
        text=body,
        subject=" ".join(headers.get("Subject", "").split()),
        sender=headers.get("From", ""),
        to=tuple(headers.get("To", "").replace(",", " ").split()),
        date=parsedate_to_datetime(headers["Date"]) if headers["Date"] else None,
        message_id=headers.get("Message-ID", ""),
        custodian=name.split("/")[1],
    )


def _halves(text: str) -> tuple[str, str]:
    middle = text.rfind(" ", 0, len(text) // 2) + 1
    return text[:middle], text[middle:]


def _row(email: Email) -> dict[str, str]:
    date = email.date.isoformat() if email.date else ""
    label = "" if email.responsive is None else str(int(email.responsive))
    people = (email.sender, "; ".join(email.to))
    values = (email.id, *people, date, email.custodian, email.subject, email.text, label)
    return dict(zip(COLUMNS, values, strict=True))


if __name__ == "__main__":
    target = Path(sys.argv[2])
    write = write_mbox if target.suffix == ".mbox" else write_table
    write(target, generate(int(sys.argv[1]), labelled=True))
