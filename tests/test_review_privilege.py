"""Every way in which privileged mail could reach the production."""

import re

import pytest

from review.privilege import entries
from sources.record import Attachment
from tests.matters import Desk, mail, mime, numbered, rows

LAWYERS = [
    "Renée M. Okafor, Esq.",
    "@lawfirm.example",
    "sam.weller@example.com",
    "Kim Vale - Senior Solicitor",
]
ADVICE = (
    "My advice is that the company should not disclose the March outage until the regulator "
    "has been told in writing, because the tariff gives us ten days and we have used eight."
)


def test_counsel_is_found_however_and_wherever_they_are_named(tmp_path):
    memo = Attachment("memo.txt", "Prepared by RENEE OKAFOR")
    marked = [
        mail("sender", sender="Okafor, Renée <ro@example.com>"),
        mail("bcc", bcc=("clerk@mail.lawfirm.example",)),
        mail("quoted", "See below.\n> From: Renee\n> Okafor\n> Do not sign."),
        mail("attached", attachments=(memo,)),
        mail("exchange", sender="/O=CORP/OU=NA/CN=RECIPIENTS/CN=ROKAFOR"),
        mail("name-of-address", "-----Original Message-----\nFrom: Weller, Sam"),
        mail("with-title", "Kim Vale said so."),
        mail("hyphenated", "Ask Renée Oka\xadfor."),
        mail("other-header", original=mime("Hi", "Hello", **{"X-To": "Renee Okafor"})),
        mail("scan", status="partial", reason="a scan"),
    ]
    plain = [mail("plain", "Sam has the law on his side, for example.")]
    desk = Desk(tmp_path, marked[:4] + plain, LAWYERS)
    desk.add(marked[4:])
    for email in marked + plain:
        desk.decide(email.id, responsive=True)
    assert desk.produced() == ["plain"]
    assert desk.get("status")["awaiting_privilege_check"] == len(marked)


@pytest.mark.parametrize(
    ("typed", "terms"),
    [
        ("Jane Doe <jd@law.example>", ["jd@law.example", "Jane Doe"]),
        ("Doe, Jane", ["Jane Doe"]),
        ("Jane Doe, John Roe", ["Jane Doe", "John Roe"]),
        ("Doe, Jane; Roe, John\r\n\r\n", ["Jane Doe", "John Roe"]),
        ("a.example,b.example *@c.example", ["c.example", "a.example", "b.example"]),
        ("https://www.law.example/", ["law.example"]),
        ("J.R.Ewing", ["J.R.Ewing"]),
        ("Hendry (outside counsel)", ["Hendry"]),
        ("Hendry, outside counsel", ["Hendry"]),
        ("James (Jim) Hendry", ["James Hendry", "Jim Hendry"]),
        ("Jane Doe, Attorney, Acme\nLaw, Jo", ["Jane Doe", "Acme", "Jo Law"]),
        ("Outside counsel:\n1. Jane Doe\n- John Roe 713-555-0100", ["Jane Doe", "John Roe"]),
        ("Firm,Attorney\nAcme,Jane Doe\nAcme,John Roe", ["Jane Doe", "John Roe"]),
        ("Counsel\nName;Attorney;Firm\nJane Doe;Yes;Acme", ["Jane Doe"]),
        (
            "Doe,Jane,jd@a.example,Acme\nRoe,Jo,jr@a.example,Acme",
            ["jd@a.example", "Jane Doe", "jr@a.example", "Jo Roe"],
        ),
    ],
)
def test_a_counsel_list_is_read_as_people_type_it(typed, terms):
    assert entries.parse([typed]).terms == terms


@pytest.mark.parametrize("added_later", [False, True])
def test_whatever_carries_privileged_words_is_withheld(tmp_path, added_later):
    memo = Attachment("memo.pdf", "Memo", original=b"%PDF the memo")
    logo = Attachment("logo.png", original=b"PNG")
    boss = ("boss@example.com",)
    source = mail(
        "advice", ADVICE, subject="Outage", to=boss, message_id="<1@x>", attachments=(memo, logo)
    )
    carriers = [
        mail("by-reference", subject="Other", references=("<1@x>",)),
        mail("by-subject", subject="RE: FW: outage", sender="Boss <BOSS@example.com>"),
        mail("pasted", "A lot else.\n" * 30 + "> " + ADVICE[:120].replace(" the ", "\n> the ")),
        mail("same-file", attachments=(Attachment("copy.pdf", "Memo", original=memo.original),)),
    ]
    others = [mail("same-logo", attachments=(logo,)), mail("strangers", subject="Outage")]
    desk = Desk(tmp_path, [source] if added_later else [source, *carriers, *others])
    desk.decide("advice", responsive=True, privileged=True)
    desk.add([*carriers, *others])
    for email in carriers + others:
        desk.decide(email.id, responsive=True)
    assert desk.produced(waive_privilege=True) == ["same-logo", "strangers"]
    desk.decide("advice", privileged=False)
    assert len(desk.produced(waive_privilege=True)) == 7


