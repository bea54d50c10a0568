"""Files in, a production out: each way in which a secret once left is planted, and none leaves."""

import io
import random
import textwrap
import zipfile
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from review.privilege import unpacking
from review.storage.folding import words
from sources.record import Attachment
from tests.mail_samples import dat, docx, write, xlsx, zipped
from tests.matters import Desk, mail, mime, numbered, rows
from tests.outlook_samples import item, msg

FOOTER = (
    "This e-mail is the property of Acme Corp. and may contain privileged and confidential "
    "material for the sole use of the intended recipient. Any review, use or distribution by "
    "others is strictly prohibited. If you are not the intended recipient, please contact the "
    "sender and delete all copies of the message."
)
LAWYER = "James Hendry <jh@law.example>"
COUNSEL = (
    "Name,Email,Company\nJames Hendry,jh@law.example,Acme\n"
    "Søren Weiß,,Acme\nПётр Ёлкин,,Acme\nΟδυσσεύς Παππάς,,Acme\nOkafor (outside counsel),,Acme\n"
)


def prose(seed, count=60):
    chance = random.Random(seed)
    return " ".join("".join(chance.choices("bcdfgklmnprstvaeiou", k=7)) for _ in range(count))


def html(subject, body):
    return f"From: desk@example.com\nSubject: {subject}\nContent-Type: text/html\n\n{body}".encode()


def with_part(package, xml):
    """An Office file with a further part, which no reader takes text from."""
    with zipfile.ZipFile(file := io.BytesIO(package), "a") as archive:
        archive.writestr("word/theme/theme9.xml", xml)
    return file.getvalue()


def readable(folder):
    """Every word in a folder's files, at any depth."""
    found = (unpacking.parts(f.name, f.read_bytes()) for f in folder.rglob("*") if f.is_file())
    return " ".join(
        " ".join(words(text)) for each in found for part in each for text in unpacking.texts(part)
    )


