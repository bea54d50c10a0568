"""The requests that an email answers, and its tags.

Those given in an open sample are kept under kinds of their own until it ends, so that no count,
search or export can show them.
"""

from collections.abc import Collection
from dataclasses import dataclass

from review.errors import ConflictError
from review.search.scope import IN_SCOPE
from review.storage import log, requests, samples
from review.storage.control_numbers import control_number
from review.storage.matter import Matter


@dataclass(frozen=True)
class Codes:
    requests: list[int]
    tags: list[str]


@dataclass(frozen=True)
class RequestFinds:
    number: int
    text: str
    responsive: int


def of(matter: Matter, number: int) -> Codes:
    """The email's codes. For a sampled email, these are only the ones given since the draw."""
    sampled = samples.holds(matter, number)
    return Codes(
        sorted(map(int, log.codes(matter, number, _kind("request", sampled)))),
        log.codes(matter, number, _kind("tag", sampled)),
    )


def save(
    action: log.Action, number: int, version: int, kind: str, values: Collection[object]
) -> None:
    """Leave the email with only these codes, unless that removes one the reviewer has not seen."""
    matter, wanted = action.matter, [str(value) for value in values]
    kind = _kind(kind, samples.holds(matter, number))
    dropped = set(log.codes(matter, number, kind)) - set(wanted)
    since = "SELECT reviewer, value FROM log WHERE email = ? AND field = ? AND number > ?"
    for reviewer, value in matter.run(since, [number, kind, version]).fetchall():
        if value in dropped:
            raise ConflictError(
                f"{reviewer} gave {control_number(number)} the {kind} “{value}” since you opened "
                "it, so your decision was not saved."
            )
    action.set_codes(number, kind, wanted)


def drop_stray_requests(action: log.Action, number: int) -> None:
    """Only responsive mail answers a request."""
    matter = action.matter
    if sampled := samples.holds(matter, number):
        is_responsive = log.current(matter, number, "code") == "responsive"
    else:
        is_responsive = bool(log.current(matter, number, "responsive"))
    if not is_responsive:
        action.set_codes(number, _kind("request", sampled), [])


def finds(matter: Matter) -> list[RequestFinds]:
    counts = _counts(matter, "request")
    return [
        RequestFinds(number, text, counts.get(str(number), 0))
        for number, text in requests.every(matter).items()
    ]


def without_request(matter: Matter) -> int:
    """The responsive emails that are coded to no numbered request."""
    return int(
        matter.value(
            f"SELECT count(*) FROM emails e WHERE responsive = 1 AND {IN_SCOPE} AND NOT EXISTS "
            "(SELECT 1 FROM codes WHERE email = e.number AND kind = 'request')"
        )
    )


def tag_counts(matter: Matter) -> dict[str, int]:
    return _counts(matter, "tag")


def _counts(matter: Matter, kind: str) -> dict[str, int]:
    rows = matter.run(
        "SELECT value, count(*) FROM codes CROSS JOIN emails e ON e.number = email "
        f"WHERE kind = ? AND {IN_SCOPE} GROUP BY value",
        [kind],
    )
    return dict(map(tuple, rows))


def _kind(kind: str, sampled: bool) -> str:
    return samples.SEALED_KINDS[kind] if sampled else kind
