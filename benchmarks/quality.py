"""Ranking quality and calibration on the seven tasks, beside length, classic, PyOD and an SVM.

    uv run --with pyod --with onnxruntime --with 'tokenizers<1' python -m benchmarks.quality

Every model is trained with default settings on 70% of a task and scored on the other 30%, whose
labels it never sees. Where there is a collection, it is that 30% without its labels.
"""

import argparse
import hashlib
import random
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial

import numpy as np
from sklearn.model_selection import train_test_split

from benchmarks import corpus, quality_peers
from benchmarks.tasks import TASKS, load_task
from models.collection import in_order
from models.model import Model
from models.tokens import length
from reports.metrics import auc, curve
from sources.record import Email
from training import network
from training.mail import gather
from training.settings import Settings
from training.train import train

Figure = tuple[str, str, float]
"""A table's title, a row's name and one measurement."""

RANKING = "AUC"
HARM = "AUC with no responsive label, less the autoencoder's on the same mail"
FLAGGED = "Share flagged"
FOUND = "Non-responsive emails read before five in six responsive ones are found"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--splits", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--no-peers", action="store_true")
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.splits)

    tables = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    measure = partial(measure_task, seeds=seeds, peers=not options.no_peers)
    for task, figures in zip(TASKS, in_order(measure, TASKS), strict=True):
        for title, row, value in figures:
            tables[title][row][task].append(value)
    for title, rows in tables.items():
        print(f"\n{title}\n\n| | {' | '.join(TASKS)} | mean |\n|{'---|' * (len(TASKS) + 2)}")
        for row, values in rows.items():
            means = [np.mean(values[task]) for task in TASKS]
            digits = 1 if title == FOUND else 3
            print(f"| {row} | {' | '.join(f'{x:.{digits}f}' for x in [*means, np.mean(means)])} |")

    print("\nMean AUC in the report of `mailsift train energy_bids.csv --seed N`\n")
    for preset in "classic", "default":
        runs = (fit(load_task("energy bids"), preset=preset, seed=seed) for seed in seeds)
        print(f"- {preset}: {np.mean([run.report['autoencoder']['auc'] for run in runs]):.3f}")


def measure_task(task: str, seeds: range, peers: bool) -> list[Figure]:
    share_networks()
    emails = load_task(task)
    return [figure for seed in seeds for figure in measure_split(emails, seed, peers)]


def measure_split(emails: list[Email], seed: int, peers: bool) -> Iterator[Figure]:
    labels = [email.responsive for email in emails]
    seen, test = train_test_split(emails, test_size=0.3, stratify=labels, random_state=seed)
    known, examples = by_class(seen)
    ordinary, responsive = by_class(test)
    truth = np.array([email.responsive for email in test])

    def run(labelled: list[Email], collection: list[Email], scored: list[Email], **settings):
        unread = [replace(email, responsive=None) for email in collection]
        model = fit(labelled + unread, holdout=0, seed=seed, **settings)
        results = model.score(scored, model.limits())
        fields = ("score", "reconstruction_error", "flagged")
        return [np.array([result[field] for result in results]) for field in fields]

    yield RANKING, "Length alone", auc(truth, np.array([length(email) for email in test]))
    if peers:
        yield RANKING, "Classic", auc(truth, run(known, [], test, preset="classic")[0])
        yield RANKING, "PyOD kNN on MiniLM", auc(truth, quality_peers.pyod_knn(seen, test))
        yield RANKING, "Linear SVM, all labels", auc(truth, quality_peers.linear_svm(seen, test))
        for_relative = run(known, [], test, error="relative")[0]
        yield RANKING, "Autoencoder, `--error relative`", auc(truth, for_relative)

    errors, _, outliers = run(known, [], test)
    yield RANKING, "Autoencoder", auc(truth, errors)
    yield FLAGGED, "Autoencoder: unseen non-responsive mail, 10% asked", outliers[~truth].mean()
    for count in 0, 1, 5, 20, len(examples):
        name = f"{'all' if count == len(examples) else count} responsive"
        scores, _, flagged = run(known + examples[:count], test, test)
        yield RANKING, f"Collection, {name}", auc(truth, scores)
        if count in (0, len(examples)):
            steps = curve(truth, scores)
            yield FOUND, f"Collection, {name}", steps.false[steps.reaching(35 / 42)]
        if count >= 20:
            yield FLAGGED, f"Collection, {name}: recall, 80% asked", flagged[truth].mean()
    for count in 5, len(examples):
        name = f"No collection, {'all' if count > 5 else count} responsive"
        scores, _, flagged = run(known + examples[:count], [], test)
        yield RANKING, name, auc(truth, scores)
        if count == 5:
            yield FLAGGED, f"{name}: non-responsive mail, 10% asked", flagged[~truth].mean()
    steps = curve(truth, scores)
    yield FOUND, name, steps.false[steps.reaching(35 / 42)]
    yield FLAGGED, f"{name}: recall, 80% asked", flagged[truth].mean()
    yield (
        FLAGGED,
        "Collection with nothing responsive, 10% asked",
        run(known, ordinary, ordinary)[2].mean(),
    )

    chance = random.Random(seed)
    rare = max(round(len(ordinary) * 0.015 / 0.985), 1)
    others = chance.choice(_custodians())
    mixed = [
        replace(email, responsive=False) for email in chance.sample(corpus.real(), len(test) // 3)
    ]
    hard_cases = {
        "1.5% responsive": ordinary + responsive[:rare],
        "A quarter from another custodian": test + others[: len(test) // 3],
        "A quarter from 16 other custodians": test + mixed,
    }
    cases = {name: (known, collection) for name, collection in hard_cases.items()}
    cases["All known mail from another custodian"] = (others, test)
    for name, (labelled, collection) in cases.items():
        scores, errors, _ = run(labelled, collection, collection)
        truth = np.array([email.responsive for email in collection])
        yield HARM, name, auc(truth, scores) - auc(truth, errors)


def fit(emails: list[Email], **options) -> Model:
    settings = Settings(**options)
    return train(gather(emails, settings), settings)


def by_class(emails: list[Email]) -> tuple[list[Email], list[Email]]:
    return [e for e in emails if not e.responsive], [e for e in emails if e.responsive]


@cache
def _custodians() -> list[list[Email]]:
    """Mailboxes of the maildir corpus, which is unlabelled and is taken as non-responsive."""
    boxes = defaultdict(list)
    for email in corpus.real():
        boxes[email.custodian].append(replace(email, responsive=False))
    return [box[:1000] for _, box in sorted(boxes.items()) if len(box) >= 450]


@cache
def share_networks() -> None:
    """Train each network once. Training is repeatable, and most runs share their known mail."""
    fit_network, fitted = network.fit_network, {}

    def remembered(inputs, recipe, seed, on_epoch):
        key = (hashlib.sha256(inputs.indices.tobytes() + inputs.data.tobytes()).digest(), seed)
        if key not in fitted:
            if len(fitted) > 30:
                del fitted[next(iter(fitted))]
            fitted[key] = fit_network(inputs, recipe, seed, on_epoch)
        return fitted[key]

    network.fit_network = remembered


if __name__ == "__main__":
    main()
