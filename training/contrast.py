"""What sets an unread collection apart from known non-responsive mail, and how sure that is.

The contrast is the difference between the two sets' mean topics and meaning. It is that simple so
that its behaviour under pure chance is known, and so that each email can be taken out exactly.
"""

from dataclasses import dataclass

import numpy as np

from models.vocabulary import Floats, Integers

_TILT = 0.3
"""An email's weight in its set's mean is e to the power of this, times its strangeness."""
_MOST_STRANGENESS = 4
_TAIL = 0.15
"""An email is unlike the known mail if no more than this share of that mail scores higher."""
# Past this share, what the collection has and known mail lacks is too much to be responsive mail.
_TRUSTED_EXCESS, _DISTRUSTED_EXCESS = 0.11, 0.135


@dataclass(frozen=True)
class Contrast:
    weights: Floats
    """They are scaled so that chance alone gives scores a standard deviation of 1."""
    evidence: float
    """How many standard errors the difference is past chance."""
    excess: float
    """The share of the collection that is unlike known mail, beyond what chance gives."""
    own_lift: float
    """What an email of the collection gains, on average, from being part of the mean."""

    @property
    def trust(self) -> float:
        """From 1 down to 0 for a collection that differs wholesale, as other custodians' does."""
        return float(np.interp(self.excess, [_TRUSTED_EXCESS, _DISTRUSTED_EXCESS], [1, 0]))


def find_contrast(
    vectors: Floats, strangeness: Floats, non_responsive: Integers, collection: Integers
) -> Contrast:
    """`strangeness` is each email's error, in standard deviations from the average."""
    rows, count = np.concatenate([non_responsive, collection]), len(non_responsive)
    centred = vectors[rows] - vectors[rows].mean(0)
    squares = np.square(centred).sum(1)

    def compare(tilt: float) -> tuple[Floats, Floats, Floats]:
        """Each email's signed part in the difference, the difference, and its score without it."""
        parts = np.exp(tilt * np.clip(strangeness[rows], -_MOST_STRANGENESS, _MOST_STRANGENESS))
        parts[:count] /= -parts[:count].sum()
        parts[count:] /= parts[count:].sum()
        difference = parts @ centred
        return parts, difference, centred @ difference - squares * parts

    # Responsive mail shows most among strange mail, and a change of custodian among the rest.
    parts, difference, left_out = compare(_TILT)
    _, _, among_ordinary = compare(-_TILT)
    unlike = among_ordinary[count:] > np.quantile(among_ordinary[:count], 1 - _TAIL)
    spread = np.linalg.norm(centred.T @ centred / len(rows)) + 1e-12
    chance = spread * np.linalg.norm(parts)
    return Contrast(
        weights=difference / chance,
        evidence=float(parts @ left_out / (np.sqrt(2) * spread * (parts @ parts))),
        excess=float(unlike.mean() - _TAIL),
        own_lift=float((squares * parts)[count:].mean() / chance),
    )
