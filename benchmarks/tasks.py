"""The seven labelled tasks."""

import csv
import gzip
import random

from benchmarks.corpus import data
from sources.record import Email

TASKS = {
    "energy bids": ("energy_bids.csv", "responsive"),
    "california": ("berkeley.csv.gz", "california"),
    "regulation": ("berkeley.csv.gz", "regulation"),
    "legal advice": ("berkeley.csv.gz", "legal_advice"),
    "projects": ("berkeley.csv.gz", "projects"),
    "employment": ("berkeley.csv.gz", "employment"),
    "spam": ("enron_spam.csv.gz", "spam"),
}


def load_task(name: str) -> list[Email]:
    """Its emails, with their row numbers as ids."""
    file, column = TASKS[name]
    csv.field_size_limit(1 << 30)
    opener = gzip.open if file.endswith(".gz") else open
    with opener(data() / "tasks" / file, "rt", encoding="utf-8", newline="") as stream:
        rows = enumerate(csv.DictReader(stream))
        return [Email(str(n), row["email"], responsive=row[column] == "1") for n, row in rows]


def split(emails: list[Email], seed: int) -> tuple[list[Email], list[Email]]:
    """70% to learn from and 30% that is unseen: copies of an email stay on one side."""
    texts = sorted({email.text for email in emails})
    unseen = set(random.Random(seed).sample(texts, round(0.3 * len(texts))))
    return [e for e in emails if e.text not in unseen], [e for e in emails if e.text in unseen]
