"""Coding many emails at once, and undo."""

import random

from review.storage import bulk_actions, requests
from review.storage.matter import open_matter
from tests.matters import Desk, mail, numbered, rows


def thread(count, **fields):
    return [
        mail(f"t{n}", f"Reply {n} on pipes", subject="Pipes", sender="al@example.com", **fields)
        for n in range(count)
    ]


def code(desk, who="ann", **body):
    plan = desk.post("bulk/plan", who, **body)
    assert desk.post("bulk", who, emails=plan["emails"], **body) == plan
    return plan


def state(desk):
    with open_matter(desk.path) as matter:
        return (
            [tuple(row) for row in matter.run("SELECT number, responsive, in_bulk FROM emails")],
            [tuple(row) for row in matter.run("SELECT * FROM codes")],
        )


def test_a_thread_is_coded_after_its_count_is_confirmed_and_one_undo_reverses_it(tmp_path):
    partial = mail("scan", "A scan", subject="Pipes", sender="al@example.com", status="partial")
    desk = Desk(tmp_path, [*thread(5), partial, *numbered(2)])
    desk.decide("t1", "bob", responsive=True)
    desk.decide("t2", "bob", responsive=False)
    before, asked = state(desk), {"thread": "t0", "decision": "not responsive", "tags": ["noise"]}
    desk.post("bulk", expect=409, emails=5, **asked)
    desk.post("bulk", expect=422, **asked)
    desk.post("bulk/plan", expect=422, decision="responsive")
    assert state(desk) == before

    plan = code(desk, **asked)
    assert plan == {
        "emails": 6,
        "decided": 3,
        "already": 1,
        "read_otherwise": 1,
        "not_read_whole": 1,
        "reversed": 0,
        "produced": 0,
    }
    assert [desk.email(name)["responsive"] for name in ("t1", "t4", "scan")] == [True, False, None]
    files = desk.export(parts=["report", "csv", "audit-log", "training"])
    assert "2 emails were coded unread" in files["methods.html"].decode()
    unread = [row["id"] for row in rows(files["decisions.csv"]) if row["coded_unread"] == "true"]
    assert unread == ["t3", "t4"]
    assert len(rows(files["training.csv"])) == 3
    assert len({row["action"] for row in rows(files["audit-log.csv"]) if row["via"] == "bulk"}) == 1
    desk.post("undo")
    assert state(desk) == before


def test_the_confirmation_says_when_it_reverses_another_decision_on_many(tmp_path):
    desk = Desk(tmp_path, [*numbered(2, "bid", subject="Bids"), *numbered(3)])
    code(desk, search={"q": "bids"}, decision="responsive")
    assert desk.post("bulk/plan", search={}, decision="undecided")["reversed"] == 0
    page = desk.ask("GET", "/review/bulk", params={"decision": "not responsive"}).text
    assert "Of those, 2 are now responsive" in page


def test_the_page_says_why_a_thread_outside_the_scope_has_nothing_to_code(tmp_path):
    desk = Desk(tmp_path, [*thread(3), mail("late", date=None)])
    desk.ask("PUT", "/v1/review/scope", json={"since": "2025-01-01"}).raise_for_status()
    page = desk.ask("GET", "/review/bulk", params={"thread": "t0"}).text
    assert "Code 0 emails" in page
    assert "Mail outside the scope is left out" in page


def test_mail_set_aside_unread_is_still_sampled_so_recall_is_not_inflated(tmp_path):
    desk = Desk(tmp_path, [*numbered(2, "found"), *numbered(8, "aside", subject="Digest")])
    for name in ("found0", "found1"):
        desk.decide(name, responsive=True)
    code(desk, search={"q": "digest"}, decision="not responsive")
    desk.decide("aside7", responsive=False)
    assert desk.next() is None
    status = desk.get("status")
    assert (status["set_aside"], status["guidance"]["time_to_validate"]) == (7, False)
    assert desk.get("validation/plan")["undecided"] == 7
    desk.post("validation", size=7)

    desk.post("bulk/plan", expect=409, search={}, decision="responsive")
    desk.post("bulk/plan", expect=409, thread="aside0", tags=["x"])
    assert code(desk, search={}, tags=["x"])["emails"] == 3
    assert len(desk.code_sample(responsive={"aside0", "aside1"})) == 7
    status = desk.get("status")
    assert status["validations"][0]["recall"]["estimate"] == 0.5
    assert (status["responsive"], status["coded_unread"]) == (4, 0)


