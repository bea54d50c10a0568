import math
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from screening.frame import UNKNOWN
from screening.people.correspondence import read_correspondence
from screening.people.features import make_features
from screening.people.numbers import readings
from screening.people.roster import PeopleOptions, read_roster
from screening.splits import best_cutoff, stratified
from sources.errors import InputError
from sources.options import DEFAULTS
from sources.record import Email
from tests.screenings import fails, save, screen


def staff(count=60):
    """Every fifth person is of interest, with a far larger bonus. The last ten have no label."""
    chance = random.Random(0)
    return [
        {
            "name": f"Person {number}",
            "poi": int(number % 5 == 0) if number < count - 10 else "",
            "salary": chance.randrange(50_000, 90_000),
            "bonus": chance.randrange(1000, 9000) * (40 if number % 5 == 0 else 1),
            "deferred": chance.choice(["", -chance.randrange(100, 5000)]),
            "office": chance.choice(["North", "South"]),
            "address": f"p{number}@example.com",
        }
        for number in range(count)
    ]


def roster_of(tmp_path, rows, has_mail=False, **options):
    table = save(tmp_path / "people.csv", rows)
    return read_roster(table, PeopleOptions(DEFAULTS, **options), has_mail)


def test_people_are_ranked_with_reasons_under_the_users_own_names(mailsift, tmp_path, page):
    rows = staff()
    rows[50]["name"] = "=<img src=x>"
    sums = {key: sum(row[key] or 0 for row in rows) for key in ("salary", "bonus", "deferred")}
    extra = [{"name": "Everyone", **sums}, {"name": "Vacant"}, {"name": "Caterer", "salary": 9}]
    table = save(tmp_path / "t.csv", rows + extra, name="Who", poi="Charged?")
    options = ("--id-column", "who", "--label-column", "charged", "--drop", "caterer")
    scores, report = screen(mailsift, "people", table, *options, "--splits", 3)

    assert [row["id"].lstrip("'") for row in scores] == [row["name"] for row in rows]
    assert scores[50]["id"].startswith("'=")
    assert [row["flagged"] for row in scores[50:]] == (["true"] + ["false"] * 4) * 2
    assert f'the "bonus" column shows {rows[55]["bonus"]:,} (above' in scores[55]["reasons"]
    assert [(row["id"], row["why"]) for row in report["dropped"]] == [
        ("Everyone", "a totals row"),
        ("Vacant", "an empty row"),
        ("Caterer", "named by --drop"),
    ]
    assert {"ratio of bonus to salary", "office is north"} < set(report["features"])
    assert report["model"]["auc"] == 1
    assert report["model"]["f1_interval"][0] < 0.9
    assert len(report["baselines"]) == 6

    page.goto((tmp_path / "out" / "report.html").as_uri())
    assert page.get_by_text("A score is a lead, not a finding.").is_visible()
    assert page.get_by_role("rowheader", name="=<img src=x>").is_visible()
    assert page.locator("script, img").count() == 0
    listed = page.get_by_role("group", name="Flagged, ").get_by_role("rowheader").all_inner_texts()
    assert len(listed) == sum(row["flagged"] == "true" for row in scores) > 2
    assert "Not marked" not in page.inner_text("main")


def test_known_persons_alone_are_enough(mailsift, tmp_path):
    rows = [row | {"poi": row["poi"] or ""} for row in staff()]
    scores, report = screen(mailsift, "people", save(tmp_path / "t.csv", rows), "--splits", 0)
    unlabelled = [score for score, row in zip(scores, rows, strict=True) if not row["poi"]]
    assert {row["id"] for row in unlabelled if row["flagged"] == "true"} == {
        "Person 50",
        "Person 55",
    }
    assert report["model"]["auc"] is None
    assert "stood in" in report["notes"][0]


def test_mail_with_persons_of_interest_finds_their_circle(mailsift, bundle, tmp_path):
    rows = [{key: row[key] for key in ("name", "poi", "address")} for row in staff()]
    chance = random.Random(0)
    mail = [
        {
            "from": f"P{sender}@example.com",
            "to": f"p{chance.choice([n for n in range(60) if (n % 5 > 0) == (sender % 5 > 0)])}"
            "@example.com",
            "email": f"Note {number} from {sender}",
        }
        for sender in range(60)
        for number in range(8)
    ]
    options = ("--mail", save(tmp_path / "mail.csv", mail), "--model", bundle, "--splits", 1)
    scores, report = screen(mailsift, "people", save(tmp_path / "t.csv", rows), *options)
    assert [row["flagged"] for row in scores[50:]] == (["true"] + ["false"] * 4) * 2
    assert "persons of interest" in scores[55]["reasons"]
    assert "share of sent mail that is flagged" in report["features"]


