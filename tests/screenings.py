"""What the tests of `people` and `access` share."""

import csv
import json


def save(path, rows, **renamed):
    with path.open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerow([renamed.get(key, key) for key in rows[0]])
        csv.DictWriter(stream, rows[0]).writerows(rows)
    return path


def screen(mailsift, command, table, *options):
    """The rows of scores.csv and the report, written to `out` beside the table."""
    out = table.parent / "out"
    done = mailsift(command, table, *options, "--out", out)
    assert done.returncode == 0, done.stderr
    assert "Warning" not in done.stderr
    with (out / "scores.csv").open(newline="", encoding="utf-8") as stream:
        rows = list(csv.DictReader(stream))
    more = ["decision", "row"] if command == "access" else []
    assert list(rows[0]) == ["id", "score", "flagged", "reasons", *more]
    assert all(0 < float(row["score"]) < 1 and row["reasons"] for row in rows)
    return rows, json.loads((out / "report.json").read_text())


def fails(mailsift, command, table, *options):
    done = mailsift(command, table, *options, "--out", table.parent / "failed")
    assert done.returncode == 1
    assert done.stderr.count("\n") == 1, done.stderr
    assert not (table.parent / "failed").exists()
    return done.stderr
