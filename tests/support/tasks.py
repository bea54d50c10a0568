"""The seven labelled tasks, and further ones made from the folders of the maildir corpus."""

import csv
import gzip
import json
import random
from dataclasses import replace

from sources.record import Email
from tests.support.corpus import data, folders, real

TASKS = {
    "energy bids": ("energy_bids.csv", "responsive"),
    "california": ("berkeley.csv.gz", "california"),
    "regulation": ("berkeley.csv.gz", "regulation"),
    "legal advice": ("berkeley.csv.gz", "legal_advice"),
    "projects": ("berkeley.csv.gz", "projects"),
    "employment": ("berkeley.csv.gz", "employment"),
    "spam": ("enron_spam.csv.gz", "spam"),
}
# Every folder that a custodian made for one subject and that holds at least 20 different emails.
# No constant may be chosen on these.
FOLDERS = {
    "junk": "donoho-l/inbox/junk_file",
    "fantasy football": "cuilla-m/10_fantasy",
    "broker quotes": "carson-m/broker_quotes",
    "koch": "carson-m/koch",
    "amerex": "carson-m/amerex",
}


def load_request(name: str) -> str:
    return json.loads((data() / "requests.json").read_text())[name.replace(" ", "_")]


def load_folder(name: str) -> list[Email]:
    """One custodian's mail, which is responsive if they filed it in that folder."""
    wanted = f"maildir/{FOLDERS[name]}/"
    mailbox = "/".join(wanted.split("/")[:2]) + "/"
    return [
        replace(email, responsive=any(path.startswith(wanted) for path in paths))
        for email, paths in zip(real(), folders(), strict=True)
        if any(path.startswith(mailbox) for path in paths)
    ]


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