def test_mail_figures_use_only_the_labels_given_and_count_copies_once(tmp_path):
    people = [("LEE ANN B", ""), ("Bo Chan", "bo@example.com"), ("Cy Dunn", ""), ("Di Eng", "")]
    rows = [{"name": name, "poi": "", "address": address} for name, address in people]
    mail = [
        Email("1", "a", sender="ann.lee@example.com", to=("Bo <BO@example.com>", "Dunn, Cy")),
        Email("2", "a", sender="ann.lee@example.com", to=("Bo <BO@example.com>", "Dunn, Cy")),
        Email("3", "b", sender="ann.lee@example.com", to=("ann.lee@example.com",), cc=("Cy Dunn",)),
        Email("4", "c", sender="bo.chan@example.org", to=("outsider@example.org",)),
    ]
    found = read_correspondence(roster_of(tmp_path, rows, has_mail=True), mail, None)

    def column(labels, part):
        figures = found.figures(np.array(labels, np.int8))
        return np.nan_to_num(next(v for k, v in figures.items() if part in k), nan=-1).tolist()

    assert column([1, 1, 0, 0], "emails sent") == [2, 0, 0, -1]
    assert column([1, 1, 0, 0], "went to") == [0.5, -1, -1, -1]
    assert column([1, UNKNOWN, 0, 0], "went to") == [0, -1, -1, -1]
    assert column([1, 1, 0, 0], "came from") == [-1, 1, 1, -1]
    assert column([1, 1, 0, 0], "also got") == [-1, 0, 0.5, -1]


def test_a_name_matches_however_its_accents_are_stored(tmp_path):
    rows = [{"name": name, "poi": "", "Zip": 1} for name in ("Zoe\u0308 Lee", "Rene\u0301 Roy")]
    roster = roster_of(tmp_path, rows, has_mail=True, drop=["Ren\xe9 Roy"])
    assert roster.ignored == {"Zip": "an identifier"}
    mail = [Email("1", "a", sender="Lee, Zo\xeb")]
    assert read_correspondence(roster, mail, None).found.tolist() == [True]


def test_columns_made_from_the_labels_are_set_apart_with_their_ratios(tmp_path):
    rows = [row | {"Sent To POI": 2, "Messages Sent": 8, "calls": 1} for row in staff()]
    features = make_features(roster_of(tmp_path, rows, linked=["calls"]), ["calls/salary"], None)
    share = "share of messages sent to persons of interest"
    assert features.columns[share][0] == 0.25
    gone = set(features.columns) - set(features.unlinked().columns)
    assert gone == {"sent to poi", share, "calls", "ratio of calls to salary"}


def test_a_totals_row_is_known_by_its_sums_not_its_name(tmp_path):
    rows = staff()
    rows[3] |= {"name": "TOTAL", "salary": 10**9}
    assert roster_of(tmp_path, rows).dropped == []
    sums = {key: sum(row[key] or 0 for row in rows) for key in ("salary", "bonus")}
    roster = roster_of(tmp_path, [{**rows[0], "name": "Ann", "poi": "12", **sums}, *rows])
    assert roster.dropped == [{"id": "Ann", "line": 2, "why": "a totals row"}]
    roster = roster_of(tmp_path, [*rows, {"name": "Sum", **sums}], drop=["TOTAL", "Person 0"])
    assert [row["why"] for row in roster.dropped] == [
        "named by --drop",
        "named by --drop",
        "a totals row",
    ]


@pytest.mark.parametrize("grand_total", [False, True])
def test_subtotals_are_found_but_twins_are_not_taken_for_them(tmp_path, grand_total):
    def total(rows):
        return {"name": "Sum", **{k: sum(row[k] for row in rows) for k in ("salary", "bonus")}}

    people = staff()
    groups = [people[:20], people[20:21], people[21:]]
    rows = [row for group in groups for row in (*group, total(group))]
    roster = roster_of(tmp_path, rows + [total(people)] * grand_total)
    assert roster.names == [row["name"] for row in people]
    assert roster_of(tmp_path, [row for row in people for _ in range(2)]).dropped == []


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["$1,200", "(300)", "($ 4.50)", "-$7", "8-", "−9"], [1200, -300, -4.5, -7, -8, -9]),
        (["1.200,50 €", "1.200", "0,5", "1 200"], [1200.5, 1200, 0.5, 1200]),
        (
            ["1.200", "12%", "1e3", "1'200", "12,34,567", "2.5k"],
            [1.2, 0.12, 1e3, 1200, 1234567, 2500],
        ),
        (["N/A", "NaN", "-", "$ -", "USD 5"], [math.nan] * 4 + [5]),
    ],
)
def test_figures_are_read_as_typed(tmp_path, cells, values):
    rows = [{"name": "A", "poi": 0, "office": "North", "pay": cell} for cell in cells]
    assert roster_of(tmp_path, rows).figures["pay"].tolist() == pytest.approx(values, nan_ok=True)


