"""Logistic regression and extra trees, averaged, then turned into probabilities."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from reports.metrics import Scores
from screening.people.features import Features
from screening.splits import Predictions, Split, best_cutoff, stratified

FOLDS = 5
FOLD_TREES = 30
TREES = 120


@dataclass(frozen=True)
class Fit:
    """A row for everyone. A labelled person's comes from the folds that left their label out."""

    scores: Scores
    cutoff: float
    contributions: Scores
    """How far each feature moved the logistic regression's log-odds."""

    def predictions(self, split: Split) -> Predictions:
        return Predictions(self.scores[split.test], self.cutoff)


def fit(features: Features, split: Split, seed: int, repeats: int = 1) -> Fit:
    """Score the test rows from all training rows, and calibrate on folds of those."""
    known, train = split.known, split.train
    parts, contributions = np.zeros((len(known), 2)), np.zeros(features.matrix(known).shape)
    for number, fold in enumerate(stratified(known, FOLDS, FOLDS * repeats, seed)):
        part, contribution = _fit_both(features, fold, FOLD_TREES, seed + number)
        parts[fold.test] += part / repeats
        contributions[fold.test] += contribution / repeats
    if len(split.test):
        parts[split.test], contributions[split.test] = _fit_both(
            features, split, TREES * repeats, seed
        )
    parts[:, 1] = logit(parts[:, 1].clip(0.01, 0.99))
    blend = StandardScaler().fit(parts[train]).transform(parts).mean(axis=1)

    calibration = LogisticRegression().fit(blend[train, None], known[train])
    # With no signal the slope can come out negative, which would turn the ranking upside down.
    slope = max(calibration.coef_[0, 0], 0.01)
    scores = expit(slope * blend + calibration.intercept_[0])
    return Fit(scores, best_cutoff(scores[train]), contributions)


def _fit_both(features: Features, split: Split, size: int, seed: int) -> tuple[Scores, Scores]:
    """For each test row: the log-odds beside the trees' vote, and each feature's part."""
    raw = features.matrix(split.known)
    # Pay spans powers of ten, and a few very large figures would otherwise decide everything.
    logged = np.sign(raw) * np.log1p(np.abs(raw))
    scaled = StandardScaler().fit(logged[split.train]).transform(logged)
    train, labels, test = scaled[split.train], split.known[split.train], scaled[split.test]
    line = LogisticRegression(C=0.02, class_weight="balanced", max_iter=1000).fit(train, labels)
    trees = ExtraTreesClassifier(
        size, min_samples_leaf=3, max_features=0.5, class_weight="balanced", random_state=seed
    ).fit(train, labels)
    votes = trees.predict_proba(test)[:, 1]
    return np.column_stack([line.decision_function(test), votes]), test * line.coef_