def test_mail_coded_responsive_in_bulk_still_awaits_its_privilege_check(tmp_path):
    emails = [mail("plain", "Pipes"), mail("advice", "Pipes, says jd@law.example")]
    desk = Desk(tmp_path, emails, lawyers=["law.example"])
    code(desk, search={"q": "pipes"}, decision="responsive")
    desk.post("bulk/plan", expect=422, search={}, privileged=False)
    assert desk.produced() == ["plain"]
    claim = desk.post("validation")["claim"]
    assert "2 were coded responsive unread. If none of those is really responsive" in claim


def test_undoing_a_bulk_step_leaves_what_a_colleague_has_read_since(tmp_path):
    desk = Desk(tmp_path, numbered(3))
    seen = desk.email("e0")["version"]
    code(desk, search={}, decision="not responsive")
    desk.decide("e0", "bob", version=seen, responsive=True)
    desk.decide("e1", "bob", responsive=False)
    desk.post("undo")
    assert [desk.email(f"e{n}")["responsive"] for n in range(3)] == [True, False, None]


def test_any_run_of_steps_is_undone_one_step_at_a_time(tmp_path):
    chance, desk = random.Random(1), Desk(tmp_path, [*thread(4), *numbered(3)])
    with open_matter(desk.path) as matter:
        requests.replace(matter, "setup", {1: "Pipes", 2: "Bodies"})
    codings = [{"decision": each} for each in ("responsive", "not responsive", "undecided")]
    codings += [{"requests": [n], "remove": off} for n in (1, 2) for off in (False, True)]
    codings += [{"tags": ["hot"], "remove": off} for off in (False, True)]
    singles = [{"responsive": True}, {"responsive": False}, {"requests": [2]}, {"tags": ["hot"]}]
    states = []
    for _ in range(40):
        states.append(state(desk))
        if chance.random() < 0.2:
            desk.decide(chance.choice(["t1", "e0"]), **chance.choice(singles))
        else:
            chosen = chance.choice([{"thread": "t0"}, {"search": {}}, {"search": {"q": "body"}}])
            code(desk, **chosen, **chance.choice(codings))
    for earlier in reversed(states):
        desk.post("undo")
        assert state(desk) == earlier
    desk.post("undo", expect=409)


def test_a_bulk_step_that_is_interrupted_is_finished_when_the_server_starts(tmp_path, monkeypatch):
    desk = Desk(tmp_path, numbered(5))
    desk.decide("e0", responsive=True)
    before = state(desk)
    monkeypatch.setattr(bulk_actions, "_SLICE", 2)
    with monkeypatch.context() as crashing:
        crashing.setattr("review.storage.matter._PAUSE_SECONDS", None)
        desk.post("bulk", expect=500, search={}, decision="not responsive", emails=5)
    assert desk.get("status")["set_aside"] == 1
    assert "being coded at once" in desk.post("validation", expect=409)["detail"]
    desk = Desk(tmp_path)
    assert desk.get("status")["set_aside"] == 4
    desk.post("undo")
    assert state(desk) == before


def test_undo_takes_back_the_step_just_made_and_keeps_its_note(tmp_path):
    desk = Desk(tmp_path, numbered(2))
    desk.decide("e0", "bob", responsive=True)
    desk.decide("e1", responsive=True, note="See the second line")
    desk.decide("e0", responsive=True)
    assert (desk.post("undo")["id"], desk.email("e1")["responsive"]) == ("e0", True)
    undone = desk.post("undo")
    notes = [(e["value"], e["undone"]) for e in undone["history"] if e["field"] == "note"]
    assert (undone["responsive"], notes) == (None, [("See the second line", False)])
    assert desk.email("e0")["responsive"] is True


def test_undo_goes_on_past_a_step_that_a_colleague_has_overtaken(tmp_path):
    desk = Desk(tmp_path, numbered(3))
    desk.decide(desk.next()["id"], responsive=True)
    desk.decide(desk.next()["id"], responsive=True)
    desk.decide(desk.next()["id"], skip=True)
    desk.decide("e1", "bob", responsive=False)
    assert desk.next("bob", "skipped")["id"] == "e2"
    assert "bob is now reading" in desk.post("undo", expect=409)["detail"]
    assert (desk.next(), desk.next("bob", "skipped")["id"]) == (None, "e2")
    assert "changed MS0000002" in desk.post("undo", expect=409)["detail"]
    assert desk.post("undo")["id"] == "e0"
    assert [desk.email(name)["responsive"] for name in ("e0", "e1")] == [None, False]


def test_a_look_at_the_originals_is_logged(tmp_path):
    desk = Desk(tmp_path, [mail("scan", status="partial", reason="a scan")])
    desk.decide("scan", "bob", responsive=False, inspected=True)
    logged = rows(desk.export(parts=["audit-log"])["audit-log.csv"])
    assert [(r["reviewer"], r["value"]) for r in logged if r["field"] == "inspected"] == [
        ("bob", "true")
    ]
