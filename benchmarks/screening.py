"""People and access screening on the two public tables, with shuffled labels as a control.

    uv run --with catboost python -m benchmarks.screening [--size 1.0]

Every Mailsift row is the command with its defaults, timed from start to exit. Access is measured on
the test rows of CatBoost's own benchmark, beside CatBoost with its defaults, timed from reading the
table to its last prediction.
"""

import argparse
import csv
import json
import random
import subprocess
import sys
import time
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

from sklearn.metrics import log_loss, roc_auc_score

from reports.formats import span
from tests.support.corpus import data

Table = list[list[str]]
AGENCY = "THE TRAVEL AGENCY IN THE PARK"
SHUFFLES = 5


def read(path: Path) -> Table:
    with path.open(newline="", encoding="utf-8") as stream:
        return list(csv.reader(stream))


def write(path: Path, table: Table) -> Path:
    with path.open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerows(table)
    return path


def shuffled(table: Table, column: str, seed: int) -> Table:
    header, *rows = table
    at = header.index(column)
    labels = random.Random(seed).sample([row[at] for row in rows], len(rows))
    pairs = zip(rows, labels, strict=True)
    return [header, *([*row[:at], label, *row[at + 1 :]] for row, label in pairs)]


def run(out: Path, *arguments: object) -> tuple[dict, float]:
    start = time.perf_counter()
    command = [sys.executable, "-m", "cli", *map(str, arguments), "--out", str(out)]
    subprocess.run(command, check=True, capture_output=True)
    return json.loads((out / "report.json").read_text()), time.perf_counter() - start


def people(folder: Path, size: float) -> Iterator[str]:
    path = data() / "tables" / "enron_people.csv"
    fewer = () if size == 1 else ("--splits", max(round(50 * size), 1))
    report, seconds = run(folder, "people", path, "--drop", AGENCY, *fewer)
    yield "| People | Precision | Recall | F1 (95%) | AUC (95%) | Worst split | Averaged AUC |"
    yield "|---|---|---|---|---|---|---|"
    kept, _ = run(folder, "people", path, *fewer)
    ours = {"Mailsift": report["model"], "Mailsift, travel agency left in": kept["model"]}
    for name, each in (ours | report["baselines"]).items():
        yield (
            f"| {name.replace('_', ' ')} | {each['precision'] or 0:.2f} | {each['recall']:.2f} "
            f"| {each['f1']:.2f} ({span(each['f1_interval'], 2)}) "
            f"| {each['auc']:.3f} ({span(each['auc_interval'], 2)}) "
            f"| {each['worst_auc']:.2f} | {each['averaged_auc']:.3f} |"
        )
    areas = []
    for seed in range(max(round(SHUFFLES * size), 1)):
        table = write(folder / "shuffled.csv", shuffled(read(path), "poi", seed))
        control, _ = run(folder, "people", table, "--drop", AGENCY, "--splits", 10)
        areas.append(control["model"]["auc"])
    yield (
        f"\nThe run took {seconds:.0f} s. With labels shuffled {len(areas)} times, "
        f"AUC is {mean(areas):.2f} ({min(areas):.2f} to {max(areas):.2f}).\n"
    )


def access(folder: Path, size: float) -> Iterator[str]:
    header, *rows = read(data() / "tables" / "amazon_access.csv")
    held = set(map(int, (data() / "tables" / "amazon_access_test_rows.txt").read_text().split()))
    train = [row for number, row in enumerate(rows) if number not in held]
    train, test = train[: round(size * len(train))], [rows[number] for number in sorted(held)]
    history = write(folder / "history.csv", [header, *train])
    requests = write(folder / "requests.csv", [row[1:] for row in (header, *test)])
    denied = [row[0] == "0" for row in test]

    def line(name: str, scores: list[float], seconds: float) -> str:
        quality = f"{roc_auc_score(denied, scores):.4f} | {log_loss(denied, scores):.4f}"
        return f"| {name} | {quality} | {seconds:.1f} |"

    yield "| Access | AUC | Log loss | Seconds |\n|---|---|---|---|"
    for name, options in (("Mailsift", ()), ("Mailsift, --splits 0", ("--splits", 0))):
        _, seconds = run(folder, "access", history, "--requests", requests, *options)
        yield line(name, [float(row[1]) for row in read(folder / "scores.csv")[1:]], seconds)
    if find_spec("catboost"):
        yield line("CatBoost", *catboost(history, requests))
    else:
        yield "| CatBoost: not installed | | | |"
    write(history, shuffled([header, *train], "ACTION", 0))
    report, _ = run(folder, "access", history, "--requests", requests)
    yield f"\nWith shuffled labels, the report's AUC is {report['model']['auc']:.3f}."


def catboost(history: Path, requests: Path) -> tuple[list[float], float]:
    from catboost import CatBoostClassifier

    start = time.perf_counter()
    header, *rows = read(history)
    model = CatBoostClassifier(verbose=False, allow_writing_files=False, random_seed=0)
    labels = [int(row[0] == "0") for row in rows]
    model.fit([row[1:] for row in rows], labels, cat_features=list(range(len(header) - 1)))
    return model.predict_proba(read(requests)[1:])[:, 1].tolist(), time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--size", type=float, default=1, help="share of the splits and history")
    size = parser.parse_args().size
    with TemporaryDirectory() as folder:
        for part in (people, access):
            for line in part(Path(folder), size):
                print(line, flush=True)


if __name__ == "__main__":
    main()
