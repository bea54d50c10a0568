"""The services that `benchmarks.http` runs beside Mailsift's.

    python -m benchmarks.http_peers literal|careful TABLE
    python -m benchmarks.http_peers floor MODEL

Both builds give an autoencoder's error and a linear ranker's score from one vectorising of each
email. They are spared word pairs, and their network sees only the 2,000 commonest terms. Its
weights come from an SVD, which changes nothing in what scoring costs.
"""

import csv
import re
import socket
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import Stemmer
import uvicorn
from fastapi import FastAPI
from pydantic import BaseModel
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer, TfidfTransformer
from sklearn.linear_model import LogisticRegression

NETWORK_TERMS = 2000
BOTTLENECK = 32


class Email(BaseModel):
    id: str | None = None
    subject: str = ""
    text: str


class Batch(BaseModel):
    emails: list[Email]


class Result(BaseModel):
    id: str | None
    reconstruction_error: float
    outlier: bool
    score: float
    flagged: bool


class Reply(BaseModel):
    results: list[Result]


class Peer:
    def __init__(self, table: str, vectorizer: CountVectorizer) -> None:
        csv.field_size_limit(2**30)
        with open(table, encoding="utf-8", newline="") as file:  # noqa: PTH123
            rows = list(csv.DictReader(file))
        labels = np.array([row["responsive"] == "1" for row in rows])
        counts = vectorizer.fit_transform([row["email"] for row in rows])
        self.vectorizer = vectorizer
        self.tfidf = TfidfTransformer(sublinear_tf=True, norm=None).fit(counts)
        weighted = self.tfidf.transform(counts)
        self.columns = np.argsort(-counts.getnnz(axis=0))[:NETWORK_TERMS]
        normal = weighted[~labels][:, self.columns]
        self.decoder = TruncatedSVD(BOTTLENECK).fit(normal).components_.astype(np.float32)
        self.encoder = np.ascontiguousarray(self.decoder.T)
        self.ranker = LogisticRegression(class_weight="balanced").fit(weighted, labels)

    def counts(self, batch: Batch) -> Any:
        return self.vectorizer.transform([f"{e.subject}\n{e.text}" for e in batch.emails])


def reply(batch: Batch, errors: Any, scores: Any) -> Reply:
    return Reply(
        results=[
            Result(id=e.id, reconstruction_error=x, outlier=x > 100, score=s, flagged=s > 0)
            for e, x, s in zip(batch.emails, errors.tolist(), scores.tolist(), strict=True)
        ]
    )


def literal(table: str) -> Callable[..., Any]:
    """Each library used as its tutorial shows."""
    import keras

    peer = Peer(table, CountVectorizer(stop_words="english"))
    encode = keras.layers.Dense(BOTTLENECK, activation="relu", use_bias=False)
    decode = keras.layers.Dense(NETWORK_TERMS, use_bias=False)
    network = keras.Sequential([keras.Input((NETWORK_TERMS,)), encode, decode])
    network.set_weights([peer.encoder, peer.decoder])

    def score(batch: Batch) -> Reply:
        weighted = peer.tfidf.transform(peer.counts(batch))
        rows = weighted[:, peer.columns].toarray()
        errors = ((rows - network.predict(rows, verbose=0)) ** 2).sum(axis=1)
        return reply(batch, errors, peer.ranker.decision_function(weighted))

    return score


def careful(table: str) -> Callable[..., Any]:
    """No Keras, no thread hop, and none of scikit-learn's checks after the vectoriser."""
    words, stemmer = re.compile(r"\w\w+").findall, Stemmer.Stemmer("english", 100_000)

    def stems(text: str) -> Any:
        return stemmer.stemWords([w for w in words(text.lower()) if w not in ENGLISH_STOP_WORDS])

    peer = Peer(table, CountVectorizer(analyzer=stems, dtype=np.float32))
    idf = peer.tfidf.idf_.astype(np.float32)
    weights, bias = peer.ranker.coef_[0].astype(np.float32), peer.ranker.intercept_[0]

    async def score(batch: Batch) -> Reply:
        weighted = peer.counts(batch)
        weighted.data = (1 + np.log(weighted.data)) * idf[weighted.indices]
        dense = weighted.toarray()
        rows = dense.take(peer.columns, axis=1)
        missed = rows - np.maximum(rows @ peer.encoder, 0) @ peer.decoder
        return reply(batch, np.einsum("ij,ij->i", missed, missed), weighted @ weights + bias)

    return score


def floor(model: str) -> None:
    """Mailsift's own service, with a model that gives every email the same result."""
    from cli.main import main
    from models.model import Model

    result = {"status": "ok", "reason": None, "reconstruction_error": 1 / 3, "outlier": False}
    result |= {"score": 1 / 3, "flagged": False, "percentile": 1 / 3}
    Model.score = lambda self, emails, *_: [{"id": email.id, **result} for email in emails]
    main(["serve", "--model", model, "--port", "0"])


def run(score: Callable[..., Any]) -> None:
    app = FastAPI()
    app.post("/v1/score")(score)
    listener = socket.create_server(("127.0.0.1", 0))
    print(f"http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
    config = uvicorn.Config(app, loop="uvloop", http="httptools", log_level="warning")
    uvicorn.Server(config).run([listener])


if __name__ == "__main__":
    name, source = sys.argv[1:]
    if name == "floor":
        floor(source)
    else:
        run({"literal": literal, "careful": careful}[name](source))
