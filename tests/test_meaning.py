"""Ranking by meaning. Only the tests that ask for `real` need the encoder, and skip without it."""

import json
import os
import socket
import subprocess
import sys
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest

from models.tokens import Tokeniser
from reports.metrics import auc
from review.intake import revision
from review.ranking import encoding, start
from review.ranking.ranker import QueueRanker
from review.storage import embeddings, samples, store
from review.storage.control_numbers import control_number
from review.storage.matter import open_matter
from review.storage.rows import rows_of
from review.validation import elusion
from sources.options import ReadOptions
from sources.reader import read_emails
from sources.record import Email
from tests.matters import Desk, mail, rows
from tests.waiting import until
from training import reranking
from training.corpus import Corpus
from training.features import build_features
from training.learner import Learner
from training.meaning import sample as sampling
from training.meaning.encoder import unit
from training.meaning.finding import DEFAULT, find_encoder
from training.meaning.prose import prose
from training.request import subject_of
from training.student import teach

SUBJECTS = (
    ("lawyer", "attorney", "solicitor", "barrister"),
    ("lunch", "dinner", "supper", "breakfast"),
    ("pipeline", "valve", "compressor", "meter"),
)


class Thesaurus:
    """An encoder that knows which of a dozen words go together."""

    name, digest, width = "thesaurus", "1", len(SUBJECTS)

    def encode(self, texts, threads=1):
        counts = [[sum(word in text for word in each) for each in SUBJECTS] for text in texts]
        return unit(np.array(counts, np.float32).reshape(-1, self.width))


def office(copies=6):
    words = [word for _ in range(copies) for each in reversed(SUBJECTS) for word in each]
    return [mail(f"{word}{n}", f"Ask the {word} by code{n}.") for n, word in enumerate(words)]


@pytest.fixture
def desk(tmp_path, monkeypatch):
    monkeypatch.setattr(encoding, "find_encoder", lambda *_: Thesaurus())
    return Desk(tmp_path, office())


def encode(matter):
    worker = encoding.Encoding(print)
    while worker.step(matter):
        pass
    return worker


@pytest.fixture(scope="module")
def real():
    if (encoder := find_encoder(DEFAULT, print)) is None:
        pytest.skip("The encoder cannot be had")
    return encoder


@pytest.mark.parametrize(
    "form",
    [
        "All documents concerning {}.",
        "Any and all documents or communications that refer or relate to the {}",
        "Documents sufficient to show {}",
        "REQUEST FOR PRODUCTION NO. 3: Please produce all documents in your possession, custody, "
        "or control that describe, discuss, report on, or relate to {}.",
        "All documents, including but not limited to emails and notes, relating to {}.",
    ],
)
def test_legal_form_is_no_part_of_a_request(form):
    for subject in "price caps", "destruction of documents", "medical records", "IT outages":
        assert subject_of(form.format(subject)) == subject
    assert subject_of(form.format("")) == ""


def test_legal_form_changes_no_score_and_matches_widen_the_request():
    texts = ["All documents concerning who1."] * 3 + ["Caps on megawatt offers."] * 6
    texts += ["Megawatt offers rose again."]
    texts += [f"who{n % 7} what{n % 9} where{n % 11} when{n % 13}" for n in range(70)]
    emails, unread = [Email(str(n), text) for n, text in enumerate(texts)], np.full(80, -1)
    plain, formal = (
        Learner(emails, request).rank(unread).scores
        for request in ("caps", "All documents concerning caps.")
    )
    assert np.array_equal(plain, formal)
    assert plain[3] > plain[9] > max(plain[0], plain[10:].max())


def test_the_encoder_reads_prose_and_not_quoted_headers():
    text = "See below.\n-----Original Message-----\nFrom: Ann <a@b.org>\nTo: Bo\nSubject: Caps\n\n"
    assert prose(text + "> Up 12% at https://x.org/a/b \ud800") == "See below. Caps Up at ?"


def test_mail_not_yet_encoded_keeps_the_place_that_its_words_give_it():
    emails = office()
    labels = np.array([1 if e.id == "lawyer8" else 0 if e.id == "valve1" else -1 for e in emails])
    learner = Learner(emails)

    def order():
        scores = learner.rank(labels).scores
        return np.sort(scores[labels < 0]), scores

    places, by_words = order()
    vectors = Thesaurus().encode([email.text for email in emails])
    vectors[40:] = 0
    learner.use_vectors(vectors, {})
    same_places, mixed = order()
    assert np.array_equal(places, same_places) and np.array_equal(mixed[40:], by_words[40:])
    legal, other = [9, 10, 11, 20, 21, 22, 23, 32, 33, 34, 35], [0, *range(2, 8), *range(12, 20)]
    assert by_words[legal].min() < by_words[other].max()
    assert mixed[legal].min() >= mixed[other].max()


