"""Odd mixes of mail must give a whole model with finite results, and a report that renders."""

import itertools
import json
from dataclasses import replace

import numpy as np
import pytest

from reports.page import render_report
from sources.options import ReadOptions
from sources.reader import read_emails
from sources.record import Email
from tests.support.fitting import fit
from tests.support.kept import shared_networks
from training.learner import Learner


@pytest.fixture(scope="module")
def known(sample):
    with shared_networks():
        yield [replace(email, responsive=False) for email in read_emails([sample])][:10]


def mail(texts, label):
    return [Email(str(number), text, responsive=label) for number, text in enumerate(texts)]


CASES = {
    "nothing else": (lambda known: [], "autoencoder"),
    "an empty example": (lambda known: mail([""], True), "autoencoder"),
    "one example": (lambda known: mail(["zebra"], True), "supervised"),
    "an example that is also known": (lambda known: mail([known[0].text], True), "supervised"),
    "many copies of one example": (lambda known: mail(["zebra stripes"] * 30, True), "supervised"),
    "more examples than known mail": (
        lambda _: mail([f"z{n} yak" for n in range(40)], True),
        "supervised",
    ),
    "a tiny collection": (lambda known: mail(["yak"] * 5, None), "autoencoder"),
    "a collection of copies": (lambda known: mail(["yak"] * 50, None), "contrast"),
    "the known mail again": (
        lambda known: [replace(e, responsive=None) for e in known],
        "autoencoder",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_training_copes(known, case):
    others, method = CASES[case]
    model = fit(known + others(known))
    assert model.method == method
    results = model.score(known + mail(["", "?", "yak " * 9999], None), model.limits(), True)
    assert np.isfinite([[r["score"], r["reconstruction_error"]] for r in results]).all()
    json.dumps(model.report, allow_nan=False)
    assert "<html" in render_report(model.report)


def test_the_trial_sets_its_cutoff_as_the_saved_model_does(known, sample):
    # These examples are like the known mail, so a cut-off for recall must flag most of that too.
    emails = [e for e in read_emails([sample], ReadOptions(labels=True)) if not e.responsive]
    model = fit([replace(email, responsive=row % 10 == 0) for row, email in enumerate(emails)])
    assert (model.card.responsive, model.card.cutoff_rule) == (11, "recall")
    assert model.report["flagged"]["false_positive_rate"] > 0.5


@pytest.mark.parametrize("texts", [[], [""], ["", "?"], ["one"], ["same"] * 3, ["aa bb", "aa cc"]])
@pytest.mark.parametrize("request_words", ["", "aa"])
def test_a_review_copes(texts, request_words):
    learner = Learner(mail(texts, None), request_words)
    for labels in [-1, -1, -1], [0, -1, -1], [1, -1, -1], [1, 0, 0], [1, 1, 1], [0, 0, 0]:
        scores = learner.rank(np.array(labels[: len(texts)], np.int8)).scores
        assert scores.shape == (len(texts),) and np.isfinite(scores).all()


def test_a_review_copes_with_vectors_that_are_all_the_same():
    learner = Learner(mail(["same"] * 5 + [""], None), "same")
    learner.use_vectors(np.repeat([[1, 0], [0, 0]], [5, 1], axis=0).astype(np.float32), {})
    for labels in itertools.product([-1, 0, 1], repeat=3):
        assert np.isfinite(learner.rank(np.repeat(labels, [1, 4, 1])).scores).all()
