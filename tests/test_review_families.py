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


def add(desk, name):
    tally = Tally()
    emails = read_upload(name, dat(HEADER, *VOLUMES[name]), tally, ReadOptions(originals=True))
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
    assert desk.produced() == ["A3", "A4"]
