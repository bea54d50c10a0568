"""Each person's features: the table's figures, ratios between them, and what the mail shows."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from reports.metrics import Scores
from screening.frame import Known, words
from screening.people.correspondence import Correspondence, share
from screening.people.roster import Roster
from sources.errors import InputError

_POI = r"(pois?|persons? of interest)"
_MAIL = r"(messages|emails|mails?)"
_SENT = rf"from {_MAIL}|sent {_MAIL}|{_MAIL} sent"
_RECEIVED = rf"to {_MAIL}|received {_MAIL}|{_MAIL} received"
_RATIOS = (
    (rf"to {_POI}", _SENT, "share of messages sent to persons of interest"),
    (rf"from {_POI}", _RECEIVED, "share of messages received from persons of interest"),
    (rf"with {_POI}", _RECEIVED, "share of messages received along with persons of interest"),
    (r"bonus(es)?", r"salary|base pay|wages?", "ratio of bonus to salary"),
    (r"bonus(es)?", r"total (pay|payments|compensation)", "ratio of bonus to total pay"),
    (r"exercised", r"total stock", "share of stock held as exercised options"),
)


@dataclass(frozen=True)
class Features:
    columns: dict[str, Scores]
    """Blank is NaN."""
    traits: frozenset[str]
    linked: frozenset[str]
    """The table's own columns that give away labels, and the ratios made from them."""
    mail: Correspondence | None
    figures: frozenset[str]
    """The features that are the table's own columns of numbers."""

    def given(self, known: Known) -> dict[str, Scores]:
        """Every feature, as it would be if only these labels were known."""
        return self.columns | (self.mail.figures(known) if self.mail else {})

    def matrix(self, known: Known) -> Scores:
        """A blank counts as none: no bonus, no mail."""
        matrix = np.column_stack(list(self.given(known).values()))
        return np.where(np.isfinite(matrix), matrix, 0)

    def unlinked(self) -> "Features":
        columns = {name: each for name, each in self.columns.items() if name not in self.linked}
        return replace(self, columns=columns, linked=frozenset())


def make_features(roster: Roster, ratios: Sequence[str], mail: Correspondence | None) -> Features:
    columns = {words(name): values for name, values in roster.figures.items()}
    linked = {name if name in roster.traits else words(name) for name in roster.linked}

    def matching(pattern: str) -> list[str]:
        return [name for name in map(words, roster.figures) if re.search(rf"\b({pattern})\b", name)]

    pairs = [
        (part, whole, title)
        for above, below, title in _RATIOS
        for part in matching(above)[:1]
        for whole in [name for name in matching(below) if name != part and name not in linked][:1]
    ]
    for ratio in ratios:
        part, _, whole = map(words, ratio.partition("/"))
        if part not in columns or whole not in columns:
            raise InputError(f"--ratio {ratio!r} must name two columns of numbers, as in A/B.")
        pairs.append((part, whole, f"ratio of {part} to {whole}"))
    for part, whole, name in pairs:
        columns[name] = share(columns[part], columns[whole])
        if linked & {part, whole}:
            linked.add(name)
    columns |= roster.traits
    if not columns and not mail:
        raise InputError(f"{roster.frame.path} has no figures to learn from. Add some, or --mail.")
    figures = frozenset(map(words, roster.figures))
    used = frozenset(linked & set(columns))
    return Features(columns, frozenset(roster.traits), used, mail, figures)
