"""The scope, and the matter's time zone."""

import json
from datetime import UTC, datetime

import pytest

from review.intake import corrections
from review.storage.matter import open_matter
from tests.matters import Desk, mail, rows

MAY = {"since": "2001-05-01", "until": "2001-05-31"}
ADVICE = "Our lawyers think that the pipeline tariff will not survive a challenge before the board."


def sent(name, text="A gas bid", when=(2001, 5, 10, 12), custodian="Ann", **fields):
    date = when and datetime(*when, tzinfo=UTC)
    return mail(name, f"{text}\n{name}", date=date, custodian=custodian, **fields)


@pytest.fixture
def desk(tmp_path):
    return Desk(
        tmp_path,
        [
            sent("early", when=(2001, 4, 30, 12), responsive=True),
            sent("night", when=(2001, 6, 1, 3)),
            sent("bob", custodian="Bob"),
            sent("lunch", "Soup"),
            sent("found", responsive=True),
            sent("in"),
            sent("bare-day", when=(2001, 5, 1)),
            *(sent(f"y{year}", when=(year, 12, 31, 9)) for year in (1706, 1979, 4501)),
            sent("undated", when=None),
            sent("nobody", custodian=""),
            sent("scan", "", (1999, 1, 1, 9), "Bob", status="partial", reason="a scan"),
        ],
        ["found@example.org"],
    )


def set_scope(desk, expect=200, **scope):
    reply = desk.ask("PUT", "/v1/review/scope", json=scope)
    assert reply.status_code == expect, reply.text
    return reply.json()


def test_queues_counts_samples_and_productions_keep_to_the_scope(desk):
    effect = set_scope(desk, **MAY, custodians=["ann"], terms=["gas W/2 bid*"])["scope"]["effect"]
    assert effect == {
        "inside": 9,
        "by_dates": 2,
        "by_custodians": 1,
        "by_terms": 1,
        "kept_undated": 4,
        "kept_unassigned": 1,
        "kept_unread": 1,
        "responsive_outside": 1,
        "too_broad": 0,
    }
    status = desk.get("status")
    assert [status[name] for name in ("emails", "responsive", "undecided", "unread")] == [
        13,
        1,
        8,
        7,
    ]
    assert (desk.next()["id"], desk.get("search", q="gas")["outside_scope"]) == ("in", 3)
    assert desk.found("soup") == []
    assert desk.found("soup", outside=True) == desk.found("MS0000004") == ["lunch"]
    assert desk.post("terms", terms=["soup", "gas"])["hit"] == 9
    desk.post("validation")
    kept = {"in", "bare-day", "y1706", "y1979", "y4501", "undated", "nobody", "scan"}
    assert set(desk.code_sample()) == kept
    assert "Within the scope, recall is at least 100%" in desk.get("validation")["claim"]
    desk.decide("night", responsive=True)
    assert desk.get("validation")["validations"][0]["stale"] is None
    assert desk.produced(waive_privilege=True) == ["found"]
    files = desk.export(waive_privilege=True)
    report = " ".join(files["methods.html"].decode().split())
    for words in ("from 1 May 2001 through 31 May 2001", "gas W/2 bid*", "Left out by the dates"):
        assert words in report
    assert json.loads(files["methods.json"])["scope"]["effect"]["by_custodians"] == 1
    assert [row["reviewer"] for row in rows(files["audit-log.csv"]) if row["field"] == "scope"] == [
        "ann"
    ]
    set_scope(desk, **MAY)
    assert "the scope" in desk.get("validation")["validations"][0]["stale"]


def test_later_mail_is_judged_and_a_new_copy_can_bring_an_email_in(desk):
    set_scope(desk, custodians=["Ann"])
    desk.post("validation")
    desk.code_sample()
    desk.add([sent("bob")])
    assert "mail within it" in desk.get("validation")["validations"][0]["stale"]
    desk.add([sent("more", custodian="Bob")])
    assert (desk.next()["id"], desk.get("status")["undecided"]) == ("bob", 1)


def test_a_renamed_custodian_stays_in_the_scope(desk):
    before = set_scope(desk, custodians=["Ann"])["scope"]["effect"]
    with open_matter(desk.path) as matter:
        corrections.correct_custodian(matter, "ann", "Ann Lee", was="Ann")
    assert desk.get("scope")["scope"]["effect"] == before


def test_a_term_too_broad_to_run_is_refused_in_a_search_and_hides_nothing_in_a_scope(
    desk, monkeypatch
):
    monkeypatch.setattr("review.search.index.MOST_PLACES", 5)
    reply = desk.ask("GET", "/v1/review/search", params={"q": "g* W/2 bid"})
    assert (reply.status_code, "more letters" in reply.text) == (422, True)
    effect = set_scope(desk, terms=["soup", "g* W/2 bid"])["scope"]["effect"]
    assert (effect["by_terms"], effect["too_broad"]) == (0, 1)


def test_privileged_words_outside_the_scope_still_hold_back_a_quote(desk):
    desk.add([sent("advice", ADVICE, (2000, 1, 5, 9)), sent("quote", ADVICE + " Agreed, " * 40)])
    set_scope(desk, **MAY)
    desk.decide("advice", privileged=True)
    desk.decide("quote", responsive=True)
    assert desk.produced(waive_privilege=True) == ["found"]


def test_one_time_zone_serves_filters_pages_and_exports(desk):
    assert desk.found("date:2001-06-01") == ["night"]
    assert set_scope(desk, **MAY, timezone="america/chicago")["timezone"] == "America/Chicago"
    assert desk.found("date:2001-05-31") == desk.found("", since="2001-05-31", until="2001-06-30")
    assert desk.found("date:2001-05-31") == ["night"]
    assert desk.found("date:2001-05-01") == ["bare-day"]
    assert "Thu 31 May 2001, 22:00 CDT" in desk.ask("GET", "/review/emails/night").text
    assert "2001-05-31" in desk.ask("GET", "/review/search?q=night").text
    desk.decide("night", responsive=True)
    files = desk.export(waive_privilege=True)
    assert b"2001-05-31T22:00:00-05:00" in files["production/production.dat"]
    assert rows(files["audit-log.csv"])[-1]["at"][-6:] in ("-05:00", "-06:00")


@pytest.mark.parametrize(
    ("scope", "said"),
    [
        ({"custodians": ["Anne"]}, "no custodian called “Anne”"),
        ({"since": "2001-06-01", "until": "2001-05-01"}, "ends before it starts"),
        ({"terms": ["gas", "a b OR c"]}, "Line 2"),
        ({"terms": ["NOT tag:junk"]}, "cannot use tag:"),
        ({"timezone": "../../etc/passwd"}, "not a known time zone"),
    ],
)
def test_a_scope_that_would_silently_leave_mail_out_is_refused(tmp_path, scope, said):
    desk = Desk(tmp_path, [sent("a")])
    assert said in set_scope(desk, 422, **scope)["detail"]
    assert desk.get("scope") == {"timezone": "UTC", "scope": None}


def test_the_command_changes_one_rule_and_leaves_the_others(desk, mailsift):
    set_scope(desk, **MAY)
    said = mailsift("review", "scope", desk.path, "--custodian", "Ann", check=True).stdout
    assert "mail sent from 1 May 2001 through 31 May 2001, and held by Ann" in said
    assert "not produced: 1 email that is coded responsive" in said
    cleared = mailsift("review", "scope", desk.path, "--clear", "--json", check=True).stdout
    assert json.loads(cleared)["scope"] is None
    assert desk.get("status")["responsive"] == 2
