"""Fits one whole model to a set of emails: the autoencoder, the ranker and both limits."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from models.card import ModelCard
from models.model import Model
from models.vocabulary import Floats, Integers, Vocabulary
from training import calibration
from training.corpus import NON_RESPONSIVE, RESPONSIVE, UNLABELLED, Corpus
from training.features import build_features
from training.outliers import Outliers, fit_outliers, unseen_errors
from training.ranking import Ranked, fit_ranker
from training.settings import Settings
from training.splitting import FOLDS

FEWEST_EMAILS = 10


@dataclass(frozen=True)
class Fitted:
    model: Model
    columns: Integers
    """The corpus's columns that the model knows, in the model's order."""


@dataclass
class Progress:
    show: Callable[[float], None]
    scale: float
    done: float = 0

    def part(self, size: float) -> Callable[[float], None]:
        """A function to call with shares of a step that is `size` of one fit."""

        def advance(share: float) -> None:
            self.done += share * size * self.scale
            self.show(self.done)

        return advance


def ordinary_rows(corpus: Corpus, rows: Integers, labels: Integers, whole: Integers) -> Integers:
    """The rows that may teach what is normal: non-responsive, read whole and not empty."""
    has_words = np.diff(corpus.matrix.indptr)[rows] > 0
    ordinary: Integers = rows[(labels[rows] == NON_RESPONSIVE) & (whole[rows] > 0) & has_words]
    return ordinary


def too_few(corpus: Corpus, ordinary: Integers) -> str | None:
    distinct = len(np.unique(corpus.groups[ordinary]))
    if len(ordinary) >= FEWEST_EMAILS and distinct >= FOLDS:
        return None
    return (
        f"Too few non-responsive emails to train on: {len(ordinary)} with readable text, "
        f"{distinct} of them different. Training needs at least {FEWEST_EMAILS}, {FOLDS} of them "
        "different. Label rows 0 in a `responsive` column, or give --non-responsive."
    )


def fit_model(
    corpus: Corpus,
    rows: Integers,
    labels: Integers,
    whole: Integers,
    settings: Settings,
    progress: Progress,
) -> Fitted:
    ordinary = ordinary_rows(corpus, rows, labels, whole)
    responsive, unlabelled = rows[labels[rows] == RESPONSIVE], rows[labels[rows] == UNLABELLED]
    ranks = settings.preset != "classic" and (len(rows) > len(ordinary) or bool(settings.request))
    threshold = settings.fixed_threshold
    cross_fits = ranks or threshold is None

    outliers = fit_outliers(corpus, ordinary, settings, progress.part(0.2 if cross_fits else 0.9))
    ranked, columns = None, outliers.columns
    if cross_fits:
        errors = unseen_errors(corpus, ordinary, settings, progress.part(0.7))
        if threshold is None:
            threshold = calibration.limit_for_false_positives(
                errors[~np.isnan(errors)], settings.rate
            )
    assert threshold is not None
    cutoff = threshold
    rule: Literal["threshold", "false-positive-rate", "recall"] = "threshold"
    if ranks:
        # A collection often includes the labelled mail, which must not count as unlabelled too.
        labelled = corpus.groups[np.concatenate([ordinary, responsive])]
        collection = unlabelled[~np.isin(corpus.groups[unlabelled], labelled)]
        used = np.concatenate([ordinary, responsive, collection])
        used = used[np.diff(corpus.matrix.indptr)[used] > 0]
        ranked, ranker_columns = _rank(corpus, used, labels[used], outliers, errors, settings)
        if ranked:
            columns = ranker_columns
            cutoff, rule = _cutoff(ranked.unseen, labels[used], settings)
    progress.part(0.1)(1)

    card = ModelCard(
        preset=settings.preset,
        error=settings.error,
        method=ranked.method if ranked else "autoencoder",
        bottleneck=len(outliers.autoencoder.encoder_bias),
        vocabulary=len(outliers.columns),
        seed=settings.seed,
        non_responsive=len(ordinary),
        responsive=len(responsive),
        unlabelled=len(unlabelled),
        left_out=len(rows) - len(ordinary) - len(responsive) - len(unlabelled),
        loss=outliers.loss,
        threshold_rule="false-positive-rate" if settings.fixed_threshold is None else "given",
        cutoff_rule=rule,
        false_positive_rate=settings.rate,
        recall=settings.recall,
        blend=ranked.blend if ranked else {"autoencoder": 1.0},
        notes=ranked.notes if ranked else (),
    )
    vocabulary = Vocabulary(corpus.vocabulary.tokeniser, corpus.terms(columns))
    ranker = ranked.ranker if ranked else None
    return Fitted(Model(vocabulary, outliers.autoencoder, ranker, threshold, cutoff, card), columns)


def _rank(
    corpus: Corpus,
    rows: Integers,
    labels: Integers,
    outliers: Outliers,
    unseen: Floats,
    settings: Settings,
) -> tuple[Ranked | None, Integers]:
    errors = outliers.errors(corpus, rows)
    # Where cross-fitting stopped early, there is so much mail that the network fits none closely.
    np.copyto(errors[: len(unseen)], unseen, where=~np.isnan(unseen))
    features = build_features(corpus, rows, outliers.columns, settings.seed)
    ranked = fit_ranker(features, labels, corpus.groups[rows], errors, errors, settings.seed)
    return ranked, features.columns


def _cutoff(
    unseen: Floats, labels: Integers, settings: Settings
) -> tuple[float, Literal["false-positive-rate", "recall"]]:
    responsive = unseen[labels == RESPONSIVE]
    if calibration.can_estimate_recall(len(responsive), settings.recall):
        return calibration.limit_for_recall(responsive, settings.recall), "recall"
    ordinary = unseen[labels == NON_RESPONSIVE]
    return calibration.limit_for_false_positives(ordinary, settings.rate), "false-positive-rate"
