"""Training from end to end: read the mail, measure on a held-out part, then fit on all of it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np

from models.model import Model
from models.tokens import Tokeniser, length, whole_text
from models.vocabulary import Floats, Integers
from reports.report import Scored, build_report
from sources.errors import InputError
from sources.record import Email
from training.corpus import NON_RESPONSIVE, RESPONSIVE, UNLABELLED, Corpus
from training.fitting import Fitted, Progress, fit_model, ordinary_rows, too_few
from training.settings import Settings
from training.splitting import hold_out


def train(
    emails: Iterable[Email], settings: Settings, progress: Callable[[float], None] | None = None
) -> Model:
    """`progress` is told the share of the fitting that is done, once the mail has been read."""
    corpus, labels, lengths, whole = _gather(emails, settings)
    if problem := too_few(corpus, ordinary_rows(corpus, np.arange(len(labels)), labels, whole)):
        raise InputError(problem)

    held = hold_out(corpus.groups, labels, settings.holdout, settings.seed)
    # An unlabelled copy of a held-out email sits the trial out, and other unlabelled mail stays in.
    held &= np.isin(corpus.groups, corpus.groups[labels != UNLABELLED])
    tested, kept = np.flatnonzero(held & (labels != UNLABELLED)), np.flatnonzero(~held)
    has_trial = len(tested) and not too_few(corpus, ordinary_rows(corpus, kept, labels, whole))
    steps = Progress(progress or (lambda _: None), 0.5 if has_trial else 1)

    scored = None
    if has_trial:
        trial = fit_model(corpus, kept, labels, whole, settings, steps)
        scored = _try(trial, corpus, tested, labels[tested], lengths[tested], whole[tested])
    model = fit_model(corpus, np.arange(len(labels)), labels, whole, settings, steps).model
    if settings.holdout and not has_trial:
        note = "There were too few labelled emails to hold any out, so nothing was measured."
        model = replace(model, card=replace(model.card, notes=(*model.card.notes, note)))
    report = build_report(model.card, scored, "holdout", (model.threshold, model.cutoff))
    return replace(model, report=report)


def _gather(
    emails: Iterable[Email], settings: Settings
) -> tuple[Corpus, Integers, Floats, Integers]:
    """The corpus, and each email's label, length and whether it was read whole."""
    codes = {True: RESPONSIVE, False: NON_RESPONSIVE, None: UNLABELLED}
    facts: list[tuple[int, int, bool]] = []

    def texts() -> Iterator[str]:
        for email in emails:
            facts.append((codes[email.responsive], length(email), email.status == "ok"))
            yield whole_text(email)

    corpus = Corpus(Tokeniser(classic=settings.preset == "classic"))
    corpus.extend(texts())
    labels, lengths, whole = np.array(facts, np.int64).reshape(-1, 3).T
    return corpus, labels, lengths.astype(float), whole


def _try(
    trial: Fitted,
    corpus: Corpus,
    rows: Integers,
    labels: Integers,
    lengths: Floats,
    whole: Integers,
) -> Scored:
    model = trial.model
    errors, scores = np.hstack([model.measure(bags) for bags in corpus.bags(rows, trial.columns)])
    outliers, flagged = model.limits().verdicts(errors, scores, whole == 0)
    responsive = labels == RESPONSIVE
    return Scored(
        responsive, lengths, errors, outliers, scores, flagged, model.threshold, model.cutoff
    )
