"""Tables, and the grammar of load files."""

import csv
import gzip
import io
import json
from datetime import UTC, datetime
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sources import limits
from sources.errors import InputError
from sources.options import ReadOptions
from sources.reader import plan, read_emails
from sources.record import Attachment, Email
from sources.tables import open_table
from sources.writing import loadfile, write_csv, writing_text
from tests.mail_samples import message, xlsx

LABELS = ReadOptions(labels=True)
CLEAN = 'id,email,responsive\n007,"Bid, ""firm""\nat noon",1\n008,Lunch in Zürich,0\n'
EXPECTED = [("007", 'Bid, "firm"\nat noon', True), ("008", "Lunch in Zürich", False)]
OBJECTS = [{"id": id, "text": text, "responsive": label} for id, text, label in EXPECTED]
LINES = "".join(json.dumps(each) + "\n" for each in OBJECTS)
SAVED = {
    "bom.csv": CLEAN.encode("utf-8-sig"),
    "windows.csv": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "mac.csv": CLEAN.replace("\n", "\r").encode(),
    "doubled-returns.csv": CLEAN.replace("1\n", "1\r\r\n").encode(),
    "unicode.txt": CLEAN.encode("utf-16"),
    "title.csv": f"Email\n{CLEAN}".encode(),
    "notes.csv": f"May mail,,\nFrom:,1 May,To:,31 May\n\n{CLEAN},,\nTotal,,1\n".encode(),
    "joined.csv": CLEAN.replace("008", "id,email,responsive\n008").encode(),
    "spaced.csv": b'ID, Email, Responsive\n007, "Bid, ""firm""\nat noon" , 1.0\n'
    + "008, Lunch\xa0in Zürich, Non-responsive".encode(),
    "hint.csv": 'sep=;\nid;body;responsive\n007;"Bid, ""firm""\nat noon";TRUE\n'
    "008;Lunch in Zürich;no;;\n".encode(),
    "packed.csv.gz": gzip.compress(CLEAN.encode()),
    "lines.jsonl": LINES.encode(),
    "mac.jsonl": LINES.replace("\n", "\r").encode(),
    "list.json": json.dumps(OBJECTS, indent=1).encode(),
    "book.xlsx": xlsx(
        Cover=[["Our export"]],
        Mail=[["May"], ["id", "email", "responsive"], *[[a, b, int(c)] for a, b, c in EXPECTED]],
    ),
}
texts = st.text(st.sampled_from('ab ,;\t"\n\ré|þ®\x14\x0c'), max_size=12)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("tables")


def read(folder, name, data, options=LABELS):
    (folder / name).write_bytes(data if isinstance(data, bytes) else data.encode())
    return list(read_emails([folder / name], options))


def outcome(folder, name, data, chunk):
    with mock.patch.object(limits, "CHUNK_BYTES", chunk):
        try:
            return read(folder, name, data)
        except InputError as error:
            return str(error)


@pytest.mark.parametrize("name", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, name):
    assert [(e.id, e.text, e.responsive) for e in read(tmp_path, name, SAVED[name])] == EXPECTED


def test_parquet(tmp_path):
    import pyarrow.parquet

    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(OBJECTS), tmp_path / "a.parquet")
    emails = read_emails([tmp_path / "a.parquet"], LABELS)
    assert [(e.id, e.text, e.responsive) for e in emails] == EXPECTED


@given(st.lists(texts, min_size=1, max_size=6), st.sampled_from(",;\t"), st.booleans())
def test_cells_and_lines_match_the_csv_module(folder, cells, delimiter, quote_all):
    stream = io.StringIO()
    quoting = csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL
    rows = [[f"r{number}", cell] for number, cell in enumerate(cells)]
    csv.writer(stream, delimiter=delimiter, quoting=quoting).writerows([["id", "email"], *rows])
    (folder / "a.csv").write_bytes(stream.getvalue().encode())
    lines = [2 + n + sum(cell.count("\n") for cell in cells[:n]) for n in range(len(cells))]
    with open_table(folder / "a.csv", expect=["id", "email"]) as table:
        assert list(table.rows) == list(zip(lines, rows, strict=True))


@given(
    st.lists(st.sampled_from(["a", '"', '""', ",", "\n", "\r\n", " ", '"x\ny",', "a,b\n"])),
    st.integers(1, 9),
)
def test_chunks_never_change_a_record_or_an_error(folder, pieces, chunk):
    data = "subject,email\n" + "".join(pieces)
    assert outcome(folder, "a.csv", data, chunk) == outcome(folder, "a.csv", data, 1 << 20)


