"""Checking privilege quickly, and what happens to mail that has gone out already."""

import re

from tests.matters import Desk, mail, numbered, rows

THREAD = {"text": "For Jane Doe", "subject": "Plan", "to": ("a@x.example",), "responsive": True}


def test_a_thread_is_checked_as_one_action_that_one_undo_reverses(tmp_path):
    desk = Desk(tmp_path, numbered(40, **THREAD), ["Jane Doe"])
    group = desk.get("emails/e7/group")
    names = [each["control_number"] for each in group["emails"]]
    claim = {"grounds": ["work product"], "description": "Notes on the outage"}
    desk.post(
        "privilege/checks",
        version=group["version"],
        privileged=names[::2],
        not_privileged=names[1::2],
        **claim,
    )
    assert desk.next(queue="privilege") is None
    assert len(desk.produced()) == 20
    assert {name: desk.email("e0")[name] for name in claim} == claim
    logged = rows(desk.export()["privilege-log.csv"])
    assert {(row["grounds"], row["description"]) for row in logged} == {
        ("work product", "Notes on the outage")
    }
    desk.post("undo")
    assert desk.get("status")["awaiting_privilege_check"] == 40
    assert desk.email("e0")["grounds"] == []


def test_a_group_check_saves_nothing_if_a_mark_came_meanwhile(tmp_path):
    desk = Desk(tmp_path, numbered(3, **THREAD), ["Jane Doe"])
    version = desk.get("emails/e0/group")["version"]
    desk.decide("e2", "bob", privileged=True)
    desk.post("privilege/checks", expect=409, version=version, not_privileged=["e0", "e1"])
    assert desk.produced() == []


def test_a_ground_belongs_to_a_privileged_email(tmp_path):
    desk = Desk(tmp_path, [mail("a")])
    desk.decide("a", expect=422, grounds=["attorney-client"])
    desk.decide("a", privileged=True, grounds=["attorney-client"], description="Advice")
    assert desk.decide("a", description="Advice on bids")["grounds"] == ["attorney-client"]
    assert desk.decide("a", privileged=False)["description"] == ""


def test_joining_two_threads_calls_for_a_new_check(tmp_path):
    emails = [mail("old", message_id="<1>"), mail("asked", "Jane Doe", message_id="<2>")]
    desk = Desk(tmp_path, emails, ["Jane Doe"])
    desk.decide("old", privileged=True)
    desk.decide("asked", responsive=True, privileged=False)
    assert desk.produced() == ["asked"]
    desk.add([mail("both", references=("<1>", "<2>"))])
    assert desk.produced() == []


def test_counsel_is_highlighted_in_every_header(tmp_path):
    crowd = tuple(f"p{n}@example.com" for n in range(9))
    email = mail("a", sender="Doe, Jane", cc=(*crowd, "Janie Doe <x@y.example>"), responsive=True)
    page = Desk(tmp_path, [email], ["Jane Doe"]).ask("GET", "/review").text
    assert "<mark>" not in page
    page = Desk(tmp_path).ask("GET", "/review?queue=privilege").text
    assert re.findall("<mark>(.*?)</mark>", page) == ["Doe", "Jane", "Janie", "Doe"]
    assert page.index("<mark>Janie") < page.index("<summary>and 3 more")


def test_the_headers_suggest_what_the_list_lacks(tmp_path):
    emails = [
        mail("a", sender="Jane Doe <partner7@firm.example>"),
        mail("b", sender="partner7@firm.example"),
        mail("c", sender="jdoe2@home.example"),
        mail("d", sender="Paul Doe <paul@example.com>"),
    ]
    suggested = Desk(tmp_path, emails, ["Jane Doe"]).get("counsel/suggestions")
    assert {each["entry"]: each["emails"] for each in suggested} == {
        "partner7@firm.example": 1,
        "firm.example": 1,
        "jdoe2@home.example": 1,
    }


def test_marking_produced_mail_privileged_says_so_and_lists_it(mailsift, tmp_path):
    desk = Desk(tmp_path, [mail("a", **THREAD | {"text": "Bids"}), mail("b", "Doe")], ["Doe"])
    assert desk.produced() == ["a"]
    assert "clawback list" in desk.decide("a", privileged=True)["clawback"]
    assert "MS0000001" in mailsift("review", "status", desk.path).stdout.split("Clawback")[1]
    assert [row["control_number"] for row in rows(desk.export()["clawback.csv"])] == ["MS0000001"]
    desk.post("undo")
    status = desk.get("status")
    assert (status["clawback"], [each["emails"] for each in status["disclosures"]]) == ([], [1, 0])


def test_a_thread_is_checked_in_the_browser(serve, page, tmp_path):
    first = "Jane Doe wrote to us.\nThe outage began on Monday.\nIt lasted for nine days."
    texts = [first, f"Her advice is to wait.\n{first}", f"Lunch?\n{first}"]
    emails = [mail(f"e{n}", **THREAD | {"text": text}) for n, text in enumerate(texts)]
    desk = Desk(tmp_path, emails, ["Jane Doe"])
    with serve("--matter", desk.path) as server:
        page.context.add_cookies([{"name": "mailsift_name", "value": "ann", "url": server.url}])
        page.goto(f"{server.url}/review?queue=privilege")
        page.keyboard.press("g")
        page.check("#MS0000002 [name=privileged]")
        assert page.inner_text("main").count("nine days") == 1
        page.get_by_label("Attorney-client").check()
        page.get_by_role("button", name="only the ticked").click()
        page.get_by_text("1 privileged and 2 not privileged").wait_for()
        assert desk.produced() == ["e0", "e2"]
        page.goto(f"{server.url}/review/emails/e0")
        page.keyboard.press("p")
        assert "already been produced" in page.inner_text("#clawback")
    assert desk.email("e1")["grounds"] == ["attorney-client"]
