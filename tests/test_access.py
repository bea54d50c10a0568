import random

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from screening.access.reasons import explain
from screening.access.requests import AccessOptions, read_requests
from screening.access.screen import screen_access
from screening.frame import UNKNOWN
from sources.errors import InputError
from sources.options import ReadOptions
from tests.screenings import fails, save, screen


def history(count=600):
    """Denied where resource and department match, which neither column shows by itself."""
    chance = random.Random(0)
    rows = [
        {
            "resource": 1000 + chance.randrange(6),
            "department": 1000 + chance.randrange(6),
            "manager": chance.randrange(150),
        }
        for _ in range(count)
    ]
    return [{"ACTION": int(row["resource"] != row["department"]), **row} for row in rows]


def read(tmp_path, rows, new=None, label=None, **options):
    table = save(tmp_path / "past.csv", rows, ACTION=label or "ACTION")
    settings = AccessOptions(ReadOptions(label_column=label), **options)
    return read_requests(table, new and save(tmp_path / "new.csv", new), settings)


def test_new_requests_are_scored_under_the_users_own_names(mailsift, tmp_path, page):
    rows = [row | {"ACTION": "ok" if row["ACTION"] else "Blocked"} for row in history()]
    past = save(tmp_path / "past.csv", rows, ACTION="Outcome", resource="System")
    new = [
        {"Ticket": "007", "manager": 1, "Department": "1002.0", "system": "1,002"},
        {"Ticket": "<b>", "manager": 1, "Department": 1002, "system": 1003},
        {"Ticket": "x", "manager": "new", "Department": "new", "system": ""},
    ]
    options = ["--label-column", "outcome", "--denied", "blocked", "--id-column", "ticket"]
    options += ["--requests", save(tmp_path / "new.csv", new)]
    scores, report = screen(mailsift, "access", past, *options, "--splits", 1)

    assert [(row["id"], row["flagged"]) for row in scores[:2]] == [
        ("007", "true"),
        ("<b>", "false"),
    ]
    same = sum(row["resource"] == row["department"] == 1002 for row in rows)
    expected = f"{same} of {same} requests from this department with this system were denied"
    assert scores[0]["reasons"] == expected
    assert scores[2]["reasons"].startswith("no other request")
    assert report["model"]["auc"] > 0.99 > 0.7 > report["baselines"]["one_hot_logistic"]["auc"]
    assert [each["values"] for each in report["sparsity"][:2]] == [6, 6]

    page.goto((tmp_path / "out" / "report.html").as_uri())
    assert page.get_by_role("heading", name="How sparse the history is").is_visible()
    assert page.get_by_text("The model beats the one-hot logistic baseline").is_visible()
    assert page.get_by_role("rowheader", name="<b>").is_visible()

    save(tmp_path / "new.csv", new[1:2])
    alone, report = screen(mailsift, "access", past, *options, "--splits", 0)
    assert float(alone[0]["score"]) == pytest.approx(float(scores[1]["score"]))
    assert report["model"]["auc"] is None


def test_no_row_of_the_history_sees_its_own_decision(mailsift, tmp_path):
    chance = random.Random(1)
    labels = [int(chance.random() < 0.7) for _ in range(1000)]
    rows = [
        row | {"ACTION": label} for row, label in zip(history(1001), [*labels, ""], strict=True)
    ]
    scores, report = screen(mailsift, "access", save(tmp_path / "past.csv", rows))
    assert [row["id"] for row in scores] == [str(number) for number in range(1, 1002)]
    area = roc_auc_score(labels, [float(row["score"]) for row in scores[:-1]])
    assert [area, report["model"]["auc"]] == pytest.approx([0.5, 0.5], abs=0.06)


def test_reasons_count_the_other_requests(tmp_path):
    table = [(0, "a", "x")] * 3 + [(1, "a", "x")] + [(1, "a", "y"), (1, "b", "x")] * 5
    rows = [dict(zip(("ACTION", "RESOURCE", "ROLE_DEPTNAME"), row, strict=True)) for row in table]
    requests = read(tmp_path, rows, new=rows[:1])
    assert explain(requests, np.array([14, 0]), np.array([True, True])) == [
        "3 of 4 requests for this resource from this department were denied",
        "2 of 3 requests for this resource from this department were denied",
    ]


