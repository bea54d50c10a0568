"""A load file's families, in every way of writing them, and what its rows say against sending."""

import csv
import io
import json
import random
from unittest import mock

import pytest

from sources import limits
from sources.options import ReadOptions
from sources.reader import plan, read_chunk, read_emails
from tests.mail_samples import dat, message, pdf, write, xlsx, zipped

ORIGINALS = ReadOptions(originals=True)


def as_csv(*rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()


def as_json(header, *rows):
    objects = ({name: cell for name, cell in zip(header, row, strict=True) if cell} for row in rows)
    return "\n".join(map(json.dumps, objects)).encode()


def read(folder, *rows, options=ORIGINALS):
    return list(read_emails(write(folder, {"a.dat": dat(*rows)}), options))


def families(paths):
    """Each top record's id with those of its attachments, checking every task by itself."""
    found = {}
    for task in (task for chunk in plan(paths) for task in chunk.tasks):
        emails = list(task.read())
        while emails:
            top = emails.pop(0)
            assert (top.attached_to, top.reason) == ("", None)
            found[top.id] = sorted(file.id for file in top.attachments)
            children = [emails.pop(0) for _ in top.attachments]
            assert [(e.id, e.attached_to) for e in children] == [
                (file.id, top.id) for file in top.attachments
            ]
    return found


# The columns, and their cells for the member at a position in a family of these ids.
WAYS = [
    (["BEGATTACH"], lambda ids, n: [ids[0]]),
    (["BEGATTACH", "ENDATTACH"], lambda ids, n: [ids[0], ids[-1]]),
    (["Attach Begin", "Attach End"], lambda ids, n: ["", ""] if n else [ids[0], ids[-1]]),
    (["BEG_ATT", "END_ATT"], lambda ids, n: [ids[1], ids[-1]] if ids[1:] else ["", ""]),
    (["Control Number Beg Attach"], lambda ids, n: [ids[0].lower()]),
    (["Attach Range"], lambda ids, n: [f"{ids[0]} - {ids[-1]}"]),
    (["Family Group"], lambda ids, n: [ids[0]]),
    (["Family ID"], lambda ids, n: [f"FAM{ids[0][-3:]}"]),
    (["Group Identifier"], lambda ids, n: [str(int(ids[0][-3:]))]),
    (["PARENTBATES"], lambda ids, n: [ids[0] if n else ""]),
    (["Parent Document ID"], lambda ids, n: [ids[n - 1] if n else ""]),
    (["Attachment IDs"], lambda ids, n: ["" if n else "; ".join(ids[1:])]),
    (["Child IDs"], lambda ids, n: ["".join(ids[n + 1 : n + 2])]),
]
FORMS = {
    "a.dat": dat,
    "a.csv": as_csv,
    "a.jsonl": as_json,
    "a.zip": lambda *rows: zipped({"a.dat": dat(*rows)}),
}


@pytest.mark.parametrize(("columns", "cells"), WAYS)
def test_a_family_is_found_in_any_row_order(tmp_path, columns, cells):
    for seed, (name, form) in enumerate([*FORMS.items()] * 3):
        dice, rows, expected = random.Random(seed), [], {}
        for _ in range(6):
            ids = [f"ABC-{len(rows) + n + 1:03}" for n in range(dice.randint(1, 4))]
            rows += [[id, f"of {id}", "", *cells(ids, n)] for n, id in enumerate(ids)]
            expected[ids[0]] = ids[1:]
        dice.shuffle(rows)
        data = form(["Control Number", "Text", "Text Path", *columns], *rows)
        with mock.patch.object(limits, "CHUNK_BYTES", 30):
            assert families(write(tmp_path, {name: data})) == expected


def test_a_workbook_may_keep_attachments_on_a_sheet_of_their_own(tmp_path):
    book = xlsx(
        Files=[["DocID", "ParentID", "Text"], [7, 5, "Advice"]],
        Emails=[["DocID", "Text"], [5, "See attached"], [6, "Lunch"]],
    )
    assert families(write(tmp_path, {"a.xlsx": book})) == {"5": ["7"], "6": []}


def test_numbered_families_and_answers_are_not_taken_for_parents(tmp_path):
    rows = [[1, 1, "a"], [2, 1, "b"], [3, 2, "c"], [4, 2, "d"]]
    numbered = write(tmp_path, {"a.dat": dat(["ID", "Family ID", "TEXT"], *rows)})
    assert families(numbered) == {"1": ["2"], "3": ["4"]}
    answers = write(tmp_path, {"a.csv": as_csv(["id", "parent_id", "text"], *rows[:2])})
    assert families(answers) == {"1": [], "2": []}


@pytest.mark.parametrize(
    ("columns", "rows", "statuses"),
    [
        ("BEGATTACH ENDATTACH", ["A1 A1 A3", "A2 A1 A3"], "partial ok"),
        ("BEGATTACH ENDATTACH", ["A1 A1 A3", "A3 A1 A3"], "partial ok"),
        ("ENDBATES BEGATTACH ENDATTACH", ["A1 A2 A1 A5", "A3 A5 A1 A5"], "ok ok"),
        ("ENDBATES BEGATTACH ENDATTACH", ["A1 A2 A1 A6", "A3 A5 A1 A6"], "partial ok"),
        ("PGCOUNT BEGATTACH ENDATTACH", ["A1 2 A1 A5", "A3 3 A1 A5"], "ok ok"),
        ("BEGATTACH ENDATTACH", ["A1 A1 A1.2", "A1.1 A1 A1.2", "A1.2 A1 A1.2"], "ok ok ok"),
        ("BEGATTACH ENDATTACH", ["A1 A1 A1.2", "A1.2 A1 A1.2"], "partial ok"),
        ("BEGATTACH ENDATTACH", ["A2 A1 A3", "A3 A1 A3"], "partial partial"),
        ("FamilyGroup", ["A2 A1"], "partial"),
        ("PARENTID", ["A2 A1", "A3 0", "A4 A4"], "partial ok ok"),
        ("ATTACHIDS", ["A1 A2;A3", "A2 -"], "partial ok"),
        ("ATTACHCOUNT PARENTID", ["A1 2.0 -", "A2 0 A1", "A3 1 -", "A4 0 A3"], "partial ok ok ok"),
    ],
)
def test_a_family_that_lacks_a_row_is_partial(tmp_path, columns, rows, statuses):
    header = ["BEGBATES", *columns.split(), "TEXT"]
    emails = read(tmp_path, header, *([*row.split(), "words"] for row in rows))
    assert [email.status for email in emails] == statuses.split()


def test_an_attachment_brings_its_file_and_its_people(tmp_path):
    held = message("Body", attached={"a.txt": b"Advice"})
    write(tmp_path, {"1.eml": held, "2.txt": b"Advice", "3.pdf": pdf("The cap")})
    header = ["BEGBATES", "BEGATTACH", "FROM", "AUTHOR", "FILENAME", "TEXT", "NATIVEPATH"]
    rows = [
        ["A3", "A1", "Desk", "Ann Hendry", "C:\\HOT\\cap.pdf", "", "3.pdf"],
        ["A2", "A1", "", "Jim Derrick", "renamed.txt", "", "2.txt"],
        ["A1", "A1", "", "", "", "", "1.eml"],
    ]
    parent, *children = read(tmp_path, header, *rows)
    inside, apart = parent.attachments
    assert (inside.id, inside.apart, inside.text) == ("A2", False, "Advice\nAUTHOR: Jim Derrick")
    assert (apart.id, apart.apart, apart.name) == ("A3", True, "cap.pdf")
    assert (parent.original, apart.original) == (held, pdf("The cap"))
    assert all(words in apart.text for words in ("Desk", "Ann Hendry", "The cap"))
    assert [(e.source[-2:], e.attached_to) for e in children] == [("#1", "A1"), ("#2", "A1")]
    [quick, *_] = read(tmp_path, header, *rows, options=ReadOptions(headers=False))
    assert (quick.content, quick.original) == (parent.content, None)


def test_a_missing_native_is_a_caution_only_where_natives_were_delivered(tmp_path):
    rows = [[f"A{n}", "words", f"{n}.txt"] for n in range(300)]
    assert not any(e.cautions for e in read(tmp_path, ["ID", "TEXT", "NATIVEPATH"], *rows))
    write(tmp_path, {"299.txt": b"words"})
    emails = read(tmp_path, ["ID", "TEXT", "NATIVEPATH"], *rows)
    assert [e.cautions for e in emails] == [("Native file: missing",)] * 299 + [()]
    assert {e.status for e in emails} == {"ok"}


def test_a_family_past_the_limit_is_marked_and_loses_no_row(tmp_path):
    with mock.patch.object(limits, "PARTS", 2):
        emails = read(tmp_path, ["ID", "BEGATTACH", "TEXT"], *([n, 1, "x"] for n in range(1, 6)))
    tops = [email for email in emails if not email.attached_to]
    assert (len(emails), [(e.status, len(e.cautions)) for e in tops]) == (5, [("partial", 1)] * 3)


@pytest.mark.parametrize(
    ("column", "against", "clear"),
    [
        ("Privileged", ["Yes", "y", "1", "TRUE", "x", "maybe", "No?"], ["", "No", "0", "N/A"]),
        ("PRIV_TYPE", ["AC", "Not reviewed"], ["Not Privileged", "non-priv", "None"]),
        ("isPriviledged", ["true"], ["false"]),
        ("Attorney-Client", ["Yes"], ["N"]),
        ("WORKPRODUCT", ["Yes"], ["-"]),
        ("Withheld", ["In part"], ["Not withheld"]),
        ("Do Not Produce", ["X"], [""]),
        ("Redactions", ["2"], ["No redactions"]),
        ("Claw Back", ["Requested"], ["no"]),
        ("Produce", ["No", "Later"], ["Yes", ""]),
        ("Non-Privileged", ["No"], ["Yes"]),
        ("Tags", ["Privileged", "Work Product", "AC_PRIV"], ["Hot; Not Privileged", "Private"]),
        ("Designation", ["Attorney-Client"], ["CONFIDENTIAL"]),
        ("Private", [], ["Yes"]),
    ],
)
def test_a_cell_that_speaks_against_sending_is_a_caution(tmp_path, column, against, clear):
    table = as_csv(["text", column], *(["words", value] for value in against + clear))
    emails = read_emails(write(tmp_path, {"a.csv": table}))
    expected = [(f"{column}: {value.replace('_', ' ')}",) for value in against] + [()] * len(clear)
    assert [email.cautions for email in emails] == expected


def test_a_caution_is_found_in_nested_json_and_a_damaged_row_is_one(tmp_path):
    nested = json.dumps({"text": "words", "coding": {"privileged": True}}).encode()
    damaged = dat(["ID", "TEXT", "PRIV"], [1, "one", "two", "Yes"])
    emails = read_emails(write(tmp_path, {"a.jsonl": nested, "a.dat": damaged}))
    assert [len(email.cautions) for email in emails] == [1, 1]


def test_what_read_prints_keeps_families_cautions_and_what_was_given(mailsift, tmp_path):
    header = ["BEGBATES", "PARENTID", "CUSTODIAN", "Privileged", "TEXT"]
    rows = [["A2", "A1", "Lay", "Yes; in part", "Advice"], ["A1", "", "Lay", "No", "See it"]]
    write(tmp_path, {"in/HOT/1.eml": message(), "in/a.dat": dat(header, *rows)})
    printed = mailsift("read", tmp_path / "in").stdout
    for lines in printed.splitlines(), printed.splitlines()[::-1]:
        [path] = write(tmp_path, {"back.jsonl": "\n".join(lines).encode()})
        with mock.patch.object(limits, "CHUNK_BYTES", 100):
            back = {e.id: e for chunk in plan([path]) for e in read_chunk(chunk)}
        loose, parent, child = back["in/HOT/1.eml"], back["A1"], back["A2"]
        assert (loose.id_given, loose.custodian_given, loose.cautions) == (False, False, ())
        assert (parent.id_given, parent.custodian_given, child.attached_to) == (True, True, "A1")
        assert parent.cautions == child.cautions == ("Privileged: Yes, in part",)
        assert [(f.id, f.text, f.apart) for f in parent.attachments] == [("A2", "Advice", True)]


def test_a_custodian_that_the_user_names_is_given(tmp_path):
    write(tmp_path, {"1.eml": message(), "a.7z": b"7z", "a.csv": b"text\nwords"})
    for custodian in (None, "Lay"):
        emails = list(read_emails([tmp_path], ReadOptions(custodian=custodian)))
        assert [(e.id_given, e.custodian_given) for e in emails] == [(False, bool(custodian))] * 3


@pytest.mark.parametrize("zone", ["America/Chicago", "CDT", "UTC-05:00", "(GMT-5) Central"])
def test_a_load_file_may_name_its_time_zone(tmp_path, zone):
    header = ["BEGBATES", "Sent Date/Time", "TIMEZONE", "TEXT"]
    [email] = read(tmp_path, header, ["A1", "05/01/2001 09:30", zone, "x"])
    assert email.date.isoformat() == "2001-05-01T09:30:00-05:00"
