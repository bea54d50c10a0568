"""Puts the head of a review's queue in a better order, by the decided emails that are nearest.

A linear fit has one weight for each topic, whatever else an email is about. In a large collection
the head of the queue is all on the right subject, and what is responsive there differs from one
corner of that subject to the next. Kernel ridge regression can learn each corner by itself. It
costs too much to score a whole matter, so the linear fit chooses the emails that it scores.
"""

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from models.vocabulary import Floats, Integers
from training.features import Features
from training.meaning.encoder import unit
from training.supervised import Examples

_HEAD = 1_000
_MOST_ROWS = 750
"""A larger class is sampled, which bounds the time that a fit takes."""
_BROAD_TOPICS = 32
_TOPICS_SHARE = 1 / 3
"""How much of two emails' likeness rests on their broad topics. The rest is their meaning."""
_OFFSET = 0.3
_PENALTY = 1.3
_LINEAR_IN_TARGET, _LINEAR_IN_SCORE = 0.4, 0.8
"""The kernel learns the labels less a part of the linear score, and so attends to its mistakes."""


def rerank(
    features: Features, scores: Floats, high: Examples, low: Examples, unread: Integers
) -> Floats:
    """The linear `scores`, with the best of `unread` put in a new order among themselves."""
    head = unread
    if len(unread) > _HEAD:
        head = unread[np.argpartition(-scores[unread], _HEAD)[:_HEAD]]
    high_rows, high_worth = high.weighted(_MOST_ROWS)
    low_rows, low_worth = low.weighted(_MOST_ROWS)
    rows = np.concatenate([high_rows, low_rows])
    labels = np.repeat([1.0, 0.0], [len(high_rows), len(low_rows)])
    worth = np.concatenate([high_worth, low_worth * high_worth.sum() / low_worth.sum()])

    examples = _vectors(features, rows)
    duals = _fit(_kernel(examples, examples), labels - _LINEAR_IN_TARGET * scores[rows], worth)
    by_kernel = _kernel(_vectors(features, head), examples) @ duals
    # The linear fit has seen the decisions that the sample leaves out, so it then counts for more.
    sampled = len(rows) / (len(high) + len(low))
    return reordered(scores, head, _LINEAR_IN_SCORE * scores[head] + sampled * by_kernel)


def reordered(scores: Floats, rows: Integers, by: Floats) -> Floats:
    """A copy of `scores` in which `rows` have swapped theirs, so as to be in the order of `by`."""
    swapped = scores.copy()
    swapped[rows[np.argsort(by, kind="stable")]] = np.sort(scores[rows])
    return swapped


def _vectors(features: Features, rows: Integers) -> Floats:
    topics = unit(features.topics[rows, : min(_BROAD_TOPICS, len(features.space.centre))])
    blocks = topics * _TOPICS_SHARE**0.5, features.meaning.rows(rows) * (1 - _TOPICS_SHARE) ** 0.5
    return np.hstack(blocks, dtype=np.float32)


def _kernel(first: Floats, second: Floats) -> Floats:
    """A cubic kernel, which falls quickly from 1 for equal emails to 0 for unrelated ones."""
    likeness: Floats = (first @ second.T + _OFFSET) / (1 + _OFFSET)
    return likeness * likeness * likeness


def _fit(kernel: Floats, target: Floats, worth: Floats) -> Floats:
    """The weight of each example in a ridge regression with a free intercept."""
    kernel[np.diag_indices_from(kernel)] += _PENALTY / worth
    sides = np.column_stack([target, np.ones_like(target)]).astype(np.float32)
    for_target, for_ones = cho_solve(cho_factor(kernel, overwrite_a=True), sides).T
    duals: Floats = for_target - for_ones * for_target.sum() / for_ones.sum()
    return duals
