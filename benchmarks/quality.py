"""Ranking quality and calibration on the seven tasks, beside length, classic, PyOD and an SVM.

    uv run --with pyod python -m benchmarks.quality

Every model is trained with default settings on 70% of a task and scored on the other 30%, whose
labels it never sees. Where there is a collection, it is that 30% without its labels.
"""

import argparse
import random
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np
from sklearn.model_selection import train_test_split

from benchmarks import quality_peers
from models.tokens import length
from reports.metrics import auc, curve
from reports.report import Scored
from sources.parallel.workers import in_order
from sources.record import Email
from tests.support import corpus, kept
from tests.support.fitting import fit
from tests.support.tasks import FOLDERS, TASKS, load_folder, load_request, load_task
from training.corpus import UNLABELLED
from training.fitting import Progress, fit_model
from training.mail import gather
from training.settings import Settings
from training.train import try_model, with_meaning

RANKING = "AUC"
HARM = "AUC with no responsive label, less the autoencoder's on the same mail"
FLAGGED = "Share flagged"
FOUND = "Non-responsive emails read before five in six responsive ones are found"
RARE = "1.5% responsive"
PARTS = ("main", "folders", "more", "peers")


@dataclass(frozen=True)
class Figure:
    table: str
    row: str
    value: float


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--splits", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.splits)
    for part in options.parts:
        tasks = FOLDERS if part == "folders" else TASKS
        measured = in_order(partial(measure_task, part=part, seeds=seeds), tasks)
        show(dict(zip(tasks, measured, strict=True)))
    if "peers" in options.parts:
        print("\nMean AUC in the report of `mailsift train energy_bids.csv --seed N`\n")
        for preset in "classic", "default":
            with kept.shared_networks():
                runs = [fit(load_task("energy bids"), preset=preset, seed=seed) for seed in seeds]
            print(f"- {preset}: {np.mean([run.report['autoencoder']['auc'] for run in runs]):.3f}")


def show(figures: dict[str, list[Figure]]) -> None:
    tables = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    for task, measured in figures.items():
        for figure in measured:
            tables[figure.table][figure.row][task].append(figure.value)
    for title, rows in tables.items():
        print(f"\n{title}\n\n| | {' | '.join(figures)} | mean |\n|{'---|' * (len(figures) + 2)}")
        for row, values in rows.items():
            means = [np.mean(values[task]) for task in figures]
            digits = 1 if title == FOUND else 3
            print(f"| {row} | {' | '.join(f'{x:.{digits}f}' for x in [*means, np.mean(means)])} |")


def measure_task(task: str, part: str, seeds: range) -> list[Figure]:
    emails = load_folder(task) if part == "folders" else load_task(task)
    measure = {"main": targets, "folders": rare, "more": more, "peers": peers}[part]
    with kept.shared_networks():
        return [figure for seed in seeds for figure in measure(Split(task, emails, seed))]


class Pool:
    """Mail that is tokenised once for many models, as `train` does for its trial and its model."""

    def __init__(self, emails: list[Email], seed: int, **options) -> None:
        self._rows = {id(email): row for row, email in enumerate(emails)}
        self._settings = Settings(seed=seed, **options)
        self._mail = gather(emails, self._settings)

    def has(self, emails: list[Email]) -> bool:
        return all(id(email) in self._rows for email in emails)

    def run(self, labelled, collection, scored, meaning: bool = True, **options) -> Scored:
        known, unread, tested = (
            np.array([self._rows[id(email)] for email in emails], int)
            for emails in (labelled, collection, scored)
        )
        settings, labels = replace(self._settings, **options), np.full(len(self._rows), UNLABELLED)
        labels[known] = self._mail.labels[known]
        mail = replace(self._mail, labels=labels)
        if meaning:
            mail = with_meaning(mail, settings, kept.encoder)
        rows, progress = np.append(known, unread), Progress(lambda _: None, 1)
        return try_model(fit_model(mail, rows, settings, progress, is_trial=True), mail, tested)


