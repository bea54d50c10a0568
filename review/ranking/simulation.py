"""Replays a review against known labels, each seen only once its email is read."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from models.tokens import whole_text
from review.ranking.loop import UNREAD, Loop
from sources.errors import InputError
from sources.record import Email
from training.meaning.encoder import Encoder, encode_all


@dataclass(frozen=True)
class KnownRequest:
    """One of several requests, with the ids of the emails that answer it."""

    text: str
    ids: Collection[str]


def simulate(
    emails: Iterable[Email],
    start_ids: Sequence[str],
    batch: int,
    request: str = "",
    seed: int = 0,
    requests: Sequence[KnownRequest] = (),
    encoder: Encoder | None = None,
    show: Callable[[float], None] = lambda _: None,
) -> Iterator[str]:
    """Yield ids in reading order, `start_ids` first, until every responsive email is read.

    All the mail is encoded first, and `show` is told the share of that which is done.
    """
    emails = list(emails)
    truth = _labels(emails)
    reading = _positions(emails, start_ids)
    numbered = dict(enumerate(requests, 1))
    loop = Loop(emails, request, seed, {number: each.text for number, each in numbered.items()})
    if encoder:
        loop.use_vectors(encode_all(encoder, list(map(whole_text, emails)), show), encoder)
    known = {
        number: np.flatnonzero([email.id in each.ids for email in emails])
        for number, each in numbered.items()
    }
    labels = np.full(len(emails), UNREAD, dtype=np.int8)
    labels[reading] = [truth[position] for position in reading]
    yield from (emails[position].id for position in reading)
    missing = sum(truth) - int((labels == 1).sum())
    while missing:
        answers = {number: rows[labels[rows] != UNREAD] for number, rows in known.items()}
        for position in loop.turn(labels, answers=answers).order[:batch]:
            labels[position] = truth[position]
            missing -= truth[position]
            yield emails[position].id
            if not missing:
                return


def check(emails: Sequence[Email], start_ids: Sequence[str]) -> None:
    """Refuse what `simulate` would, before an encoder is fetched for it."""
    _labels(emails)
    _positions(emails, start_ids)


def effort(emails: Sequence[Email], order: Sequence[str]) -> dict[float, tuple[int, int]]:
    """For 80%, 95% and 100% recall: the emails read, and the non-responsive among them."""
    responsive = {email.id for email in emails if email.responsive}
    places = [read for read, name in enumerate(order, 1) if name in responsive]
    needed = {percent / 100: -(-len(places) * percent // 100) for percent in (80, 95, 100)}
    return {
        share: (places[found - 1], places[found - 1] - found) for share, found in needed.items()
    }


def _labels(emails: Sequence[Email]) -> list[bool]:
    blank = [email.id for email in emails if email.responsive is None]
    if blank:
        raise InputError(
            f"A simulation needs a label on every row, but {len(blank):,} of {len(emails):,} "
            f"have none (the first has id {blank[0]!r})."
        )
    if not any(email.responsive for email in emails):
        raise InputError("No row is labelled responsive, so a simulation has nothing to find.")
    return [bool(email.responsive) for email in emails]


def _positions(emails: Sequence[Email], ids: Sequence[str]) -> list[int]:
    known = {email.id: position for position, email in enumerate(emails)}
    if len(known) < len(emails):
        twice = next(email.id for at, email in enumerate(emails) if known[email.id] != at)
        raise InputError(f"The id {twice!r} is on several rows, so the order would be ambiguous.")
    for name in ids:
        if name not in known:
            raise InputError(f"--start names {name!r}, but no row has that id.")
    return [known[name] for name in dict.fromkeys(ids)]