def leaks():
    """By name, each file that must be withheld."""
    advice, scan = prose("advice", 900), random.Random(1).randbytes(9_000)

    def quoted(start, end):
        return " ".join(advice.split()[start:end])

    naming = {
        "emoji": "Ask 🥳James Hendry🫠 first",
        "direction": "Ask \u202aJames\u202c \u2066Hendry\u2069 first",
        "stroke": "Ask SOREN WEISS",
        "spelled-out": "Ask Soeren Weiss",
        "cyrillic": "Спросите: петр елкин",
        "greek": "ΟΔΥΣΣΕΥΣ ΠΑΠΠΑΣ",
        "role": "Okafor thinks so",
        "nickname": "Jim Hendry thinks so",
        "initial": "J. Hendry thinks so",
        "headed": "PRIVILEGED AND CONFIDENTIAL\n\nWe knew in March.",
        "work-product": "Bob,\n\n*** Attorney Work Product ***\n\nWe knew in April.",
        "headed-and-footer": f"Privileged & Confidential\n\nWe knew in May.\n\n{FOOTER}",
        "greeted": f"Bob,\n\nPrivileged and confidential\nWe knew in July.\n\n{FOOTER}",
        "bannered": f"External mail.\n\nATTORNEY WORK PRODUCT\n\nWe knew in August.\n{FOOTER}",
        "forwarded": f"FYI\n\nSubject: valve\n\nPrivileged & Confidential\n\n{FOOTER}\n\nWe knew.",
        "run-in": "Bids are in.\n\nAttorney work product - notes of my talk with the plant manager",
        "spaced": "P R I V I L E G E D  &  C O N F I D E N T I A L\n\nWe knew in November.",
        "dotted": "Bob,\n\n- - W.O.R.K  P.R.O.D.U.C.T - -\n\nWe knew in December.",
        "misspelt": "Priviledged and confidential\n\nWe knew in October.",
        "no-greeting": f"{prose('f')}\n> Never sign the Zenith lease.\n{prose('g')}",
        "pasted": f"{prose('a')} {quoted(611, 623)} {prose('b')}",
        "short-quote": f"{prose('c')}\n> Settle below four million.\n{prose('d')}",
        "awaited-quote": f"{prose('e')} {prose('awaiting', 14)}",
    }
    files = {f"{name}.eml": mime(name, body) for name, body in naming.items()}
    return files | {
        "subject.eml": mime("Attorney-client privileged: outage", "We knew in June."),
        "mailto.eml": html("mailto", '<a href="mailto:jh%40law.example">our friend</a>'),
        "comment.eml": html("comment", "<p>Hello</p><!-- drafted by James Hendry -->"),
        "header.eml": mime("header", "Hello", **{"X-Approved": "=?utf-8?b?U8O4cmVuIFdlacOf?="}),
        "topic.eml": mime("topic", "Hello", **{"Thread-Topic": quoted(40, 64)}),
        "short-topic.eml": mime("brief", "Hi", **{"Thread-Topic": "Never sign the Zenith lease"}),
        "title.eml": html("title", f'<p>Hi</p><div data-note="{quoted(100, 112)}"></div>'),
        "styles.eml": mime(
            "styles", "Look", [("a.docx", with_part(docx("Hi"), f'<a b="{quoted(200, 213)}"/>'))]
        ),
        "labelled.eml": mime(
            "labelled", "Hi", msip_labels="MSIP_Label_7_Name=Attorney-Client Privileged"
        ),
        "label-and-footer.eml": mime(
            "both",
            "Go on.\n\nThis email may be attorney-client privileged. Delete it if it is not yours.",
            **{"X-Classification": "Attorney-Client Privileged"},
        ),
        "spaced-label.eml": mime("wide", "Hi", **{"X-Label": "P R I V I L E G E D"}),
        "one-word.eml": mime("one word", "Hi", msip_labels="MSIP_Label_7_Name=Privileged; a=b"),
        "classed.eml": mime("classed", "Hi", Keywords="Gas, WORK PRODUCT"),
        "misspelt-label.eml": html("note", '<p title="x"><!-- priviledged and confidential -->Hi'),
        "spaced-name.eml": mime("name", "Look", [("P R I V I L E G E D.txt", b"We knew in May")]),
        "unbroken.eml": html(
            "unbroken", f'<a b="{quoted(140, 152).replace(" ", "&nbsp;")}">Hi</a>'
        ),
        "forwarded-file.eml": mime("file", "Look", [("other.bin", scan)]),
        "zipped-file.eml": mime("zip", "Look", [("a.zip", zipped({"b.zip": zipped({"c": scan})}))]),
        "in-msg.msg": msg("Look", "msg", {"memo.docx": docx(quoted(300, 320))}),
        "nested-msg.msg": msg("Look", "nested", {"Fwd": item(prose("inner"), From=LAWYER)}),
    }, {
        "advice.eml": mime("Advice", advice, [("memo.bin", scan)], From=LAWYER),
        "short.eml": mime("Short", f"Settle below four million.\n\n{FOOTER}", From=LAWYER),
        "signed.eml": mime("Lease", "Bob,\n\nNever sign the Zenith lease.\n\nJim", From=LAWYER),
        "awaiting.eml": mime("Awaiting", prose("awaiting"), From=LAWYER),
    }