@given(
    st.lists(st.sampled_from(["a", "þ", "\x14", "\r\n", "®", "é", "þaþ\x14þbþ\r\n"])),
    st.sampled_from(["utf-8", "cp1252", "utf-16"]),
    st.integers(1, 9),
)
def test_chunks_never_change_a_load_file(folder, pieces, encoding, chunk):
    data = ("þSUBJECTþ\x14þTEXTþ\r\n" + "".join(pieces)).encode(encoding)
    assert outcome(folder, "a.dat", data, chunk) == outcome(folder, "a.dat", data, 1 << 20)


@given(st.lists(texts, min_size=1, max_size=5), st.sampled_from(["utf-8", "cp1252", "utf-16"]))
def test_a_written_load_file_reads_back(folder, bodies, encoding):
    emails = [Email(f"A-{number}", body) for number, body in enumerate(bodies)]
    loadfile.write_load_file(folder / "a.dat", loadfile.HEADER, map(loadfile.fields, emails))
    data = (folder / "a.dat").read_bytes().decode("utf-8-sig").encode(encoding)
    words = [body.replace("®", "(R)").replace("\x14", " ").split() for body in bodies]
    back = read(folder, "b.dat", data)
    assert [(e.id, e.status) for e in back] == [(e.id, "ok") for e in emails]
    assert [e.text.split() for e in back] == words


def test_a_written_load_file_keeps_people_dates_and_status(tmp_path):
    parts = {
        "sender": '"Lay, Ken" <ken@example.com>',
        "to": ("a@example.com", '"Counsel, Outside" <b@example.org>'),
        "date": datetime(2001, 5, 3, 9, 30, tzinfo=UTC),
        "custodian": "lay",
        "message_id": "<2@x>",
        "references": ("<1@x>",),
        "status": "partial",
        "reason": "scanned",
    }
    email = Email("A-1", "Body", "Bids", attachments=(Attachment("a.txt", "More"),), **parts)
    loadfile.write_load_file(tmp_path / "a.dat", loadfile.HEADER, [loadfile.fields(email)])
    [back] = read_emails([tmp_path / "a.dat"])
    assert {name: getattr(back, name) for name in parts} == parts
    assert (back.subject, back.content) == (email.subject, email.content)