def test_the_head_of_the_queue_learns_what_no_linear_fit_can(monkeypatch):
    # Mail is responsive where two traits agree, so each trait alone says nothing.
    traits = np.random.default_rng(0).normal(size=(400, 2)).astype(np.float32)
    truth = traits.prod(1) > 0
    labels = np.where(np.arange(400) < 200, truth, -1)
    learner = Learner([Email(str(n), "the same words") for n in range(400)])
    learner.use_vectors(unit(traits), {})
    scores = learner.rank(labels).scores
    assert auc(truth[200:], scores[200:]) > 0.95

    monkeypatch.setattr(reranking, "_HEAD", 0)
    linear = learner.rank(labels).scores
    assert auc(truth[200:], linear[200:]) < 0.65
    assert np.array_equal(np.sort(linear), np.sort(scores))

    # With more mail than it can take, it learns from a sample and moves only the head.
    monkeypatch.setattr(reranking, "_HEAD", 100)
    monkeypatch.setattr(reranking, "_MOST_ROWS", 50)
    scores = learner.rank(labels).scores
    rest, head = np.split(200 + np.argsort(linear[200:]), 2)
    assert np.array_equal(scores[rest], linear[rest]) and auc(truth[head], scores[head]) > 0.9


def test_the_student_scores_in_words_and_knows_how_it_would_score_new_mail(sample):
    texts = [email.text for email in read_emails([sample])][:60]
    corpus, every = Corpus(Tokeniser()), np.arange(60)
    corpus.extend(texts)
    features = build_features(corpus, every, every[:0], every[:0], "", 0)
    random = np.random.default_rng(0)
    # Opposite pairs, so that leaving a pair out does not move the centre.
    vectors = unit(random.normal(size=(25, 8)).astype(np.float32)).repeat(2, 0)
    vectors[::2] *= -1
    student = teach(features, every, sampling.Encoded("", every[:50], vectors, vectors[0]))
    taught = replace(features, meaning=student)
    weights = random.normal(size=len(taught.by_block(0, 0, 0))).astype(np.float32)
    scores = taught.scores(weights)
    assert features.scores(student.in_words(weights)) == pytest.approx(scores, abs=1e-3)
    assert student.rows(every[:50]) == pytest.approx(vectors, abs=1e-3)

    without = teach(features, every, sampling.Encoded("", every[1:50], vectors[1:], vectors[0]))
    as_new = features.scores(without.in_words(weights))[0]
    familiarity = student.familiarity(weights)
    assert abs(familiarity[0]) > 0.2 and not familiarity[50:].any()
    assert scores[0] - familiarity[0] == pytest.approx(as_new, abs=0.05)


def test_training_encodes_a_bounded_sample_with_room_for_each_class(monkeypatch):
    monkeypatch.setattr(sampling, "MOST_ENCODED", 50)
    drawn, labels = sampling.Sample(0), np.repeat([0, -1, 1], [300, 2000, 10])
    for label in labels:
        drawn.offer(label, "lunch")
    chosen = drawn.encode(Thesaurus(), "").rows
    assert np.bincount(labels[chosen] + 1).tolist() == [20, 20, 10]
    assert np.ptp(chosen[labels[chosen] == -1]) > 1000


def test_a_matter_is_encoded_likeliest_first_and_then_ranked_by_meaning(desk, monkeypatch):
    monkeypatch.setattr(encoding, "_PLANNED", 6)
    with open_matter(desk.path) as matter:
        start.set_words(matter, "ann", "All documents concerning a barrister.")
        QueueRanker(matter).refit()
        encoding.Encoding(print).step(matter)
        first = matter.column("SELECT email FROM meanings")
        assert len(first) == 6 and all("barrister" in store.email(matter, n).text for n in first)
        assert "has read 6 of 72" in desk.ask("GET", "/review/progress").text
        QueueRanker(matter, encode(matter)).refit()
        head = matter.column("SELECT email FROM ranking ORDER BY position LIMIT 24")
        assert {store.email(matter, n).text.split()[2] for n in head} == set(SUBJECTS[0])
        assert desk.get("status")["encoding"]["encoded"] == 72
        encoding.choose(matter, "ann", "none")
    assert desk.get("status")["encoding"] == {
        "encoder": None, "encoded": 0, "problem": None, "used": ["thesaurus"]
    }  # fmt: skip


def test_a_vector_follows_its_text(desk):
    with open_matter(desk.path) as matter:
        worker, before = encode(matter), embeddings.of(matter, 1)
        with matter.writing():
            revision.revise(matter, "ann", 1, rows_of(mail("pipeline0", "Ask the lawyer.")))
        embeddings.save(matter, "1", [(1, 1), (999, 1)], np.array([before, before]))  # Too late.
        assert not embeddings.has(matter, 1) and worker.step(matter)
        assert embeddings.of(matter, 1).tolist() == [1, 0, 0]
        embeddings.adopt(matter, "another", "2")
        assert embeddings.encoding(matter).encoded == 0