@pytest.fixture(scope="module")
def case(mailsift, tmp_path_factory):
    folder = tmp_path_factory.mktemp("leaks")
    planted, sources = leaks()
    ordinary = {
        "plain.eml": mime("plain", "Lunch at Acme on Friday, by name or email."),
        "footer.eml": mime("footer", f"The bids are in.\n\n{FOOTER}"),
        "titled-footer.eml": mime("titled", f"Bids.\n\nPRIVILEGED AND CONFIDENTIAL\n\n{FOOTER}"),
        "wrapped-footer.eml": mime(
            "wrapped",
            "See below\nThis transmission contains information which may be\n"
            "confidential and privileged.\nUnless you are the addressee, you may not use it.",
        ),
        "notice.eml": mime(
            "I am privileged to join you",
            "Monday suits.\n\nNOTICE: This communication may be subject to the Attorney-Client "
            "Privilege. Do not forward.",
        ),
        "rich-footer.eml": html("rich", f"<p>Bids.</p><p>{textwrap.fill(FOOTER, 50)}</p>"),
        "public.eml": mime("public", "Hi", msip_labels="MSIP_Label_7_Method=Privileged"),
        "ordinary.msg": msg("The schedule.", "ordinary", {"plan.txt": b"unit four ramps"}),
    }
    load_file = dat(
        ["BEGBATES", "BEGATTACH", "FROM", "SUBJECT", "FILENAME", "Privileged", "TEXT"],
        ["L2", "L1", "", "", "memo.doc", "", f"By James Hendry. {prose('row')}"],
        ["L5", "L4", "", "", "sheet.xls", "No", "megawatt ladder"],
        ["L3", "L3", "a@example.com", "column", "", "Yes", prose("column")],
        ["L1", "L1", "a@example.com", "parent", "", "", "See the memo."],
        ["L4", "L4", "a@example.com", "family", "", "No", "See the sheet."],
    )
    write(folder / "mail" / "HOT - bad for us", planted | sources | ordinary | {"v.dat": load_file})
    (folder / "counsel.csv").write_text(COUNSEL, "utf-8")
    added = mailsift(
        *("review", "add", folder / "case.matter", folder / "mail"),
        *("--counsel", folder / "counsel.csv"),
        check=True,
    )
    desk, prefix = Desk(folder), "mail/HOT - bad for us/"
    for name in [
        *(prefix + each for each in [*planted, *ordinary, "awaiting.eml"]),
        "L2",
        "L3",
        "L5",
    ]:
        [hit] = desk.get("search", q=name)["emails"][:1]
        desk.decide(hit["control_number"], responsive=True)
    done = mailsift("review", "export", desk.path, "--out", folder / "out", check=True)
    decisions = rows((folder / "out" / "decisions.csv").read_bytes())
    files = {file.stem for file in (folder / "out" / "production" / "emails").iterdir()}
    produced = {r["id"].removeprefix(prefix) for r in decisions if r["control_number"] in files}
    return SimpleNamespace(
        desk=desk,
        produced=produced,
        ordinary=set(ordinary),
        text=readable(folder / "out" / "production"),
        said=added.stderr + done.stderr,
        folder=folder,
    )


def test_only_the_ordinary_mail_leaves(case):
    assert case.produced == case.ordinary | {"L4", "L5"}


def test_no_secret_is_in_any_byte_of_the_production(case):
    secrets = {w for seed in ("advice", "awaiting", "row", "column") for w in prose(seed).split()}
    assert not (secrets | {"hendry", "million", "hot"}) & set(case.text.split())
    assert "HOT - bad for us" in case.said


def test_a_reviewer_is_shown_what_lies_outside_the_text(case):
    def page(name):
        [hit] = case.desk.get("search", q=f"mail/HOT - bad for us/{name}")["emails"][:1]
        return case.desk.ask("GET", f"/review/emails/{hit['control_number']}").text

    assert "never sign the zenith lease" in page("short-topic.eml")
    assert "name attorney client privileged" in page("labelled.eml")


def test_a_family_leaves_whole(case):
    family = case.desk.email("L5")
    assert (family["id"], [each["name"] for each in family["attachments"]]) == ("L4", ["sheet.xls"])
    file = case.folder / "out" / "production" / "emails" / f"{family['control_number']}.eml"
    assert "megawatt ladder" in readable(file.parent)
    assert "unit four ramps" in case.text


