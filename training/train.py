"""Training from end to end: measure on a held-out part of the mail, then fit on all of it."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from models.model import Model
from models.vocabulary import Integers
from reports.report import Scored, build_report
from training.corpus import RESPONSIVE, UNLABELLED
from training.fitting import Fitted, Progress, fit_model
from training.mail import Mail
from training.meaning.encoder import Encoder
from training.ranking import has_use_for_ranker
from training.settings import Settings
from training.splitting import hold_out


def with_meaning(
    mail: Mail,
    settings: Settings,
    find_encoder: Callable[[], Encoder | None],
    show: Callable[[float], None] = lambda _: None,
) -> Mail:
    """The mail with its sample encoded. No encoder is looked for unless a ranker will use it."""
    encoder = find_encoder() if has_use_for_ranker(mail.labels, settings) else None
    if encoder is None:
        return mail
    return replace(mail, encoded=mail.sample.encode(encoder, settings.request, show))


def train(mail: Mail, settings: Settings, show: Callable[[float], None] = lambda _: None) -> Model:
    """`show` is told the share of the work that is done."""
    groups, labelled = mail.corpus.groups, mail.labels != UNLABELLED
    held = hold_out(groups, mail.labels, settings.holdout, settings.seed)
    # An unlabelled copy of a held-out email sits the trial out. Other unlabelled mail stays in.
    held &= np.isin(groups, groups[labelled])
    tested, kept = mail.rows[held & labelled], mail.rows[~held]
    has_trial = len(tested) and not mail.shortage(kept)
    progress = Progress(show, 0.5 if has_trial else 1)

    scored = None
    if has_trial:
        scored = try_model(fit_model(mail, kept, settings, progress, is_trial=True), mail, tested)
    model = fit_model(mail, mail.rows, settings, progress).model
    if settings.holdout and not has_trial:
        note = "There were too few labelled emails to hold any out, so nothing was measured."
        model = replace(model, card=replace(model.card, notes=(*model.card.notes, note)))
    report = build_report(model.card, scored, "holdout", (model.threshold, model.cutoff))
    return replace(model, report=report)


def try_model(trial: Fitted, mail: Mail, rows: Integers) -> Scored:
    model = trial.model
    measured = [model.measure(bags) for bags in mail.corpus.bags(rows, trial.columns)]
    errors, scores = np.hstack(measured)
    outliers, flagged = model.limits().verdicts(errors, scores, ~mail.read_whole[rows])
    return Scored(
        responsive=mail.labels[rows] == RESPONSIVE,
        length=mail.lengths[rows].astype(float),
        error=errors,
        outlier=outliers,
        score=scores,
        flagged=flagged,
        threshold=model.threshold,
        cutoff=model.cutoff,
    )
