"""What the history says about a request, as counts that anyone can check."""

from collections.abc import Sequence

import numpy as np

from reports.metrics import Labels
from screening.access.groups import Key, denial_rate, make_groups, tally_others
from screening.access.requests import Requests
from screening.frame import UNKNOWN, words
from screening.splits import Rows

_PHRASES = {
    "for this resource": {"resource"},
    "from this department": {"department", "dept", "deptname"},
    "under this manager": {"manager", "mgr"},
    "with this title": {"title"},
}
_NAMED = 3


def explain(requests: Requests, rows: Rows, flagged: Labels) -> list[str]:
    """For each row: its worst record, its largest clean one unless flagged, and what is new."""
    known = requests.known
    groups = make_groups(requests.codes, known, largest=2)
    # Of two groups with the same record, the narrower is named: it is the one that explains it.
    keys = list(reversed(groups))
    counts = np.array(
        [[each[rows] for each in tally_others(groups[key], known)] for key in keys], np.int32
    )
    denied, decided = counts[:, 0], counts[:, 1]
    rates = denial_rate(denied, decided, known)
    usual = (known[known != UNKNOWN] == 1).mean()
    worst = np.where(denied > 0, rates, 0).argmax(axis=0)
    best = np.where(decided > 0, rates, 1).argmin(axis=0)
    phrases = _phrases(requests.columns)
    about = [_about(key, phrases) for key in keys]
    singles = [place for place, key in enumerate(keys) if len(key) == 1][::-1]

    def reasons(row: int) -> str:
        bad, good = worst[row], best[row]
        cited = (
            [bad]
            if denied[bad, row] and rates[bad, row] > (1 if flagged[row] else 2) * usual
            else []
        )
        if decided[good, row] and good not in cited and not (flagged[row] and cited):
            cited = [good, *cited]
        sentences = [_record(denied[at, row], decided[at, row], about[at]) for at in cited]
        new = [about[at] for at in singles if not decided[at, row]]
        if new:
            sentences.append(f"no other request {' or '.join(new[:3])} is on record")
        return "; ".join(sentences)

    return [reasons(row) for row in range(len(rows))]


def headings(columns: Sequence[str]) -> dict[str, str]:
    """The columns that say most plainly what a request was, each with its heading."""
    found = dict(zip(_phrases(columns), columns, strict=True))
    named = {found[each]: each.split()[-1].capitalize() for each in _PHRASES if each in found}
    return dict(list((named | {c: c for c in columns if c not in named}).items())[:_NAMED])


def _record(denied: int, decided: int, about: str) -> str:
    count, outcome = (denied, "denied") if denied else (decided, "approved")
    if decided == 1:
        return f"1 of 1 request {about} was {outcome}"
    return f"{count:,} of {decided:,} requests {about} {'was' if count == 1 else 'were'} {outcome}"


def _phrases(columns: Sequence[str]) -> list[str]:
    plain = [f"with this {words(name)}" for name in columns]
    usual = [
        next((phrase for phrase, signs in _PHRASES.items() if signs & set(own.split())), own)
        for own in plain
    ]
    return [each if usual.count(each) == 1 else own for each, own in zip(usual, plain, strict=True)]


def _about(key: Key, phrases: Sequence[str]) -> str:
    first, *rest = sorted(phrases[column] for column in key)
    if rest and first.startswith("with this"):
        return f"{first} and {rest[0].removeprefix('with this ')}"
    return " ".join([first, *rest])
