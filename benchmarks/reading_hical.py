# /// script
# requires-python = ">=3.11"
# dependencies = ["hical==0.3.0"]
# ///
"""HiCAL's default engine, in an environment of its own. JSON in, reading orders out."""

import json
import os
import sys
from pathlib import Path

import hical


def review(dataset: hical.Dataset, job: dict, start: list[int]) -> list[int]:
    labels = job["labels"]
    session = dataset.start_session(
        relevant_seeds=[job["texts"][row] for row in start if labels[row]],
        review_batch_size=job["batch"],
        config=hical.SessionConfig(num_threads=1, retrain_every_n_judgments=1),
    )
    order, batch = [], start
    while batch:
        order += batch
        if sum(labels[row] for row in order) >= job["until"] * sum(labels):
            return order
        session.record_judgment_batch({str(row): 1 if labels[row] else -1 for row in batch})
        batch = [int(item.doc_id) for item in session.next_batch()]
    # It leaves out mail that has none of its terms, which is then read last.
    return order + sorted(set(range(len(labels))) - set(order))


if __name__ == "__main__":
    job = json.load(sys.stdin)
    answer = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # The engine prints as it goes.
    rows = (json.dumps({"id": str(row), "text": text}) for row, text in enumerate(job["texts"]))
    Path("mail.jsonl").write_text("\n".join(rows))
    source = {"format": "jsonl", "path": "mail.jsonl", "doc_id_field": "id"}
    config = {"input": source | {"text_fields": ["text"]}, "output": {"path": "mail.bin"}}
    Path("corpus.yaml").write_text(json.dumps(config))
    hical.build_corpus("corpus.yaml")
    dataset = hical.open_dataset("mail.bin")
    with answer:
        json.dump([review(dataset, job, start) for start in job["starts"]], answer)