class Split:
    def __init__(self, task: str, emails: list[Email], seed: int) -> None:
        self.task, self.seed = task, seed
        labels = [email.responsive for email in emails]
        self.seen, self.test = train_test_split(
            emails, test_size=0.3, stratify=labels, random_state=seed
        )
        self.known, self.examples = by_class(self.seen)
        self.unseen_non_responsive, self.unseen_responsive = by_class(self.test)
        self.truth = np.array([email.responsive for email in self.test])
        self._pool = Pool(self.known + self.examples + self.test, seed)

    def run(self, labelled: list[Email], collection: list[Email], scored: list[Email], **options):
        emails = labelled + collection + scored
        pool = self._pool if self._pool.has(emails) else Pool(labelled + scored, self.seed)
        return pool.run(labelled, collection, scored, **options)

    def trial(self, count: int | None, collection: bool, **settings) -> Iterator[Figure]:
        """With `count` responsive examples, or all of them."""
        labelled, truth = self.known + self.examples[:count], self.truth
        unread = self.test if collection else []
        result = self.run(labelled, unread, self.test, **settings)
        scores, flagged = result.score, result.flagged
        name = "Collection" if collection else "No collection"
        name += f", {'all' if count is None else count} responsive"
        name += ", the request" if "request" in settings else ""
        name += "" if settings.get("meaning", True) else ", words alone"
        yield Figure(RANKING, name, auc(truth, scores))
        if count in (0, None):
            steps = curve(truth, scores)
            yield Figure(FOUND, name, steps.false[steps.reaching(35 / 42)])
        if count in (20, None):
            yield Figure(FLAGGED, f"{name}: recall, 80% asked", flagged[truth].mean())
        else:
            yield Figure(FLAGGED, f"{name}: non-responsive mail, 10% asked", flagged[~truth].mean())

    def harm(self, name: str, known: list[Email], collection: list[Email], **settings):
        result = self.run(known, collection, collection, **settings)
        truth = np.array([email.responsive for email in collection])
        yield Figure(HARM, name, auc(truth, result.score) - auc(truth, result.error))
        if name.startswith(RARE):
            yield Figure(
                FLAGGED, f"{name}: non-responsive mail, 10% asked", result.flagged[~truth].mean()
            )


def targets(split: Split) -> Iterator[Figure]:
    result = split.run(split.known, [], split.test)
    yield Figure(RANKING, "Autoencoder", auc(split.truth, result.error))
    yield Figure(
        FLAGGED, "Autoencoder: non-responsive mail, 10% asked", result.flagged[~split.truth].mean()
    )
    for meaning in True, False:
        yield from split.trial(0, True, meaning=meaning, request=load_request(split.task))
        for count in 0, 5, None:
            yield from split.trial(count, True, meaning=meaning)
    for count in 5, None:
        yield from split.trial(count, False)
    yield from rare(split)


def rare(split: Split) -> Iterator[Figure]:
    count = max(round(len(split.unseen_non_responsive) * 0.015 / 0.985), 1)
    collection = split.unseen_non_responsive + split.unseen_responsive[:count]
    yield from split.harm(RARE, split.known, collection)
    yield from split.harm(f"{RARE}, words alone", split.known, collection, meaning=False)


def more(split: Split) -> Iterator[Figure]:
    known, test = split.known, split.test
    for count in 1, 20:
        yield from split.trial(count, True)
    flagged = split.run(known, split.unseen_non_responsive, split.unseen_non_responsive).flagged
    yield Figure(FLAGGED, "Collection with nothing responsive, 10% asked", flagged.mean())
    chance, third = random.Random(split.seed), len(test) // 3
    others = chance.choice(_custodians())
    mixed = [replace(email, responsive=False) for email in chance.sample(corpus.real(), third)]
    yield from split.harm("A quarter from another custodian", known, test + others[:third])
    yield from split.harm("A quarter from 16 other custodians", known, test + mixed)
    yield from split.harm("All known mail from another custodian", others, test)


def peers(split: Split) -> Iterator[Figure]:
    seen, test = split.seen, split.test
    classic = Pool(seen + test, split.seed, preset="classic").run(split.known, [], test)
    # A given threshold spares the cross-fitting, which an AUC does not need.
    relative = split.run(split.known, [], test, error="relative", threshold=0)
    scores = {
        "Length alone": np.array([length(email) for email in test]),
        "Classic": classic.score,
        "PyOD kNN on MiniLM": quality_peers.pyod_knn(seen, test),
        "Linear SVM, all labels": quality_peers.linear_svm(seen, test),
        "Autoencoder, `--error relative`": relative.score,
    }
    for name, each in scores.items():
        yield Figure(RANKING, name, auc(split.truth, each))


def by_class(emails: list[Email]) -> tuple[list[Email], list[Email]]:
    return [e for e in emails if not e.responsive], [e for e in emails if e.responsive]


@cache
def _custodians() -> list[list[Email]]:
    """Mailboxes of the maildir corpus, which is unlabelled and is taken as non-responsive."""
    boxes = defaultdict(list)
    for email in corpus.real():
        boxes[email.custodian].append(replace(email, responsive=False))
    return [box[:1000] for _, box in sorted(boxes.items()) if len(box) >= 450]


if __name__ == "__main__":
    main()