def test_similar_emails_keep_the_blind_sample_sealed(desk):
    assert desk.get("emails/lawyer8/similar") == {"emails": [], "encoded": False, "waiting": 72}
    with open_matter(desk.path) as matter:
        encode(matter)
    alike = desk.get("emails/lawyer8/similar")["emails"]
    assert {each["opening"].split()[2] for each in alike} == set(SUBJECTS[0])
    assert "MS0000009/similar" in desk.ask("GET", "/review/emails/lawyer8").text
    assert alike[0]["opening"] in desk.ask("GET", "/review/emails/lawyer8/similar").text

    desk.decide("lawyer8", responsive=True)
    with open_matter(desk.path) as matter:
        elusion.draw(matter, "ann", size=40)
        sealed = {control_number(n) for n in matter.column(samples.SEALED)}
    left = {each["control_number"] for each in desk.get("emails/lawyer8/similar")["emails"]}
    assert left and not left & sealed and {each["control_number"] for each in alike} & sealed
    blind = min(sealed)
    assert "/similar" not in desk.ask("GET", f"/review/emails/{blind}").text
    for prefix in "/v1", "":
        assert desk.ask("GET", f"{prefix}/review/emails/{blind}/similar").status_code == 409


class Hub(BaseHTTPRequestHandler):
    """Serves the wrong bytes under the right names, as a hub or as a proxy's sign-in page."""

    def do_HEAD(self):
        self.send_response(200)
        if self.server.is_hub:
            self.send_header("X-Repo-Commit", self.path.split("/")[4])
        self.send_header("ETag", f'"{len(self.path):040}"')
        self.send_header("Content-Length", "5")
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(b"wrong")

    def log_message(self, *_):
        pass


@pytest.mark.parametrize("hub", ["offline", "silent", "wrong", "proxy"])
def test_an_encoder_that_cannot_be_had_is_said_in_one_line(hub, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        wrong = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
        wrong.is_hub = hub == "wrong"
        threading.Thread(target=wrong.serve_forever, args=[0.01], daemon=True).start()
        port = silent.getsockname()[1] if hub == "silent" else wrong.server_port
        environment = os.environ | {
            "HF_HUB_CACHE": str(tmp_path),
            "HF_ENDPOINT": f"http://ann:secret@127.0.0.1:{port}",
            "HF_HUB_OFFLINE": str(int(hub == "offline")),
            "MAILSIFT_ENCODER": "",
        }
        code = "from training.meaning.finding import *; assert not find_encoder(None, print)"
        run = subprocess.run(
            [sys.executable, "-c", code], env=environment, capture_output=True, text=True
        )
        wrong.shutdown()
        wrong.server_close()
    *notices, last = run.stdout.splitlines()
    assert (run.returncode, run.stderr, len(notices)) == (0, "", hub == "wrong"), notices
    cause = {"offline": "not been downloaded", "silent": "did not answer", "wrong": "checksum"}
    assert cause.get(hub, "proxy") in last and last.endswith("words alone.")
    assert "secret" not in run.stdout


def test_a_folder_with_no_working_encoder_is_refused(mailsift, sample, tmp_path):
    for name in "tokenizer.json", "model.onnx":
        (tmp_path / name).write_text("{}")
    for choice, cause in (tmp_path, "could not be run"), (tmp_path / "gone", "is not a folder"):
        run = mailsift("review", "add", tmp_path / "m", sample, "--encoder", choice)
        assert run.returncode and cause in run.stderr and not (tmp_path / "m").exists()


def test_an_encoder_in_a_folder_is_recorded_with_its_digest(real):
    # The hub's client reads its settings on import, so Mailsift must be the first to load it.
    from huggingface_hub import try_to_load_from_cache

    name, commit = real.name.split("@")
    folder = Path(try_to_load_from_cache(name, "tokenizer.json", revision=commit)).parent
    assert find_encoder(str(folder), print).name == f"{folder.name}@{real.digest[:12]}"


def test_the_real_encoder_teaches_a_model_that_scores_without_it(real, mailsift, sample, tmp_path):
    run = mailsift("train", sample, "--out", tmp_path, "--holdout", 0, "--encoder", DEFAULT)
    assert run.returncode == 0, run.stderr
    assert json.loads((tmp_path / "manifest.json").read_text())["card"]["encoder"] == real.name
    assert real.name in (tmp_path / "report.html").read_text()
    traced = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    scored = mailsift("score", sample, "--model", tmp_path, env=traced)
    assert "numpy" in scored.stderr and "onnxruntime" not in scored.stderr
    truth = np.array([e.responsive for e in read_emails([sample], ReadOptions(labels=True))])
    scores = np.array([float(row["score"]) for row in rows(scored.stdout)])
    assert np.quantile(scores[truth], 0.1) > np.quantile(scores[~truth], 0.9)


def test_a_served_matter_finds_mail_that_shares_no_word_with_the_request(real, serve, tmp_path):
    desk = Desk(tmp_path, [*office(2)[:8], *office(3)[12:20], *office(3)[24:32]])
    desk.add([mail("wanted", "Our attorney thinks that the judge will rule against us.")], "more")
    with open_matter(desk.path) as matter:
        encoding.choose(matter, "ann", DEFAULT)
        start.set_words(matter, "ann", "All documents concerning litigation.")
        with serve("--matter", desk.path):
            until(lambda: matter.value("SELECT email FROM ranking ORDER BY position") == 25)
            until(lambda: embeddings.encoding(matter).encoded == 25)
    assert desk.next()["id"] == "wanted"
