"""What an export holds, and that the reader takes it back."""

from dataclasses import replace
from datetime import datetime, timedelta, timezone

from hypothesis import given
from hypothesis import strategies as st

from review.production.eml import eml
from sources.options import ReadOptions
from sources.reader import read_emails, read_upload
from sources.record import Attachment
from sources.tables import open_table
from tests.matters import Desk, mail, rows

ORIGINALS = ReadOptions(originals=True)


def read_back(email):
    [back] = read_upload("one.eml", eml(email), options=ORIGINALS)
    return back


def test_mail_with_no_original_is_composed_with_its_attachments():
    email = mail(
        "row",
        "Première ligne\nFrom here on, the second",
        subject="Offre: 50 MW à 42 €",
        to=('"Doe, Jane" <jane@example.com>', "Zoë <zoe@example.com>"),
        bcc=("hidden@example.com", "Desk </O=THE FIRM/OU=GROUP (X)/CN=DESK>"),
        date=datetime(2024, 3, 1, 9, tzinfo=timezone(timedelta(hours=-6))),
        message_id="<1@example.com>",
        attachments=(
            Attachment("prix été.bin", original=bytes(range(256))),
            Attachment("inner message", "Only its text was kept"),
        ),
    )
    back = read_back(email)
    for name in ("subject", "sender", "to", "bcc", "date", "message_id"):
        assert getattr(back, name) == getattr(email, name)
    assert back.text.strip() == email.text
    assert [(each.name, each.original) for each in back.attachments] == [
        ("prix été.bin", bytes(range(256))),
        ("inner message.txt", b"Only its text was kept"),
    ]


@given(st.text() | st.just("x\r\nBcc: other@example.com\r\n\r\nbody"))
def test_no_header_can_start_another(text):
    email = mail("a", "Body", subject=text, to=(text,), message_id=text, references=(text,))
    back = read_back(
        replace(email, attachments=(Attachment(text, media_type=text, original=b"1"),))
    )
    assert (back.bcc, back.text.strip()) == ((), "Body")
    assert [each.original for each in back.attachments] == [b"1"]


def test_the_overlay_has_each_original_id_once_and_sets_ambiguous_ones_apart(tmp_path):
    same = {"text": "Same", "sender": "a@example.com"}
    emails = [
        mail("007", custodian="A", responsive=True, **same),
        mail("008", custodian="B", **same),
        mail("008", custodian="C", **same),
        mail("=1+1", responsive=False),
        mail("twice", "One", source="a.csv"),
        mail("twice", "Another", source="b.csv"),
    ]
    files = Desk(tmp_path, emails).export(parts=["overlay", "csv"])

    def table(name):
        (tmp_path / name).write_bytes(files[name])
        with open_table(tmp_path / name) as opened:
            return [dict(zip(opened.header, cells, strict=True)) for _, cells in opened.rows]

    assert files["overlay.dat"].startswith("\ufeffþIDþ\x14".encode())
    assert [
        (row["ID"], row["MAILSIFT_RESPONSIVE"], row["MAILSIFT_CUSTODIANS"])
        for row in table("overlay.dat")
    ] == [("007", "Yes", "A; B; C"), ("008", "Yes", "A; B; C"), ("=1+1", "No", "")]
    assert [row["MAILSIFT_SOURCE"] for row in table("overlay-ambiguous.dat")] == ["a.csv", "b.csv"]
    assert [(row["id"], row["responsive"]) for row in rows(files["decisions.csv"])] == [
        *[("007", "true"), ("008", "true"), ("008", "true")],
        *[("'=1+1", "false"), ("twice", ""), ("twice", "")],
    ]


def test_the_training_table_reads_back_as_labelled_mail(tmp_path):
    sheet = Attachment("a.txt", "clearing price")
    emails = [
        mail("a", responsive=True, attachments=(sheet,)),
        mail("b", responsive=False),
        mail("c"),
    ]
    table = tmp_path / "training.csv"
    table.write_bytes(Desk(tmp_path, emails).export(parts=["training"])["training.csv"])
    back = list(read_emails([table], ReadOptions(labels=True)))
    assert [(e.text, e.responsive) for e in back] == [(e.content, e.responsive) for e in emails[:2]]