def test_a_counsel_table_is_read_by_its_columns(case, mailsift, tmp_path):
    assert "Company" in case.said
    assert list(case.desk.get("status")["counsel"]) == [
        *("James Hendry", "jh@law.example", "Søren Weiß"),
        *("Пётр Ёлкин", "Οδυσσεύς Παππάς", "Okafor"),
    ]
    table = [["Our lawyers"], ["Last name", "First name", "Firm"], ["Hendry", "James", "Acme"]]
    (book := tmp_path / "counsel.xlsx").write_bytes(xlsx(Sheet=table))
    listed = mailsift("review", "counsel", Desk(tmp_path, [mail("a", "Jim Hendry")]).path, book)
    assert listed.stdout.splitlines()[1:] == ["         1  James Hendry"]


def test_a_pst_item_is_checked_with_its_attached_message(mailsift, data, tmp_path):
    pst = data / "formats" / "pst" / "submessage.pst"
    mailsift("review", "add", tmp_path / "case.matter", pst, check=True)
    desk = Desk(tmp_path)
    email = desk.decide("MS0000001", responsive=True)
    assert email["original"] == "converted"
    [produced] = [v for k, v in desk.export(waive_privilege=True).items() if k.endswith(".eml")]
    assert b"message/rfc822" in produced
    desk.add([mail("advice", email["attachments"][0]["text"])])
    desk.decide("advice", privileged=True)
    assert desk.produced(waive_privilege=True) == []


@settings(max_examples=8)
@given(st.integers(), st.sampled_from(["privileged", "unread", "awaiting"]))
def test_a_quotation_planted_anywhere_is_never_produced(tmp_path_factory, seed, state):
    chance = random.Random(seed)
    texts = [prose(chance.random(), chance.randint(12, 3_000)) for _ in range(2)]
    body = "\n\n".join(" ".join(texts[0].split()[at : at + 37]) for at in range(0, 3_000, 37))
    source = mail(
        "source",
        f"{body}\n\n{FOOTER}",
        sender="ceo@example.com" if state == "privileged" else LAWYER,
        attachments=(Attachment("memo.txt", texts[1]),),
        responsive=state == "awaiting" or None,
    )
    carriers = []
    for count in range(8):
        said, length = chance.choice(texts).split(), chance.randint(12, 50)
        start = chance.randint(0, max(0, len(said) - length))
        gaps = [" ", "\n> ", ", ", "\u00a0"]
        quote = "".join(word + chance.choice(gaps) for word in said[start : start + length])
        text = f"{prose(f'x{count}', chance.randint(0, 99))} {quote.upper()} {prose(f'y{count}')}"
        fields = {"text": text} if count % 2 else {"attachments": (Attachment("a.txt", text),)}
        carriers.append(mail(f"c{count}", **fields, responsive=True))
    everything = [source, *carriers, mail("clean", f"{prose(0)}\n\n{FOOTER}", responsive=True)]
    chance.shuffle(everything)
    cut = chance.randint(0, len(everything))
    desk = Desk(tmp_path_factory.mktemp("quotes"), everything[:cut], [LAWYER])
    desk.add(everything[cut:])
    if state == "privileged":
        desk.decide("source", privileged=True)
    assert desk.produced(waive_privilege=True) == ["clean"]


def test_advice_is_withheld_however_many_emails_carry_it_and_stationery_is_not(tmp_path):
    memo, notice = Attachment("memo.txt", prose("memo")), Attachment("disclaimer.txt", FOOTER)
    signature = "Ann Lee\nAcme Power Trading\n14 Mill Road, Floor 3\nLeeds\nPhone 555-0100"
    source = mail("source", f"{prose('advice')}\n\n{signature}", attachments=(memo, notice))
    carriers = [
        *(mail(f"p{n}", f"{prose(n)} {prose('advice', 20)}", responsive=True) for n in range(120)),
        *numbered(120, "m", attachments=(memo,), responsive=True),
    ]
    ordinary = [
        mail(f"s{n}", f"{prose(f's{n}')}\n\n{signature}", responsive=True) for n in range(8)
    ]
    ordinary += numbered(2, "d", attachments=(notice,), responsive=True)
    desk = Desk(tmp_path, [source, *carriers, *ordinary])
    desk.decide("source", privileged=True)
    assert desk.produced(waive_privilege=True) == sorted(email.id for email in ordinary)