def test_a_check_clears_only_the_marks_that_it_saw(tmp_path):
    asked = mail("asked", "For Jane Doe and John Roe", subject="Plan", sender="a@example.com")
    reply = mail("reply", subject="Re: Plan", to=("a@example.com",))
    desk = Desk(tmp_path, [asked, reply], ["Jane Doe"])
    desk.decide("asked", responsive=True)

    def check():
        assert desk.produced() == []
        assert desk.next(queue="privilege")["id"] == "asked"
        desk.decide("asked", privileged=False)
        assert desk.produced() == ["asked"]

    check()
    desk.ask("PUT", "/v1/review/setup", json={"counsel": ["Jane Doe", "John Roe"]})
    check()
    desk.decide("reply", "bob", privileged=True)
    check()
    desk.add([mail("later", subject="Re: Plan", to=("a@example.com",))])
    desk.decide("later", "bob", privileged=True)
    assert desk.email("asked")["privilege_marks"][-1] == (
        "In the thread of privileged MS0000003, MS0000002"
    )
    check()
    desk.post("undo")
    assert desk.produced() == []


@pytest.mark.parametrize(
    "meanwhile",
    [
        lambda desk: desk.decide("reply", "bob", privileged=True),
        lambda desk: desk.ask("PUT", "/v1/review/setup", json={"counsel": ["Jane Doe", "Roe"]}),
    ],
)
def test_a_mark_that_arrives_while_the_page_is_open_is_not_cleared(tmp_path, meanwhile):
    asked = mail("asked", "For Jane Doe and Roe", subject="Plan", responsive=True)
    desk = Desk(tmp_path, [asked, mail("reply", subject="Re: Plan", to=(asked.sender,))], ["Doe"])
    seen = desk.next(queue="privilege")
    meanwhile(desk)
    desk.decide("asked", expect=409, privileged=False, version=seen["version"])
    assert desk.produced() == []


def test_a_privilege_check_highlights_counsel(tmp_path):
    email = mail("a", "Ask Jane Doe or ann@lawfirm.com at example.com", responsive=True)
    desk = Desk(tmp_path, [email], ["Jane Doe", "lawfirm.com"])
    page = desk.ask("GET", "/review?queue=privilege")
    assert re.findall("<mark>(.*?)</mark>", page.text) == ["Jane", "Doe", "lawfirm"]


def test_second_checks_wait_for_the_first(tmp_path):
    thread = numbered(3, text="For Jane Doe", subject="Plan", to=("a@x.example",), responsive=True)
    desk, served = Desk(tmp_path, thread, ["Jane Doe"]), []
    while email := desk.next(queue="privilege"):
        served.append(email["id"])
        desk.decide(email["id"], privileged=email["id"] != "e0")
    assert served == ["e0", "e1", "e2", "e0"]


def test_an_old_setup_page_cannot_drop_a_lawyer(tmp_path):
    desk = Desk(tmp_path, [mail("a")], ["Jane Doe", "John Roe", "Added Meanwhile"])
    form = {"listed": "Jane Doe;John Roe", "counsel": "Jane Doe\r\nlaw.example"}
    desk.ask("PUT", "/v1/review/setup", json={"request": "Bids, as amended"})
    form |= {"request_before": "Bids", "request": "Bids"}
    assert desk.ask("POST", "/review/setup", data=form).status_code == 303
    assert desk.get("status")["request"] == "Bids, as amended"
    assert list(desk.get("status")["counsel"]) == ["Jane Doe", "Added Meanwhile", "law.example"]


def test_files_need_a_list_or_a_waiver_which_goes_on_record(tmp_path):
    desk = Desk(tmp_path, [mail("a", responsive=True)])
    assert "counsel" in desk.post("export", expect=409)["detail"]
    assert list(desk.export(parts=["overlay"])) == ["overlay.dat"]
    assert b"ann waived the counsel list" in desk.export(waive_privilege=True)["methods.html"]


def test_logs_and_overlays_carry_no_body_text_or_notes(tmp_path):
    copies = [mail(name, ADVICE, sender="a@x.example", custodian=name) for name in ("p1", "p2")]
    desk = Desk(
        tmp_path, [*copies, mail("held", "Jane Doe says tariff"), mail("open")], ["Jane Doe"]
    )
    for name in ("p1", "held", "open"):
        desk.decide(name, responsive=True, note="smoking gun")
    desk.decide("p2", privileged=True)
    files = desk.export()
    assert [name for name, content in files.items() if b"tariff" in content] == []
    files |= desk.export(parts=["training"])
    assert b"tariff" in files["training.csv"]
    assert [name for name, content in files.items() if b"smoking" in content] == []
    assert [(row["ids"], row["withheld_as"]) for row in rows(files["privilege-log.csv"])] == [
        ("p1; p2", "privileged"),
        ("held", "awaiting a privilege check"),
    ]
