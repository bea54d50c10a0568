"""The ranker on real mail. These guard against faults; benchmarks/quality.py gives the figures."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from tests.support.fitting import fit
from tests.support.kept import shared_networks
from tests.support.tasks import load_task


@pytest.fixture(scope="module")
def mail(data):
    """Known non-responsive mail, responsive examples, and a third of the task as the collection."""
    emails = load_task("california")
    seen = [email for row, email in enumerate(emails) if row % 3]
    known = [email for email in seen if not email.responsive]
    with shared_networks():
        yield known, [email for email in seen if email.responsive], emails[::3]


def run(labelled, collection):
    unread = [replace(email, responsive=None) for email in collection]
    model = fit(labelled + unread, holdout=0)
    results = model.score(collection, model.limits())
    columns = {field: np.array([result[field] for result in results]) for field in results[0]}
    return model.card, columns, np.array([email.responsive for email in collection])


def test_a_collection_and_then_labels_each_improve_the_ranking(mail):
    known, examples, collection = mail
    card, contrast, truth = run(known, collection)
    assert (card.method, card.cutoff_rule) == ("contrast", "false-positive-rate")
    assert max(card.blend, key=card.blend.get) == "contrast"
    card, supervised, _ = run(known + examples, collection)
    assert (card.method, card.cutoff_rule) == ("supervised", "recall")
    scores = contrast["reconstruction_error"], contrast["score"], supervised["score"]
    assert np.diff([roc_auc_score(truth, each) for each in scores]).min() > 0.04
    assert supervised["flagged"][truth].mean() > 0.75


def test_nothing_to_find_flags_the_share_asked(mail):
    known, _, collection = mail
    _, results, _ = run(known, [email for email in collection if not email.responsive])
    assert results["flagged"].mean() == pytest.approx(0.1, abs=0.04)
    assert results["outlier"].mean() == pytest.approx(0.1, abs=0.04)


def test_mail_from_elsewhere_is_not_taken_for_responsive(mail):
    known, _, collection = mail
    elsewhere = [email for email in load_task("spam") if not email.responsive][:190]
    card, results, truth = run(known, collection + elsewhere)
    assert card.blend["contrast"] == 0 and "other custodians" in card.notes[0]
    error, score = (roc_auc_score(truth, results[f]) for f in ("reconstruction_error", "score"))
    assert score > error - 0.02
