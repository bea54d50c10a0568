"""The blind samples, and what may be claimed from them."""

import random

import pytest

from review.coding import sheets
from review.ranking import ranker, start
from review.storage.matter import open_matter
from review.validation import statistics
from sources.errors import InputError
from sources.record import Email
from tests.matters import Desk, mail, numbered, rows


@pytest.fixture
def desk(tmp_path):
    thread = {"subject": "Bids", "to": ("desk@example.com",)}
    return Desk(
        tmp_path,
        [
            *numbered(20, "found", responsive=True, **thread),
            *numbered(6, "no", responsive=False, **thread),
            *numbered(8, "left", text="One more bid", **thread),
            mail("scan", status="partial", reason="a scan"),
        ],
        ["Jane Doe"],
    )


def latest(desk):
    return desk.get("validation")["validations"][-1]


def test_the_sample_is_of_every_distinct_email_with_no_decision(desk):
    desk.decide("left0", skip=True)
    twin = mail("left1", "One more bid", subject="Bids", to=("desk@example.com",), custodian="B")
    assert desk.add([twin]).duplicates == 1
    plan = desk.get("validation/plan")
    assert (plan["found"], plan["undecided"], plan["size"]) == (20, 9, 9)
    assert desk.get("validation")["validations"] == []
    desk.post("validation")
    assert sorted(desk.code_sample({"left3"})) == [*(f"left{n}" for n in range(8)), "scan"]
    result = latest(desk)
    assert (result["state"], result["responsive"], result["stale"]) == ("finished", 1, None)
    assert result["recall"]["lower_bound"] == 20 / 21
    assert result["recall"]["lower_bound_after"] == 1
    assert "at least 95.2% with 95% confidence" in desk.get("validation")["claim"]
    assert "left3" in desk.produced(waive_privilege=True)


def test_the_reported_seed_repeats_the_draw(desk):
    desk.post("validation", size=4)
    undecided = [*(f"left{n}" for n in range(8)), "scan"]
    assert set(desk.code_sample()) == set(random.Random(latest(desk)["seed"]).sample(undecided, 4))


def test_nothing_unblinds_an_open_sample(desk):
    with open_matter(desk.path) as matter:
        start.set_words(matter, "ann", request="bid")
        ranker.rank_once(matter)
    assert "<mark>" in desk.ask("GET", "/review/emails/left0").text
    before = desk.get("status")
    desk.post("validation")
    coded = desk.next()
    desk.decide(coded["id"], responsive=True)

    for name in (coded["id"], "left0"):
        email = desk.email(name)
        assert (email["blind"], email["terms"], email["responsive"]) == (True, [], None)
        assert email["thread"] == email["near_duplicates"] == {"total": 0, "emails": []}
        assert "<mark>" not in desk.ask("GET", f"/review/emails/{name}?q=bid").text
    assert desk.found("more") == desk.found(coded["control_number"]) == []
    assert desk.email("found0")["thread"]["total"] == 25
    during = desk.get("status")
    assert {name for name in before if before[name] != during[name]} == {
        "open_sample",
        "validations",
    }
    assert [latest(desk)[name] for name in ("coded", "responsive", "recall")] == [1, None, None]
    files = desk.export(waive_privilege=True) | desk.export(parts=["training"])
    assert coded["id"] not in desk.produced(waive_privilege=True)
    for name in ("audit-log.csv", "training.csv"):
        assert coded["control_number"].encode() not in files[name]
    assert b"Estimated recall" not in files["methods.html"]


def test_an_undecidable_email_counts_as_responsive_and_a_skipped_one_returns(desk):
    desk.post("validation", size=2)
    first = desk.next()["id"]
    desk.decide(first, skip=True)
    second = desk.next()["id"]
    desk.decide(second, responsive=False, inspected=True)
    assert desk.next()["id"] == first != second
    desk.decide(first, undecidable=True)
    result = latest(desk)
    assert (result["responsive"], result["undecidable"], result["passed"]) == (0, 1, False)
    assert result["recall"]["most_missed"] == statistics.most_held(9, 2, 1)
    assert desk.email(first)["responsive"] is None
    assert "target is not shown" in desk.get("validation")["claim"]


@pytest.mark.parametrize(
    ("change", "stale"),
    [
        (lambda desk: desk.add([mail("late")]), True),
        (lambda desk: desk.decide("found0", responsive=False), True),
        (lambda desk: desk.decide("left0", responsive=True), True),
        (lambda desk: desk.decide("found0", privileged=True, note="advice"), False),
        (lambda desk: (desk.decide("no0", responsive=True), desk.post("undo")), False),
    ],
)
def test_what_makes_a_validation_stale(desk, change, stale):
    desk.post("validation")
    desk.code_sample()
    change(desk)
    assert bool(latest(desk)["stale"]) == stale
    assert ("Recall is at least" in desk.get("validation")["claim"]) != stale


def test_a_slip_of_the_hand_cannot_spoil_a_sample(desk):
    desk.decide(desk.next("bob")["id"], "bob", responsive=False)
    held = desk.next("bob")["id"]
    desk.post("validation", size=2)
    assert "sample was drawn" in desk.decide(held, "bob", 409, responsive=True)["detail"]
    desk.post("undo", "bob", 409)
    desk.post("validation", expect=409)
    first = desk.next("bob")["id"]
    desk.decide(first, "bob", responsive=True)
    desk.decide(first, "cat", 409, responsive=False, inspected=True, version=0)
    assert desk.post("undo", "bob")["id"] == first
    desk.code_sample(who="bob")
    desk.post("undo", "bob", 409)
    assert (latest(desk)["responsive"], latest(desk)["stale"]) == (0, None)


