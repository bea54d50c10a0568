import csv
import json
import signal
import subprocess
import sys

import psutil
import pytest

from tests.waiting import until


@pytest.fixture(scope="module")
def rows(sample):
    with sample.open(encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream))


@pytest.fixture(scope="module")
def ordinary(rows, tmp_path_factory):
    path = tmp_path_factory.mktemp("ordinary") / "ordinary.csv"
    return table(path, [row for row in rows if row["responsive"] == "0"])


@pytest.fixture(scope="module")
def plain(mailsift, ordinary):
    """A model that has seen non-responsive mail alone."""
    folder = ordinary.with_name("model")
    trained = mailsift("train", "--non-responsive", ordinary, "--out", folder)
    assert trained.returncode == 0, trained.stderr
    return folder


@pytest.fixture
def score(mailsift, tmp_path):
    def run(source, model, *options):
        out = tmp_path / "scores.jsonl"
        scored = mailsift("score", source, "--model", model, "--out", out, *options)
        assert scored.returncode == 0, scored.stderr
        return [json.loads(line) for line in out.read_text().splitlines()]

    return run


def table(path, rows):
    with path.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.DictWriter(stream, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def report(folder):
    return json.loads((folder / "report.json").read_text())


def test_non_responsive_mail_is_enough(plain, sample, score):
    assert report(plain)["autoencoder"]["auc"] is None
    assert report(plain)["counts"]["non_responsive"] > 20
    for result in score(sample, plain):
        assert result["score"] == result["reconstruction_error"]
        assert result["flagged"] == result["outlier"]


def test_other_mail_never_reaches_the_autoencoder(mailsift, rows, plain, sample, score, tmp_path):
    unread = [row | {"email": f"zebra {row['email']}", "responsive": ""} for row in rows[:40]]
    mixed = table(tmp_path / "mixed.csv", unread + rows)
    trained = mailsift("train", mixed, "--holdout", 0, "--out", tmp_path / "model")
    # Nothing but our own lines: TensorFlow is quiet.
    openings = [line.split()[0] for line in trained.stderr.splitlines()]
    assert openings == ["Emails", "Ids", "167", "The", "The", "Saved"]
    assert report(tmp_path / "model")["model"]["method"] == "supervised"
    for field in "reconstruction_error", "outlier":
        before, after = ([r[field] for r in score(sample, m)] for m in (plain, tmp_path / "model"))
        assert before == after


def test_one_seed_gives_one_model(bundle, sample, tmp_path):
    subprocess.run([sys.executable, "-m", "training", sample, "--out", tmp_path], check=True)
    assert (tmp_path / "manifest.json").read_bytes() == (bundle / "manifest.json").read_bytes()


def test_unknown_words_are_error(plain, rows, score, tmp_path):
    usual = next(row["email"] for row in rows if row["responsive"] == "0")
    foreign = " ".join(f"слово{number}" for number in range(len(usual.split())))
    source = table(tmp_path / "new.csv", [{"email": usual}, {"email": foreign}])
    results = score(source, plain, "--explain")
    assert [result["outlier"] for result in results] == [False, True]
    assert results[1]["terms"][0] == "слово0"


def test_classic_has_no_ranker_and_a_threshold_of_100(mailsift, sample, tmp_path):
    mailsift("train", sample, "--preset", "classic", "--out", tmp_path, check=True)
    assert "ranker" not in report(tmp_path)
    assert report(tmp_path)["saved"] == {"threshold": 100, "cutoff": 100}
    assert len(report(tmp_path)["model"]["loss"]) == 100


def test_the_request_alone_ranks(mailsift, ordinary, score, tmp_path):
    request = "Documents about zeppelin hangars"
    options = ["--request", request, "--holdout", 0, "--out", tmp_path / "model"]
    mailsift("train", ordinary, *options, check=True)
    texts = ["Please send me the Zeppelins hangar list today", "Please send me the tulip vase list"]
    source = table(tmp_path / "new.csv", [{"email": text} for text in texts])
    asked, other = score(source, tmp_path / "model", "--explain")
    assert asked["score"] > other["score"] + 1 and asked["flagged"]
    assert set(asked["terms"][:2]) == {"Zeppelins", "hangar"}
    assert report(tmp_path / "model")["model"]["cutoff_rule"] == "false-positive-rate"


def test_mail_not_read_whole_is_not_learned_as_normal(mailsift, ordinary, plain, tmp_path):
    sealed = tmp_path / "sealed.eml"
    sealed.write_text(
        "From: a@example.com\nSubject: secret plans\n"
        "Content-Type: application/pkcs7-mime; smime-type=enveloped-data\n\nMIAGCSqGSIb3DQEHA6CA\n"
    )
    sources = ["--non-responsive", ordinary, "--non-responsive", sealed]
    mailsift("train", *sources, "--holdout", 0, "--out", tmp_path / "model", check=True)
    assert report(tmp_path / "model")["model"]["left_out"] == 1
    assert report(tmp_path / "model")["model"]["loss"] == report(plain)["model"]["loss"]


def test_evaluate_reports_on_other_mail(mailsift, bundle, sample, tmp_path):
    evaluated = mailsift("evaluate", sample, "--model", bundle, "--out", tmp_path, "--cutoff", -99)
    assert "Flagged 23 of 23 responsive and 104 of 104 non-responsive." in evaluated.stderr
    assert report(tmp_path)["ranker"]["auc"] > report(tmp_path)["baselines"]["length"]["auc"]
    assert (tmp_path / "report.html").exists()


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("", [], "empty"),
        ("words,responsive\nhello,0\n", [], "--text-column"),
        ("email\nhello\n", [], "--label-column"),
        ("email,responsive\nhello,maybe\n", [], "line 2"),
        ("email,responsive\nhello,0\n", [], "Too few"),
        ("email,responsive\n" + "the same words,0\n" * 50, [], "1 of them different"),
        ("email,responsive\nhello,0\n", ["--request", "? 1"], "--request"),
        ("email,responsive\nhello,0\n", ["--holdout", 1], "--holdout"),
        ("email,responsive\nhello,0\n", ["--threshold", "nan"], "--threshold"),
        ("email,responsive\nhello,0\n", ["--threshold", 1, "--false-positive-rate", 0.1], "both"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing(mailsift, tmp_path, content, options, cause):
    (tmp_path / "mail.csv").write_text(content)
    refused = mailsift("train", tmp_path / "mail.csv", "--out", tmp_path / "model", *options)
    [line] = refused.stderr.splitlines()
    assert refused.returncode == 1 and cause in line
    assert not (tmp_path / "model").exists()


def test_a_responsive_row_is_not_taken_as_non_responsive(mailsift, sample, tmp_path):
    refused = mailsift("train", "--non-responsive", sample, "--out", tmp_path)
    assert refused.returncode == 1 and "contradicts" in refused.stderr


@pytest.mark.parametrize("name", ["thesis.txt", "manifest.json", "report.html"])
def test_a_folder_that_is_not_a_bundle_is_left_alone(mailsift, sample, tmp_path, name):
    (tmp_path / name).write_text("{}")
    refused = mailsift("train", sample, "--out", tmp_path)
    assert refused.returncode == 1 and "holds no model" in refused.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["{}"]


def test_ctrl_c_leaves_nothing(sample, tmp_path):
    command = [sys.executable, "-m", "training", sample, "--out", tmp_path / "model"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as training:
        until(lambda: psutil.Process(training.pid).cpu_times().user > 1)
        training.send_signal(signal.SIGINT)
        assert training.communicate()[1].splitlines()[-1].startswith("mailsift: Interrupted")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("command", ["train", "evaluate"])
def test_an_unwritable_folder_is_found_first(mailsift, bundle, sample, tmp_path, command):
    (tmp_path / "file").touch()
    model = ["--model", bundle] if command == "evaluate" else []
    refused = mailsift(command, sample, *model, "--out", tmp_path / "file" / "out")
    [line] = refused.stderr.splitlines()
    assert refused.returncode == 1 and "Cannot write" in line
