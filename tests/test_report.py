import csv
import json
import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from models.card import ModelCard
from reports.charts import Axis, Mark, Series, line_chart
from reports.page import render_report, write_report
from reports.report import Scored, build_report
from sources.errors import InputError

CARD = ModelCard(
    preset="default",
    error="total",
    method="supervised",
    bottleneck=32,
    vocabulary=900,
    seed=0,
    non_responsive=400,
    responsive=60,
    unlabelled=0,
    left_out=0,
    loss=(0.9, 0.5, 0.4),
    threshold_rule="false-positive-rate",
    cutoff_rule="recall",
    false_positive_rate=0.1,
    recall=0.8,
    blend={"autoencoder": 0.2, "contrast": 0.0, "supervised": 0.8},
    notes=("A note with <script>alert(1)</script> in it.",),
)
ALONE = replace(CARD, method="autoencoder", cutoff_rule="threshold", blend={"autoencoder": 1.0})


def report_of(labels, score, length, card=CARD):
    labels, score = np.array(labels, bool), np.array(score, float)
    error = np.abs(score) if card.method != "autoencoder" else score
    scored = Scored(labels, np.array(length), error, error > 1, score, score > 1, 1, 1)
    return build_report(card, scored, "holdout", (1.1, 1.2))


def drawn(signal, length_signal, rows=400):
    random, labels = np.random.default_rng(0), np.arange(rows) % 6 == 0
    return report_of(labels, random.normal(signal * labels), random.normal(length_signal * labels))


def words(report):
    body = render_report(report).partition("<main>")[2]
    return " ".join(re.sub(r"<[^>]+>", "", body).split())


@pytest.mark.parametrize(
    ("signal", "length_signal", "sentence"),
    [
        (2, 1, "The model beats length alone."),
        (1.15, 1, "The model does not beat length alone by more than luck"),
        (0.5, 2, "The model does not beat length alone: it is worse."),
        (0, -2, "do not show that it beats a random order"),
    ],
)
def test_the_page_says_whether_the_model_beats_length(signal, length_signal, sentence):
    assert sentence in words(drawn(signal, length_signal))


def test_the_page_says_where_its_figures_and_limits_come_from():
    text = words(drawn(2, 1))
    assert "400 held-out emails (67 responsive)" in text
    assert "The saved model was then fitted on all rows" in text
    assert "Carried by the supervised ranker (80%)" in text
    assert "1.2. Set by recall: it aims to find 80%" in text
    assert "1.1. Set by false-positive rate: about 10%" in text
    few = replace(CARD, cutoff_rule="false-positive-rate", threshold_rule="given")
    text = words(build_report(few, None, "none"))
    assert "too few responsive examples to estimate recall" in text
    assert "A fixed value" in text


def test_the_page_claims_no_use_of_mail_that_the_model_did_not_learn_from():
    classic = words(report_of([0, 1], [1, 0], [0, 1], replace(ALONE, preset="classic")))
    assert "400 non-responsive emails. With no ranker, it made no use of the other 60." in classic
    assert "Train with the default one" in classic
    request_only = replace(CARD, responsive=0)
    assert "resembles the request" in words(build_report(request_only, None, "none"))


@pytest.mark.parametrize(("label", "unknown"), [(0, "missed"), (1, "read for nothing")])
def test_what_one_class_cannot_show_is_not_shown_as_zero(label, unknown):
    figures = words(report_of([label] * 9, range(9), range(9))).partition("How the saved")[0]
    assert "No such email here" in figures
    assert not re.search(f"{unknown}|precision|mail to read", figures, re.IGNORECASE)


@pytest.mark.parametrize("card", [CARD, ALONE])
@pytest.mark.parametrize("labels", [[], [0], [1], [0, 0, 0], [1, 1, 1]])
def test_auc_is_null_without_both_classes(card, labels):
    report = report_of(labels, range(len(labels)), range(len(labels)), card)
    assert report["autoencoder"]["auc"] is report["baselines"]["length"]["auc"] is None
    assert report["ranker"]["auc"] is None if card is CARD else "ranker" not in report
    assert ("AUC is undefined" if labels else "has not been evaluated") in words(report)
    if labels:
        assert report["flagged"]["read"] == max(len(labels) - 2, 0)