def test_advice_that_stands_where_stationery_might_is_withheld_from_many_threads(tmp_path):
    def said(seed):
        return prose(seed, 25)

    texts = {
        "legend": f"This email is privileged and confidential. So {said('legend')}.",
        "addresses": f"Ask a@example.com and b@example.com to {said('addresses')}",
        "flattened": f"To: a@example.com, b@example.com {prose(0)} {said('flattened')}",
        "ruled": f"See below.\n________\nFrom: a@example.com\n\n{said('ruled')}",
    }
    names = ["ATT00001.txt", "signature page advice.txt"]
    sources = [mail(name, text) for name, text in texts.items()]
    sources += [mail(name, attachments=(Attachment(name, said(name)),)) for name in names]
    carriers = [
        mail(f"{each.id}-{n}", f"{prose(f'{each.id}{n}')} {said(each.id)}", responsive=True)
        for each in sources
        for n in range(7)
    ]
    desk = Desk(tmp_path, [*sources, *carriers])
    for each in sources:
        desk.decide(each.id, privileged=True)
    assert desk.produced(waive_privilege=True) == []


def test_a_footer_of_any_wording_beneath_a_short_email_marks_nothing(tmp_path):
    footer = f"*****\n{prose('footer', 30)} http://example.com\n*****"
    emails = [mail(f"e{n}", f"{prose(n, 3)}\n\n{footer}", responsive=True) for n in range(8)]
    desk = Desk(tmp_path, emails)
    desk.decide("e0", privileged=True)
    assert len(desk.produced(waive_privilege=True)) == 7


def test_a_company_s_particulars_are_stationery(tmp_path):
    footer = "Acme Trading Limited is registered in England and Wales, at 14 Mill Road in Leeds."
    emails = [mail(f"e{n}", f"{prose(n)}\n\n{footer}", responsive=True) for n in range(8)]
    desk = Desk(tmp_path, emails)
    desk.decide("e0", privileged=True)
    assert len(desk.produced(waive_privilege=True)) == 7


def test_checking_counsel_s_email_releases_what_quotes_it(tmp_path):
    quoting = mail("quoting", f"{prose(1)} {prose('advice', 12)}", responsive=True)
    desk = Desk(tmp_path, [quoting, mail("advice", prose("advice"), sender=LAWYER)], [LAWYER])
    assert desk.email("quoting")["privilege_marks"] == [
        "Shares a passage with MS0000002, which is not yet checked for privilege"
    ]
    desk.decide("advice", privileged=False)
    assert desk.produced() == ["quoting"]
    desk.post("undo")
    assert desk.produced() == []


def test_a_list_that_matches_no_mail_needs_the_waiver(mailsift, tmp_path):
    desk = Desk(tmp_path, [mail("a", "Ask James Hendry", responsive=True)], ["Jmaes Hnedry"])
    refused = mailsift("review", "export", desk.path, "--out", tmp_path / "out")
    assert refused.returncode == 1
    assert "matches no mail" in refused.stderr
    assert desk.produced(waive_privilege=True) == ["a"]


def test_the_guard_refuses_to_vouch_for_what_it_cannot_unpack(tmp_path):
    nested = b"text"
    for _ in range(unpacking.DEEPEST + 2):
        nested = zipped({"a.zip": nested})
    email = mail(
        "deep", attachments=(Attachment("a.zip", "text", original=nested),), responsive=True
    )
    assert Desk(tmp_path, [email]).produced(waive_privilege=True) == []