@pytest.mark.parametrize("finished", [False, True])
def test_a_page_left_open_over_a_draw_cannot_spoil_it(desk, finished):
    seen = desk.next("bob")
    desk.post("release", "bob", 204)
    desk.post("validation")
    if finished:
        desk.code_sample()
    for name in (seen["id"], "no0"):
        desk.decide(name, "bob", 409, responsive=True, version=seen["version"])
    assert (latest(desk)["stale"], latest(desk)["coded"]) == (None, 9 * finished)
    desk.decide("no0", "bob", responsive=True)
    assert "bob changed the responsiveness of MS0000021" in latest(desk)["stale"]


def test_an_earlier_privilege_check_does_not_give_away_a_decoy(tmp_path):
    emails = [mail("yes", "For Jane Doe", responsive=True), mail("no", responsive=False)]
    desk = Desk(tmp_path, emails, ["Jane Doe"])
    desk.decide("yes", privileged=True)
    desk.post("validation/second-look", size=1)
    email = desk.email("yes")
    assert (email["blind"], email["privileged"], email["privilege_marks"]) == (True, None, [])
    desk.decide("yes", expect=409, privileged=False)
    assert desk.decide("no", privileged=True)["privileged"] is True
    desk.code_sample({"yes"})
    assert desk.produced(waive_privilege=True) == []


def test_the_advice_follows_the_review(desk):
    def says(page, words):
        assert words in desk.ask("GET", f"/review/{page}").text

    for responsive in (True, False):
        desk.decide(desk.next()["id"], responsive=responsive)
    says("progress", "last 2 decisions found 1 responsive")
    says("validation", "It may be early")
    desk.post("validation")
    says("progress", "Code the open validation sample")
    desk.code_sample()
    says("progress", "The validation has passed")
    assert [desk.add([mail(name)]).made_stale for name in "ab"] == [True, False]


def test_every_attempt_is_reported(desk):
    desk.post("validation", size=3)
    found = desk.next()["id"]
    desk.decide(found, responsive=True)
    desk.post("validation/abandon")
    assert latest(desk)["recall"] is None
    assert desk.email(found)["responsive"] is True
    desk.post("validation")
    desk.code_sample()
    claim = desk.get("validation")["claim"]
    assert "with 95% confidence" not in claim
    assert "with 90% confidence" in claim
    report = desk.export(waive_privilege=True)["methods.html"].decode()
    assert "abandoned, 1 coded" in report
    assert "not checked" in report


def test_an_archive_not_listed_whole_blocks_the_claim_until_it_is_repaired(desk):
    lost = Email(
        "a.zip", "", source="/mail/a.zip", status="unreadable", reason="cut", unlisted=True
    )
    desk.add([lost], "/mail")
    desk.post("validation")
    desk.code_sample()
    assert "No claim can be made about the whole collection" in desk.get("validation")["claim"]
    desk.add([mail("other", source="/mail/a.zip2")], "/mail")
    assert desk.get("status")["gaps"] == ["/mail/a.zip could not be listed whole"]
    desk.add([mail("inside", source="/mail/a.zip/box.mbox#1")], "/mail")
    assert desk.get("status")["gaps"] == []


def test_a_second_look_is_blind_and_reports_its_overturns(desk):
    desk.decide("no0", note="plainly not responsive")
    desk.post("validation/second-look", size=6)
    email = desk.email("no0")
    assert (email["blind"], email["responsive"], email["history"]) == (True, None, [])
    assert desk.found("", state="not responsive") == []
    desk.post("export", expect=409)
    seen = desk.code_sample({"no0"}, "bob")
    assert sorted(name[:2] for name in seen) == ["fo"] * 2 + ["no"] * 6
    look = desk.get("validation")["second_looks"][0]
    assert (look["size"], look["overturned"], look["by_same_reviewer"]) == (6, 1, 0)
    assert desk.get("status")["responsive"] == 21
    files = desk.export(waive_privilege=True)
    assert b"overturned 1" in files["methods.html"]
    assert sum(row["field"] == "code" for row in rows(files["audit-log.csv"])) == 8


def test_neither_labels_nor_a_sheet_can_pass_unread_mail_as_non_responsive(desk, tmp_path):
    desk.post("validation")
    relabelled = mail(
        "left0", "One more bid", subject="Bids", to=("desk@example.com",), responsive=False
    )
    assert desk.add([relabelled]).labels == {"sampled": 1}
    sheet = tmp_path / "codes.csv"
    with open_matter(desk.path) as matter:
        sheet.write_text("id,responsive\nleft1,undecidable\nscan,no\n")
        with pytest.raises(InputError, match="line 3: that email was not read whole"):
            sheets.read(matter, "ann", sheet)
        sheet.write_text("id,responsive,inspected\nleft1,undecidable,\nleft2,,\nscan,no,yes\n")
        assert sheets.read(matter, "ann", sheet) == 2
    assert latest(desk)["coded"] == 2


def test_no_recall_without_a_responsive_email(tmp_path):
    Desk(tmp_path, numbered(3)).post("validation", expect=409)


def test_guidance_rests_only_on_what_the_queue_served(tmp_path):
    labelled = [*numbered(20, "yes", responsive=True), *numbered(100, "no", responsive=False)]
    desk = Desk(tmp_path, labelled + numbered(20))
    assert desk.get("status")["guidance"]["p"] == 1
    for _ in range(10):
        desk.decide(desk.next()["id"], responsive=False, version=0)
    assert desk.get("status")["guidance"]["time_to_validate"]
    desk.add([mail("late")])
    assert not desk.get("status")["guidance"]["time_to_validate"]