@given(
    st.lists(
        st.tuples(
            st.booleans(), st.just(0.0) | st.floats(-1e12, 1e12, width=64), st.integers(0, 3)
        ),
        min_size=1,
        max_size=12,
    ),
    st.sampled_from([CARD, ALONE]),
)
def test_any_scores_give_plain_json_and_a_whole_page(rows, card):
    report = report_of(*zip(*rows, strict=True), card)
    assert json.loads(json.dumps(report, allow_nan=False)) == report
    assert not re.search(r"\b(nan|inf|None)\b|\dnan", render_report(report))


def test_a_million_rows_give_a_small_report_with_the_same_curve(tmp_path):
    write_report(report := drawn(2, 1, rows=1_000_000), tmp_path)
    assert max(path.stat().st_size for path in tmp_path.iterdir()) < 100_000
    curve = report["ranker"]["curve"]
    area = np.trapezoid(curve["recall"], curve["false_positive_rate"])
    assert area == pytest.approx(report["ranker"]["auc"], abs=1e-3)


def test_a_failed_write_keeps_the_old_report(tmp_path):
    (tmp_path / "report.json").write_text("old")
    (tmp_path / "report.html").mkdir()
    with pytest.raises(InputError, match="Cannot write"):
        write_report(drawn(2, 1), tmp_path)
    assert (tmp_path / "report.json").read_text() == "old"
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize("points", [0, 1, 100_000])
def test_a_chart_escapes_its_text_and_has_a_bounded_size(points):
    series = [Series("<b>", np.arange(points), np.arange(points))] * 2
    chart = line_chart('"<b>', "<b>", series, Axis("<b>", "count"), Axis("<b>"), [Mark("<b>", 0)])
    assert "<b>" not in chart
    assert "nan" not in chart
    assert len(chart) < 40_000


@pytest.mark.parametrize(("scheme", "width"), [("light", 1200), ("dark", 360)])
def test_the_page_stands_alone_and_fits_the_screen(page, tmp_path, scheme, width):
    write_report(drawn(2, 1), tmp_path)
    fetched, problems = [], []
    page.on("request", lambda request: fetched.append(request.url))
    page.on("console", lambda message: problems.append(message.text))
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(address := (tmp_path / "report.html").as_uri())
    # Firefox does not count the opening of a file as a request.
    own = [] if page.context.browser.browser_type.name == "firefox" else [address]
    assert (fetched, problems) == (own, [])
    assert page.locator("script, [style]").count() == 0
    assert page.get_by_text(CARD.notes[0]).is_visible()
    for name in ("ROC curve", "Recall against reading", "error by class", "Training loss"):
        assert page.get_by_role("img", name=name).is_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == width


def test_evaluate_agrees_with_score(mailsift, bundle, sample, tmp_path):
    with sample.open(newline="", encoding="utf-8") as stream:
        rows = list(csv.DictReader(stream))
    for number, row in enumerate(rows):
        row["responsive"] = "" if number < 7 else int(number % 3 == 0)
    with (table := tmp_path / "mail.csv").open("w", newline="", encoding="utf-8") as stream:
        writer = csv.DictWriter(stream, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    options = (table, "--model", bundle, "--cutoff", "0.25", "--out")
    assert mailsift("evaluate", *options, tmp_path).returncode == 0
    assert mailsift("score", *options, tmp_path / "scores.jsonl").returncode == 0

    report = json.loads((tmp_path / "report.json").read_text())
    results = list(map(json.loads, (tmp_path / "scores.jsonl").read_text().splitlines()))[7:]
    labels = [row["responsive"] for row in rows[7:]]
    for part, field in (("ranker", "score"), ("autoencoder", "reconstruction_error")):
        expected = roc_auc_score(labels, [result[field] for result in results])
        assert report[part]["auc"] == pytest.approx(expected)
    assert report["flagged"]["read"] == sum(result["flagged"] for result in results)
    assert report["counts"]["unlabelled"] == 7
    assert "0.25, given for this evaluation" in words(report)