def test_chunks_of_a_big_table_are_ranges_and_hold_no_mail(tmp_path):
    import pickle

    (tmp_path / "a.csv").write_text("email\n" + f'"secret\n{"x" * 1000}"\n' * 6000)
    chunks = list(plan([tmp_path / "a.csv"]))
    assert len(chunks) >= 3
    assert b"secret" not in pickle.dumps(chunks)
    assert sum(chunk.size for chunk in chunks) == (tmp_path / "a.csv").stat().st_size
    assert [e.id for e in read_emails([tmp_path / "a.csv"])] == [
        f"a.csv#{number}" for number in range(1, 6001)
    ]


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.csv", 'id,email\n1,ok\n2,"secret\n3,more\n', "line 3: a quote opens"),
        ("a.csv", 'id,email\n1,"secret\n2,"next"\n', "line 2: a quote opens"),
        ("a.dat", "þIDþ\x14þTEXTþ\r\nþ1þ\x14þsecret\r\nþ2þ\x14þbþ\r\n", "line 2: a quote opens"),
        ("a.csv", "id,email\n1,secret, and more\n", "line 2: 3 cells under 2 columns"),
        ("a.csv", 'email,responsive\n"a\nb",1\nc,secret\n', "line 4: the label is not"),
        ("a.csv", "id,note\n1,secret\n", "no column email, text or body"),
        ("a.csv", "The secret is out today,1\nOther,0\n", "--columns"),
        ("a.csv", "email,body\nsecret one,secret two\n", "Choose one with --text-column"),
        ("a.csv", "id,email,responsive\n1,ok,1\n2,secr", "line 3.*cut short"),
        ("a.csv", "id,email\n", "no rows"),
        ("a.csv", "", "is empty"),
        ("a.csv.gz", gzip.compress(CLEAN.encode() * 50)[:-12], "cut short"),
        (
            "a.csv",
            b"email\n" + (b"secret " * 20 + b"\n") * 10_000 + b"\xe9\n",
            "line 10002.*--encoding",
        ),
        ("a.jsonl", '{"text": "a"}\n{"text": "secret\n', "line 2: not a whole JSON"),
        ("a.xlsx", xlsx(Mail=[["email"], ["secret"]])[:-30], "damaged"),
    ],
    ids=range(15),
)
def test_a_faulty_table_is_refused_by_its_cause(tmp_path, name, data, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        read(tmp_path, name, data)
    assert "secret" not in str(refusal.value)


def test_rows_with_no_text_still_count(tmp_path):
    emails = read(tmp_path, "a.csv", "id,email\n1,\n2\n,third\n")
    assert [(e.id, e.status) for e in emails] == [
        ("1", "ok"),
        ("2", "unreadable"),
        ("a.csv#3", "ok"),
    ]
    assert [e.text for e in read(tmp_path, "b.csv", 'email\n""\nYes, and no\n')] == [
        "",
        "Yes, and no",
    ]


def test_quotes_in_an_unquoted_export_are_text(tmp_path):
    emails = read(tmp_path, "a.tsv", 'id\temail\n1\t"Yes" he said\n2\ta 5" pipe\n')
    assert [e.text for e in emails] == ['"Yes" he said', 'a 5" pipe']


def test_a_column_of_addresses_is_not_the_text(tmp_path):
    [email] = read(tmp_path, "a.csv", "email,body\na@example.com,The bid\n")
    assert email.text == "The bid"


def test_json_keys_may_differ_by_row_and_ids_keep_their_digits(tmp_path):
    data = '{"text": "a"}\n{"id": 12345678901234567890123, "text": "b\\ud800", "responsive": 1}'
    first, second = read(tmp_path, "a.jsonl", data)
    assert (first.id, first.responsive) == ("a.jsonl#1", None)
    assert (second.id, second.text, second.responsive) == ("12345678901234567890123", "b�", True)


def test_options_name_columns_and_encoding(tmp_path):
    options = ReadOptions("note", "hot", "key", "cp1251", ("key", "note", "hot"), "lay", True)
    [email] = read(tmp_path, "a.csv", "k1;Цена;yes\n".encode("cp1251"), options)
    assert (email.id, email.text, email.responsive, email.custodian) == ("k1", "Цена", True, "lay")


def test_a_cell_of_raw_mime_is_read_as_a_message(tmp_path):
    raw = message("Body", attached={"a.txt": b"Hidden bid"}).decode()
    [email] = read(tmp_path, "a.jsonl", json.dumps({"id": "1", "message": raw}))
    assert (email.id, email.subject, email.content) == ("1", "Schedule", "Body\na.txt\nHidden bid")


@pytest.mark.parametrize(
    ("name", "dates", "first"),
    [
        ("a.csv", ["01/02/2001", "13/02/2001"], "2001-02-01T00:00"),
        ("a.csv", ["01/02/2001 3:48 PM", "02/13/2001"], "2001-01-02T15:48"),
        ("a.csv", ["01/02/2001"], None),
        ("a.dat", ["01/02/2001"], "2001-01-02T00:00"),
        ("a.csv", ["01.02.2001 12:05"], "2001-02-01T12:05"),
        ("a.csv", ["37026"], "2001-05-15T00:00"),
        ("a.csv", ["Tuesday, May 15, 2001 12:30 AM"], "2001-05-15T00:30"),
        ("a.csv", ["2001-05-15 09:30:00"], "2001-05-15T09:30"),
        ("a.csv", ["14/21/2001"], None),
    ],
)
def test_dates_are_read_or_null_but_never_guessed(tmp_path, name, dates, first):
    email = read(tmp_path, name, "date|text\n" + "".join(f"{date}|a\n" for date in dates))[0]
    assert (email.date and email.date.isoformat()[:16], email.raw_date) == (first, dates[0])


def test_rows_may_all_be_short_and_a_subject_is_no_totals_row(tmp_path):
    emails = read(tmp_path, "a.csv", "subject,email,responsive\nTotals,\nBids,b")
    assert [e.subject for e in emails] == ["Totals", "Bids"]


@given(st.lists(st.text("'=+-@a1", min_size=1, max_size=4), min_size=1, max_size=4))
def test_ids_that_look_like_formulas_read_back(folder, ids):
    with writing_text(folder / "a.csv") as stream:
        write_csv(stream, [["id", "email"], *([id, "a"] for id in ids)])
    assert not any(line[0] in "=+-@" for line in (folder / "a.csv").read_text().splitlines())
    assert [e.id for e in read_emails([folder / "a.csv"])] == ids
    with open_table(folder / "a.csv") as table:
        assert [cells[0] for _, cells in table.rows] == ids


def test_outlooks_csv_keeps_its_people_and_attachment_text_is_read(tmp_path):
    header = "Body,From: (Name),From: (Address),To: (Name),To: (Address),Attachment Text\n"
    [email] = read(tmp_path, "a.csv", header + "Hi,Ken,k@x.com,Al;Bo,a@x.com;b@x.com,The bid\n")
    assert (email.sender, email.to) == ("Ken <k@x.com>", ("Al <a@x.com>", "Bo <b@x.com>"))
    assert email.content == "Hi\nThe bid"


@pytest.mark.parametrize(
    "table", ["OCR1,OCR2\nThe,bid", "text,ocr text\n,The bid", "body,body_html\nThe bid,<p>Again"]
)
def test_text_is_gathered_from_the_columns_that_hold_it(tmp_path, table):
    assert read(tmp_path, "a.csv", table)[0].text.split() == ["The", "bid"]