@given(st.integers(-(10**12), 10**12), st.sampled_from([",.", ".,", " ,", "'."]))
def test_any_amount_is_read_back(cents, marks):
    text = f"{abs(cents) / 100:,.2f}".translate(str.maketrans(",.", marks))
    assert readings(f"({text})" if cents < 0 else f"€{text}") == {marks[1]: cents / 100}


@given(st.text("0123456789.,-() e%$'²٣", max_size=12))
def test_no_cell_crashes_the_reader_or_is_infinite(cell):
    assert not any(map(math.isinf, readings(cell).values()))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"salary": "about 5"}, "line 4: 'about 5' in column 'salary' is not a number"),
        ({"salary": "1e999"}, "is not a number"),
        ({"poi": "maybe"}, "line 4: 'maybe' in column 'poi' is not a label"),
    ],
)
def test_a_bad_cell_is_named(tmp_path, change, message):
    rows = staff()
    rows[2] |= change
    with pytest.raises(InputError, match=message):
        roster_of(tmp_path, rows)


def test_a_point_that_could_mark_thousands_is_not_guessed(tmp_path):
    rows = [{"name": "A", "poi": 0, "pay": cell, "rate": 1} for cell in ("477", "201.955")]
    with pytest.raises(InputError, match=r"line 3: '201.955' .* --decimal-mark"):
        roster_of(tmp_path, rows)
    assert roster_of(tmp_path, rows, decimal_mark=",").figures["pay"].tolist() == [477, 201_955]
    rows[0]["rate"] = "0,5"
    assert roster_of(tmp_path, rows).figures["pay"].tolist() == [477, 201_955]


def test_bad_input_gets_one_line_and_no_output(mailsift, tmp_path):
    table = save(tmp_path / "t.csv", staff(), poi="charged")
    assert "--label-column" in fails(mailsift, "people", table)
    assert "no row named 'Nobody'" in fails(
        mailsift, "people", save(table, staff()), "--drop", "Nobody"
    )
    assert "Too few persons of interest" in fails(mailsift, "people", save(table, staff(20)))


@given(st.lists(st.sampled_from([1, 0, UNKNOWN]), min_size=1, max_size=60), st.integers(2, 10))
def test_splits_hide_each_label_once_and_share_out_the_rare_class(labels, folds):
    known = np.array(labels, np.int8)
    splits = list(stratified(known, folds, folds, seed=0))
    labelled = np.flatnonzero(known != UNKNOWN).tolist()
    assert sorted(row for split in splits for row in split.test) == labelled
    for split in splits:
        assert sorted([*split.train, *split.test]) == labelled
        assert abs(known[split.test].sum() - labels.count(1) / folds) < 1


def test_the_cutoff_is_as_good_as_any_for_true_probabilities():
    chance = np.random.default_rng(0)
    probabilities = chance.beta(0.5, 3, 100_000)
    labels = chance.random(100_000) < probabilities

    def f1(cutoff):
        flagged = probabilities > cutoff
        return 2 * (labels & flagged).sum() / (labels.sum() + flagged.sum())

    assert f1(best_cutoff(probabilities)) > max(map(f1, np.linspace(0, 1, 50))) - 0.002


def test_noise_is_reported_as_noise(mailsift, tmp_path):
    chance = random.Random(0)
    rows = [
        {"name": number, "poi": int(number % 4 == 0)} | {key: chance.random() for key in "abcde"}
        for number in range(300)
    ]
    scores, report = screen(mailsift, "people", save(tmp_path / "t.csv", rows), "--splits", 4)
    low, high = report["model"]["auc_interval"]
    assert low < 0.5 < high
    area = roc_auc_score([row["poi"] for row in rows], [float(row["score"]) for row in scores])
    assert area == pytest.approx(0.5, abs=0.1)
    assert report["scored"]["flagged"] < 60
    assert "Do not act on them" in (tmp_path / "out" / "report.html").read_text()


def test_the_enron_table_is_cleaned(data):
    roster = read_roster(data / "tables" / "enron_people.csv", PeopleOptions(DEFAULTS), False)
    assert [row["why"] for row in roster.dropped] == ["an empty row", "a totals row"]
    assert (len(roster.names), roster.known.sum(), len(roster.figures)) == (144, 18, 19)
    assert len(make_features(roster, (), None).linked) == 6
