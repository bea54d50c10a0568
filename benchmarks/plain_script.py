"""The scikit-learn script that `benchmarks.scoring` runs beside `mailsift score`.

    python -m benchmarks.plain_script train TABLE MODEL
    python -m benchmarks.plain_script score TABLE MODEL OUT

It does the same job: stemmed tf-idf, a 32-dimensional reconstruction error and a linear ranker,
from a saved model, streamed in chunks. It is written with care but stays on one core.
"""

import csv
import pickle
import re
import sys
from itertools import islice
from pathlib import Path

import numpy as np
import Stemmer
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, TfidfVectorizer
from sklearn.linear_model import LogisticRegression

CHUNK = 2000
_WORDS = re.compile(r"\w\w+")
_STEMMER = Stemmer.Stemmer("english", 100_000)


def stems(text: str) -> list[str]:
    words = _WORDS.findall(text.lower())
    return _STEMMER.stemWords([word for word in words if word not in ENGLISH_STOP_WORDS])


def train(rows: csv.DictReader, model: Path) -> None:
    texts, labels = zip(*((row["email"], row["responsive"] == "1") for row in rows), strict=True)
    vectorizer = TfidfVectorizer(analyzer=stems, sublinear_tf=True, min_df=2, dtype=np.float32)
    matrix = vectorizer.fit_transform(texts)
    svd = TruncatedSVD(32, random_state=0).fit(matrix[~np.array(labels)])
    ranker = LogisticRegression(class_weight="balanced").fit(matrix, labels)
    model.write_bytes(pickle.dumps((vectorizer, svd, ranker)))


def score(rows: csv.DictReader, model: Path, out: Path) -> None:
    vectorizer, svd, ranker = pickle.loads(model.read_bytes())
    with out.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream)
        writer.writerow(["id", "reconstruction_error", "outlier", "score", "flagged"])
        while chunk := list(islice(rows, CHUNK)):
            matrix = vectorizer.transform(f"{row['subject']}\n{row['email']}" for row in chunk)
            # The rows have unit length and the components are orthonormal.
            errors = 1 - (svd.transform(matrix) ** 2).sum(axis=1)
            columns = errors, errors > 0.9, (scores := ranker.decision_function(matrix)), scores > 0
            ids = [row["id"] for row in chunk]
            writer.writerows(zip(ids, *(column.tolist() for column in columns), strict=True))


if __name__ == "__main__":
    command, table, *paths = sys.argv[1:]
    csv.field_size_limit(2**30)
    with Path(table).open(encoding="utf-8", newline="") as file:
        {"train": train, "score": score}[command](csv.DictReader(file), *map(Path, paths))
