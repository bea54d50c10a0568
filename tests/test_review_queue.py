"""Serving, deciding, undoing and searching, through the API."""

import io
import sqlite3
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from models.bundle import load_model
from review.coding import queue
from review.ranking import ranker, start
from review.storage import reviewers
from review.storage.matter import open_matter
from sources.record import Attachment
from tests.matters import Desk, mail, mime, numbered, rows
from tests.waiting import until


def test_reviewers_at_once_are_never_served_the_same_email(tmp_path):
    desk = Desk(tmp_path, numbered(24))

    def review(who):
        seen = []
        while email := desk.next(who):
            seen.append(email["id"])
            desk.decide(email["id"], who, responsive=False, version=0)
        return seen

    with ThreadPoolExecutor(4) as pool:
        served = [name for seen in pool.map(review, "abcd") for name in seen]
    assert sorted(served) == sorted(f"e{n}" for n in range(24))


def test_an_email_stays_with_its_reviewer_until_abandoned(tmp_path, monkeypatch):
    desk = Desk(tmp_path, numbered(2))
    assert [desk.next(who)["id"] for who in ("ann", "ann", "bob")] == ["e0", "e0", "e1"]
    assert desk.next("cat") is None
    later = time.time() + queue.LEASE_SECONDS + 1
    monkeypatch.setattr(time, "time", lambda: later)
    desk.post("renew", "bob", 204)
    assert desk.next("cat")["id"] == "e0"
    assert desk.next("dan") is None
    desk.post("release", "bob", 204)
    assert desk.next("dan")["id"] == "e1"


def test_a_conflicting_decision_is_refused_and_a_repeated_one_is_harmless(tmp_path):
    desk = Desk(tmp_path, numbered(1))
    desk.decide("e0", "ann", responsive=True, version=0)
    refused = desk.decide("e0", "bob", 409, responsive=False, note="lunch", version=0)
    assert "ann decided MS0000001" in refused["detail"]
    desk.decide("e0", "ann", responsive=True, version=0)
    email = desk.email("e0")
    assert email["responsive"] is True
    assert len(email["history"]) == 1
    desk.decide("e0", "bob", responsive=False, version=email["version"])
    assert "changed" in desk.post("undo", "ann", 409)["detail"]
    logged = list(rows(desk.export(parts=["audit-log"])["audit-log.csv"]))[-2:]
    assert [(r["reviewer"], r["earlier"], r["value"]) for r in logged] == [
        ("ann", "", "true"),
        ("bob", "true", "false"),
    ]


def test_undo_walks_back_through_ones_own_steps(tmp_path):
    desk = Desk(tmp_path, numbered(4))
    desk.decide(desk.next()["id"], responsive=True, privileged=True, note="see page 2")
    desk.decide(desk.next()["id"], skip=True)
    desk.decide(desk.next("bob")["id"], "bob", responsive=False)
    assert desk.get("status")["skipped"] == 1
    assert desk.post("undo")["id"] == desk.next()["id"] == "e1"
    back = desk.post("undo")
    assert (back["id"], back["responsive"], back["privileged"]) == ("e0", None, None)
    assert "see page 2" in desk.ask("GET", "/review").text
    desk.post("undo", expect=409)
    status = desk.get("status")
    assert (status["skipped"], status["not_responsive"], status["unread"]) == (0, 1, 3)


def test_skipped_mail_waits_in_its_own_queue(tmp_path):
    desk = Desk(tmp_path, numbered(2))
    for _ in range(2):
        desk.decide(desk.next()["id"], skip=True)
    assert desk.next() is None
    desk.decide(desk.next(queue="skipped")["id"], skip=True)
    assert desk.next(queue="skipped")["id"] == "e1"
    assert desk.get("status")["undecided"] == 2


def test_mail_not_read_whole_is_never_taken_to_be_non_responsive(tmp_path):
    scan = mail("scan", status="partial", reason="a scan", responsive=False)
    desk = Desk(tmp_path, [scan, mail("locked", "", status="unreadable", reason="encrypted")])
    assert desk.next() is None
    assert desk.get("status")["unreadable_undecided"] == 2
    assert desk.next(queue="unreadable")["id"] == "scan"
    desk.decide("scan", expect=422, responsive=False)
    desk.decide("scan", responsive=False, inspected=True)
    assert desk.get("status")["inspected"] == 1
    assert rows(desk.export(parts=["training"])["training.csv"]) == []


def test_the_log_cannot_be_rewritten(tmp_path):
    desk = Desk(tmp_path, numbered(1, responsive=True))
    with closing(sqlite3.connect(desk.path)) as database:
        for sql in ("DELETE FROM log", "UPDATE log SET reviewer = 'x'"):
            with pytest.raises(sqlite3.IntegrityError, match="append-only"):
                database.execute(sql)


@pytest.mark.parametrize(
    "body",
    [
        {},
        {"responsive": "no"},
        {"responsive": True, "skip": True},
        {"relevant": True},
        {"privileged": False, "version": 2**70},
    ],
)
def test_an_unclear_decision_is_refused(tmp_path, body):
    desk = Desk(tmp_path, numbered(1))
    desk.decide("e0", expect=422, **body)
    assert desk.email("e0")["history"] == []


TOPICS = [
    *(mail(f"lunch{n}", f"Soup and salad for lunch in room {n}") for n in range(15)),
    *(mail(f"bid{n}", f"The megawatt bid for hour {n} cleared") for n in range(5)),
]


