"""Several requests and tags: setting them up, coding to them, and a queue that learns each."""

import json
import random

from review.ranking.ranker import QueueRanker
from review.storage.matter import open_matter
from tests.matters import Desk, mail, numbered, rows

REQUESTS = [{"number": 1, "text": "Power bids"}, {"number": 2, "text": "Hiring"}]


def set_up(desk, expect=200, **body):
    reply = desk.ask("PUT", "/v1/review/setup", json=body)
    assert reply.status_code == expect, reply.text
    return reply.json()


def finds(desk):
    status = desk.get("status")
    return [each["responsive"] for each in status["requests"]], status["tags"]


def test_requests_and_tags_are_coded_counted_undone_and_exported(tmp_path):
    desk = Desk(tmp_path, numbered(4))
    assert set_up(desk, requests=REQUESTS)["requests"] == REQUESTS
    coded = desk.decide("e0", requests=[2, 1], tags=["Hot", " =cmd "])
    assert (coded["responsive"], coded["requests"], coded["tags"]) == (
        True,
        [1, 2],
        ["=cmd", "hot"],
    )
    desk.decide("e1", responsive=True)
    desk.decide("e2", requests=[2])
    assert desk.decide("e2", responsive=True)["requests"] == [2]
    assert desk.decide("e2", responsive=False, tags=["hot"])["requests"] == []
    assert finds(desk) == ([1, 1], {"=cmd": 1, "hot": 2})
    assert desk.post("undo")["requests"] == [2]
    assert finds(desk) == ([1, 2], {"=cmd": 1, "hot": 1})
    assert desk.get("status")["without_request"] == 1
    assert (desk.found("tag:hot"), desk.found("request:2")) == (["e0"], ["e0", "e2"])

    files = desk.export(waive_privilege=True)
    table = [(row["requests"], row["tags"]) for row in rows(files["decisions.csv"])]
    assert table == [("1; 2", "'=cmd; hot"), ("", ""), ("2", ""), ("", "")]
    assert "MAILSIFT_REQUESTS" in files["overlay.dat"].decode()
    assert "Hiring" in files["methods.html"].decode()
    assert b"=cmd" not in files["production/production.dat"]


def test_what_cannot_be_meant_is_refused_and_nothing_unseen_is_taken_off(tmp_path):
    desk = Desk(tmp_path, numbered(2))
    set_up(desk, requests=REQUESTS)
    for body in (
        {"requests": [3]},
        {"requests": [True]},
        {"requests": [1], "responsive": False},
        {"requests": [1], "skip": True},
        {"tags": ["x" * 41]},
        {"tags": ["a\0b"]},
    ):
        desk.decide("e0", expect=422, **body)
    seen = desk.email("e0")["version"]
    desk.decide("e0", "bob", requests=[1], tags=["hot"])
    assert "bob" in desk.decide("e0", expect=409, version=seen, requests=[2])["detail"]
    assert desk.decide("e0", version=seen, responsive=True)["tags"] == ["hot"]
    set_up(desk, 409, requests=REQUESTS[1:])
    set_up(desk, 422, requests=REQUESTS[:1] * 2)
    assert set_up(desk, requests=[{"number": 1, "text": "Bids"}])["requests"][0]["text"] == "Bids"


def test_a_samples_requests_and_tags_count_only_once_it_ends(tmp_path):
    desk = Desk(tmp_path, numbered(4))
    set_up(desk, requests=REQUESTS)
    desk.decide("e0", requests=[1])
    desk.decide("e1", tags=["earlier"])
    desk.post("validation", size=3)
    assert desk.email("e1")["tags"] == []
    assert desk.decide("e1", requests=[2], tags=["hot"])["requests"] == [2]
    desk.decide("e2", requests=[2])
    desk.decide("e2", responsive=False)
    assert finds(desk) == ([1, 0], {"earlier": 1})
    desk.decide("e3", responsive=False)
    assert finds(desk) == ([1, 1], {"earlier": 1, "hot": 1})
    assert desk.email("e1")["tags"] == ["earlier", "hot"]


def test_the_queue_serves_a_rare_request_while_a_common_one_still_has_mail(tmp_path):
    chance = random.Random(0)
    topics = {"bid": "power bid schedule megawatt", "job": "resume interview offer", "x": "soup"}
    filler = [f"word{chr(97 + n)}" for n in range(26)]
    emails = [
        mail(f"{kind}{n}", f"{topics[kind]} {' '.join(chance.sample(filler, 6))}")
        for kind, count in (("bid", 60), ("x", 60), ("job", 4))
        for n in range(count)
    ]
    desk = Desk(tmp_path, emails)
    assert desk.post("next")["order"] == "nothing to rank by"
    set_up(desk, requests=[REQUESTS[0], {"number": 2, "text": "Staffing"}])
    assert desk.post("next")["order"] == "being ranked"
    for n in range(20):
        desk.decide(f"bid{n}", requests=[1])
    desk.decide("job0", requests=[2])
    read = []
    with open_matter(desk.path) as matter:
        ranker = QueueRanker(matter)
        for _ in range(8):
            ranker.refit()
            read.append(name := desk.next()["id"])
            number = {"b": [1], "j": [2]}.get(name[0])
            desk.decide(name, responsive=bool(number), requests=number)
    assert any(name.startswith("bid") for name in read)
    assert {"job1", "job2", "job3"} <= set(read)
    assert desk.post("next")["order"] == "ranked"
    desk.add(numbered(1))
    assert desk.post("next")["order"] == "being ranked"


def test_the_command_line_numbers_rewords_and_removes_requests(mailsift, tmp_path):
    case = tmp_path / "case.matter"
    mailsift("review", "add", case, "--request", "Bids", "--request", "Hiring", check=True)
    changes = "--add", "Request No. 7: 1.5 MW plants", "--add", "1) Offers", "--add", "Hiring"
    said = mailsift("review", "requests", case, *changes, "--tags", "Hot, secret", check=True)
    assert "hot, secret" in said.stdout
    assert mailsift("review", "requests", case, "--remove", 2).returncode == 0
    status = json.loads(mailsift("review", "status", case, "--json").stdout)
    assert [(r["number"], r["text"]) for r in status["requests"]] == [
        (1, "Offers"),
        (7, "1.5 MW plants"),
    ]
