"""The features that moved each person's score most, in plain words."""

import numpy as np

from reports import formats
from reports.metrics import Scores
from screening.frame import Known
from screening.people.features import Features
from screening.people.model import Fit

MOST = 3


def explain(features: Features, known: Known, fit: Fit) -> list[str]:
    """What raised a flagged person's score; for anyone else, what moved it most either way."""
    columns = features.given(known)
    names, values = list(columns), list(columns.values())
    ordered = [np.sort(np.nan_to_num(each)) for each in values]

    def reason(person: int, feature: int) -> str:
        name, value = names[feature], values[feature][person]
        if name in features.traits:
            return name if value else " is not ".join(name.rsplit(" is ", 1))
        is_column = name in features.figures
        if np.isnan(value):
            return f'the "{name}" column is blank' if is_column else f"there is no {name}"
        is_share = name.startswith("share of ") and 0 <= value <= 1
        written = formats.percent(value) if is_share else formats.figure(value)
        # A heading such as "other" means nothing as the subject of a sentence.
        subject = f'the "{name}" column shows' if is_column else f"{name} is"
        return f"{subject} {written}{_standing(value, ordered[feature])}"

    def reasons(person: int, contributions: Scores) -> str:
        weights = contributions if fit.scores[person] > fit.cutoff else np.abs(contributions)
        strongest = np.argsort(-weights, kind="stable")[:MOST]
        sides = {
            side: [
                reason(person, feature)
                for feature in strongest
                if sign * contributions[feature] > 0
            ]
            for side, sign in (("Raises the score", 1), ("Lowers the score", -1))
        }
        sentences = [f"{side}: {'; '.join(found)}." for side, found in sides.items() if found]
        return " ".join(sentences) or "Nothing sets this person apart."

    return [
        reasons(person, contributions) for person, contributions in enumerate(fit.contributions)
    ]


def _standing(value: float, ordered: Scores) -> str:
    below = int(np.searchsorted(ordered, value, "left"))
    above = len(ordered) - int(np.searchsorted(ordered, value, "right"))
    side, count = ("above", below) if below >= above else ("below", above)
    return f" ({side} {100 * count // len(ordered)}% of people)"
