"""Divides emails at random, keeping duplicates together and the classes in proportion."""

import numpy as np

from models.vocabulary import Flags, Floats, Integers

FOLDS = 5


def deal(groups: Integers, labels: Integers, seed: int) -> Integers:
    """A fold for each email."""
    places, _ = _shuffle(groups, labels, seed)
    return places % FOLDS


def hold_out(groups: Integers, labels: Integers, share: float, seed: int) -> Flags:
    """Which emails to keep from training. Each class keeps at least one group to train on."""
    places, totals = _shuffle(groups, labels, seed)
    return places < np.minimum(np.round(share * totals), totals - 1)


def _shuffle(groups: Integers, labels: Integers, seed: int) -> tuple[Integers, Floats]:
    """For each email: its group's place in a shuffle of its class, and their number."""
    _, firsts, group_of = np.unique(groups, return_index=True, return_inverse=True)
    classes = np.full(len(firsts), -1)
    np.maximum.at(classes, group_of, labels)
    # The groups start in order of appearance, so that no other mail can change the outcome.
    shuffled = np.random.default_rng(seed).permutation(np.argsort(firsts))
    places, totals = np.zeros(len(firsts), np.int64), np.zeros(len(firsts))
    for label in np.unique(classes):
        members = shuffled[classes[shuffled] == label]
        places[members], totals[members] = np.arange(len(members)), len(members)
    return places[group_of], totals[group_of]
