"""A delivery in two volumes, whose families are cut where the first one ends."""

import pytest

from sources.options import ReadOptions
from sources.reader import read_upload
from sources.tally import Tally
from tests.mail_samples import dat
from tests.matters import Desk

HEADER = ["DOCID", "PARENTID", "FROM", "AUTHOR", "SUBJECT", "Privileged", "TEXT"]
VOLUMES = {
    "one.dat": [
        ["A1", "", "a@example.com", "", "memo", "", "See the memo."],
        ["A3", "", "b@example.com", "", "ladder", "", "See the ladder."],
        ["A6", "A5", "", "", "", "Yes", "The valve was cracked."],
        ["7", "", "d@example.com", "", "bare", "", "Its number could be anyone's."],
    ],
    "two.dat": [
        ["A2", "A1", "", "James Hendry", "", "", "Settle before the hearing."],
        ["A4", "A3", "", "", "", "", "Megawatts by the hour."],
        ["A5", "", "c@example.com", "", "valve", "", "See the report."],
        ["8", "7", "", "", "", "", "A file of some email."],
        ["A9", "B1", "", "", "", "", "A file whose email never came."],
    ],
}


def add(desk, name, table=None):
    content = dat(*table) if table else dat(HEADER, *VOLUMES[name])
    emails = read_upload(name, content, Tally(), ReadOptions(originals=True))
    return desk.add(list(emails), name)


@pytest.mark.parametrize("order", [sorted(VOLUMES), sorted(VOLUMES, reverse=True)])
def test_families_join_and_the_doubtful_ones_wait_for_a_check(tmp_path, order):
    desk = Desk(tmp_path, lawyers=["James Hendry"])
    for name in order:
        add(desk, name)
    assert [add(desk, name).new for name in order] == [0, 0]
    assert desk.get("status")["emails"] == 6
    [ladder] = desk.email("A3")["attachments"]
    assert ladder["text"] == "Megawatts by the hour."
    assert desk.email("A1")["privilege_marks"] == ["Mentions counsel: James Hendry"]
    assert desk.email("A5")["privilege_marks"] == ["Its source says: Privileged: Yes"]
    for name in ("A1", "A3", "A5", "7", "8", "A9"):
        desk.decide(name, responsive=True)
    assert desk.get("status")["produced"] == 0
    assert desk.produced() == ["A3", "A4"]
    assert [desk.get("status")[count] for count in ("to_produce", "produced")] == [1, 1]


@pytest.mark.parametrize(("privileged", "relative"), [("7", "8"), ("8", "7")])
def test_a_possible_relative_of_privileged_mail_is_checked_again(tmp_path, privileged, relative):
    desk = Desk(tmp_path, lawyers=["James Hendry"])
    for name in VOLUMES:
        add(desk, name)
    for name in (relative, privileged):
        desk.decide(name, responsive=True, privileged=False)
    assert desk.produced() == ["7", "8"]
    desk.decide(privileged, privileged=True)
    served = desk.next(queue="privilege")
    assert served["id"] == relative and "was found privileged" in str(served["privilege_marks"])
    assert desk.get("status")["held"] == {"privileged": 1, "awaiting a privilege check": 1}
    desk.decide(relative, privileged=False)
    assert desk.produced() == [relative]


def tied(column, *rows):
    """Each row is an id and its cell of the column. An id in capitals is an email's."""
    table = [["DOCID", column, "FROM", "TO", "TEXT"]]
    for id, cell in map(str.split, rows, ":" * len(rows)):
        people = ["a@example.com", "b@example.com"] if id.isupper() else ["", ""]
        table.append([id.upper(), cell, *people, f"Words of {id.upper()}."])
    return table


def families(desk):
    """For each email, its id with those of its attachments, and whether it is marked."""
    found = {}
    for hit in desk.get("search")["emails"]:
        email = desk.email(hit["control_number"])
        attached = (each["text"].split()[-1].strip(".") for each in email["attachments"])
        ids = [email["id"], *sorted(attached)]
        found[" ".join(ids)] = bool(email["privilege_marks"])
    return found


@pytest.mark.parametrize("is_reversed", [False, True])
@pytest.mark.parametrize(
    ("column", "volumes", "expected"),
    [
        # The ids run on from one volume to the next.
        (
            "Family ID",
            [["A1:F1", "A2:F2"], ["a3:F2", "a4:F2"], ["A5:F2", "A6:F3"]],
            {"A1": False, "A2 A3 A4 A5": False, "A6": False},
        ),
        ("Family ID", [["A1:7"], ["a2:7"]], {"A1 A2": False}),
        ("Attachment IDs", [["A1:A2; A3"], ["a2:", "a3:"]], {"A1 A2 A3": False}),
        # They do not, so nothing is certain.
        ("Family ID", [["A1:F1", "A2:F2"], ["a9:F1"]], {"A1": True, "A2": False, "A9": True}),
        ("Family ID", [["A1:"], ["x1:A1"]], {"A1": True, "X1": True}),
        ("Family ID", [["A1:7"], ["A2:7"]], {"A1": True, "A2": True}),
        ("Attachment IDs", [["A1:X1"], ["x1:"]], {"A1": True, "X1": True}),
        # Another delivery has started its numbers again.
        ("Family ID", [["A1:1"], ["B1:1"]], {"A1": False, "B1": False}),
    ],
)
def test_a_family_is_joined_or_marked_whatever_ties_it(
    tmp_path, column, volumes, expected, is_reversed
):
    desk = Desk(tmp_path)
    tables = {f"{at}.dat": tied(column, *rows) for at, rows in enumerate(volumes)}
    for name in sorted(tables, reverse=is_reversed):
        add(desk, name, tables[name])
    assert families(desk) == expected
    assert [add(desk, *each).new for each in tables.items()] == [0] * len(tables)
    assert families(desk) == expected


def test_removing_either_volume_takes_out_its_own_rows_and_no_others(tmp_path):
    desk = Desk(tmp_path)
    first, second = tied("Family ID", "A1:F1", "a2:F1"), tied("Family ID", "a3:F1")
    add(desk, "one.dat", first)
    add(desk, "two.dat", second)
    assert desk.post("sources/removal", path="two.dat", reason="Not ours")["attachments"] == 1
    assert families(desk) == {"A1 A2": False}
    assert desk.found("text:A3") == []

    add(desk, "two.dat", second)
    desk.decide("A1", privileged=True)
    desk.post("sources/removal", path="one.dat", reason="Not ours")
    assert families(desk) == {"A3": True}
    assert desk.email("A3")["privileged"]
    assert (desk.found("text:A3"), desk.found("text:A2")) == (["A3"], [])

    add(desk, "one.dat", first)
    assert list(families(desk)) == ["A1 A2 A3"]
    assert desk.email("A1")["privileged"]


def test_an_attachment_brings_its_coding_and_its_notes_to_its_family(tmp_path):
    desk = Desk(tmp_path)
    add(desk, "two.dat", tied("Family ID", "a2:F1"))
    desk.decide("A2", responsive=True, tags=["hot"], note="The ladder")
    add(desk, "one.dat", tied("Family ID", "A1:F1"))
    assert desk.email("A1")["responsive"]
    assert desk.found("tag:hot note:ladder") == ["A1"]
