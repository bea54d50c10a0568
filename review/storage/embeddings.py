"""What the sentence encoder made of each email, and which encoder that was."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from review.storage.matter import Matter

Vectors = NDArray[np.float32]

_ROWS_AT_ONCE = 5_000


@dataclass(frozen=True)
class Encoding:
    encoder: str | None
    """Whose vectors the matter holds. None while it ranks by words alone."""
    encoded: int
    problem: str | None
    """Why the encoder that the matter should have is not running."""
    used: list[str]
    """Every encoder that has had a part in the ranking."""


def encoding(matter: Matter) -> Encoding:
    return Encoding(
        matter.setting("encoded_by", {}).get("name"),
        matter.value("SELECT count(*) FROM meanings"),
        matter.setting("encoder_problem"),
        matter.setting("encoders_used", []),
    )


def maker(matter: Matter) -> str | None:
    """The digest of the encoder whose vectors the matter holds."""
    digest: str | None = matter.setting("encoded_by", {}).get("digest")
    return digest


def adopt(matter: Matter, name: str, digest: str) -> None:
    """Take vectors from this encoder. Another's cannot be compared with them, and are dropped."""
    with matter.writing(durable=False):
        if maker(matter) != digest:
            clear(matter)
            matter.set("encoded_by", {"name": name, "digest": digest})
            matter.set("encoders_used", [*dict.fromkeys([*encoding(matter).used, name])])


def clear(matter: Matter) -> None:
    matter.run("DELETE FROM meanings")
    matter.set("encoded_by", {})


def save(matter: Matter, digest: str, read: Sequence[tuple[int, int]], vectors: Vectors) -> None:
    """`read` is each email's number and revision. One that has since changed is passed over."""
    # A byte for each dimension ranks as well as four do. Only the direction is kept.
    largest = np.abs(vectors).max(1, keepdims=True, initial=1e-9)
    packed = np.round(127 * vectors / largest).astype(np.int8)
    with matter.writing(durable=False):
        if maker(matter) == digest:
            matter.run_many(
                "INSERT OR IGNORE INTO meanings (email, vector) "
                "SELECT number, ?3 FROM emails WHERE number = ?1 AND revision = ?2",
                ((*each, row.tobytes()) for each, row in zip(read, packed, strict=True)),
            )


def has(matter: Matter, number: int) -> bool:
    return bool(matter.value("SELECT 1 FROM meanings WHERE email = ?", [number]))


def last(matter: Matter) -> int:
    return int(matter.value("SELECT coalesce(max(arrival), 0) FROM meanings"))


def blocks(matter: Matter, after: int, until: int) -> Iterator[tuple[NDArray[np.intp], Vectors]]:
    """The numbers and vectors saved between two values of `last`. Call it within a snapshot."""
    found = matter.run(
        "SELECT email, vector FROM meanings WHERE arrival > ? AND arrival <= ?", [after, until]
    )
    while rows := found.fetchmany(_ROWS_AT_ONCE):
        numbers, packed = zip(*rows, strict=True)
        yield np.array(numbers), _unpacked(packed)


def of(matter: Matter, number: int) -> Vectors | None:
    packed = matter.value("SELECT vector FROM meanings WHERE email = ?", [number])
    return None if packed is None else _unpacked([packed])[0]


def _unpacked(packed: Sequence[bytes]) -> Vectors:
    vectors = np.frombuffer(b"".join(packed), np.int8).reshape(len(packed), -1).astype(np.float32)
    vectors /= np.maximum(np.sqrt(np.einsum("ij,ij->i", vectors, vectors)), 1)[:, None]
    return vectors
