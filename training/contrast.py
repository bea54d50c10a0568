"""What sets an unread collection apart from known non-responsive mail, and how sure that is.

The contrast is the difference between the two sets' mean topics. It is that simple so that its
behaviour under pure chance is known, and so that each email can be taken out of it exactly.
"""

from dataclasses import dataclass

import numpy as np

from models.vocabulary import Floats, Integers

_TILT = 0.3
"""Strange mail counts for more in both means, since responsive mail is likelier to be there."""

# Past this share, what the collection has and known mail lacks is too much to be responsive mail.
_TRUSTED_EXCESS, _DISTRUSTED_EXCESS = 0.125, 0.16


@dataclass(frozen=True)
class Contrast:
    weights: Floats
    """For the topics, scaled so that chance alone gives scores a standard deviation of 1."""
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
    topics: Floats, strangeness: Floats, known: Integers, collection: Integers
) -> Contrast:
    rows = np.concatenate([known, collection])
    centred = topics[rows] - topics[rows].mean(0)
    tilts = np.split(np.exp(_TILT * np.clip(strangeness[rows], -4, 4)), [len(known)])
    signs = np.concatenate([-tilts[0] / tilts[0].sum(), tilts[1] / tilts[1].sum()])
    difference = signs @ centred
    spread = np.linalg.norm(centred.T @ centred / len(rows)) + 1e-12
    chance = spread * np.linalg.norm(signs)

    own = np.square(centred).sum(1) * signs
    left_out = centred @ difference - own
    of_known, of_collection = np.split(left_out, [len(known)])
    return Contrast(
        weights=difference / chance,
        evidence=float(signs @ left_out / (np.sqrt(2) * spread * (signs @ signs))),
        excess=float((of_collection > np.quantile(of_known, 0.85)).mean() - 0.15),
        own_lift=float(own[len(known) :].mean() / chance),
    )
