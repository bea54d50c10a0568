"""Logistic regression and extra trees, averaged, then turned into probabilities."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from reports.metrics import Scores
from screening.people.features import Features
from screening.splits import Split, Verdicts, best_cutoff, stratified

FOLDS = 5
TREES = 40


@dataclass(frozen=True)
class Fit:
    """A row for everyone. A labelled person's comes from the folds that left their label out."""

    scores: Scores
    cutoff: float
    pushes: Scores
    """How far each feature moved the logistic regression's log-odds."""

    def verdicts(self, split: Split) -> Verdicts:
        return Verdicts(self.scores[split.test], self.cutoff)


def fit(features: Features, split: Split, seed: int, repeats: int = 1) -> Fit:
    """Score the test rows by the mean of the folds' models; the folds also give the calibration."""
    known, train = split.known, split.train
    parts, pushes = np.zeros((len(known), 2)), np.zeros(features.matrix(known).shape)
    times = np.zeros((len(known), 1))
    for number, fold in enumerate(stratified(known, FOLDS, FOLDS * repeats, seed)):
        rows = np.append(fold.test, split.test)
        odds, push = _member(features, Split(fold.known, rows), seed + number)
        parts[rows] += odds
        pushes[rows] += push
        times[rows] += 1
    times = np.maximum(times, 1)
    blend = StandardScaler().fit(parts[train] / times[train]).transform(parts / times).mean(axis=1)

    calibration = LogisticRegression().fit(blend[train, None], known[train])
    # With no signal the slope can come out negative, which would turn the ranking upside down.
    slope = max(calibration.coef_[0, 0], 0.01)
    scores = expit(slope * blend + calibration.intercept_[0])
    return Fit(scores, best_cutoff(scores[train]), pushes / times)


def _member(features: Features, split: Split, seed: int) -> tuple[Scores, Scores]:
    raw = features.matrix(split.known)
    # Pay spans powers of ten, and a few very large figures would otherwise decide everything.
    logged = np.sign(raw) * np.log1p(np.abs(raw))
    scaled = StandardScaler().fit(logged[split.train]).transform(logged)
    train, labels, test = scaled[split.train], split.known[split.train], scaled[split.test]
    line = LogisticRegression(C=0.02, class_weight="balanced", max_iter=1000).fit(train, labels)
    trees = ExtraTreesClassifier(
        TREES, min_samples_leaf=3, max_features=0.5, class_weight="balanced", random_state=seed
    ).fit(train, labels)
    votes = logit(trees.predict_proba(test)[:, 1].clip(0.01, 0.99))
    return np.column_stack([line.decision_function(test), votes]), test * line.coef_
