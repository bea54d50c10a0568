"""Fits one whole model to a set of emails: the autoencoder, the ranker and both limits."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from models.calibration import Calibration, Distribution
from models.card import ModelCard
from models.model import Model
from models.vocabulary import Floats, Integers
from training.blending import SMALLEST_COLLECTION, Inputs
from training.calibration import unknown_share
from training.corpus import NON_RESPONSIVE, RESPONSIVE
from training.features import Features, build_features
from training.mail import Mail
from training.outliers import fit_outliers, unseen_errors
from training.ranking import fit_ranker, has_use_for_ranker
from training.settings import Settings
from training.student import Student, teach

# The shares of one fit's time, for the progress bar.
_NETWORK_TIME, _CROSS_FITTING_TIME, _RANKER_TIME = 0.2, 0.7, 0.1


@dataclass(frozen=True)
class Fitted:
    model: Model
    columns: Integers
    """The corpus's columns that the model knows, in the model's order."""


@dataclass
class Progress:
    show: Callable[[float], None]
    scale: float
    """The share of all the work that one fit is."""
    done: float = 0

    def part(self, size: float) -> Callable[[float], None]:
        """A function to call with shares of a step that is `size` of one fit."""

        def advance(share: float) -> None:
            self.done += share * size * self.scale
            self.show(self.done)

        return advance


def fit_model(
    mail: Mail, rows: Integers, settings: Settings, progress: Progress, is_trial: bool = False
) -> Fitted:
    """A trial is not saved, so it is calibrated only if its limits need that."""
    corpus, labels = mail.corpus, mail.labels
    non_responsive, responsive = mail.normal(rows), mail.having(RESPONSIVE, rows)
    collection = mail.collection(rows)
    used = corpus.with_words(np.concatenate([non_responsive, responsive, collection]))
    ranks = has_use_for_ranker(labels[used], settings)

    threshold = settings.fixed_threshold
    cross_fits = ranks or threshold is None or not is_trial
    network_time = _NETWORK_TIME if cross_fits else _NETWORK_TIME + _CROSS_FITTING_TIME
    outliers = fit_outliers(corpus, non_responsive, settings, progress.part(network_time))
    unseen = np.full(len(non_responsive), np.nan)
    if cross_fits:
        unseen = unseen_errors(corpus, non_responsive, settings, progress.part(_CROSS_FITTING_TIME))
    unseen_distribution = Distribution.of(unseen[~np.isnan(unseen)])
    if threshold is None:
        threshold = unseen_distribution.limit(settings.rate)

    ranked, columns = None, outliers.columns
    if ranks:
        errors = outliers.errors(corpus, used)
        # The network has learned these emails, so their errors come from cross-fitting. Where that
        # stopped early, there is so much mail that the network fits none of it closely.
        np.copyto(errors[: len(non_responsive)], unseen, where=~np.isnan(unseen))
        wanted = corpus.frequencies(responsive).nonzero()[0]
        features = build_features(corpus, used, columns, wanted, settings.request, settings.seed)
        groups, by_recall = corpus.groups[used], mail.can_estimate_recall
        inputs = _inputs(mail, used, features, errors, settings.request)
        ranked = fit_ranker(inputs, labels[used], groups, settings, by_recall)
        columns, vocabulary = features.columns, features.vocabulary
    else:
        vocabulary = corpus.vocabulary_of(columns)
    progress.part(_RANKER_TIME)(1)

    taught = (responsive, used) if ranks else (responsive[:0], non_responsive)
    left_out = len(mail.having(NON_RESPONSIVE, rows)) - len(non_responsive)
    notes = list(ranked.notes) if ranked else []
    if left_out:
        notes.append(
            f"Left out of training, as empty or not read whole: {left_out:,} non-responsive."
        )
    if len(collection) and not ranks and settings.preset != "classic":
        notes.append(f"Under {SMALLEST_COLLECTION} unlabelled emails are too few to learn from.")
    card = ModelCard(
        preset=settings.preset,
        error=settings.error,
        method=ranked.method if ranked else "autoencoder",
        bottleneck=len(outliers.autoencoder.encoder_bias),
        vocabulary=len(outliers.columns),
        seed=settings.seed,
        non_responsive=len(non_responsive),
        responsive=len(responsive),
        unlabelled=len(collection),
        left_out=left_out,
        loss=outliers.loss,
        threshold_rule="false-positive-rate" if settings.fixed_threshold is None else "given",
        cutoff_rule=ranked.rule if ranked else "threshold",
        false_positive_rate=settings.rate,
        recall=settings.recall,
        blend=ranked.shares if ranked else {"autoencoder": 1.0},
        notes=tuple(notes),
        request=settings.request,
        invented=settings.invented,
        unknown_words=unknown_share(corpus, non_responsive, *taught, columns),
        encoder=mail.encoded.encoder if ranked and mail.encoded else "",
    )
    ranker, cutoff = (ranked.ranker, ranked.cutoff) if ranked else (None, threshold)
    scores = Distribution.of(ranked.unseen) if ranked else unseen_distribution
    calibration = Calibration(unseen_distribution, scores)
    model = Model(vocabulary, outliers.autoencoder, ranker, threshold, cutoff, card)
    return Fitted(replace(model, calibration=calibration) if cross_fits else model, columns)


def _inputs(mail: Mail, rows: Integers, features: Features, errors: Floats, request: str) -> Inputs:
    encoded = mail.encoded
    student = teach(features, rows, encoded) if encoded else Student.untaught(features)
    features = replace(features, meaning=student)
    placed = features.place(request, encoded.request if encoded else None)
    return Inputs(features, student, errors, placed)
