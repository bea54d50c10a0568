"""The share of unseen non-responsive mail that is flagged at each false-positive rate asked for."""

import argparse
from dataclasses import replace

import numpy as np

from models.model import Model
from sources.record import Email
from tests.support import kept
from tests.support.tasks import TASKS, load_task, split
from training.mail import gather
from training.settings import Settings
from training.train import train, with_meaning

RATES = (0.01, 0.05, 0.2)


def fit(emails: list[Email], seed: int) -> Model:
    settings = Settings(holdout=0, seed=seed)
    with kept.shared_networks():
        return train(with_meaning(gather(emails, settings), settings, kept.encoder), settings)


def counts(model: Model, non_responsive: list[Email], field: str) -> list[int]:
    limits = (model.limits(false_positive_rate=rate) for rate in RATES)
    return [sum(result[field] for result in model.score(non_responsive, each)) for each in limits]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--splits", type=int, default=3)
    splits = parser.parse_args().splits
    shares: dict[str, list[np.ndarray]] = {}
    sizes = []
    for task in TASKS:
        for seed in range(splits):
            known, unseen = split(load_task(task), seed)
            non_responsive = [email for email in unseen if not email.responsive]
            sizes.append((len(non_responsive), sum(not email.responsive for email in known)))
            supervised = fit(known, seed)
            # Half of the known mail loses its labels, and five responsive emails keep theirs.
            few = [email for email in known[::2] if not email.responsive]
            few += [email for email in known[::2] if email.responsive][:5]
            few += [replace(email, responsive=None) for email in known[1::2]]
            found = {
                "Outliers": counts(supervised, non_responsive, "outlier"),
                "Flagged, all labels": counts(supervised, non_responsive, "flagged"),
                "Flagged, a collection and 5 responsive": counts(
                    fit(few, seed), non_responsive, "flagged"
                ),
            }
            for name, flagged in found.items():
                shares.setdefault(name, []).append(np.array(flagged) / len(non_responsive))
    print("| | " + " | ".join(f"{rate:.0%} asked" for rate in RATES) + " |\n|---|--:|--:|--:|")
    for name, rows in shares.items():
        by_task = np.reshape(rows, (len(TASKS), splits, len(RATES))).mean(1)
        cells = (f"{each.mean():.1%} ({each.min():.1%} to {each.max():.1%})" for each in by_task.T)
        print(f"| {name} | {' | '.join(cells)} |")
    # Both the mail that places a limit and the mail that tests it are samples.
    spread = np.sqrt((1 / np.array(sizes)).sum()) / len(sizes)
    errors = (2 * np.sqrt(rate * (1 - rate)) * spread for rate in RATES)
    print("| Two standard errors | " + " | ".join(f"{error:.1%}" for error in errors) + " |")


if __name__ == "__main__":
    main()