@pytest.mark.parametrize(
    ("label", "denied", "approved"),
    [("ACTION", 0, 1), ("ok", "No", "Yes"), ("is_denied", 1, 0), ("result", "Denied", "Approved")],
)
def test_decisions_are_read_the_right_way_round(tmp_path, label, denied, approved):
    rows = [row | {"ACTION": approved if row["ACTION"] else denied} for row in history(60)]
    expected = [1 - row["ACTION"] for row in history(60)]
    assert read(tmp_path, rows, label=label).known.tolist() == expected


@pytest.mark.parametrize("denied", [(), ("0",)])
def test_a_pending_request_is_not_taken_as_approved(tmp_path, denied):
    rows = history(60)
    requests = read(tmp_path, [rows[0] | {"ACTION": "Pending"}, *rows], denied=denied)
    assert requests.known.tolist() == [UNKNOWN] + [1 - row["ACTION"] for row in rows]


def test_a_column_that_gives_the_decision_away_is_named(tmp_path):
    rows = [row | {"closed as": "done" if row["ACTION"] else "no"} for row in history(100)]
    results = screen_access(read(tmp_path, rows, new=rows[:1]), 0, 0, lambda *_: None)
    (note,) = results.report["notes"]
    assert note.startswith("Column closed as alone gives away")


def test_columns_that_cannot_teach_are_left_out(tmp_path):
    rows = [
        row | {"id": n, "when": n, "site": "one", "day": f"2024-01-0{n % 3 + 1}"}
        for n, row in enumerate(history(60))
    ]
    requests = read(tmp_path, rows, ignore=["Manager"])
    assert requests.columns == ["resource", "department"]
    assert requests.ignored == {
        "manager": "as asked",
        "when": "never the same",
        "site": "always the same",
        "day": "dates",
    }


def test_bad_tables_are_refused_by_cause(mailsift, tmp_path):
    rows = history(60)
    with pytest.raises(InputError, match="line 2: 'maybe' in column 'ACTION' is not a label"):
        read(tmp_path, [rows[0] | {"ACTION": "maybe"}, *rows])
    with pytest.raises(InputError, match=r"is 'O'\. Check --denied"):
        read(tmp_path, rows, denied=["0", "O"])
    with pytest.raises(InputError, match="'flag' may be the other way round"):
        read(tmp_path, [row | {"ACTION": 1 - row["ACTION"]} for row in rows], label="flag")
    with pytest.raises(InputError, match=r"new\.csv has no column named 'manager'"):
        read(tmp_path, rows, new=[{"resource": 1, "department": 2}])
    approved = save(tmp_path / "past.csv", [row | {"ACTION": 1} for row in rows])
    assert "Too few denied requests" in fails(mailsift, "access", approved)


def test_the_input_is_never_overwritten(mailsift, tmp_path):
    table = save(tmp_path / "scores.csv", history(60))
    before = table.read_bytes()
    assert "is also the input" in mailsift("access", table, "--out", tmp_path).stderr
    assert table.read_bytes() == before


def test_an_audit_leads_with_approved_access_that_looks_wrong(mailsift, tmp_path, page):
    rows = [row | {"note": ""} for row in history(300)]
    rows[0]["note"] = "on two\nlines"
    rows[40] = {"ACTION": 1, "resource": 1003, "department": 1003, "manager": "Ng", "note": ""}
    scores, _ = screen(mailsift, "access", save(tmp_path / "past.csv", rows), "--splits", 0)
    assert [row["decision"] == "approved" for row in scores] == [r["ACTION"] == 1 for r in rows]
    assert [int(row["row"]) for row in scores] == list(range(2, 302))

    page.goto((tmp_path / "out" / "report.html").as_uri())
    assert page.locator("h2").first.inner_text() == "Approved access that looks wrong"
    table = page.locator("table").first
    assert table.locator("thead th").all_inner_texts()[:4] == [
        "Row",
        "Resource",
        "Department",
        "Manager",
    ]
    assert table.locator("tbody tr").first.locator("th, td").all_inner_texts()[:4] == [
        "42",
        "1003",
        "1003",
        "Ng",
    ]
    assert all(rows[int(n) - 2]["ACTION"] for n in table.get_by_role("rowheader").all_inner_texts())