@pytest.mark.parametrize("origin", [{"request": "bids of megawatts"}, {"search": "megawatt"}])
def test_the_queue_starts_from_a_request_or_a_search(tmp_path, origin):
    desk = Desk(tmp_path, TOPICS)
    with open_matter(desk.path) as matter:
        start.set_words(matter, "ann", **origin)
        ranker.rank_once(matter)
    assert {desk.next(who)["id"][:3] for who in "abcde"} == {"bid"}


def test_the_queue_starts_from_a_trained_model(tmp_path, bundle):
    desk = Desk(tmp_path, [*TOPICS[:15], mail("bid", "Day-ahead bids and the energy schedule")])
    with open_matter(desk.path) as matter:
        start.set_model(matter, "ann", load_model(bundle))
        ranker.rank_once(matter)
    assert desk.next()["id"] == "bid"


def test_a_running_server_learns_from_decisions_and_from_new_mail(tmp_path, serve):
    desk = Desk(tmp_path, TOPICS[:16])
    with serve("--matter", desk.path) as server:
        desk.decide("lunch0", responsive=False)
        desk.decide("bid0", responsive=True)
        desk.add(TOPICS[16:])

        def a_bid():
            desk.post("release", expect=204)
            return (email := desk.next())["id"].startswith("bid") and email

        email = until(a_bid)
        assert {"bid", "megawatt", "cleared", "hour"} & set(email["terms"])
        assert "Traceback" not in server.log()


def test_with_a_key_each_reviewer_needs_a_token_and_the_key_opens_nothing(tmp_path):
    desk = Desk(tmp_path, numbered(1), host="0.0.0.0", api_key="the-scoring-key")
    with open_matter(desk.path) as matter:
        token = reviewers.issue(matter, "admin", "Ann")

    def ask(secret, method="GET", path="/v1/review/status", **options):
        return desk.ask(method, path, "Bob", {"Authorization": f"Bearer {secret}"}, **options)

    for path in ("/review", "/review/search", "/v1/review/emails/e0", "/v1/review/emails/e0/eml"):
        assert ask("the-scoring-key", path=path).status_code == 401
    ask(token, "POST", "/v1/review/emails/e0/decision", json={"responsive": True})
    assert ask(token, path="/v1/review/emails/e0").json()["history"][0]["reviewer"] == "Ann"
    assert token.encode() not in desk.path.read_bytes()
    with open_matter(desk.path) as matter:
        reviewers.revoke(matter, "admin", "Ann")
    assert ask(token).status_code == 401


@pytest.mark.parametrize(
    "headers", [{"Origin": "https://other.example"}, {"Sec-Fetch-Site": "cross-site"}]
)
def test_another_site_cannot_post_a_decision(tmp_path, headers):
    desk = Desk(tmp_path, numbered(1))
    form = {"action": "responsive"}
    assert desk.ask("POST", "/review/emails/e0", headers=headers, data=form).status_code == 403
    assert desk.email("e0")["responsive"] is None
    assert desk.ask("POST", "/review/emails/e0", data=form).status_code == 303


def test_schemathesis_finds_no_failure_and_no_undescribed_reply(tmp_path, serve):
    attached = mail("filed", attachments=(Attachment("a.txt", "Bids", original=b"Bids"),))
    emails = [attached, *numbered(3, "yes", responsive=True), *numbered(9)]
    conforming = [
        not_a_server_error,
        checks.status_code_conformance,
        checks.content_type_conformance,
        checks.response_schema_conformance,
    ]
    with serve("--matter", Desk(tmp_path, emails, ["Jane Doe"]).path) as server:
        description = schemathesis.openapi.from_url(f"{server.url}/openapi.json")
        operations = [found.ok() for found in description.get_all_operations()]
        cases = [
            each.as_strategy(generation_mode=mode)
            for each in operations
            for mode in schemathesis.GenerationMode
            if each.path.startswith("/v1/review")
        ]
        assert len(cases) == 2 * 51

        @settings(max_examples=120, suppress_health_check=list(HealthCheck))
        @given(st.one_of(cases), st.booleans())
        def holds(case, known):
            if known and "name" in (case.path_parameters or {}):
                case.path_parameters["name"] = "filed"
            case.call_and_validate(headers={"X-Reviewer": "ann"}, checks=conforming)

        holds()


def test_an_upload_says_what_became_of_each_file_and_keeps_the_rest(tmp_path, serve):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as zipped:
        zipped.writestr("1.eml", mime("Bid", "Megawatts"))
    with serve("--matter", Desk(tmp_path).path) as server:

        def upload(custodian, **files):
            sent = [("files", (name.replace("_", "."), each)) for name, each in files.items()]
            return server.client.post(
                "/review/setup/mail",
                files=sent,
                data={"custodian": custodian},
                headers={"X-Reviewer": "ann"},
            ).text

        said = upload("Lay", bad_csv=b"email,responsive\nHi,maybe\n", good_eml=mime("Hi", "There"))
        assert "bad.csv was refused" in said
        assert "good.eml: Added 1 new email" in said
        gap = "Mail is missing: Lay/mail.zip"
        assert gap in upload("Lay", mail_zip=archive.getvalue()[:-30])
        assert gap in upload("Kean", mail_zip=archive.getvalue())
        assert gap not in upload("Lay", mail_zip=archive.getvalue())
