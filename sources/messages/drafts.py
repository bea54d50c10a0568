"""An email being put together from its parts, whatever format they come from."""

import re
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

from sources import limits
from sources.charsets import unix_lines, valid
from sources.errors import UnreadableError, reason_for
from sources.files.origin import Origin
from sources.options import ReadOptions
from sources.record import Attachment, Email, Status

SCANNED = "scanned, or a picture"

_WORD = re.compile(r"\w+")
_REASONS_SHOWN = 3


@dataclass(slots=True)
class Budget:
    """What one message, with everything inside it, has used of the limits."""

    options: ReadOptions
    parts: int = 0
    unpacked: int = 0
    characters: int = 0
    started: float = field(default_factory=time.monotonic)

    def unpacking(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        for block in blocks:
            self.unpack(len(block))
            yield block

    def unpack(self, size: int) -> None:
        self.unpacked += size
        if self.unpacked > limits.UNPACKED_BYTES:
            raise UnreadableError(
                f"unpacks past the limit of {limits.UNPACKED_BYTES // limits.MB} MB for a message"
            )


@dataclass(slots=True)
class Draft:
    budget: Budget
    depth: int = 0
    fields: dict[str, Any] = field(default_factory=dict)
    """The header fields of the Email."""
    texts: list[str] = field(default_factory=list)
    attachments: list[Attachment] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    has_logos: bool = False

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """Whatever goes wrong with one part becomes a reason, and the rest is still read."""
        try:
            yield
        except Exception as error:
            self.faults.append(reason_for(error))

    def count_part(self) -> None:
        self.budget.parts += 1
        if self.budget.parts > limits.PARTS:
            raise UnreadableError(f"more than the limit of {limits.PARTS:,} attachments")
        self.check_time()

    def check_time(self) -> None:
        if time.monotonic() - self.budget.started > limits.MESSAGE_SECONDS:
            raise UnreadableError(f"past the limit of {limits.MESSAGE_SECONDS} seconds")

    def inner(self) -> "Draft":
        """A draft for a message or a file inside this one."""
        return Draft(self.budget, self.depth + 1)

    def check_depth(self) -> None:
        if self.depth > limits.NESTING:
            raise UnreadableError(f"nested past the limit of {limits.NESTING} levels")

    def add_text(self, text: str) -> None:
        room = max(0, limits.TEXT_CHARACTERS - self.budget.characters)
        if len(text) > room:
            text = text[:room]
            self.faults.append(f"text past the limit of {limits.TEXT_CHARACTERS:,} characters")
        self.budget.characters += len(text)
        if text.count("\ufffd") * 10 > len(text):
            self.faults.append("the text does not fit its character set")
        if text and not text.isspace():
            self.texts.append(valid(unix_lines(text)))

    def add_body(self, text: str) -> None:
        """A body, which may hold ciphertext or whole encoded files."""
        if "-----BEGIN PGP MESSAGE-----" in text:
            text = re.sub(r"(?s)-----BEGIN PGP MESSAGE-----.*?(END PGP MESSAGE-----|\Z)", "", text)
            self.faults.append("encrypted")
        if "ncoding:" in text or "BinHex" in text or ("\nend" in text and "begin " in text):
            from sources.messages.attachments import attach_typed_files

            text = attach_typed_files(self, unix_lines(text))
        self.add_text(text)

    def add_versions(self, versions: list[str]) -> None:
        """Versions of one body, which should say the same and may not."""
        self.add_body(reduce(with_new_lines, versions, ""))

    def merge(self, inner: "Draft") -> None:
        """Take in what a wrapper held."""
        if inner.texts:
            self.texts = [with_new_lines("\n".join(self.texts), "\n".join(inner.texts))]
        self.attachments += inner.attachments
        self.faults += inner.faults

    def attach(self, name: str, inner: "Draft", media_type: str, original: bytes | None) -> None:
        """What was read from a file or an attached message, as one attachment."""
        status, reason = inner._verdict()
        text = "\n".join(
            filter(None, [inner._heading(), *inner.texts, *map(_named, inner.attachments)])
        )
        kept = original if self.budget.options.originals else None
        self.attachments.append(
            Attachment(valid(name), text.strip(), status, reason, media_type, kept)
        )

    def attach_unread(self, name: str, reason: str) -> None:
        self.attachments.append(Attachment(valid(name), "", "unreadable", reason))

    def email(self, origin: Origin, original: bytes | None = None) -> Email:
        status, reason = self._verdict()
        return Email(
            id=origin.id,
            text="\n".join(self.texts).strip(),
            source=origin.source,
            status=status,
            reason=reason,
            custodian=origin.custodian,
            attachments=tuple(self.attachments),
            original=original if self.budget.options.originals else None,
            **self.fields,
        )

    def _verdict(self) -> tuple[Status, str | None]:
        if not (self.faults or self.attachments or self.has_logos):
            return "ok", None
        has_text = bool(self.texts) or any(attachment.text for attachment in self.attachments)
        reasons = list(dict.fromkeys(self.faults))
        if self.has_logos and not has_text:
            reasons.append("the body is only a picture")
        reasons += [
            f"attachment {number}: {attachment.reason}"
            for number, attachment in enumerate(self.attachments, 1)
            if attachment.reason and attachment.reason not in self.faults
        ]
        if not reasons:
            return "ok", None
        if len(reasons) > _REASONS_SHOWN:
            reasons[_REASONS_SHOWN:] = [f"and {len(reasons) - _REASONS_SHOWN:,} more"]
        is_lost = self.faults and not has_text and self.faults != [SCANNED]
        return "unreadable" if is_lost else "partial", "; ".join(reasons)[:500]

    def _heading(self) -> str:
        """An attached message's people count too: a lawyer may appear only there."""
        fields = self.fields
        lines = {
            "From": fields.get("sender"),
            **{name.title(): "; ".join(fields.get(name, ())) for name in ("to", "cc", "bcc")},
            "Date": fields.get("raw_date"),
            "Subject": fields.get("subject"),
        }
        return "".join(f"{name}: {value}\n" for name, value in lines.items() if value)


def with_new_lines(text: str, version: str, also_known: str = "") -> str:
    """The text, and the lines of another version that have words which it lacks."""
    if not (text.strip() or also_known):
        return version
    if not version:
        return text
    known = set(words(f"{text}\n{also_known}"))
    lines = version.splitlines()
    new = [line for line in lines if not known.issuperset(words(line))]
    return "\n".join([text.rstrip(), *new])


def words(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def _named(attachment: Attachment) -> str:
    return f"{attachment.name}\n{attachment.text}"
